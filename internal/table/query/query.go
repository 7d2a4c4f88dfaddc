// Package query filters, groups, sorts and reshapes tables. No operation changes
// the table that it is given.
//
// A point of a sweep that failed is a row with its axes, and the reason in the
// column "missing". Every operation keeps that mark on whatever the point would
// have contributed to, so that a mean of fewer seeds never passes as complete.
package query

import (
	"fmt"
	"slices"

	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
)

// Missing is the name of the column that marks failed points.
const Missing = "missing"

// Reason returns why a row is missing or incomplete, or "".
func Reason(t *table.Table, row int) string {
	if i := t.Index(Missing); i >= 0 {
		return t.Columns[i].Values[row].String()
	}
	return ""
}

// CountMissing returns the number of rows that are marked.
func CountMissing(t *table.Table) int { return len(reasons(t, Rows(t))) }

// reasons lists the reason of each of rows that is marked.
func reasons(t *table.Table, rows []int) (all []string) {
	for _, row := range rows {
		if reason := Reason(t, row); reason != "" {
			all = append(all, reason)
		}
	}
	return all
}

// Like returns a table of the given columns that is labelled as t is.
func Like(t *table.Table, columns ...table.Column) *table.Table {
	return &table.Table{Columns: slices.Clone(columns), Simulated: t.Simulated}
}

// Stack puts tables one below another. It has every column that any has, each
// placed before those that it precedes in its own table, if it can be.
func Stack(tables ...*table.Table) *table.Table {
	out, rows := table.New(), 0
	for _, t := range tables {
		next := len(out.Columns)
		for _, c := range slices.Backward(t.Columns) {
			if i := out.Index(c.Name); i >= 0 {
				next = i
			} else {
				out.Columns = slices.Insert(out.Columns, next, table.Column{Name: c.Name})
			}
		}
		rows += t.Len()
		out.Simulated = out.Simulated || t.Simulated
	}
	for i := range out.Columns {
		c, start := &out.Columns[i], 0
		c.Values = make([]table.Value, rows)
		for _, t := range tables {
			if j := t.Index(c.Name); j >= 0 {
				copy(c.Values[start:], t.Columns[j].Values)
			}
			start += t.Len()
		}
	}
	return out
}

// Take returns the given rows.
func Take(t *table.Table, rows []int) *table.Table {
	out := Like(t, t.Columns...)
	for i, c := range t.Columns {
		out.Columns[i].Values = make([]table.Value, len(rows))
		for j, row := range rows {
			out.Columns[i].Values[j] = c.Values[row]
		}
	}
	return out
}

// Rows lists all rows of t.
func Rows(t *table.Table) []int { return stats.Indices(t.Len()) }

// Evaluate returns a column for each formula. Summaries cover all rows.
func Evaluate(t *table.Table, formulas ...formula.Formula) (columns []table.Column, err error) {
	scope, all := formula.Over(t), [][]int{Rows(t)}
	columns = make([]table.Column, len(formulas))
	for i, f := range formulas {
		if columns[i], err = scope.Column(f, all); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// Derive adds or replaces a column. Summaries in f cover the row's group.
func Derive(t *table.Table, f formula.Formula, groups [][]int) (*table.Table, error) {
	c, err := formula.Over(t).Column(f, groups)
	out := Like(t, t.Columns...)
	out.Set(c)
	return out, err
}

// Filter keeps the rows in which a condition is true, and the missing points for
// which it cannot be known. Summaries in it cover the row's group.
func Filter(t *table.Table, condition formula.Formula, groups [][]int) (*table.Table, error) {
	c, err := formula.Over(t).Column(condition, groups)
	if err != nil {
		return nil, err
	}
	if kind := c.Kind(); kind != table.KindBool && kind != table.KindNull {
		return nil, fmt.Errorf("%q is not a condition, such as horizon == 1", condition)
	}
	return Take(t, slices.DeleteFunc(Rows(t), func(row int) bool {
		return c.Values[row] == table.Bool(false) || c.Values[row].IsNull() && Reason(t, row) == ""
	})), nil
}

// Sort orders rows by keys, and otherwise keeps their order.
func Sort(t *table.Table, keys ...table.Column) *table.Table {
	rows := Rows(t)
	slices.SortStableFunc(rows, func(i, j int) int {
		for _, key := range keys {
			if order := formula.Compare(key.Values[i], key.Values[j]); order != 0 {
				return order
			}
		}
		return 0
	})
	return Take(t, rows)
}

// Lengthen repeats each row once per formula, with the formula's name in the
// column names and its value in the column values.
func Lengthen(t *table.Table, formulas []formula.Formula, names, values string) (*table.Table, error) {
	columns, err := Evaluate(t, formulas...)
	if err != nil {
		return nil, err
	}
	parts := make([]*table.Table, len(columns))
	for i, c := range columns {
		parts[i] = Like(t, t.Columns...)
		parts[i].Set(table.Repeat(names, table.Text(c.Name), t.Len()))
		parts[i].Set(table.Column{Name: values, Values: c.Values})
	}
	return Stack(parts...), nil
}
