// Package score judges a predictor on a log: it predicts from every frame along the commands that followed, and
// compares the predictions with the frames observed. Intensities run from 0 to 1.
package score

import (
	"cmp"
	"context"
	"runtime"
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
	// Copying the first frame is always scored. The other baselines are if they are set.
	Baselines
	// Authors adds, for Model, the distance that the paper's authors computed in place of eq. 7.
	Authors bool
	// Inspect, if set, is shown each of Model's predictions. It is called concurrently, and may keep neither slice.
	Inspect func(start, horizon int, predicted []texel.Texel, observed []texel.Reading)
}

// MaxHorizon is far beyond any useful prediction, and catches a slip before it takes hours.
const MaxHorizon = 10_000

// Memory estimates the bytes that a trial takes, with its models.
func Memory(pixels, frames int, horizons []int) int64 {
	// A pixel has up to 300 bytes in each of two models. Each core keeps 25 pictures, and recent frames and flows.
	const fixed, perPixel, perCorePixel, perRecentPixel, perWindow = 64 << 20, 600, 400, 20, 900
	n := int64(pixels)
	perCore := n*perCorePixel + min(2*cacheBytes, perRecentPixel*n*int64(slices.Max(horizons)+1))
	return fixed + n*perPixel + int64(runtime.GOMAXPROCS(0))*perCore + int64(frames)*int64(len(horizons))*perWindow
}

// Distances compare one prediction with its frame. Each is NaN if no pixel has any weight.
type Distances struct {
	Plain    float64 // eq. 1: the root of the mean over pixels and channels of d²
	Weighted float64 // eq. 7: √(Σ z·d² / Σ z)
	Authors  float64 // √(Σ z·d² / Σ √z), which falls as certainty fades
	Sure     float64 // eq. 1 over the pixels that the judge is sure of
	// FlowError is the mean distance in pixels of the predicted motion from the measured one. It needs Baselines.Flow.
	FlowError float64

	// Shares of the valid pixels:
	Predicted float64 // those with z ≥ 0.5
	Certainty float64 // the mean of z
	Judged    float64 // those that the judge is sure of
}

// A Window is the prediction of the frame a horizon after frame Start.
type Window struct {
	Start                                      int
	Model                                      Distances
	Copy, Mean, Flow, BlurredCopy, BlurredFlow Distances
	// Lost is the plan's last command that the model lacks, or "".
	Lost string
}

// startsPerPiece is how many neighbouring starts a worker takes at once, so that they share the frames that it reads
// and the flows that it measures.
const startsPerPiece = 32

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
