package learn

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds"
	"example.com/diffeolab/internal/dds/certainty"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/pddl"
	"example.com/diffeolab/internal/dds/pooled"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/histories"
	"example.com/diffeolab/stages/truth"
)

// A search describes how one command's maps were looked for. NaN means that a number does not apply.
type search struct {
	Pairs                                int
	Delta, Cycles, Spacing, Accumulators float64
}

// A mapLearner learns one command's maps, and fills in what it knows of the search.
type mapLearner func(context.Context, *history.Pairs, Settings, *search) (model.Motion, error)

func learnPooled(ctx context.Context, p *history.Pairs, _ Settings, s *search) (model.Motion, error) {
	return pooled.Learn(ctx, p, window.Reach(p, s.Delta))
}

func learnPDDL(ctx context.Context, p *history.Pairs, settings Settings, s *search) (model.Motion, error) {
	learner := pddl.Learner{Delta: s.Delta, Exhaustive: settings.Exhaustive}
	s.Cycles, s.Spacing, s.Accumulators = 1, 1, float64(learner.Accumulators(p))
	return dds.BothWays(ctx, p, learner.Learn)
}

func learnRDDL(ctx context.Context, p *history.Pairs, settings Settings, s *search) (model.Motion, error) {
	learner := rddl.Learner{Delta: s.Delta, Lambda: settings.Lambda, Grid: settings.Grid, Resolution: settings.Resolution, MaxCycles: settings.Cycles}
	cycles := learner.Cycles(p.Size)
	x, y := learner.Spacing(p.Size, cycles-1)
	s.Cycles, s.Spacing, s.Accumulators = float64(cycles), max(x, y), float64(learner.Accumulators(p))
	return dds.BothWays(ctx, p, learner.Learn)
}

// mapsBy returns the method that stores a map per command and direction.
func mapsBy(learner mapLearner) method {
	return func(ctx context.Context, t *task) error {
		m, searches, err := t.learnMaps(ctx, learner)
		if err != nil {
			return err
		}
		if err := m.Write(t.job.Path(artifact.ModelFile)); err != nil {
			return err
		}
		return t.describeMaps(m, searches)
	}
}

func (t *task) learnMaps(ctx context.Context, learner mapLearner) (*model.Model, []search, error) {
	m := &model.Model{Header: t.header(), Motions: make([]model.Motion, len(t.commands))}
	m.Measure = "consistency"
	searches, builder := make([]search, len(t.commands)), histories.Builder(t.job, t.job.Input("log"), t.log)
	for i, command := range t.commands {
		searches[i] = search{len(t.starts[i]), 0, math.NaN(), math.NaN(), math.NaN()}
		err := builder.With(ctx, t.starts[i], func(p *history.Pairs) (err error) {
			if t.Delta != nil {
				searches[i].Delta = *t.Delta
			} else if searches[i].Delta, err = window.ChooseDelta(ctx, p); err != nil {
				return err
			}
			m.Motions[i], err = learner(ctx, p, t.Settings, &searches[i])
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		m.Motions[i].Command = command
		certainty.FromConsistency(&m.Motions[i], false)
	}
	return m, searches, nil
}

type mapFact struct {
	Method, Command string
	Direction       model.Direction
	search
	Motion, Residual, Folded, MapError float64
	Simulated                          bool
}

func (t *task) describeMaps(m *model.Model, searches []search) error {
	exact, err := truth.Of(t.job.Input("log"))
	if err != nil {
		return err
	}
	var facts []mapFact
	for i, motion := range m.Motions {
		for _, direction := range model.Directions {
			phi, mapError := motion.Map(direction), math.NaN()
			if known := exact.Motion(motion.Command); known != nil {
				mapError = phi.MeanDistance(known.Map(direction))
			}
			facts = append(facts, mapFact{t.Method, motion.Command, direction, searches[i],
				phi.MeanMotion(), model.Mean(phi.Residual), phi.FoldedShare(), mapError, m.Simulated})
		}
	}
	t.job.Notef("Learned %d commands from %d pairs with %s.", len(t.commands), len(slices.Concat(t.starts...)), t.Method)
	for i, s := range searches {
		if t.Delta == nil && s.Delta > window.DefaultDelta {
			t.job.Notef("Widened the search window to δ = %v for %q, which moves the image further than usual (--delta).", s.Delta, t.commands[i])
		}
	}
	return table.WriteRows(t.job.Path(artifact.TableFile), facts)
}
