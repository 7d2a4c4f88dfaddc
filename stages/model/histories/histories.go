// Package histories gives stages the pixel histories of a log, kept in the cache and shared by their jobs.
package histories

import (
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
)

// Builder returns a builder for the log that was opened from the input in.
func Builder(job *pipeline.Job, in *pipeline.Input, log *robotlog.Log) *history.Builder {
	store := func(ctx context.Context, name string, build func(string) error) (string, error) {
		return job.Shared(ctx, in, name, build)
	}
	return &history.Builder{Header: log.Header, Frame: log.Frame, Store: store}
}

// Memory estimates the bytes that the histories of a log take while in use.
func Memory(log pipeline.Shape) int64 {
	return history.Memory(frame.Size{Width: log.Width, Height: log.Height}, log.Channels, log.Frames)
}
