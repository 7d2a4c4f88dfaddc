package usertable

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"example.com/diffeolab/internal/numeric/lists"
)

// Column is one column of a table. A Parquet list or record gives a column per
// entry, such as "action[0]" or "pose.x". Callers must not alter the slices
// that its methods return.
type Column struct {
	Name string
	// Binary marks a column of images, in Parquet or NumPy. Its
	// cells are not in memory: read them with Blobs.
	Binary bool

	table *Table
	// A text table fills text, and Parquet fills it or numbers.
	text    []string
	numbers []float64
	// whole holds Parquet's 64-bit integers, which numbers may have rounded.
	whole    []int64
	unsigned bool
	// unit is set for Parquet timestamps, and by a row of units.
	unit  time.Duration
	blobs []blobPart
}

// blobPart reads a Binary column's rows in one file, which start at row first of the table.
type blobPart struct {
	first int
	read  func(wanted []int, visit func(row int, data []byte) error) error
}

// Text returns the cells as they were written, without surrounding spaces and
// in Unicode's composed form. An empty cell is "".
func (c *Column) Text() []string {
	if c.text == nil {
		c.text = make([]string, c.table.rows)
		for i, v := range c.numbers {
			switch {
			case math.IsNaN(v):
			case c.whole != nil && c.unsigned:
				c.text[i] = strconv.FormatUint(uint64(c.whole[i]), 10)
			case c.whole != nil:
				c.text[i] = strconv.FormatInt(c.whole[i], 10)
			default:
				c.text[i] = strconv.FormatFloat(v, 'f', -1, 64)
			}
		}
	}
	return c.text
}

// IsNumeric reports whether the column is meant to hold numbers: three in four
// of its filled cells do, so that Numbers can point at the rest. Digits with a
// leading zero, such as 000000000202, count as a name.
func (c *Column) IsNumeric() bool {
	if c.numbers != nil || c.Binary {
		return slices.ContainsFunc(c.numbers, func(v float64) bool { return !math.IsNaN(v) })
	}
	const sample = 2000 // cells: enough to tell a majority, and quick for any length
	numbers, words := 0, 0
	for i := 0; i < len(c.text); i += len(c.text)/sample + 1 {
		switch classify(c.text[i]) {
		case number:
			numbers++
		case word:
			words++
		}
	}
	return numbers > 0 && numbers >= 3*words
}

// Numbers returns the cells as numbers. Empty cells, infinities and marks such
// as "n/a" are NaN; any other text is an error that names its place.
func (c *Column) Numbers() ([]float64, error) {
	if c.numbers != nil {
		return c.numbers, nil
	}
	if c.Binary {
		return nil, fmt.Errorf("%s: column %q holds bytes, not numbers", c.table.Path, c.Name)
	}
	numbers := make([]float64, len(c.text))
	var own *decimalMarks
	mark := func() byte {
		if own == nil {
			own = new(decimalMarks)
			own.observe(c.text)
		}
		if own.comma || own.point {
			return own.only()
		}
		return c.table.decimalMark()
	}
	for i, cell := range c.text {
		var err error
		if numbers[i], err = parseNumber(cell, mark); err != nil {
			return nil, c.cellError(i, err)
		}
	}
	c.numbers = numbers
	return numbers, nil
}

// Blobs streams the wanted rows of a Binary column, which ascend. Visit owns
// the bytes, which are empty for a null.
func (c *Column) Blobs(wanted []int, visit func(row int, data []byte) error) error {
	for i, part := range c.blobs {
		count := len(wanted)
		if i+1 < len(c.blobs) {
			count, _ = slices.BinarySearch(wanted, c.blobs[i+1].first)
		}
		if count == 0 {
			continue
		}
		own := lists.Map(wanted[:count], func(row int) int { return row - part.first })
		if err := part.read(own, func(row int, data []byte) error { return visit(part.first+row, data) }); err != nil {
			return err
		}
		wanted = wanted[count:]
	}
	return nil
}

func (c *Column) cellError(row int, err error) error {
	return fmt.Errorf("%s, column %q: %w", c.table.Where(row), c.Name, err)
}

// decimalMark is the mark for a column whose own cells leave it open, or 0.
func (t *Table) decimalMark() byte {
	if t.marks == nil {
		t.marks = new(decimalMarks)
		for _, c := range t.Columns {
			t.marks.observe(c.text)
		}
	}
	// Semicolons are what spreadsheets write where the comma is the decimal mark.
	if !t.marks.comma && !t.marks.point && !t.marks.openPoint && t.separator == ';' {
		return ','
	}
	return t.marks.only()
}
