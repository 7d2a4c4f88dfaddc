package framestream

import (
	"context"
	"runtime"
	"sync"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// Each hands visit the wanted messages, which ascend, with their positions in wanted.
func (f *Stream) Each(ctx context.Context, wanted []int, visit func(i int, im frame.Image) error) error {
	return Map(ctx, f, wanted, func(im frame.Image) frame.Image { return im }, visit)
}

// Map is Each with a step that runs on all cores before visit.
func Map[T any](ctx context.Context, f *Stream, wanted []int, work func(frame.Image) T, visit func(i int, result T) error) error {
	return inOrder(ctx, f.found(wanted), func(found source) (result T, err error) {
		im, err := f.shape(found)
		if err != nil {
			return result, err
		}
		return work(im), nil
	}, visit)
}

// Survey is Map for the first pass, on which choices are based. Work sees each
// frame at the size that is used when none is given, so that the choices are the
// same at any size. Unless folder is "", frames are kept in it for later passes.
func Survey[T any](
	ctx context.Context, f *Stream, wanted []int, folder string, work func(frame.Image) T, visit func(i int, result T),
) error {
	type surveyed struct {
		frame.Image
		result T
	}
	detail := f.surveyDetail()
	if detail != f.detail() { // the frames will be decoded again
		folder = ""
	}
	return inOrder(ctx, f.found(wanted), func(found source) (s surveyed, err error) {
		picture, err := decode(found, detail)
		if err != nil {
			return s, err
		}
		if s.Image, err = f.resize(found, picture, f.usual); err != nil {
			return s, err
		}
		s.result = work(s.Image)
		if f.Size != f.usual && folder != "" {
			s.Image, err = f.resize(found, picture, f.Size)
		}
		return s, err
	}, func(i int, s surveyed) error {
		visit(i, s.result)
		if folder == "" {
			return nil
		}
		return f.keep(folder, wanted[i], s.Image)
	})
}

// source is a frame on its way to being decoded.
type source struct {
	recording.Frame
	// shaped frames come from the spool, and need nothing more done to them.
	shaped bool
}

// producer yields frames in order.
type producer func(ctx context.Context, yield func(source) error) error

// inOrder runs work on all cores and visit on the caller's goroutine, in the
// producer's order. The error of the earliest frame wins.
func inOrder[T any](ctx context.Context, produce producer, work func(source) (T, error), visit func(i int, result T) error) error {
	type task struct {
		found  source
		result T
		err    error
		done   chan struct{}
	}
	cores := runtime.GOMAXPROCS(0)
	// The queue's length bounds the frames in memory, and lets decoding go on while visit waits for the disk.
	queue, unclaimed := make(chan *task, 4*cores+8), make(chan *task, cores)
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for range cores {
		running.Go(func() {
			for t := range unclaimed {
				t.err = ctx.Err()
				if t.err == nil {
					t.result, t.err = work(t.found)
				}
				t.found = source{}
				close(t.done)
			}
		})
	}
	var produced error
	running.Go(func() {
		defer close(queue)
		defer close(unclaimed)
		produced = produce(ctx, func(found source) error {
			t := &task{found: found, done: make(chan struct{})}
			select {
			case queue <- t:
				unclaimed <- t
				return ctx.Err()
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	i := 0
	for t := range queue {
		<-t.done
		if t.err != nil {
			return t.err
		}
		if err := visit(i, t.result); err != nil {
			return err
		}
		i++
	}
	return produced
}
