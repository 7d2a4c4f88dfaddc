// Package percommand is what the learners of one map per command share. It is not a learner.
package percommand

import (
	"context"
	"math"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/truth"
)

// Settings are those that these learners share.
type Settings struct {
	Delta *float64 `toml:"delta" doc:"δ: the search window's full width and height, as a share of the image's. Unset, it is 0.35, or wider for a command whose motion needs it."`
	learn.Settings
}

// Defaults leave δ to be chosen.
var Defaults = Settings{Settings: learn.Defaults}

// Check refuses impossible settings.
func (s Settings) Check() error {
	if s.Delta != nil && !(*s.Delta > 0 && *s.Delta <= 2) {
		return pipeline.Invalid("delta", "must be above 0 and at most 2, which reaches the whole image")
	}
	return s.Settings.Check()
}

// Needs is the estimate for these learners, whatever their settings.
func Needs[S any](_ S, shapes pipeline.Shapes) pipeline.Needs { return learn.Needs(shapes, 0) }

// A Search describes how one command's maps were looked for. NaN means that a number does not apply.
type Search struct {
	Pairs                                int
	Delta, Cycles, Spacing, Accumulators float64
}

// A Learner learns one command's maps within the search's Delta, and fills in what else it knows of the search.
type Learner func(context.Context, *history.Pairs, *Search) (model.Motion, error)

// Maps learns the maps of each command, and leaves their certainty to the caller.
func (s Settings) Maps(ctx context.Context, t *learn.Task, learner Learner) (*model.Model, []Search, error) {
	m := &model.Model{Header: t.Header, Motions: make([]model.Motion, len(t.Commands))}
	searches := make([]Search, len(t.Commands))
	for i, command := range t.Commands {
		searches[i] = Search{len(t.Starts[i]), 0, math.NaN(), math.NaN(), math.NaN()}
		err := t.Histories.With(ctx, t.Starts[i], func(p *history.Pairs) (err error) {
			if searches[i].Delta, err = s.delta(ctx, p); err != nil {
				return err
			}
			m.Motions[i], err = learner(ctx, p, &searches[i])
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		m.Motions[i].Command = command
	}
	return m, searches, nil
}

func (s Settings) delta(ctx context.Context, p *history.Pairs) (float64, error) {
	if s.Delta != nil {
		return *s.Delta, nil
	}
	return window.ChooseDelta(ctx, p)
}

type fact struct {
	Method, Command string
	Direction       model.Direction
	Search
	Motion, Residual, Folded, MapError float64
	Simulated                          bool
}

// Columns lists those of the table of facts.
func Columns() []string { return table.FromRows([]fact{}).Names() }

// Learn saves what Described returns.
func (s Settings) Learn(ctx context.Context, t *learn.Task, learner Learner) error {
	m, facts, err := s.Described(ctx, t, learner)
	if err != nil {
		return err
	}
	return t.Save(m, facts)
}

// Described learns the maps, with a table of facts. They get the certainty of eq. 8, which
// costs one pass over the pixels, because a model may be published or evaluated
// without passing through the uncertainty stage.
func (s Settings) Described(ctx context.Context, t *learn.Task, learner Learner) (*model.Model, *table.Table, error) {
	m, searches, err := s.Maps(ctx, t, learner)
	if err != nil {
		return nil, nil, err
	}
	exact, err := truth.Of(t.Input("log"))
	if err != nil {
		return nil, nil, err
	}
	t.Notef("Learned %s from %d pairs with %s.", english.Plural(len(t.Commands), "command", ""), t.PairCount(), m.Method)
	m.Measure = "consistency"
	var facts []fact
	for i, search := range searches {
		motion := &m.Motions[i]
		certainty.FromConsistency(motion, false)
		if s.Delta == nil && search.Delta > window.DefaultDelta {
			t.Notef("Widened the search window to δ = %v for %q, which moves the image further than usual (--delta).",
				search.Delta, motion.Command)
		}
		for _, direction := range model.Directions {
			phi, mapError := motion.Map(direction), math.NaN()
			if known := exact.Motion(motion.Command); known != nil {
				mapError = phi.MeanDistance(known.Map(direction))
			}
			facts = append(facts, fact{m.Method, motion.Command, direction, search,
				phi.MeanMotion(), model.Mean(phi.Residual), phi.FoldedShare(), mapError, m.Simulated})
		}
	}
	return m, table.FromRows(facts), nil
}
