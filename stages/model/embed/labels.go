package embed

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/store/series"
)

// isRemark reports whether a column holds words, rather than numbers that may be mistyped.
func isRemark(c *usertable.Column) bool {
	if c.Binary || c.IsNumeric() {
		return c.Binary
	}
	numeric := slices.DeleteFunc(slices.Clone(c.Text()), func(cell string) bool {
		return strings.IndexFunc(cell, unicode.IsLetter) == 0 || !strings.ContainsFunc(cell, unicode.IsDigit)
	})
	return 2*len(numeric) <= len(c.Text())
}

// readLabels reads a table with a sample column and columns of values. Rows
// whose values are all empty are still to be labelled, and are skipped.
func readLabels(path string, s *series.Series) (*embedding.Labels, error) {
	t, err := usertable.Read(path, usertable.Options{Known: []string{"sample"}, Ragged: true})
	if err != nil {
		return nil, err
	}
	sample := t.Find("sample")
	if sample == nil {
		return nil, fmt.Errorf("%s has no column \"sample\"; %s", path, naming.Hint("sample", t.Names()))
	}
	numbers, err := sample.Numbers()
	if err != nil {
		return nil, err
	}
	labels := new(embedding.Labels)
	var columns [][]float64
	for _, c := range t.Columns {
		// What embedding.csv and pandas put beside the values is no label, and nor is a remark.
		isIndex := slices.Contains([]string{"index", "episode", "time", "heldout"}, naming.Key(c.Name))
		if c == sample || isIndex || isRemark(c) {
			continue
		}
		values, err := c.Numbers()
		if err != nil {
			return nil, err
		}
		labels.Names = append(labels.Names, c.Name)
		columns = append(columns, values)
	}
	rowOf, firstAt := s.RowOfSample(), map[int]int{}
	var data []float64
	for i, number := range numbers {
		values := make([]float64, len(columns))
		for j, column := range columns {
			values[j] = column[i]
		}
		switch empty := floats.Count(math.IsNaN, values); {
		case empty == len(values):
			continue
		case empty > 0:
			return nil, fmt.Errorf("%s: %q is empty: give all of a sample's values, or none",
				t.Where(i), labels.Names[slices.IndexFunc(values, math.IsNaN)])
		case number != math.Trunc(number) || number < 0 || number >= float64(len(rowOf)):
			return nil, fmt.Errorf("%s: there is no sample %q: they are numbered from 0 to %d, as in embedding.csv",
				t.Where(i), sample.Text()[i], len(rowOf)-1)
		}
		if at, seen := firstAt[int(number)]; !seen {
			firstAt[int(number)] = len(data)
			labels.Rows = append(labels.Rows, rowOf[int(number)])
			data = append(data, values...)
		} else if !slices.Equal(data[at:][:len(values)], values) {
			return nil, fmt.Errorf("%s: sample %d already has other values", t.Where(i), int(number))
		}
	}
	if len(data) == 0 {
		return nil, fmt.Errorf("%s holds no labels: beside \"sample\", it needs a column of numbers for each coordinate", path)
	}
	labels.Values = mat.NewDense(len(labels.Rows), len(columns), data)
	return labels, nil
}
