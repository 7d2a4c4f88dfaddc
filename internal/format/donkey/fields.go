package donkey

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/format/recording"
)

// fieldSet gathers the fields of records that need not all have the same ones.
type fieldSet struct {
	fields  []recording.Field
	columns []recording.Column
	index   map[string]int
}

// set stores a field's value in a row, which is no earlier than any set before.
// A value of the other type than the field's first counts as missing.
func (s *fieldSet) set(path string, row int, number float64, text string, isText bool) {
	i, known := s.index[path]
	if !known {
		i, s.index[path] = len(s.fields), len(s.fields)
		s.fields = append(s.fields, recording.Field{Path: path, Text: isText})
		s.columns = append(s.columns, recording.Column{})
	}
	switch column := s.grown(i, row+1); {
	case isText && s.fields[i].Text:
		column.Text[row] = text
	case !isText && !s.fields[i].Text:
		column.Numbers[row] = number
	}
}

// grown returns a field's column, filled up with missing values.
func (s *fieldSet) grown(i, rows int) recording.Column {
	c := &s.columns[i]
	for s.fields[i].Text && len(c.Text) < rows {
		c.Text = append(c.Text, "")
	}
	for !s.fields[i].Text && len(c.Numbers) < rows {
		c.Numbers = append(c.Numbers, math.NaN())
	}
	return *c
}

// drop removes fields. No more may be set afterwards.
func (s *fieldSet) drop(unwanted func(recording.Field) bool) {
	for i := len(s.fields) - 1; i >= 0; i-- {
		if unwanted(s.fields[i]) {
			s.fields, s.columns = slices.Delete(s.fields, i, i+1), slices.Delete(s.columns, i, i+1)
		}
	}
}
