// Package hybrid is the learner that blends the predictions of pooled and warping.
package hybrid

import (
	"cmp"
	"context"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/embed/hybrid"
	"example.com/diffeolab/internal/embed/warpmodel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/percommand"
	"example.com/diffeolab/stages/model/learn/pooled"
	"example.com/diffeolab/stages/model/learn/warping"
)

const name = "hybrid"

type settings struct {
	percommand.Settings
	warping.Coordinates
}

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[settings]{
	Name:     name,
	Doc:      "Blends the predictions of pooled and warping.",
	Defaults: settings{Settings: percommand.Defaults},
	Check:    func(s settings) error { return cmp.Or(s.Settings.Check(), s.Coordinates.Check()) },
	Needs:    warping.Needs[settings],
	Columns:  warping.Columns,
	Run:      learn.Run(name, run),
})

func run(ctx context.Context, t *learn.Task, s settings) error {
	fit, err := s.Fit(ctx, t, s.MinPairs)
	if err != nil {
		return err
	}
	maps, _, err := s.Maps(ctx, t, pooled.Motion)
	if err != nil {
		return err
	}
	for i := range maps.Motions {
		if err := certainty.CalibrateFrom(ctx, t.Histories, t.Starts[i], &maps.Motions[i]); err != nil {
			return err
		}
	}
	m, err := hybrid.Learn(ctx, t.Log, maps, fit)
	if err != nil {
		return err
	}
	t.Notef("The hybrid takes %.0f%% of a prediction from the pooled maps one step ahead, and %.0f%% at %d steps.",
		100*m.Reliance(1), 100*m.Reliance(warpmodel.Horizon), warpmodel.Horizon)
	return t.Save(m, warping.Facts(t, fit, m.Reliance(1)))
}
