package monitor

import (
	"context"
	"errors"
	"runtime"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A Step is the check of the pair that begins at a frame of a log.
type Step struct {
	Frame int
	// Command is as the model names it, and Unknown says that the model lacks it.
	Command string
	Unknown bool
	Check
}

// Log checks the pairs that begin at starts.
func Log(ctx context.Context, log *robotlog.Log, p predict.Predictor, starts []int) ([]Step, error) {
	newReader, err := score.PairReaders(log, p)
	if err != nil {
		return nil, err
	}
	type worker struct {
		*score.PairReader
		*Monitor
	}
	steps := make([]Step, len(starts))
	newWorker := func() worker { return worker{newReader(), New(p)} }
	return steps, parallel.ForWith(ctx, len(starts), newWorker, func(w worker, i int) error {
		before, did, after, err := w.Read(starts[i])
		if err != nil {
			return err
		}
		check, err := w.Check(before, did, after)
		_, unknown := errors.AsType[*predict.UnknownCommandError](err)
		steps[i] = Step{starts[i], did.Command, unknown, check}
		if unknown {
			return nil
		}
		return err
	})
}

// ByCommand groups steps.
func ByCommand(steps []Step) map[string][]Step {
	groups := map[string][]Step{}
	for _, step := range steps {
		groups[step.Command] = append(groups[step.Command], step)
	}
	return groups
}

// Memory estimates the bytes that checking a log takes, with its model.
func Memory(pixels, frames int) int64 {
	// A pixel has 40 bytes in each of up to 16 maps, and each core keeps ten pictures.
	const fixed, perPixel, perCorePixel, perFrame = 64 << 20, 640, 160, 1000
	return fixed + int64(pixels)*int64(perPixel+perCorePixel*runtime.GOMAXPROCS(0)) + perFrame*int64(frames)
}
