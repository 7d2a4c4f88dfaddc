package motionmodel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// contestPairs is the number of pairs on which ways of moving the pixels are compared.
	contestPairs = 64
	// rematchPairs of each command give maps nearly as good as any number do.
	rematchPairs = 100
)

// Standings hold the RMSE, summed over some samples, of warping by each trial's left-out flow, and by the commands'
// maps. Nothing is blurred, so only a better flow can win.
type standings struct {
	samples []int
	// trials run from the one that reads most to the one that reads only the command.
	trials   []*trial
	ofTrials []float64
	ofMaps   float64
}

// beatsMaps reports whether the first trial removes more than a share of the maps' error.
func (s standings) beatsMaps(share float64) bool {
	return len(s.trials) > 0 && s.ofTrials[0] < (1-share)*s.ofMaps
}

func (s standings) needsMoreThanCommand() bool {
	return len(s.trials) > 0 && s.ofTrials[0] < (1-convincing)*s.ofTrials[len(s.trials)-1]
}

// contest scores the trials on pairs that all can read. One that reads recent motion also has the last flow to draw
// with, so it gets the better score of the two.
func (l *learner) contest(ctx context.Context, trials []*trial) (standings, error) {
	samples, lastFlow := l.readable(trials[0].design, contestPairs), len(trials)
	distances := make([][]float64, len(samples))
	err := parallel.ForWith(ctx, len(samples), l.newStage, func(s *stage, i int) error {
		pair := l.samples[samples[i]]
		first, err := s.begin(pair, trials[0].Recent)
		if err != nil {
			return err
		}
		if _, err := s.second.read(pair.frame + 1); err != nil {
			return err
		}
		for _, t := range trials {
			s.course.follow(s.course.leftOut(t, pair))
			l.easel.spread.Map(s.canvas.at, s.course.total).Warp(s.canvas.spare, first.Pixels)
			distances[i] = append(distances[i], s.second.distance(s.canvas.spare))
		}
		distances[i] = append(distances[i], s.second.distance(s.canvas.repeat))
		return nil
	})
	if err != nil {
		return standings{}, err
	}
	sums := make([]float64, len(trials)+1)
	for _, row := range distances {
		floats.Add(sums, row)
	}
	ofMaps, err := l.scoreMaps(l.maps, samples)
	if trials[0].Recent {
		sums[0] = min(sums[0], sums[lastFlow])
	}
	return standings{samples, trials, sums[:lastFlow], ofMaps}, err
}

func (l *learner) scoreMaps(maps *model.Model, samples []int) (sum float64, err error) {
	rollout, frames := predict.FromMaps(maps, predict.Composed).NewRollout(), newReader(l.log)
	for _, i := range samples {
		k := l.samples[i].frame
		first, err := frames.read(k)
		if err != nil {
			return 0, err
		}
		rollout.Start(first)
		if err := rollout.Step(predict.Action{Command: l.log.Steps[k].Command}); err != nil {
			return 0, err
		}
		predicted := rollout.Picture().Pixels
		if _, err := frames.read(k + 1); err != nil {
			return 0, err
		}
		sum += frames.distance(predicted)
	}
	return sum, nil
}

// rematch scores maps that, like the trials, have not seen the fold that they predict. The contest's maps have, which
// flatters them in a short log; but learning them again is slow, so it is done only if it could change the outcome.
func (l *learner) rematch(ctx context.Context, s standings) (ofMaps float64, err error) {
	for fold := range folds {
		members := slices.DeleteFunc(slices.Clone(l.samples), func(pair sample) bool { return pair.fold != fold })
		inFold := func(k int) bool { return members[0].frame <= k && k <= members[len(members)-1].frame }
		rest := make([][]int, len(l.pairs))
		for c, pairs := range l.pairs {
			if rest[c] = slices.DeleteFunc(slices.Clone(pairs), inFold); len(rest[c]) < 2 {
				rest[c] = pairs // a command that is hardly used elsewhere keeps its advantage
			}
			rest[c] = stats.Thin(rest[c], rematchPairs)
		}
		maps, err := l.relearn(ctx, rest)
		if err != nil {
			return 0, err
		}
		sum, err := l.scoreMaps(maps, slices.DeleteFunc(slices.Clone(s.samples), func(i int) bool { return l.samples[i].fold != fold }))
		if err != nil {
			return 0, err
		}
		ofMaps += sum
	}
	return ofMaps, nil
}

// distance is the RMSE of a prediction of the frame last read.
func (r *reader) distance(predicted []texel.Texel) float64 {
	sum := texel.Compare(predicted, r.readings, predicted).Plain
	return math.Sqrt(sum.Squares / sum.Weight)
}
