// Package reliability is the stage that checks a model's certainty against how often its maps are right.
package reliability

import (
	"cmp"
	"context"
	"errors"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/truth"
)

// Settings are the stage's settings.
type Settings struct {
	Bins   int     `toml:"bins" doc:"Number of equal intervals of certainty."`
	Within float64 `toml:"within" doc:"A pixel is right if its true source is in view and at most this many pixels from the learned one."`
}

// Kind is the reliability stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "reliability",
	Doc: "Sorts the pixels of a model's maps by certainty, for a reliability diagram. Its table has a row per interval that has any: " +
		"pixels, their mean certainty, and the share of them that are right.",
	Makes: artifact.Table,
	Roles: []pipeline.Role{
		{Name: "model", Doc: "The model.", Types: []pipeline.Type{artifact.Model}},
		{Name: "log", Doc: "The simulated log that it was learned from.", Types: []pipeline.Type{artifact.Log}},
	},
	Defaults: Settings{Bins: 10, Within: 1},
	Check: func(s Settings) error {
		const maxBins = 1000 // more than a diagram can show
		return cmp.Or(
			pipeline.InvalidIf(s.Bins < 1 || s.Bins > maxBins, "bins", "must be from 1 to %d", maxBins),
			pipeline.InvalidIf(!(s.Within > 0), "within", "must be above 0"),
		)
	},
	Columns: func() []string { return table.FromRows([]row{}).Names() },
	Run:     run,
})

type row struct {
	Method, Measure string
	certainty.Bin
	Simulated bool
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	m, err := model.Read(job.Input("model").Path(artifact.ModelFile))
	if err != nil {
		return err
	}
	exact, err := truth.Of(job.Input("log"))
	if err != nil {
		return err
	}
	var rows []row
	for _, bin := range certainty.Reliability(m, exact, s.Bins, s.Within) {
		rows = append(rows, row{m.Method, m.Measure, bin, exact.Simulated})
	}
	if len(rows) == 0 {
		return errors.New("the log has no true map of the model's size for any of its commands; only simulated logs have them")
	}
	job.Publish(artifact.TableFile, pipeline.Results)
	return table.WriteRows(job.Path(artifact.TableFile), rows)
}
