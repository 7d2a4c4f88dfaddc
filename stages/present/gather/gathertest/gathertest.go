// Package gathertest builds gathered inputs and formulas for tests.
package gathertest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest" //nolint:depguard // Only tests import this package.
	"example.com/diffeolab/stages/artifact"
)

// Point returns an input that holds a table, on axes written "model.grid=9".
// Without a table, it is a point that failed.
func Point(t testing.TB, rows *table.Table, axes ...string) *pipeline.Input {
	t.Helper()
	in := &pipeline.Input{Type: artifact.Table, Missing: "timed out"}
	if rows != nil {
		dir := t.TempDir()
		if err := rows.Write(filepath.Join(dir, artifact.TableFile)); err != nil {
			t.Fatal(err)
		}
		in = stagetest.Folder(t, artifact.Table, dir)
	}
	return On(in, axes...)
}

// On places an input on axes.
func On(in *pipeline.Input, axes ...string) *pipeline.Input {
	for _, axis := range axes {
		name, text, _ := strings.Cut(axis, "=")
		number, err := strconv.ParseFloat(text, 64)
		in.Axes = append(in.Axes, pipeline.Value{Name: name, Text: text, Number: number, IsNumber: err == nil})
		if name == "stage" {
			in.Stage = text
		}
	}
	return in
}

// Formulas parses each text.
func Formulas(texts ...string) (formulas []formula.Formula) {
	for _, text := range texts {
		formulas = append(formulas, formula.Parse(text))
	}
	return formulas
}

// Text returns a file that a job wrote.
func Text(t testing.TB, job stagetest.Result, file string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(job.Dir, file))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
