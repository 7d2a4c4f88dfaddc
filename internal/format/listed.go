package format

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/format/recording"
)

// listed is a recording whose tables are in memory and whose images are read
// on demand. Every format here but the bags and scans builds one.
type listed struct {
	sources []source
	notes   []string
	files   []string
}

// source is a stream with the means to read it.
type source struct {
	recording.Stream
	// samples has no Columns.
	samples recording.Samples
	// column reads the field at a position in Fields.
	column func(field int) (recording.Column, error)
	frames frameReader
}

// frameReader is Recording.Frames for one stream.
type frameReader func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error

// rowClock is shared by a table and the images that its rows name.
const rowClock = "rows"

// addRows adds a stream with a message for each row of the recording's table.
func (l *listed) addRows(s source, rows recording.Samples) {
	s.Count, s.Clock, s.samples = rows.Count, rowClock, rows
	l.sources = append(l.sources, s)
}

func (l *listed) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

func (l *listed) Streams() []recording.Stream {
	streams := make([]recording.Stream, len(l.sources))
	for i, s := range l.sources {
		streams[i] = s.Stream
	}
	return streams
}

func (l *listed) source(name string) (source, error) {
	i := slices.IndexFunc(l.sources, func(s source) bool { return s.Name == name })
	if i < 0 {
		return source{}, fmt.Errorf("there is no stream %q", name)
	}
	return l.sources[i], nil
}

func (l *listed) Read(_ context.Context, requests ...recording.Request) ([]recording.Samples, error) {
	answers := make([]recording.Samples, len(requests))
	for i, request := range requests {
		s, err := l.source(request.Stream)
		if err != nil {
			return nil, err
		}
		answers[i] = s.samples
		for _, path := range request.Fields {
			field := slices.IndexFunc(s.Fields, func(f recording.Field) bool { return f.Path == path })
			if field < 0 {
				return nil, fmt.Errorf("there is no field %q", path)
			}
			column, err := s.column(field)
			if err != nil {
				return nil, err
			}
			answers[i].Columns = append(answers[i].Columns, column)
		}
	}
	return answers, nil
}

func (l *listed) Frames(ctx context.Context, stream string, wanted []int, yield func(recording.Frame) error) error {
	s, err := l.source(stream)
	if err != nil {
		return err
	}
	return s.frames(ctx, wanted, yield)
}

func (l *listed) Notes() []string { return l.notes }
func (l *listed) Files() []string { return l.files }
func (l *listed) Close() error    { return nil }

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
		if s.index == nil {
			s.index = map[string]int{}
		}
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

func (s *fieldSet) source(name, kind string, rows int) source {
	return source{
		Stream: recording.Stream{Name: name, Type: kind, Fields: s.fields},
		column: func(i int) (recording.Column, error) { return s.grown(i, rows), nil },
	}
}
