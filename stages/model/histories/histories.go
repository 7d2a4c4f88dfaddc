// Package histories gives stages the pixel histories of a log.
package histories

import (
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
)

// Builder returns a builder that keeps what does not fit in memory in the job's temporary folders.
func Builder(job *pipeline.Job, log *robotlog.Log) *history.Builder {
	return &history.Builder{Header: log.Header, Frame: log.Frame, TempDir: job.TempDir}
}

// Memory estimates the bytes that the histories of a log take while in use.
func Memory(log pipeline.Shape) int64 {
	return history.Memory(frame.Size{Width: log.Width, Height: log.Height}, log.Channels, log.Frames)
}
