package tolog

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/parquetfile/vet"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/store/split"
)

// planStored keeps a converted log's pairs and commands. Only its size and its split may change.
func (c *Conversion) planStored(ctx context.Context, log *robotlog.Log) (err error) {
	if len(log.Steps) == 0 {
		return c.errorf("the log is empty")
	}
	c.stored, c.Header, c.Steps = log, log.Header, slices.Clone(log.Steps)
	if !c.options.Size.IsZero() {
		c.Header.Size = c.options.Size
	}
	if c.images, err = framestream.Open(ctx, c.recording, c.recording.Streams()[0], c.Header.Size); err != nil {
		return err
	}
	if shares := (robotlog.Shares{Holdout: c.options.Holdout, Validation: c.options.Validation}); log.Shares == nil || *log.Shares != shares {
		c.Header.Shares = nil
		rule := split.Near
		if log.Simulated {
			rule = split.WholeScenes
		}
		robotlog.AssignSplit(c.Steps, shares.Holdout, shares.Validation, rule)
	}
	c.unchanged = c.Header.Size == log.Size && len(c.options.Ignore) == 0
	exposed := false
	for k, step := range c.Steps {
		c.messages = append(c.messages, k)
		c.unchanged = c.unchanged && step.Split == log.Steps[k].Split
		exposed = exposed || step.Split == robotlog.Test && log.Steps[k].Split == robotlog.Train
	}
	if exposed && (log.Bins != nil || log.Lag != 0) {
		c.warnf("Some test frames were training frames when this log's bins and lag were set. For a clean test, convert the recording itself.")
	}
	return nil
}

// KeepsPairs reports whether the recording is a converted log whose size and pairs stay as they are.
func (c *Conversion) KeepsPairs() bool {
	return c.stored != nil && c.Header.Size == c.stored.Size && slices.Equal(c.Header.Commands, c.stored.Commands)
}

// writeStored copies a converted log while another core checks it for damage.
func (c *Conversion) writeStored(ctx context.Context, path string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer vet.Recover(c.stored.Path(), &err)
		return c.stored.Verify(ctx)
	})
	group.Go(func() error {
		if c.unchanged {
			return parquetfile.Copy(c.stored.Path(), path)
		}
		return c.write(path, func(add func(int, frame.Image) error) error {
			if c.Header.Size != c.stored.Size {
				return c.Frames(ctx, add)
			}
			im := frame.New(c.stored.Size, c.stored.Channels)
			for k := range c.Steps {
				if err := errors.Join(ctx.Err(), c.stored.Frame(k, im.Pix), add(k, im)); err != nil {
					return err
				}
			}
			return nil
		})
	})
	err := group.Wait()
	if err != nil {
		_ = os.Remove(path) // it may not exist
	}
	return err
}
