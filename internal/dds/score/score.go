// Package score judges a predictor on a log: it predicts from every frame along the commands that followed, and
// compares the predictions with the frames observed. Intensities run from 0 to 1.
package score

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A Trial is a set of predictions to make and score.
type Trial struct {
	Log   *robotlog.Log
	Model predict.Predictor
	// Judge decides which pixels count as sure. If it is nil, Model does.
	Judge predict.Predictor
	// Horizons ascend from at least 1.
	Horizons []int
	// Mean is scored as a baseline, beside copying the first frame, unless it is nil.
	Mean *predict.Picture
	// Authors adds, for Model, the distance that the paper's authors computed in place of eq. 7.
	Authors bool
}

// Distances compare one prediction with its frame. Each is NaN if no pixel has any weight.
type Distances struct {
	Plain    float64 // eq. 1: the root of the mean over pixels and channels of d²
	Weighted float64 // eq. 7: √(Σ z·d² / Σ z)
	Authors  float64 // √(Σ z·d² / Σ √z), which falls as certainty fades
	Sure     float64 // eq. 1 over the pixels that the judge is sure of

	// Shares of the valid pixels:
	Predicted float64 // those with z ≥ 0.5
	Certainty float64 // the mean of z
	Judged    float64 // those that the judge is sure of
}

// A Window is the prediction of the frame a horizon after frame Start.
type Window struct {
	Start             int
	Model, Copy, Mean Distances
	// Lost is the plan's last command that the model lacks, or "".
	Lost string
}

// startsPerPiece is how many neighbouring starts a worker takes at once, so that they share the frames that it reads.
const startsPerPiece = 16

// Run scores every window that begins at one of starts and crosses no break in the log. It returns those of each
// horizon in the order of starts. One rollout from each start serves all horizons.
func (t *Trial) Run(ctx context.Context, starts []int) ([][]Window, error) {
	source, err := newSource(t.Log, t.Model)
	if err != nil {
		return nil, err
	}
	if t.Judge != nil {
		if err := source.addJudge(t.Judge); err != nil {
			return nil, err
		}
	}
	byStart := make([][]Window, len(starts))
	pieces := (len(starts) + startsPerPiece - 1) / startsPerPiece
	err = parallel.ForWith(ctx, pieces, func() *worker { return t.newWorker(source) }, func(w *worker, piece int) (err error) {
		for i := piece * startsPerPiece; i < min((piece+1)*startsPerPiece, len(starts)) && err == nil; i++ {
			byStart[i], err = w.follow(starts[i])
			err = cmp.Or(err, ctx.Err())
		}
		return err
	})
	byHorizon := make([][]Window, len(t.Horizons))
	for _, windows := range byStart {
		for h, window := range windows {
			byHorizon[h] = append(byHorizon[h], window)
		}
	}
	return byHorizon, err
}

// Starts lists the frames of the given splits at which a pair begins.
func Starts(log *robotlog.Log, splits ...robotlog.Split) []int {
	var starts []int
	for k, step := range log.Steps {
		if slices.Contains(splits, step.Split) && robotlog.IsPair(log.Steps, k) {
			starts = append(starts, k)
		}
	}
	return starts
}

type worker struct {
	*Trial
	frames       *frameCache
	first        *predict.Picture
	model, judge *follower
}

func (t *Trial) newWorker(s *source) *worker {
	w := &worker{Trial: t, frames: s.newCache(slices.Max(t.Horizons) + 1), first: predict.NewPicture(s.size)}
	w.model = &follower{rollout: t.Model.NewRollout(), actions: s.actions}
	if t.Judge != nil {
		w.judge = &follower{rollout: t.Judge.NewRollout(), actions: s.judgeActions}
	}
	return w
}

// follow scores the windows from one start, as far as the log runs unbroken.
func (w *worker) follow(start int) ([]Window, error) {
	first, err := w.frames.read(start)
	if err != nil {
		return nil, err
	}
	texel.Widen(w.first.Pixels, first)
	w.model.start(w.first)
	if w.judge != nil {
		w.judge.start(w.first)
	}
	var windows []Window
	for k := start; len(windows) < len(w.Horizons) && robotlog.IsPair(w.Log.Steps, k); k++ {
		if err := w.model.step(k); err != nil {
			return nil, err
		}
		if w.judge != nil {
			if err := w.judge.step(k); err != nil {
				return nil, err
			}
		}
		if k+1-start == w.Horizons[len(windows)] {
			observed, err := w.frames.read(k + 1)
			if err != nil {
				return nil, err
			}
			windows = append(windows, w.compare(start, observed))
		}
	}
	return windows, nil
}

func (w *worker) compare(start int, observed []texel.Reading) Window {
	predicted := w.model.picture()
	judge := predicted
	if w.judge != nil {
		judge = w.judge.picture()
	}
	window := Window{Start: start, Lost: w.model.lost, Model: distances(predicted, observed, judge)}
	if w.Authors {
		window.Model.Authors = window.Model.Weighted * authorsFactor(predicted, observed)
	}
	window.Copy = distances(w.first.Pixels, observed, judge)
	if w.Mean != nil {
		window.Mean = distances(w.Mean.Pixels, observed, judge)
	}
	return window
}

func distances(predicted []texel.Texel, observed []texel.Reading, judge []texel.Texel) Distances {
	root := func(s texel.Sum) float64 { return math.Sqrt(s.Squares/(3*s.Weight)) / 255 }
	sums := texel.Compare(predicted, observed, judge)
	valid := sums.Plain.Weight
	return Distances{
		Plain: root(sums.Plain), Weighted: root(sums.Weighted), Authors: math.NaN(), Sure: root(sums.Judged),
		Predicted: sums.Predicted / valid, Certainty: sums.Weighted.Weight / valid, Judged: sums.Judged.Weight / valid,
	}
}

// authorsFactor turns eq. 7 into the authors' version of it: it is √(Σ z / Σ √z).
func authorsFactor(predicted []texel.Texel, observed []texel.Reading) float64 {
	var sum, roots float64
	for i := range predicted {
		if z := predicted[i][texel.Certainty]; observed[i][texel.Certainty] != 0 {
			sum, roots = sum+float64(z), roots+float64(float32(math.Sqrt(float64(z))))
		}
	}
	return math.Sqrt(sum / roots)
}

// A follower takes a rollout along the log. Skipping the windows that a model cannot follow would let it choose
// its own test, so a command that it lacks counts as no motion, after which it is sure of nothing.
type follower struct {
	rollout predict.Rollout
	actions []predict.Action
	lost    string
	unsure  []texel.Texel
}

func (f *follower) start(first *predict.Picture) {
	f.rollout.Start(first)
	f.lost = ""
}

func (f *follower) step(k int) error {
	err := f.rollout.Step(f.actions[k])
	if unknown, ok := errors.AsType[*predict.UnknownCommandError](err); ok {
		f.lost, err = unknown.Command, nil
	}
	return err
}

func (f *follower) picture() []texel.Texel {
	pixels := f.rollout.Picture().Pixels
	if f.lost == "" {
		return pixels
	}
	f.unsure = append(f.unsure[:0], pixels...)
	for i := range f.unsure {
		f.unsure[i][texel.Certainty] = 0
	}
	return f.unsure
}
