package motionmodel

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// minPairs leaves a few pairs in each fold.
	minPairs = 4 * folds
	// firstLook is the number of stretches that are tried first. Where maps are enough, that saves the rest.
	firstLook = 8
	// maxCommand bounds a command's values, or the names, since the features are several times as many.
	maxCommand = 64
)

// A sample is a training pair, from its frame to the next.
type sample struct {
	frame, fold int
	input       input
	*move
	before past
}

type learner struct {
	*Model
	log     *robotlog.Log
	pairs   [][]int // of each command
	relearn MapLearner
	samples []sample
}

// Obstacle says why Learn cannot try a log with so many commands and training pairs, or returns "".
func Obstacle(log robotlog.Header, commands, pairs int) string {
	switch {
	case log.Sensor.Kind != robotlog.Camera || log.Masked || log.WrapX:
		return "optical flow needs an ordinary camera"
	case pairs < minPairs:
		return fmt.Sprintf("that needs %d pairs", minPairs)
	case max(commands, len(log.ValueNames)) > maxCommand:
		return fmt.Sprintf("that takes at most %d commands or values", maxCommand)
	}
	return ""
}

// Memory returns the most bytes that Learn holds, for a log of so many frames of so many pixels.
func Memory(pixels, frames int) int64 {
	// A flow and its trust take 32 bytes for each of up to 1,600 cells, and a goroutine draws on 20 images of texels.
	const fixed, perPair, perPixel = 48 << 20, 32 * 1600, 20 * 16
	pairs := min(frames, maxStretches*stretchPairs)
	return fixed + perPair*int64(pairs) + perPixel*int64(pixels)*int64(1+min(runtime.GOMAXPROCS(0), rehearsals))
}

// A MapLearner learns a map for each command from the k of its pairs (k, k+1).
type MapLearner func(ctx context.Context, pairs [][]int) (*model.Model, error)

// Learn improves on the maps that relearn made of some pairs. It returns nil if nothing predicts left-out pairs better
// than a map for each command does.
func Learn(ctx context.Context, log *robotlog.Log, maps *model.Model, pairs [][]int, relearn MapLearner) (*Model, error) {
	l := &learner{Model: &Model{maps: maps, easel: newEasel(log.Size)}, log: log, pairs: pairs, relearn: relearn}
	l.Version, l.Lattice = version, l.easel.lattice
	all := slices.Sorted(slices.Values(slices.Concat(pairs...)))
	for entry, name := range log.StateNames {
		l.States = append(l.States, describe(name, all, func(k int) float64 { return log.Steps[k].State[entry] }))
	}
	stretches := stretchesOf(all)
	if len(stretches) >= 2*firstLook {
		glance, err := l.choose(ctx, stats.Thin(stretches, firstLook))
		if err != nil || !glance.beatsMaps(0) && !glance.needsMoreThanCommand() {
			return nil, err
		}
	}
	chosen, err := l.choose(ctx, stretches)
	if err == nil && !chosen.beatsMaps(convincing) && chosen.needsMoreThanCommand() {
		chosen.ofMaps, err = l.rematch(ctx, chosen)
	}
	if err != nil || !chosen.beatsMaps(convincing) {
		return nil, err
	}
	trials := chosen.trials
	parallel.Each(len(trials), func(i int) { l.fitErrors(trials[i]) })
	if err := l.calibrate(ctx, trials); err != nil {
		return nil, err
	}
	l.keep(trials)
	return l.Model, nil
}

// choose fits regressions to some stretches, and returns those worth keeping. There are none if nothing moves.
func (l *learner) choose(ctx context.Context, stretches []*stretch) (standings, error) {
	err := l.measure(ctx, stretches)
	if errors.Is(err, linalg.ErrConstant) {
		return standings{}, nil
	}
	if err != nil {
		return standings{}, err
	}
	trials, err := l.candidates(ctx)
	if err != nil {
		return standings{}, err
	}
	s, err := l.contest(ctx, trials)
	// Recent motion is judged on the pixels, since it also brings the detail that no code has.
	if err == nil && trials[0].Recent && s.ofTrials[0] > (1-worthwhile)*s.ofTrials[1] {
		s.trials, s.ofTrials = s.trials[1:], s.ofTrials[1:]
	}
	return s, err
}

// candidates fits regressions on recent motion if there is any, on the state if that helps, and on the command alone.
func (l *learner) candidates(ctx context.Context) ([]*trial, error) {
	plain, err := l.chooseCommand(ctx)
	if err != nil {
		return nil, err
	}
	withState, err := l.addStates(ctx, plain)
	trials := slices.Compact([]*trial{withState, plain})
	if err != nil || len(l.readable(design{Recent: true}, minPairs)) < minPairs {
		return trials, err
	}
	recent, err := l.chooseRecent(ctx)
	if err != nil {
		return nil, err
	}
	recent, err = l.addStates(ctx, recent)
	return slices.Insert(trials, 0, recent), err
}

// chooseCommand returns the regression on the command alone. Values win a tie with names, since they tell apart
// the commands within a bin.
func (l *learner) chooseCommand(ctx context.Context) (*trial, error) {
	l.ByName, l.Values, l.Usual = true, nil, nil
	tryCommand := func() (*trial, error) {
		if err := l.readActions(); err != nil {
			return nil, err
		}
		return l.try(ctx, design{})
	}
	named, err := tryCommand()
	if err != nil || len(l.log.ValueNames) == 0 {
		return named, err
	}
	l.ByName, l.Usual = false, map[string][]float64{}
	for entry, name := range l.log.ValueNames {
		value := func(k int) float64 { return l.log.Steps[k].Values[entry] }
		l.Values = append(l.Values, describe(name, slices.Concat(l.pairs...), value))
		for c, command := range l.maps.Commands() {
			l.Usual[command] = append(l.Usual[command], describe(name, l.pairs[c], value).Mean)
		}
	}
	continuous, err := tryCommand()
	if err != nil {
		return nil, err
	}
	if gain, _ := l.compare(continuous, named); gain > -worthwhile {
		return continuous, nil
	}
	l.ByName = true
	// Values that can be put in bins are still taken, to tell when one is unlike those learned.
	if bins := l.maps.Bins; bins == nil || bins.Dimensions() != len(l.Values) {
		l.Values, l.Usual = nil, nil
	}
	return named, l.readActions()
}

func (l *learner) readActions() (err error) {
	for i := range l.samples {
		s := &l.samples[i]
		step := l.log.Steps[s.frame]
		action := predict.Action{Command: step.Command, Values: step.Values, State: step.State}
		if l.ByName {
			action.Values = nil
		}
		if s.input, err = l.read(action); err != nil {
			return err
		}
		s.command = s.input.command
	}
	return nil
}

// keep stores the trials' regressions, and drops the entries of the state that none reads.
func (l *learner) keep(trials []*trial) {
	offered := l.States
	l.States = nil
	for _, t := range trials {
		for i, entry := range t.States {
			if !slices.Contains(l.States, offered[entry]) {
				l.States = append(l.States, offered[entry])
			}
			t.States[i] = slices.Index(l.States, offered[entry])
		}
		l.Regressions = append(l.Regressions, t.regression)
	}
}

// describe sums up a column over some frames, leaving out missing and absurd values.
func describe(name string, frames []int, value func(k int) float64) column {
	var values []float64
	for _, k := range frames {
		if math.Abs(value(k)) < 1e100 {
			values = append(values, value(k))
		}
	}
	c := column{Name: name}
	if len(values) > 0 {
		c.Mean, c.Least, c.Most = stat.Mean(values, nil), floats.Min(values), floats.Max(values)
	}
	if c.Least < c.Most {
		c.Deviation = stat.PopStdDev(values, nil)
	}
	return c
}
