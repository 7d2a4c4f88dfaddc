// Package regression is the stage that draws the slides' examples of learning a
// function in a kernel's Hilbert space.
package regression

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
)

// Settings are the stage's settings.
type Settings struct {
	Samples     int     `toml:"samples" doc:"Number of noisy samples."`
	Noise       float64 `toml:"noise" doc:"Bound of their uniform noise."`
	KernelWidth float64 `toml:"kernel_width" doc:"Sigma of the Gaussian kernel."`
	Lambda      float64 `toml:"lambda" doc:"Weight of the squared norm in ridge regression."`
	Seed        uint64  `toml:"seed" doc:"Seed of the noise."`
	figure.Settings
}

// Kind is the regression stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "regression",
	Doc: "Draws linear ridge regression of a line, kernel ridge regression of a curve, and the function of least norm that passes within the noise of each sample. " +
		"Its table has a row per fit: example, fit, rmse (from the noiseless function) and, for the least norm, primal and dual.",
	Makes:    artifact.Figure,
	Defaults: Settings{Samples: 25, Noise: 0.25, KernelWidth: 0.3, Lambda: 0.05, Seed: 1},
	Check: func(s Settings) error {
		return cmp.Or(
			pipeline.InvalidIf(s.Samples < 2 || s.Samples > 500, "samples", "must be from 2 to 500"),
			pipeline.InvalidIf(!(s.Noise > 0), "noise", "must be positive"),
			pipeline.InvalidIf(!(s.KernelWidth > 0), "kernel_width", "must be positive"),
			pipeline.InvalidIf(!(s.Lambda > 0), "lambda", "must be positive"),
			s.Check(),
		)
	},
	Run: run,
})

type row struct {
	Example, Fit       string
	RMSE, Primal, Dual float64
}

// An example is noisy samples of a function, and the panel that shows them.
type example struct {
	x, y, grid, exact *mat.Dense
	axes              *chart.Axes
}

var (
	truthLook  = chart.Look{Colour: chart.Faint, Dashes: chart.Looks("truth")[0].Dashes}
	sampleLook = chart.Look{Colour: chart.Ink}
	fits       = []string{"linear ridge", "kernel ridge", "least norm"}
)

func newExample(s Settings, title string, f func(float64) float64, bars bool) example {
	sample := func(n int) (x, y *mat.Dense) {
		x, y = mat.NewDense(n, 1, floats.Span(make([]float64, n), -1, 1)), new(mat.Dense)
		y.Apply(func(_, _ int, v float64) float64 { return f(v) }, x)
		return x, y
	}
	e := example{axes: &chart.Axes{Title: title, X: chart.Axis{Label: "x"}, Y: chart.Axis{Label: "y"}, Aspect: 0.85}}
	e.x, e.y = sample(s.Samples)
	e.grid, e.exact = sample(200)
	random := rand.New(rand.NewPCG(s.Seed, 0))
	points := chart.Points{X: values(e.x), Y: values(e.y), Look: sampleLook, Radius: 1.3}
	for i := range points.Y {
		points.Y[i] += s.Noise * (2*random.Float64() - 1)
		if bars {
			points.Low = append(points.Low, points.Y[i]-s.Noise)
			points.High = append(points.High, points.Y[i]+s.Noise)
		}
	}
	e.axes.Add(chart.Line{X: values(e.grid), Y: values(e.exact), Look: truthLook}, points)
	return e
}

func values(column *mat.Dense) []float64 { return column.RawMatrix().Data }

// show draws a fit, and measures it.
func (e example) show(fit int, f interface{ Apply(*mat.Dense) *mat.Dense }) row {
	curve := values(f.Apply(e.grid))
	e.axes.Add(chart.Line{X: values(e.grid), Y: curve, Look: chart.Looks(fits...)[fit]})
	rmse := floats.Distance(curve, values(e.exact), 2) / math.Sqrt(float64(len(curve)))
	return row{e.axes.Title, fits[fit], rmse, math.NaN(), math.NaN()}
}

// leastNorm solves for |f(x_i) - y_i| <= slack, two constraints to a sample.
func (e example) leastNorm(k kernel.Kernel, slack float64) (*kernel.LeastNormSolution, error) {
	n := len(values(e.y))
	a, b := mat.NewDense(2*n, n, nil), make([]float64, 2*n)
	for i, y := range values(e.y) {
		a.Set(2*i, i, 1)
		a.Set(2*i+1, i, -1)
		b[2*i], b[2*i+1] = slack+y, slack-y
	}
	return kernel.LeastNorm(k, e.x, a, b)
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	curve := func(x float64) float64 { return math.Sin(4*x) + x/2 }
	gaussian := kernel.Gaussian{Width: s.KernelWidth}
	straight := newExample(s, "linear regression", func(x float64) float64 { return 0.8*x + 0.2 }, false)
	curved := newExample(s, "nonlinear regression", curve, false)
	bounded := newExample(s, "least norm within bounds", curve, true)
	var rows []row
	for _, e := range []example{straight, curved} {
		line, err := kernel.LinearRidge(e.x, e.y, s.Lambda)
		if err != nil {
			return err
		}
		rows = append(rows, e.show(0, line))
	}
	ridge, err := kernel.Ridge(gaussian, curved.x, curved.y, s.Lambda)
	if err != nil {
		return err
	}
	solution, err := bounded.leastNorm(gaussian, s.Noise)
	if err != nil {
		return err
	}
	least := bounded.show(2, solution.Function)
	least.Primal, least.Dual = solution.Primal, solution.Dual
	rows = append(rows, curved.show(1, ridge), least)
	f := chart.Figure{Simulated: true, Rows: chart.Grid(3, straight.axes, curved.axes, bounded.axes)}
	f.Legend = []chart.Entry{
		{Label: "samples", Look: sampleLook, Point: true},
		{Label: "noiseless function", Look: truthLook, Line: true},
	}
	for i, look := range chart.Looks(fits...) {
		f.Legend = append(f.Legend, chart.Entry{Label: fits[i], Look: look, Line: true})
	}
	return s.Save(job, f, table.FromRows(rows))
}
