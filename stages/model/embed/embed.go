// Package embed is the stage that gives hidden coordinates to the samples of a series.
package embed

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	embedding.Options
	Labels      pipeline.Path `toml:"labels" doc:"A table with a sample column, counting from 0, and the values of those samples. The coordinates are then in their units."`
	TruthLabels int           `toml:"truth_labels" doc:"Label this many samples, those that the fit advises, with the series' truth."`
	Model       pipeline.Path `toml:"model" doc:"Apply this saved fit.parquet instead of fitting."`
}

// Kind is the embed stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "embed",
	Doc: "Embeds a series by auto, Diffeomorphic Warping or a baseline, and publishes embedding.csv, fit.parquet and to-label.csv. " +
		"Its table has method, samples, dim, labels, smoothing, settings, the disagreement between two halves if auto combined charts and, for warping's map, time_scale, width, noise, loop, likelihood, bound, gap and kkt.",
	Makes:    artifact.Embedding,
	Roles:    []pipeline.Role{{Name: "series", Doc: "The series to embed.", Types: []pipeline.Type{artifact.Series}}},
	Defaults: Settings{Options: embedding.Defaults()},
	Check:    check,
	Ignores:  func(s Settings) ([]string, string) { return s.Ignored(), "method" },
	Columns:  func() []string { return table.FromRows([]facts{}).Names() },
	Needs: func(s Settings, inputs pipeline.Shapes) pipeline.Needs {
		shape := inputs["series"]
		return pipeline.Needs{Memory: s.Memory(shape.Rows, shape.Columns), Advice: "use fewer landmarks, or a series with fewer samples or a smaller size"}
	},
	Run: run,
})

func check(s Settings) error {
	labelled := s.Labels != "" || s.TruthLabels > 0
	return cmp.Or(
		pipeline.InvalidIf(s.TruthLabels < 0 || s.TruthLabels > 0 && s.Labels != "",
			"truth_labels", "must be positive, and cannot go with labels"),
		pipeline.InvalidIf(labelled && s.Model != "", "labels", "cannot go with a saved model: they are used while fitting"),
		pipeline.InvalidIf(labelled && s.IsBaseline(), "labels", "need the method auto or warping, not %s", s.Method),
		s.Check(),
	)
}

type facts struct {
	Method                      string
	Samples, Dim, Labels        int
	Smoothing                   float64
	TimeScale, Width, Noise     float64
	Loop                        bool
	Likelihood, Bound, Gap, KKT float64
	Settings                    string
	Disagreement                float64
	Simulated                   bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	data, err := series.Read(job.Input("series").Path(artifact.SeriesFile))
	if err != nil {
		return err
	}
	obtain := fit
	if s.Model != "" {
		obtain = apply
	}
	result, err := obtain(ctx, job, s, data)
	if err != nil {
		return err
	}
	if result.Names != nil {
		job.Notef("The coordinates are in the labels' units: %s.", meanings(result.Names))
	}
	if count := result.CountUnfamiliar(); count > 0 {
		job.Notef("The readings of %s are unlike any that were fitted: see certainty in embedding.csv.", english.Plural(count, "sample", ""))
	}
	if err := result.Write(job.Path(artifact.EmbeddingFile)); err != nil {
		return err
	}
	if err := publishCSV(job, "embedding.csv", result.Table(data)); err != nil {
		return err
	}
	r := result.Report
	if r.Solver == "" {
		unknown := math.NaN()
		r.TimeScale, r.Width, r.Noise, r.Likelihood, r.Bound, r.Gap, r.KKT = unknown, unknown, unknown, unknown, unknown, unknown, unknown
	}
	return table.WriteRows(job.Path(artifact.TableFile), []facts{{
		result.Method, r.Samples, result.Dim, len(result.Labelled), result.Smoothing,
		r.TimeScale, r.Width, r.Noise, r.Loop, r.Likelihood, r.Bound, r.Gap, r.KKT, result.Settings, result.Disagreement, data.Simulated,
	}})
}

func apply(ctx context.Context, job *pipeline.Job, s Settings, data *series.Series) (*embedding.Result, error) {
	model, err := embedding.Load(string(s.Model))
	if err != nil {
		return nil, err
	}
	applied, err := model.Apply(ctx, data)
	if err != nil {
		return nil, err
	}
	job.Notef("Applied the saved fit: %s, with %s.", applied.Method, applied.Settings)
	if rate := model.Rate(data); rate != 1 && applied.Smoothing > 0 {
		job.Notef("This series has %.3g times the sampling rate, so the same blur in time is %.3g samples.", rate, applied.Smoothing)
	}
	// Were this copy not published, a run under the name that made the fit would remove it.
	return &embedding.Result{Embedding: *applied, Disagreement: math.NaN()}, publishFit(job, model)
}

func fit(ctx context.Context, job *pipeline.Job, s Settings, data *series.Series) (result *embedding.Result, err error) {
	var labels *embedding.Labels
	switch {
	case s.Labels != "":
		if labels, err = readLabels(string(s.Labels), data); err != nil {
			return nil, err
		}
	case s.TruthLabels > 0 && data.Truth == nil:
		return nil, pipeline.Invalid("truth_labels", "needs a series with truth")
	case s.TruthLabels > 0:
		labels = &embedding.Labels{Count: s.TruthLabels}
	}
	if result, err = embedding.Fit(ctx, data, s.Options, labels); err != nil {
		return nil, err
	}
	summarise(job, s, result)
	if result.Advice != nil && !data.Simulated { // a simulator labels its own
		advised := series.Pick(data.Samples, result.Advice)
		var numbers []string
		for _, sample := range advised {
			numbers = append(numbers, fmt.Sprint(sample.Number))
		}
		job.Notef("For coordinates in your own units, label samples %s in a copy of to-label.csv (--labels).", strings.Join(numbers, ", "))
		if err := publishCSV(job, "to-label.csv", embedding.SampleTable(advised)); err != nil {
			return nil, err
		}
	}
	return result, publishFit(job, result.Model)
}

func publishFit(job *pipeline.Job, model *embedding.Model) error {
	const name = "fit.parquet"
	job.PublishAs(name, pipeline.Results, name)
	return model.Save(job.Path(name))
}

func publishCSV(job *pipeline.Job, name string, t *table.Table) error {
	job.PublishAs(name, pipeline.Results, name)
	return os.WriteFile(job.Path(name), render.CSV(t), 0o666)
}
