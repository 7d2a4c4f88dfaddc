package usertable

import (
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/naming"
)

// This file has what the formats with typed columns, Parquet and NumPy, share.

// checkRoom refuses more columns if they would pass the limits.
func (t *Table) checkRoom(more int) error {
	if count := len(t.Columns) + more; count > MaxColumns || t.rows > MaxCells/count {
		return fmt.Errorf("it passes the limit of %d columns or %d cells", MaxColumns, MaxCells)
	}
	return nil
}

// newColumn returns a column of empty cells. One of 64-bit integers keeps all their digits.
func (t *Table) newColumn(isText, isLong bool) *Column {
	if isText {
		return &Column{table: t, text: make([]string, t.rows)}
	}
	c := &Column{table: t, numbers: slices.Repeat([]float64{math.NaN()}, t.rows)}
	if isLong {
		c.whole = make([]int64, t.rows)
	}
	return c
}

// setNumber fills a cell. An infinite number stays missing.
func (c *Column) setNumber(row int, number float64, whole int64) {
	if !math.IsInf(number, 0) {
		c.numbers[row] = number
	}
	if c.whole != nil {
		c.whole[row] = whole
	}
}

// addList adds columns as name[0], name[1] and so on, or one by the name alone.
func (t *Table) addList(name string, columns []*Column) {
	for i, c := range columns {
		c.Name = name
		if len(columns) > 1 {
			c.Name = fmt.Sprintf("%s[%d]", name, i)
		}
	}
	t.Columns = append(t.Columns, columns...)
}

// leaveOut notes the columns that were not read, and refuses a table that has no others.
func (t *Table) leaveOut(names []string, reason string) error {
	switch {
	case len(t.Columns) == 0 && len(names) == 0:
		return fmt.Errorf("%s has no columns", t.Path)
	case len(t.Columns) == 0:
		return fmt.Errorf("%s has only columns that %s: %s", t.Path, reason, naming.List(names))
	case len(names) > 0:
		t.Notes = append(t.Notes, fmt.Sprintf("Columns that %s were left out: %s.", reason, naming.List(names)))
	}
	return nil
}
