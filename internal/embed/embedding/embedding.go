// Package embedding gives Diffeomorphic Warping and its baselines one interface.
// It prepares a series in the same way for all of them, fits on the training
// samples alone, saves and applies fits, and scores them against the truth.
package embedding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/store/series"
)

// Warping is the method that is not a baseline. Each of its other solvers is a method too.
const Warping = "warping"

// Options are the settings of a fit. Dim, Components, Landmarks, Neighbours and
// Smoothing apply to the baselines as well.
type Options struct {
	Method string  `toml:"method" choices:"warping,spectral,maxdet,pca,kpca,isomap,st-isomap" doc:"Diffeomorphic Warping, warping with the spectral or maxdet solver, or a baseline. Baselines follow dim, components, smoothing, landmarks and neighbours; for kpca, width is in units of the samples' RMS spread."`
	Scale  Scaling `toml:"scale" choices:"auto,none,standard" doc:"standard gives every column the same variance. auto does so if the columns seem to be in different units."`
	warping.Options
	Window      int                 `toml:"window" doc:"For st-isomap: samples on either side that are compared along with each."`
	Common      float64             `toml:"common" doc:"For st-isomap: the divisor of distances between common temporal neighbours."`
	Adjacent    float64             `toml:"adjacent" doc:"For st-isomap: the further divisor of distances between consecutive samples."`
	LabelMethod warping.LabelMethod `toml:"label_method" choices:"drift,quadratic" doc:"drift corrects an affine function of the embedding. quadratic is the slides' method, which does not use the embedding."`
}

// Defaults returns the default settings.
func Defaults() Options {
	return Options{Method: Warping, Scale: Auto, Options: warping.Defaults(), Window: 1, Common: 1.5, Adjacent: 1, LabelMethod: warping.Drift}
}

// IsBaseline reports whether the method is one of package baselines'.
func (o Options) IsBaseline() bool {
	return !slices.Contains([]string{Warping, string(warping.Spectral), string(warping.MaxDet)}, o.Method)
}

// Check returns an *invalid.Error for the first impossible setting.
func (o Options) Check() error {
	const maxWindow = 50
	switch {
	case o.Dim < 1:
		return invalid.Setting("dim", "must be at least 1")
	case o.Window < 0 || o.Window > maxWindow:
		return invalid.Setting("window", "must be from 0 to %d", maxWindow)
	case !(o.Common >= 1):
		return invalid.Setting("common", "must be at least 1")
	case !(o.Adjacent >= 1):
		return invalid.Setting("adjacent", "must be at least 1")
	}
	return o.Options.Check()
}

// An Embedding gives coordinates to the samples of a series.
type Embedding struct {
	Description
	// Coordinates has a row for each row of the series.
	Coordinates *mat.Dense
}

// A Description says how an embedding was made.
type Description struct {
	Method string `json:"method"`
	// Settings lists those that were chosen automatically.
	Settings  string  `json:"settings"`
	Dim       int     `json:"dim"`
	Scale     Scaling `json:"scale"`
	Smoothing float64 `json:"smoothing"`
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
	// Report is warping's. A baseline fills in only Samples, Dim, Smoothing and the notes.
	Report warping.Report
}

// advised is how many samples are advised: the slides annotate a dozen.
const advised = 12

// Fit embeds a series, learning from its training samples. Labels may be nil.
func Fit(ctx context.Context, s *series.Series, o Options, labels *Labels) (*Result, error) {
	if labels != nil && o.IsBaseline() {
		return nil, fmt.Errorf("%s cannot use labels: leave them out, or use the method %s", o.Method, Warping)
	}
	data := trainingOf(s)
	r := &Result{Model: &Model{header: modelHeader{Layout: s.Layout}, scale: o.Scale.factors(s.Layout, data)}}
	r.Description = Description{Method: o.Method, Scale: None}
	data.readings = scaled(data.readings, r.Model.scale)
	fit := r.fitWarping
	if o.IsBaseline() {
		fit = r.fitBaseline
	}
	if err := fit(ctx, s, data, o, labels); err != nil {
		return nil, err
	}
	if r.Model.scale != nil {
		r.Scale = Standard
		r.Report.Notes = append(r.Report.Notes, "Columns were scaled to a common variance (--scale).")
	}
	r.Dim, r.Smoothing = r.Report.Dim, r.Report.Smoothing
	r.Model.header.Description = r.Description
	r.Model.header.Labelled, r.Model.header.Advice = nil, nil // rows mean nothing in another series
	if len(data.rows) == len(s.Samples) && labels == nil {
		return r, nil
	}
	applied, err := r.Model.Apply(ctx, s)
	if err != nil {
		return nil, err
	}
	if labels == nil { // a neighbour graph places its own samples a little differently from unseen ones
		setRows(applied.Coordinates, data.rows, r.Coordinates)
	}
	r.Coordinates = applied.Coordinates
	return r, nil
}

func (r *Result) fitWarping(ctx context.Context, s *series.Series, data training, o Options, labels *Labels) error {
	if o.Method != Warping {
		o.Solver = warping.Solver(o.Method)
	}
	fit, err := warping.Fit(ctx, warping.Series{Readings: data.readings, Episode: data.stretches}, o.Options)
	if err != nil {
		return err
	}
	r.Coordinates, r.Model.warping, r.Report = fit.Embedding, fit.Model, fit.Report
	r.Settings = fmt.Sprintf("smoothing %.3g, time scale %.3g, width %.3g", fit.Report.Smoothing, fit.Report.TimeScale, fit.Report.Width)
	if labels == nil {
		r.Advice = series.Pick(data.rows, fit.Advise(advised))
		return nil
	}
	if labels.Values == nil {
		rows := s.Known(series.Pick(data.rows, fit.Advise(labels.Count)))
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
	r.Model.warping, err = fit.Label(given, o.LabelMethod)
	return err
}

func (r *Result) fitBaseline(ctx context.Context, _ *series.Series, data training, o Options, _ *Labels) (err error) {
	settings := baselines.Settings{Method: baselines.Method(o.Method), Dim: o.Dim, Landmarks: o.Landmarks, Width: o.Width,
		Neighbours: o.Neighbours, Window: o.Window, Common: o.Common, Adjacent: o.Adjacent}
	if o.Smoothing != nil {
		settings.Smoothing = *o.Smoothing
	}
	b := &baseline{}
	if b.reduction, b.training, err = data.reduced(max(o.Components, o.Dim)); err != nil {
		return err
	}
	if b.fitted, err = baselines.Fit(ctx, b.training.readings, data.stretches, settings); err != nil {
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
