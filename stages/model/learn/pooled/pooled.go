// Package pooled is the learner that pools the evidence of neighbouring pixels.
package pooled

import (
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pooled"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/percommand"
)

const name = "pooled"

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[percommand.Settings]{
	Name:     name,
	Doc:      "Pools the evidence of neighbouring pixels. It is more accurate than the paper's learners, needs fewer pairs and does not fold.",
	Defaults: percommand.Defaults,
	Check:    percommand.Settings.Check,
	Needs:    percommand.Needs[percommand.Settings],
	Columns:  percommand.Columns,
	Run: learn.Run(name, func(ctx context.Context, t *learn.Task, s percommand.Settings) error {
		return s.Learn(ctx, t, Motion)
	}),
})

// Motion learns one command's maps.
func Motion(ctx context.Context, p *history.Pairs, search *percommand.Search) (model.Motion, error) {
	return pooled.Learn(ctx, p, window.Reach(p, search.Delta))
}
