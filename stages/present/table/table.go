// Package table is the table stage, which gathers and shapes results.
package table

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// Settings are the stage's settings.
type Settings struct {
	Header []string   `toml:"header" doc:"The column names of a table that is written out in rows, instead of gathered."`
	Rows   [][]string `toml:"rows" doc:"The rows of that table, each a list of texts. A column of nothing but numbers holds numbers."`
	gather.Shape
}

// Kind is the table stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "table",
	Doc: "Gathers the tables of any stages, with a column per axis and a row for each point that failed, " +
		"shapes them, and writes CSV, Parquet, Markdown and LaTeX.",
	Makes:    artifact.Table,
	Roles:    []pipeline.Role{{Name: "data", Doc: "The stages to gather.", Gather: true, Optional: true}},
	Defaults: Settings{Shape: gather.DefaultShape},
	Check:    check,
	Preview:  preview,
	Run:      run,
})

func check(s Settings) error {
	for i, name := range s.Header {
		if slices.Index(s.Header, name) != i {
			return pipeline.Invalid("header", "names %q twice", name)
		}
	}
	for i, row := range s.Rows {
		if len(row) != len(s.Header) {
			return pipeline.Invalid("rows", "row %d has %d cells, but header has %d", i+1, len(row), len(s.Header))
		}
	}
	return s.Check()
}

func preview(s Settings, inputs []pipeline.Heading) ([]string, error) {
	if (len(inputs) > 0) == (len(s.Header) > 0) {
		return nil, errors.New("a table needs either from, or header and rows")
	}
	if len(inputs) == 0 {
		return s.Preview(gather.Empty(s.Header...))
	}
	return s.Preview(gather.Outline(inputs))
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	inputs := job.Inputs("data")
	if len(inputs) == 0 {
		return s.Finish(job, s.literal())
	}
	t, err := gather.Gather(ctx, inputs)
	if err != nil {
		return err
	}
	return s.Finish(job, t)
}

func (s Settings) literal() *table.Table {
	t := table.New()
	for j, name := range s.Header {
		texts, numbers := table.Column{Name: name}, table.Column{Name: name}
		for _, row := range s.Rows {
			texts.Values = append(texts.Values, table.Text(row[j]))
			x, err := strconv.ParseFloat(row[j], 64)
			numbers.Values = append(numbers.Values, gather.Cell(pipeline.Value{Text: row[j], Number: x, IsNumber: err == nil}))
		}
		if kind := numbers.Kind(); kind != table.KindInt && kind != table.KindFloat {
			numbers = texts
		}
		t.Set(numbers)
	}
	return t
}
