// Package rddl is the paper's refining learner.
package rddl

import (
	"cmp"
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/percommand"
)

const name = "rddl"

type settings struct {
	percommand.Settings
	Lambda     float64 `toml:"lambda" doc:"λ: the factor by which the window shrinks in each cycle."`
	Grid       int     `toml:"grid" doc:"g: candidates along each side of the window."`
	Resolution float64 `toml:"resolution" doc:"The spacing between candidates, in pixels, that the last cycle must reach."`
	Cycles     int     `toml:"cycles" doc:"Stop after this many cycles, to get an earlier cycle's estimate. 0 means no limit."`
}

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[settings]{
	Name:     name,
	Doc:      "The paper's refining learner, which searches a grid in a window that shrinks from cycle to cycle.",
	Defaults: settings{Settings: percommand.Defaults, Lambda: 1.0 / 3, Grid: 9, Resolution: 0.25},
	Check:    check,
	Needs:    needs,
	Columns:  percommand.Columns,
	Run:      learn.Run(name, func(ctx context.Context, t *learn.Task, s settings) error { return s.Learn(ctx, t, s.motion) }),
})

func needs(_ settings, shapes pipeline.Shapes) pipeline.Needs {
	log := shapes["log"]
	return learn.Needs(shapes, min(2*int64(log.Width*log.Height*log.Channels)*int64(log.Frames), history.LowPassBytes))
}

func check(s settings) error {
	const maxLambda = 0.95 // the number of cycles grows without bound as λ nears 1
	return cmp.Or(
		pipeline.InvalidIf(!(s.Lambda > 0 && s.Lambda <= maxLambda), "lambda", "must be above 0 and at most %v", maxLambda),
		pipeline.InvalidIf(s.Grid < 3 || s.Grid > rddl.MaxGrid, "grid", "must be from 3 to %d", rddl.MaxGrid),
		pipeline.InvalidIf(!(s.Resolution >= rddl.FinestResolution),
			"resolution", "must be at least %v pixels", rddl.FinestResolution),
		pipeline.InvalidIf(s.Cycles < 0, "cycles", "must not be negative"),
		s.Check(),
	)
}

func (s settings) motion(ctx context.Context, p *history.Pairs, search *percommand.Search) (model.Motion, error) {
	learner := rddl.Learner{Delta: search.Delta, Lambda: s.Lambda, Grid: s.Grid, Resolution: s.Resolution, MaxCycles: s.Cycles}
	cycles := learner.Cycles(p.Size)
	x, y := learner.Spacing(p.Size, cycles-1)
	search.Cycles, search.Spacing = float64(cycles), max(x, y)
	search.Accumulators = float64(learner.Accumulators(p))
	return learner.BothWays(ctx, p)
}
