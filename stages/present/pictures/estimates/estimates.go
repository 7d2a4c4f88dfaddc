// Package estimates is the stage that draws the truth beside what each method made of it.
package estimates

import (
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/pictures"
)

// Settings are the stage's settings.
type Settings struct {
	Methods []string   `toml:"methods" doc:"The methods to show, in order. By default, all that were scored."`
	Rows    [][]string `toml:"rows" doc:"The points of a sweep to show, each as values of its axes, of which the first labels the row. If several points have them, methods chooses among all of theirs. By default, all of them."`
	figure.Settings
}

// Kind is the estimates stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "estimates",
	Doc: "Draws the truth at the scored samples beside each method's estimate of it, with a row per point of a sweep. " +
		"A sample keeps the colour of its true position, so folds and stretches show.",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{{Name: "scores", Doc: "The score stages to draw.", Types: []pipeline.Type{artifact.Table}, Gather: true}},
	Check: func(s Settings) error { return s.Check() },
	Run:   run,
})

const mostRows, mostAcross = 12, 5

type datum struct {
	Row, Method string
	Error       float64
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	sources, missing := pictures.Sources(job.Inputs("scores"), s.Settings)
	inputs, err := choose(sources, s)
	if err != nil {
		return err
	}
	var f chart.Figure
	var data []datum
	for _, in := range inputs {
		e, err := in.read()
		if err != nil {
			return err
		}
		methods := e.Methods
		if s.Methods != nil {
			methods = s.Methods
		}
		colours := byPosition(e.Truth)
		panels := []*chart.Axes{panel(s.Name("ground truth"), e.Axes, e.Truth, colours)}
		for _, method := range methods {
			at := slices.Index(e.Methods, method)
			if at < 0 {
				return pipeline.Invalid("methods", "has %s, but the scores are of %s", method, strings.Join(e.Methods, ", "))
			}
			title := fmt.Sprintf("%s: %.3f", s.Name(method), e.Errors[at])
			panels = append(panels, panel(title, e.Axes, e.Tracks[at], colours))
			data = append(data, datum{in.Label, method, e.Errors[at]})
		}
		// Two coordinates of about one extent are taken to share a unit.
		alike := math.Abs(math.Log(extent(e.Truth, 0)/extent(e.Truth, 1))) < math.Log(2)
		var across, up []*chart.Axis
		for _, p := range panels {
			p.Equal = alike
			across = append(across, &p.X)
			up = append(up, &p.Y)
		}
		chart.Share(across...)
		chart.Share(up...)
		columns := len(panels)
		if columns > mostAcross || columns == mostAcross && len(inputs) == 1 {
			columns = (columns + 1) / 2
		}
		if len(inputs) > 1 {
			f.RowLabels = append(f.RowLabels, slices.Repeat([]string{in.Label}, (len(panels)+columns-1)/columns)...)
		}
		for k, p := range panels {
			if k%columns > 0 {
				p.Y.Label, p.Y.Bare = "", true
			}
		}
		f.Rows = append(f.Rows, chart.Grid(columns, panels...)...)
		f.Simulated = f.Simulated || e.Simulated
		f.Note = "Colour shows a sample's true position. Numbers are in-sample errors over the truth's spread."
		if e.HeldOut {
			f.Note = "Held-out samples, coloured by their true position. Numbers are errors over the truth's spread."
		}
	}
	f.Note = pictures.Note(f.Note, missing)
	return s.Save(job, f, table.FromRows(data))
}

// A row is the points whose estimates are drawn side by side.
type row struct {
	Label  string
	points []pictures.Source
}

// read returns the first point's estimates, and those of any other that has the same truth.
func (r row) read() (all *embedding.Estimates, err error) {
	for i, point := range r.points {
		e, err := embedding.ReadEstimates(point.Path(artifact.EstimatesFile))
		if err != nil {
			return nil, fmt.Errorf("the input must be a score stage: %w", err)
		}
		if i == 0 {
			all = e
		} else if mat.Equal(e.Truth, all.Truth) {
			all.Methods = append(all.Methods, e.Methods...)
			all.Errors = append(all.Errors, e.Errors...)
			all.Tracks = append(all.Tracks, e.Tracks...)
		}
	}
	return all, nil
}

// choose returns the points of each row. One that failed is left out.
func choose(sources []pictures.Source, s Settings) ([]row, error) {
	var chosen []row
	for _, values := range s.Rows {
		points := slices.DeleteFunc(slices.Clone(sources), func(source pictures.Source) bool { return !source.IsAt(values) })
		if s.Methods == nil {
			points = points[:min(len(points), 1)]
		}
		if len(points) > 0 && len(values) > 0 {
			chosen = append(chosen, row{s.Name(values[0]), points})
		} else if !sources[0].Incomplete {
			return nil, pipeline.Invalid("rows", "has %q, which is no point of the sweep", values)
		}
	}
	if s.Rows == nil {
		for _, source := range sources {
			chosen = append(chosen, row{source.Label, []pictures.Source{source}})
		}
	}
	if len(chosen) == 0 || len(chosen) > mostRows {
		return nil, pipeline.Invalid("rows", "must choose from 1 to %d of the %d points that ran", mostRows, len(sources))
	}
	return chosen, nil
}

func extent(x *mat.Dense, column int) float64 {
	return mat.Max(x.ColView(column)) - mat.Min(x.ColView(column))
}

// byPosition runs through Viridis from left to right, and pales upwards.
func byPosition(truth *mat.Dense) []color.NRGBA {
	x, y := mat.Col(nil, 0, truth), mat.Col(nil, 1, truth)
	colours, low, high := chart.NewScale("", x).Colours(x), slices.Min(y), slices.Max(y)
	for i := 0; i < len(colours) && high > low; i++ {
		colours[i] = chart.Mix(colours[i], chart.Paper, 0.6*(y[i]-low)/(high-low))
	}
	return colours
}

func panel(title string, names [2]string, track *mat.Dense, colours []color.NRGBA) *chart.Axes {
	axes := &chart.Axes{Title: title, X: chart.Axis{Label: names[0]}, Y: chart.Axis{Label: names[1]}, Aspect: 1}
	axes.Add(chart.Points{X: mat.Col(nil, 0, track), Y: mat.Col(nil, 1, track), Colours: colours, Radius: 0.7})
	return axes
}
