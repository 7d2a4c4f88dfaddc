package score

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A worker scores windows on one goroutine.
type worker struct {
	*Trial
	frames *frameCache
	first  *predict.Picture
	// followers has the model's, and then any judge's.
	followers []*follower
	motion    *motion // nil without Baselines.Flow
	blurrer   *blurrer
}

func (t *Trial) newWorker(s *source) *worker {
	longest := slices.Max(t.Horizons)
	w := &worker{Trial: t, frames: s.newCache(longest + 1), first: predict.NewPicture(s.size), blurrer: newBlurrer(s.size)}
	w.followers = []*follower{newFollower(t.Model, s.actions, w.frames)}
	if t.Judge != nil {
		w.followers = append(w.followers, newFollower(t.Judge, s.judgeActions, w.frames))
	}
	if t.Flow {
		w.motion = newMotion(w.frames, longest)
	}
	return w
}

// follow scores the windows from one start, as far as the log runs unbroken.
func (w *worker) follow(start int) ([]Window, error) {
	if err := w.frames.readPicture(w.first, start); err != nil {
		return nil, err
	}
	for _, f := range w.followers {
		if err := f.begin(start); err != nil {
			return nil, err
		}
	}
	var windows []Window
	for k := start; len(windows) < len(w.Horizons) && robotlog.IsPair(w.Log.Steps, k); k++ {
		if err := w.step(start, k); err != nil {
			return nil, err
		}
		if k+1-start == w.Horizons[len(windows)] {
			observed, err := w.frames.read(k + 1)
			if err != nil {
				return nil, err
			}
			windows = append(windows, w.compare(start, len(windows), observed))
		}
	}
	return windows, nil
}

func (w *worker) step(start, k int) error {
	for _, f := range w.followers {
		if err := f.step(k); err != nil {
			return err
		}
	}
	if w.motion == nil {
		return nil
	}
	if err := w.motion.repeatPrevious(start, k); err != nil {
		return err
	}
	return w.motion.measure(start, k)
}

// compare scores every predictor at the horizon of index h.
func (w *worker) compare(start, h int, observed []texel.Reading) Window {
	model := w.followers[0]
	predicted := model.picture()
	judge := predicted
	if w.Judge != nil {
		judge = w.followers[1].picture()
	}
	if w.Inspect != nil {
		w.Inspect(start, w.Horizons[h], predicted, observed)
	}
	window := Window{Start: start, Lost: model.lost, Model: distances(predicted, observed, judge)}
	if w.Authors {
		window.Model.Authors = window.Model.Weighted * authorsFactor(predicted, observed)
	}
	window.Copy = distances(w.first.Pixels, observed, judge)
	if w.Mean != nil {
		window.Mean = distances(w.Mean.Pixels, observed, judge)
	}
	if w.CopyBlurs != nil {
		window.BlurredCopy = distances(w.blurrer.blur(w.first.Pixels, w.CopyBlurs[h]), observed, judge)
	}
	if w.motion == nil {
		return window
	}
	moved := w.motion.move(w.first)
	window.Flow = distances(moved, observed, judge)
	if w.FlowBlurs != nil {
		window.BlurredFlow = distances(w.blurrer.blur(moved, w.FlowBlurs[h]), observed, judge)
	}
	window.Copy.FlowError = w.motion.errorOf(w.motion.still)
	window.Flow.FlowError = w.motion.errorOf(w.motion.repeated.texels)
	window.BlurredCopy.FlowError, window.BlurredFlow.FlowError = window.Copy.FlowError, window.Flow.FlowError
	if mover, moves := model.rollout.(predict.Mover); moves {
		if phi, ok := mover.PlanMap(); ok {
			window.Model.FlowError = w.motion.errorOf(phi.Texels)
		} else if model.lost != "" {
			window.Model.FlowError = window.Copy.FlowError
		}
	}
	return window
}

func distances(predicted []texel.Texel, observed []texel.Reading, judge []texel.Texel) Distances {
	root := func(s texel.Sum) float64 { return math.Sqrt(s.Squares/(3*s.Weight)) / 255 }
	sums := texel.Compare(predicted, observed, judge)
	valid := sums.Plain.Weight
	return Distances{
		Plain: root(sums.Plain), Weighted: root(sums.Weighted), Sure: root(sums.Judged),
		Authors: math.NaN(), FlowError: math.NaN(),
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
