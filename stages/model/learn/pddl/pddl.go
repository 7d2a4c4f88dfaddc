// Package pddl is the paper's plain learner.
package pddl

import (
	"context"

	"example.com/diffeolab/internal/dds"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pddl"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/percommand"
)

const name = "pddl"

type settings struct {
	percommand.Settings
	Exhaustive bool `toml:"exhaustive" doc:"Compute every cost, as the paper does, instead of skipping candidates that provably lose. The map is the same."`
}

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[settings]{
	Name:     name,
	Doc:      "The paper's plain learner, which tries every pixel in the search window.",
	Defaults: settings{Settings: percommand.Defaults},
	Check:    settings.Check,
	Needs:    percommand.Needs[settings],
	Columns:  percommand.Columns,
	Run:      learn.Run(name, func(ctx context.Context, t *learn.Task, s settings) error { return s.Learn(ctx, t, s.motion) }),
})

func (s settings) motion(ctx context.Context, p *history.Pairs, search *percommand.Search) (model.Motion, error) {
	learner := pddl.Learner{Delta: search.Delta, Exhaustive: s.Exhaustive}
	search.Cycles, search.Spacing = 1, 1
	search.Accumulators = float64(learner.Accumulators(p))
	return dds.BothWays(ctx, p, learner.Learn)
}
