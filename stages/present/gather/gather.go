// Package gather is what the stages that work on tables share: gathering a sweep's
// points into one table, and the settings that choose and shape its rows. It is
// not a kind of stage.
package gather

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Gather stacks the tables of inputs, with a column per axis. A point that failed
// is one row, marked as missing.
func Gather(ctx context.Context, inputs []*pipeline.Input) (*table.Table, error) {
	return GatherWith(ctx, inputs, Read)
}

// GatherWith is Gather for tables that rowsOf makes from each good input.
func GatherWith(ctx context.Context, inputs []*pipeline.Input, rowsOf func(*pipeline.Input) (*table.Table, error)) (*table.Table, error) {
	tables := make([]*table.Table, len(inputs))
	err := parallel.For(ctx, len(inputs), func(i int) (err error) {
		in := inputs[i]
		t := missingPoint(in.Missing)
		if in.Missing == "" {
			t, err = rowsOf(in)
		}
		if err == nil && t.Len() == 0 && slices.ContainsFunc(in.Axes, func(axis pipeline.Value) bool { return isSeed(axis.Name) }) {
			t = missingPoint("its table has no rows") // or a mean would lose a seed unnoticed
		}
		if err == nil {
			tables[i] = withAxes(t, in.Axes)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	markSimulated(tables)
	return missingLast(query.Stack(tables...)), nil
}

func missingPoint(reason string) *table.Table {
	return table.New(table.Texts(query.Missing, []string{reason}))
}

func isSeed(name string) bool { return name == "seed" || strings.HasSuffix(name, ".seed") }

// simulatedColumn says of each row whether a simulator made its data.
const simulatedColumn = "simulated"

// markSimulated gives every table that column, if only some of them are simulated.
func markSimulated(tables []*table.Table) {
	measured := lists.Where(tables, func(t *table.Table) bool { return query.CountMissing(t) < t.Len() })
	simulated := lists.Where(measured, func(t *table.Table) bool { return t.Simulated })
	if len(simulated) == 0 || len(simulated) == len(measured) {
		return
	}
	for _, t := range measured {
		if t.Index(simulatedColumn) < 0 {
			t.Set(table.Repeat(simulatedColumn, table.Bool(t.Simulated), t.Len()))
		}
	}
}

// AnySimulated reports whether a simulator may have made any of some rows of t.
func AnySimulated(t *table.Table, rows []int) bool {
	i := t.Index(simulatedColumn)
	if i < 0 || len(rows) == 0 {
		return t.Simulated
	}
	return t.Simulated && slices.ContainsFunc(rows, func(row int) bool {
		v := t.Columns[i].Values[row]
		return v != table.Bool(false) && (!v.IsNull() || query.Reason(t, row) == "")
	})
}

// Read returns the table of one input.
func Read(in *pipeline.Input) (*table.Table, error) {
	if !in.Has(artifact.TableFile) {
		return nil, fmt.Errorf("an input of type %s has no %s to read", in.Type, artifact.TableFile)
	}
	t, err := table.Read(in.Path(artifact.TableFile))
	if err != nil {
		return nil, err
	}
	if i := t.Index(simulatedColumn); i >= 0 && slices.Contains(t.Columns[i].Values, table.Bool(true)) {
		t.Simulated = true
	}
	return t, nil
}

func withAxes(t *table.Table, axes []pipeline.Value) *table.Table {
	out := query.Like(t)
	for _, axis := range axes {
		out.Columns = append(out.Columns, table.Repeat(axis.Name, Cell(axis), t.Len()))
	}
	for _, c := range t.Columns {
		// A union of tables that were unions themselves has two stage columns.
		for !strings.Contains(c.Name, ".") && out.Index(c.Name) >= 0 {
			c.Name = "inner_" + c.Name
		}
		if out.Index(c.Name) < 0 {
			out.Columns = append(out.Columns, c)
		}
	}
	return out
}

// Cell converts a position on an axis.
func Cell(v pipeline.Value) table.Value {
	whole, err := strconv.ParseInt(v.Text, 10, 64)
	switch {
	case v.IsNumber && err == nil:
		return table.Int(whole)
	case v.IsNumber:
		return table.Float(v.Number)
	case v.Text == "":
		return table.Value{}
	case v.Text == "true" || v.Text == "false":
		return table.Bool(v.Text == "true")
	}
	return table.Text(v.Text)
}

// missingLast moves the column of missing points to the end, or drops it if it
// marks none.
func missingLast(t *table.Table) *table.Table {
	i := t.Index(query.Missing)
	if i < 0 {
		return t
	}
	out := query.Like(t, slices.Concat(t.Columns[:i], t.Columns[i+1:])...)
	if query.CountMissing(t) > 0 {
		out.Set(t.Columns[i])
	}
	return out
}
