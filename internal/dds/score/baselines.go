package score

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// Baselines are the rules that read no commands, which a model should beat.
type Baselines struct {
	// Mean is the mean training frame.
	Mean *predict.Picture
	// Flow repeats the optical flow between the first frame and the one before it.
	Flow bool
	// CopyBlurs and FlowBlurs give each horizon the standard deviation, in pixels, by which the first frame and
	// Flow's prediction are blurred.
	CopyBlurs, FlowBlurs []float64
}

// tuningStarts is enough to find a blur, since the error is flat around the best one.
const tuningStarts = 40

// sigmas are the blurs to try: none, and from half a pixel up to a sixth of the frame's longer side.
func (s *source) sigmas() []float64 {
	sigmas := []float64{0}
	for sigma := 0.5; sigma <= float64(max(s.size.Width, s.size.Height))/6; sigma *= math.Sqrt2 {
		sigmas = append(sigmas, sigma)
	}
	return sigmas
}

// TuneBlurs sets CopyBlurs, and with Flow also FlowBlurs, to those that do best from a sample of starts.
func (t *Trial) TuneBlurs(ctx context.Context, starts []int) error {
	source, err := newSource(t.Log, t.Model)
	if err != nil {
		return err
	}
	starts, sigmas := stats.Stratify(starts, tuningStarts), source.sigmas()
	byStart := make([][]blurErrors, len(starts))
	err = parallel.ForWith(ctx, len(starts), func() *worker { return t.newWorker(source) }, func(w *worker, i int) (err error) {
		byStart[i], err = w.tryBlurs(starts[i], sigmas)
		return err
	})
	if err != nil {
		return err
	}
	t.CopyBlurs, t.FlowBlurs = make([]float64, len(t.Horizons)), make([]float64, len(t.Horizons))
	for h := range t.Horizons {
		total := newBlurErrors(len(sigmas))
		for _, byHorizon := range byStart {
			if h < len(byHorizon) && !floats.HasNaN(byHorizon[h].copy) {
				floats.Add(total.copy, byHorizon[h].copy)
				floats.Add(total.flow, byHorizon[h].flow)
			}
		}
		t.CopyBlurs[h], t.FlowBlurs[h] = sigmas[floats.MinIdx(total.copy)], sigmas[floats.MinIdx(total.flow)]
	}
	return nil
}

// blurErrors has a window's RMSE under each blur.
type blurErrors struct{ copy, flow []float64 }

func newBlurErrors(blurs int) blurErrors {
	return blurErrors{make([]float64, blurs), make([]float64, blurs)}
}

// tryBlurs returns the errors at each horizon that the log reaches from start.
func (w *worker) tryBlurs(start int, sigmas []float64) (byHorizon []blurErrors, err error) {
	if err := w.frames.readPicture(w.first, start); err != nil {
		return nil, err
	}
	for k := start; len(byHorizon) < len(w.Horizons) && robotlog.IsPair(w.Log.Steps, k); k++ {
		if w.Flow {
			if err := w.motion.repeatPrevious(start, k); err != nil {
				return nil, err
			}
		}
		if k+1-start < w.Horizons[len(byHorizon)] {
			continue
		}
		observed, err := w.frames.read(k + 1)
		if err != nil {
			return nil, err
		}
		try := func(errors []float64, predicted []texel.Texel) {
			for i, sigma := range sigmas {
				errors[i] = distances(w.blurrer.blur(predicted, sigma), observed, predicted).Plain
			}
		}
		errors := newBlurErrors(len(sigmas))
		try(errors.copy, w.first.Pixels)
		if w.Flow {
			try(errors.flow, w.motion.move(w.first))
		}
		byHorizon = append(byHorizon, errors)
	}
	return byHorizon, nil
}
