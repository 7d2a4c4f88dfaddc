// Package embedding gives auto, Diffeomorphic Warping and the baselines one interface.
// It prepares a series in the same way for all of them, fits on the training
// samples alone, saves and applies fits, and scores them against the truth.
package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/auto"
	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/store/series"
)

// An Embedding gives coordinates to the samples of a series.
type Embedding struct {
	Description
	// Coordinates has a row for each row of the series.
	Coordinates *mat.Dense
	// Certainty is from 0 to 1 for each row, and low where the readings are unlike those fitted. A version 1 fit gives none.
	Certainty []float64
}

// A Description says how an embedding was made.
type Description struct {
	Method string `json:"method"`
	// Settings lists those that were chosen automatically.
	Settings  string  `json:"settings"`
	Dim       int     `json:"dim"`
	Scale     Scaling `json:"scale"`
	Smoothing float64 `json:"smoothing"`
	// Roots is set if the readings were counts, and their square roots were taken.
	Roots bool `json:"roots,omitempty"`
	// Drifting names the columns that were left out for going only one way.
	Drifting []string `json:"drifting,omitempty"`
	// Names are those of the labels' columns, if the coordinates are in their units.
	Names []string `json:"names,omitempty"`
	// Labelled lists the rows of the series that had labels.
	Labelled []int `json:"labelled,omitempty"`
	// Advice lists the rows that are most useful to label, best first. Baselines give none.
	Advice []int `json:"advice,omitempty"`
}

// Marked returns the rows that were labelled or else those advised, and says which.
func (d Description) Marked() (rows []int, meaning string) {
	if d.Labelled != nil {
		return d.Labelled, "labelled"
	}
	return d.Advice, "worth labelling"
}

// Labels give known values to a few rows of a series.
type Labels struct {
	Names  []string
	Rows   []int
	Values *mat.Dense
	// Count, when there are no Values, takes that many from the series' truth, at the samples that the fit advises.
	Count int
}

// A Result is a finished fit.
type Result struct {
	Embedding
	Model *Model
	// Report is warping's. Without its map, only Samples, Dim, Smoothing, Noise and the notes are filled in.
	Report warping.Report
	// Charts and Disagreement are as in package auto. Other methods have nil and NaN.
	Charts       []string
	Disagreement float64
}

// advised is how many samples are advised: the slides annotate a dozen.
const advised = 12

// Fit embeds a series, learning from its training samples. Labels may be nil.
func Fit(ctx context.Context, s *series.Series, o Options, labels *Labels) (*Result, error) {
	if labels != nil && o.IsBaseline() {
		return nil, fmt.Errorf("%s cannot use labels: leave them out, or use the method %s", o.Method, Automatic)
	}
	data := trainingOf(s)
	r := &Result{Model: &Model{header: modelHeader{Layout: s.Layout, Interval: s.Interval(data.rows)}}, Disagreement: math.NaN()}
	r.Description = Description{Method: o.method(), Scale: o.Scale}
	if o.Scale == Auto {
		r.Drifting = drifting(s.Layout, data, o.Dim)
		r.Roots = r.Method == Automatic && areCounts(s.Layout, data.readings)
	}
	r.Model.preparation = r.prepare(s.Layout, data)
	data.readings = r.Model.preparation.apply(data.readings)
	fit := r.fitWarping
	if o.IsBaseline() {
		fit = r.fitBaseline
	} else if r.Method == Automatic {
		fit = r.fitAuto
	}
	if err := fit(ctx, s, data, o, labels); err != nil {
		return nil, err
	}
	r.Dim, r.Smoothing = r.Report.Dim, r.Report.Smoothing
	r.Model.support = newSupport(data.readings)
	r.Model.header.Description = r.Description
	r.Model.header.Labelled, r.Model.header.Advice = nil, nil // rows mean nothing in another series
	if len(data.rows) == len(s.Samples) && labels == nil {
		r.Certainty = r.Model.support.certainty(data.readings)
		return r, nil
	}
	applied, err := r.Model.embed(ctx, r.Model.preparation.apply(s.Readings), s.Stretches(), 1)
	if err != nil {
		return nil, err
	}
	if labels == nil { // a neighbour graph places its own samples a little differently from unseen ones
		setRows(applied.Coordinates, data.rows, r.Coordinates)
	}
	r.Coordinates, r.Certainty = applied.Coordinates, applied.Certainty
	return r, nil
}

func (r *Result) fitAuto(ctx context.Context, s *series.Series, data training, o Options, labels *Labels) error {
	fit, err := auto.Fit(ctx, warping.Series{Readings: data.readings, Episode: data.stretches},
		auto.Options{Options: o.Options, Counts: r.Roots})
	if err != nil {
		return err
	}
	r.Coordinates, r.Model.warping, r.Report = fit.Embedding, fit.Model, fit.Report
	r.Charts, r.Disagreement = fit.Charts, fit.Disagreement(ctx)
	r.Settings = fmt.Sprintf("smoothing %.3g, from %s", fit.Report.Smoothing, english.WordSeries(fit.Charts, "and"))
	return cmp.Or(ctx.Err(), r.label(s, data, labels, fit.Advise, fit.Label))
}

func (r *Result) fitWarping(ctx context.Context, s *series.Series, data training, o Options, labels *Labels) error {
	if r.Method != Warping {
		o.Solver = warping.Solver(r.Method)
	}
	fit, err := warping.Fit(ctx, warping.Series{Readings: data.readings, Episode: data.stretches}, o.Options)
	if err != nil {
		return err
	}
	r.Coordinates, r.Model.warping, r.Report = fit.Embedding, fit.Model, fit.Report
	r.Settings = fmt.Sprintf("smoothing %.3g, time scale %.3g, width %.3g", fit.Report.Smoothing, fit.Report.TimeScale, fit.Report.Width)
	spread := func(given warping.Labels) (*warping.Model, error) { return fit.Label(given, o.LabelMethod) }
	return r.label(s, data, labels, fit.Advise, spread)
}

// label puts the model in the labels' units or, if there are none, says which samples to label.
func (r *Result) label(s *series.Series, data training, labels *Labels,
	advise func(n int) []int, spread func(warping.Labels) (*warping.Model, error),
) (err error) {
	if labels == nil {
		r.Advice = series.Pick(data.rows, advise(advised))
		return nil
	}
	if labels.Values == nil {
		rows := s.Known(series.Pick(data.rows, advise(labels.Count)))
		if len(rows) == 0 {
			return errors.New("the truth is unknown at every sample that was advised for labelling")
		}
		labels = &Labels{Names: s.TruthNames, Rows: rows, Values: linalg.Rows(s.Truth, rows)}
	}
	given := warping.Labels{Values: labels.Values}
	for _, row := range labels.Rows {
		at, found := slices.BinarySearch(data.rows, row)
		if !found {
			return fmt.Errorf("sample %d has a label but is held out: drop that label, or use --holdout 0", s.Samples[row].Number)
		}
		given.Samples = append(given.Samples, at)
	}
	r.Names, r.Labelled = labels.Names, labels.Rows
	r.Model.warping, err = spread(given)
	return err
}

func (r *Result) fitBaseline(ctx context.Context, _ *series.Series, data training, o Options, _ *Labels) (err error) {
	settings := baselines.Settings{Method: baselines.Method(o.Method), Dim: o.Dim, Landmarks: o.Landmarks, Width: o.Width,
		Lag: o.Lag, Ridge: o.Ridge, Nodes: o.Nodes, Neighbours: o.Neighbours, Window: o.Window, Common: o.Common, Adjacent: o.Adjacent}
	if o.Smoothing != nil {
		settings.Smoothing = *o.Smoothing
	}
	b := &baseline{}
	if b.reduction, b.training, err = data.reduced(max(o.Components, o.Dim)); err != nil {
		return err
	}
	if b.fitted, err = baselines.Fit(ctx, b.training.samples(), settings); err != nil {
		return err
	}
	r.Model.baseline, r.Model.header.Baseline = b, &b.fitted.Settings
	r.Coordinates, r.Settings = b.fitted.Embedding, b.fitted.Settings.String()
	r.Report = warping.Report{Samples: len(data.rows), Dim: o.Dim}
	r.Report.Smoothing = settings.Smoothing
	if b.fitted.Pieces > 1 {
		r.Report.Warnings = []string{fmt.Sprintf("The neighbour graph fell into %d pieces, which were joined at "+
			"their nearest points: more neighbours may suit better.", b.fitted.Pieces)}
	}
	return nil
}
