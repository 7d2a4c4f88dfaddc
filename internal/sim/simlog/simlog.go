// Package simlog splits and stores the log of any simulated robot.
package simlog

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/store/split"
)

// batchBytes is how much is drawn between writes, unless there are more cores than such a batch has frames.
const batchBytes = 4 << 20

// A Log is steps that are decided, and whose frames are drawn on demand.
type Log struct {
	robotlog.Header
	Steps []robotlog.Step
	// Draw fills in all pixels of a step's frame. It must be safe for concurrent use.
	Draw func(step int, pix []uint8)
}

// Write sets the steps' splits and stores the log at path. One batch of frames is written while the next is drawn.
func (l Log) Write(ctx context.Context, path string, holdout, validation float64) error {
	robotlog.AssignSplit(l.Steps, holdout, validation, split.WholeScenes)
	w, err := robotlog.Create(path, l.Header)
	if err != nil {
		return err
	}
	defer w.Discard()

	length := max(batchBytes/l.FrameBytes(), runtime.GOMAXPROCS(0))
	drawing, written := make([]frame.Image, length), make([]frame.Image, length)
	var writing errgroup.Group
	for first := 0; first < len(l.Steps); first += length {
		batch := drawing[:min(length, len(l.Steps)-first)]
		drawErr := parallel.For(ctx, len(batch), func(i int) error {
			if batch[i].Pix == nil {
				batch[i] = frame.New(l.Size, l.Channels)
			}
			l.Draw(first+i, batch[i].Pix)
			return nil
		})
		if err := cmp.Or(writing.Wait(), drawErr); err != nil {
			return err
		}
		writing.Go(func() error {
			for i, im := range batch {
				if err := w.Append(l.Steps[first+i], im); err != nil {
					return err
				}
			}
			return nil
		})
		drawing, written = written, drawing
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	return w.Close()
}
