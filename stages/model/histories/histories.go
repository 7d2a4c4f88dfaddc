// Package histories gives stages the pixel histories of a log, kept in the cache and shared by their jobs.
package histories

import (
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
)

// Builder returns a builder for the log that was opened from the input in.
func Builder(job *pipeline.Job, in *pipeline.Input, log *robotlog.Log) *history.Builder {
	return &history.Builder{Header: log.Header, Frame: log.Frame, Store: func(ctx context.Context, name string, build func(string) error) (string, error) {
		return job.Shared(ctx, in, name, build)
	}}
}
