// Package kernels is the stage that tabulates the slides' kernels on a line, and
// checks that they are positive.
package kernels

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Centres []float64 `toml:"centres" doc:"Values of the kernel's second argument."`
	Degree  int       `toml:"degree" doc:"Degree of the polynomial kernel."`
	Width   float64   `toml:"width" doc:"Sigma of the Gaussian kernel, and half the width of the box."`
}

// Kind is the kernels stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "kernels",
	Doc: "Tabulates k(x, centre) for x from -1 to 1: the linear, polynomial and Gaussian kernels, and a box, which is symmetric but no kernel. " +
		"Its table has kernel, centre, x, value, and the check of the matrix at those x: least and greatest eigenvalues, and positive.",
	Makes:        artifact.Table,
	Intermediate: true,
	Defaults:     Settings{Centres: []float64{-0.6, 0.2, 0.8}, Degree: 3, Width: 0.25},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(s.Degree < 1 || s.Degree > 20, "degree", "must be from 1 to 20"),
			pipeline.InvalidIf(!(s.Width > 0), "width", "must be positive"),
		)
	},
	Run: run,
})

type row struct {
	Kernel           string
	Centre, X, Value float64
	Least, Greatest  float64
	Positive         bool
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	box := func(y, z []float64) float64 {
		if math.Abs(y[0]-z[0]) < s.Width {
			return 1
		}
		return 0
	}
	line := floats.Span(make([]float64, 100), -1, 1)
	var rows []row
	for _, k := range []struct {
		name  string
		value func(y, z []float64) float64
	}{
		{"linear", kernel.Linear{}.Value}, {"polynomial", kernel.Polynomial{Degree: s.Degree}.Value},
		{"gaussian", kernel.Gaussian{Width: s.Width}.Value}, {"box", box},
	} {
		check, err := kernel.CheckPositivity(k.value, mat.NewDense(len(line), 1, line))
		if err != nil {
			return err
		}
		for _, centre := range s.Centres {
			for _, x := range line {
				rows = append(rows, row{k.name, centre, x, k.value([]float64{x}, []float64{centre}), check.Least, check.Greatest, check.Positive})
			}
		}
	}
	t := table.FromRows(rows)
	t.Simulated = true // computed, not measured
	return t.Write(job.Path(artifact.TableFile))
}
