// Package table holds a table of results in memory and stores it as Parquet.
//
// Every stage imports this package, so it stays small: a change here reruns
// every job. Operations on tables are in table/query, and CSV, Markdown and
// LaTeX output in table/render.
package table

import "slices"

// Table is a list of named columns of equal length.
type Table struct {
	Columns []Column
	// Simulated says that some of the data was simulated, so that figures can
	// say so whichever columns are kept.
	Simulated bool
}

// Column is a name and one value per row.
type Column struct {
	Name   string
	Values []Value
}

// New returns the table of the given columns.
func New(columns ...Column) *Table { return &Table{Columns: columns} }

// Floats returns a column of numbers, in which NaN becomes null.
func Floats[T ~float32 | ~float64](name string, values []T) Column {
	return columnOf(name, values, func(x T) Value { return Float(float64(x)) })
}

// Ints returns a column of integers.
func Ints[T ~int | ~int32 | ~int64](name string, values []T) Column {
	return columnOf(name, values, Int[T])
}

// Texts returns a column of text.
func Texts[T ~string](name string, values []T) Column {
	return columnOf(name, values, func(s T) Value { return Text(string(s)) })
}

// Bools returns a column of truth values.
func Bools(name string, values []bool) Column { return columnOf(name, values, Bool) }

// Repeat returns a column that holds v in each of its rows.
func Repeat(name string, v Value, rows int) Column {
	return Column{name, slices.Repeat([]Value{v}, rows)}
}

func columnOf[T any](name string, values []T, convert func(T) Value) Column {
	c := Column{name, make([]Value, len(values))}
	for i, v := range values {
		c.Values[i] = convert(v)
	}
	return c
}

// Len returns the number of rows.
func (t *Table) Len() int {
	if len(t.Columns) == 0 {
		return 0
	}
	return len(t.Columns[0].Values)
}

// Names returns the names of the columns, in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Index returns the position of the column of exactly that name, or -1.
func (t *Table) Index(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// Set replaces the column of c's name, or appends c.
func (t *Table) Set(c Column) {
	if i := t.Index(c.Name); i >= 0 {
		t.Columns[i] = c
		return
	}
	t.Columns = append(t.Columns, c)
}

// Floats returns the column as numbers, with NaN for null and text.
func (c Column) Floats() []float64 {
	numbers := make([]float64, len(c.Values))
	for i, v := range c.Values {
		numbers[i] = v.Float()
	}
	return numbers
}
