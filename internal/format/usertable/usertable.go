// Package usertable reads tables as people save them: Parquet, NumPy, or text
// separated by commas, semicolons, tabs, bars or spaces, with or without a header, title
// lines, blank rows or decimal commas. Logs, series and labels all come
// through it. Cells stay text until a caller asks for numbers, so names that
// look like numbers are never altered.
package usertable

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/format/numpy"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Limits on one table, which is held in memory.
const (
	MaxTextBytes = 2 << 30
	MaxColumns   = 1 << 17
	MaxCells     = 1 << 28
)

// Table is a table in memory. It is not safe for concurrent use.
type Table struct {
	Path    string
	Columns []*Column
	// Headerless tables have columns named "column1", "column2" and so on.
	Headerless bool
	// Notes tell of rows that were left out.
	Notes []string

	rows      int
	lines     []int32 // each row's line in a text file
	separator rune
	marks     *decimalMarks // of the whole table, once they are needed
}

// Options guide the reading of a text table.
type Options struct {
	// Known holds names that the header is likely to have. They tell it from title lines.
	Known []string
	// Headerless says that there is no header, which the cells alone do not show if none is a number.
	Headerless bool
	// Ragged lets rows leave out their last cells.
	Ragged bool
	// IsWhole, if set, tells a short last row with no line end from one that was
	// cut off, and is left out. It is given the table so far.
	IsWhole func(t *Table, cells []string) bool
}

// Read reads the table at path. Parquet is recognised by its content.
func Read(path string, options Options) (*Table, error) {
	if IsParquet(path) {
		return readParquet(path)
	}
	if numpy.IsFile(path) || HoldsNumPyFrames(path) {
		return readNumPy(path)
	}
	if info, err := os.Stat(path); err == nil && info.Size() > MaxTextBytes {
		return nil, fmt.Errorf("%s is past the limit of %d GiB for a text table: save it as Parquet", path, MaxTextBytes>>30)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, options)
}

// IsParquet reports whether the file at path starts as Parquet files do.
func IsParquet(path string) bool { return Start(path, 4) == "PAR1" }

// Start returns the first n bytes of a file, or "" if they cannot be read.
func Start(path string, n int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, n)
	if _, err := io.ReadFull(file, start); err != nil {
		return ""
	}
	return string(start)
}

// Rows is the number of rows, not counting the header or blank ones.
func (t *Table) Rows() int { return t.rows }

// Where names a row for a message, by its line if the file is text.
func (t *Table) Where(row int) string {
	if t.lines != nil {
		return fmt.Sprintf("%s, line %d", t.Path, t.lines[row])
	}
	return fmt.Sprintf("%s, row %d", t.Path, row+1)
}

// Names lists the columns' names.
func (t *Table) Names() []string {
	return lists.Map(t.Columns, func(c *Column) string { return c.Name })
}

// Find returns the column with the first of names that the table has, or nil.
// An exact match wins; otherwise names are compared by Key.
func (t *Table) Find(names ...string) *Column {
	for _, name := range names {
		key := naming.Key(name)
		i := slices.IndexFunc(t.Columns, func(c *Column) bool { return c.Name == name })
		if i < 0 {
			i = slices.IndexFunc(t.Columns, func(c *Column) bool { return naming.Key(c.Name) == key })
		}
		if i >= 0 {
			return t.Columns[i]
		}
	}
	return nil
}

// Select returns the columns that a user means by name: the one so named, the
// entries of a list or record so named, or the one at that position, from 1.
func (t *Table) Select(name string) ([]*Column, error) {
	if c := t.Find(name); c != nil {
		return []*Column{c}, nil
	}
	parts := lists.Where(t.Columns, func(c *Column) bool { return naming.IsPart(c.Name, name) })
	if len(parts) > 0 {
		return parts, nil
	}
	if i, err := strconv.Atoi(strings.TrimSpace(name)); err == nil && i >= 1 && i <= len(t.Columns) {
		return t.Columns[i-1 : i : i], nil
	}
	return nil, fmt.Errorf("%s has no column %q; %s", t.Path, name, naming.Hint(name, t.Names()))
}

// SortBy puts the rows in the order of a column's text. The table must have no Binary column.
func (t *Table) SortBy(column *Column, compare func(a, b string) int) {
	keys, order := column.Text(), stats.Indices(t.rows)
	slices.SortStableFunc(order, func(a, b int) int { return compare(keys[a], keys[b]) })
	t.lines = reorder(t.lines, order)
	for _, c := range t.Columns {
		c.text, c.numbers, c.whole = reorder(c.text, order), reorder(c.numbers, order), reorder(c.whole, order)
	}
}

func reorder[T any](cells []T, order []int) []T {
	if cells == nil {
		return nil
	}
	return lists.Map(order, func(from int) T { return cells[from] })
}
