// Package coordinates is the stage that draws an embedding.
package coordinates

import (
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
)

// Settings are the stage's settings.
type Settings struct {
	Show []string `toml:"show" choices:"truth,readings,embedding,time" doc:"The panels. readings shows three columns in perspective, or else two principal components; time shows each coordinate against the sample's number."`
	Mark bool     `toml:"mark" doc:"Mark the labelled samples, or those that are advised for labelling."`
	figure.Settings
}

// Kind is the coordinates stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:  "coordinates",
	Doc:   "Draws an embedding. Samples are coloured by their number. Beside the truth they are coloured by its first column, and the embedding is aligned with it.",
	Makes: artifact.Figure,
	Roles: []pipeline.Role{
		{Name: "embedding", Doc: "The embedding to draw.", Types: []pipeline.Type{artifact.Embedding}},
		{Name: "series", Doc: "The series that it embeds.", Types: []pipeline.Type{artifact.Series}},
	},
	Defaults: Settings{Show: []string{"embedding", "time"}, Mark: true},
	Check: func(s Settings) error {
		if len(s.Show) == 0 {
			return pipeline.Invalid("show", "must name a panel")
		}
		return s.Check()
	},
	Run: run,
})

// A drawing shows some rows of a series, in the same colours on every panel.
type drawing struct {
	series  *series.Series
	rows    []int
	colours []color.NRGBA
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	data, embedded, err := embedding.ReadWith(job.Input("series").Path(artifact.SeriesFile), job.Input("embedding").Path(artifact.EmbeddingFile))
	if err != nil {
		return err
	}
	d := drawing{series: data, rows: stats.Thin(data.RowOfSample(), embedding.MostDrawn)}
	values, label := d.numbers(d.rows), "sample"
	var drawn *table.Table
	if slices.Contains(s.Show, "truth") {
		drawn, err = d.align(embedded)
		if err != nil {
			return err
		}
		values, label = column(data.Truth, 0, d.rows), "true "+data.TruthNames[0]
	}
	scale := chart.NewScale(label, values)
	d.colours = scale.Colours(values)
	names := slices.Clone(embedded.Names)
	for j := len(names); j < embedded.Coordinates.RawMatrix().Cols; j++ {
		names = append(names, "x"+strconv.Itoa(j+1))
	}
	f := chart.Figure{Simulated: data.Simulated, Keys: []chart.Key{scale}}
	var panels []chart.Panel
	for _, show := range s.Show {
		var panel *chart.Axes
		switch show {
		case "truth":
			panel = d.scatter(data.Truth, data.TruthNames)
		case "readings":
			panel, err = d.readings()
			if err != nil {
				return err
			}
		case "embedding":
			panel = d.scatter(embedded.Coordinates, names)
			if marked, meaning := embedded.Marked(); s.Mark && marked != nil {
				f.Legend = append(f.Legend, d.mark(panel, embedded.Coordinates, marked, meaning))
			}
		case "time":
			var legend []chart.Entry
			panel, legend = d.overTime(embedded.Coordinates, names)
			f.Legend = append(f.Legend, legend...)
		}
		panel.Title, panel.Aspect = s.Name(show), 0.8
		panels = append(panels, panel)
	}
	f.Rows = [][]chart.Panel{panels}
	return s.Save(job, f, drawn)
}

// align puts the embedding in the truth's units, and returns both as a table.
func (d drawing) align(e *embedding.Embedding) (*table.Table, error) {
	scorer, err := embedding.NewScorer(d.series)
	if err != nil {
		return nil, err
	}
	score, err := scorer.Score(e)
	if err != nil {
		return nil, err
	}
	e.Coordinates, e.Names = score.Estimate, nil
	t := table.New(table.Floats("sample", d.numbers(d.rows)))
	for j, name := range d.series.TruthNames {
		e.Names = append(e.Names, "estimated "+name)
		t.Set(table.Floats("true "+name, column(d.series.Truth, j, d.rows)))
		t.Set(table.Floats(e.Names[j], column(e.Coordinates, j, d.rows)))
	}
	return t, nil
}

func column(x *mat.Dense, j int, rows []int) []float64 { return series.Pick(mat.Col(nil, j, x), rows) }

func (d drawing) numbers(rows []int) []float64 {
	numbers := make([]float64, len(rows))
	for i, row := range rows {
		numbers[i] = float64(d.series.Samples[row].Number)
	}
	return numbers
}

// plane returns the first two columns of x or, if it has one, the samples' numbers and that.
func (d drawing) plane(x *mat.Dense, rows []int) (across, up []float64) {
	if x.RawMatrix().Cols == 1 {
		return d.numbers(rows), column(x, 0, rows)
	}
	return column(x, 0, rows), column(x, 1, rows)
}

func (d drawing) scatter(x *mat.Dense, names []string) *chart.Axes {
	if len(names) == 1 {
		names = []string{"sample", names[0]}
	}
	axes := &chart.Axes{X: chart.Axis{Label: names[0]}, Y: chart.Axis{Label: names[1]}}
	points := chart.Points{Colours: d.colours}
	points.X, points.Y = d.plane(x, d.rows)
	axes.Add(points)
	return axes
}

func (d drawing) mark(axes *chart.Axes, x *mat.Dense, rows []int, meaning string) chart.Entry {
	const mostNumbered = 30
	points := chart.Points{Look: chart.Look{Colour: chart.RGB(0xd55e00), Marker: chart.Diamond}, Radius: 2.5}
	points.X, points.Y = d.plane(x, rows)
	for i := 0; i < len(rows) && len(rows) <= mostNumbered; i++ {
		points.Labels = append(points.Labels, strconv.Itoa(d.series.Samples[rows[i]].Number))
	}
	axes.Add(points)
	return chart.Entry{Label: meaning, Look: points.Look, Point: true}
}

func (d drawing) readings() (*chart.Axes, error) {
	x := linalg.Rows(d.series.Readings, d.rows)
	view := mat.NewDense(3, 2, []float64{1, 0, 0.32, 0.2, 0, 1}) // oblique, so that depth shows
	names := []string{"first reading (the second is depth)", "third reading"}
	if x.RawMatrix().Cols != 3 {
		pca, err := linalg.FitPCA(x, 2, 1e-4)
		if err != nil {
			return nil, err
		}
		view, names = pca.Axes, []string{"principal component 1", "principal component 2"}[:len(pca.Variance)]
	}
	axes := d.scatter(linalg.Mul(d.series.Readings, view), names)
	axes.X.Bare, axes.Y.Bare = true, true
	return axes, nil
}

func (d drawing) overTime(x *mat.Dense, names []string) (*chart.Axes, []chart.Entry) {
	const mostLines, mostSamples = 6, 1500
	n := min(len(d.series.Samples), mostSamples)
	axes := &chart.Axes{X: chart.Axis{Label: "sample, in time order"}, Y: chart.Axis{Label: "coordinate"}}
	if n < len(d.series.Samples) {
		axes.X.Label += fmt.Sprintf(" (first %d)", n)
	}
	var legend []chart.Entry
	for j, look := range chart.Looks(names[:min(len(names), mostLines)]...) {
		line := chart.Line{Look: chart.Look{Colour: look.Colour}, Width: 0.6}
		for i, sample := range d.series.Samples[:n] {
			if i > 0 && sample.Episode != d.series.Samples[i-1].Episode {
				line.X = append(line.X, math.NaN())
				line.Y = append(line.Y, math.NaN())
			}
			line.X = append(line.X, float64(i))
			line.Y = append(line.Y, x.At(i, j))
		}
		axes.Add(line)
		legend = append(legend, chart.Entry{Label: names[j], Look: line.Look, Line: true})
	}
	return axes, legend
}
