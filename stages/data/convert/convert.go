// Package convert is the stage that reads a robot's recording, in any format, into a log.
package convert

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/format/storedlog"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Path     pipeline.Path `toml:"path" required:"true" doc:"The recording: a folder of frames with a table, a Donkey Car tub, a ROS bag, a LeRobot data set, a video, a CARMEN log, a Parquet table or a converted log."`
	Commands pipeline.Path `toml:"commands" doc:"The table of commands or poses for a video or a folder of frames. Unset, the one that lies there."`
	tolog.Settings
}

// Options returns the settings as tolog takes them, with a folder for temporary files.
func (s Settings) Options(scratch string) tolog.Options {
	return tolog.Options{Path: string(s.Path), Commands: string(s.Commands), Scratch: scratch, Settings: s.Settings}
}

// Kind is the convert stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "convert",
	Doc: "Reads a recording into a log: pairs of frames of one size, each under a named command, split for training and testing. " +
		"Its table has a row per command: pairs, validation_pairs, test_pairs, means (its mean values in the recording's own fields), and the log's frames, width, height, lag and interval.",
	Makes: artifact.Log,
	Roles: []pipeline.Role{{
		Name: "model", Types: []pipeline.Type{artifact.Model}, Optional: true,
		Doc: "A model. Whatever the settings leave open is then read as the model's training log was.",
	}},
	Intermediate: true,
	Defaults:     Settings{Settings: tolog.Defaults()},
	Check:        check,
	Needs:        needs,
	Run:          run,
})

func check(s Settings) error { return s.Check() }

// needs knows the frames only of a converted log: other formats take too long to open.
func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	const fixed, perPixel = 256 << 20, 200
	header, frames, _ := storedlog.Header(string(s.Path))
	if !s.Size.IsZero() {
		header.Size = s.Size
	}
	return pipeline.Needs{Memory: fixed + perPixel*int64(header.Size.Pixels()), Advice: "lower size", Makes: shape(header.Size, header.Channels, frames)}
}

func shape(size frame.Size, channels, frames int) pipeline.Shape {
	return pipeline.Shape{Frames: frames, Width: size.Width, Height: size.Height, Channels: channels}
}

func run(ctx context.Context, job *pipeline.Job, s Settings) (err error) {
	scratch, err := job.TempDir()
	if err != nil {
		return err
	}
	options := s.Options(scratch)
	for _, input := range job.Inputs("model") {
		header, err := model.ReadHeader(input.Path(artifact.ModelFile))
		if err != nil {
			return err
		}
		options.Like = new(header.TrainingLog())
	}
	c, err := tolog.Prepare(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.Write(ctx, job.Path(artifact.LogFile)); err != nil {
		return err
	}
	job.Reads(c.Files()...)
	job.PublishAs(artifact.LogFile, pipeline.Results, artifact.LogFile)
	job.SetShape(shape(c.Header.Size, c.Header.Channels, len(c.Steps)))
	if err := carryTruth(job, c, string(s.Path)); err != nil {
		return err
	}
	job.Notef("%s", c.Summary())
	for _, note := range c.Notes() {
		job.Notef("%s", note)
	}
	for _, warning := range c.Warnings {
		job.Warnf("%s", warning)
	}
	for _, choice := range c.Choices {
		job.Notef("%s", choice)
	}
	return table.WriteRows(job.Path(artifact.TableFile), facts(c))
}

// carryTruth passes on the true maps that lie beside a simulated log, while they still fit it.
func carryTruth(job *pipeline.Job, c *tolog.Conversion, path string) error {
	if !c.KeepsPairs() || !c.Header.Simulated {
		return nil
	}
	truth := filepath.Join(filepath.Dir(storedlog.File(path)), artifact.TruthFile)
	job.Reads(truth)
	if _, err := os.Stat(truth); err != nil {
		return nil
	}
	job.PublishAs(artifact.TruthFile, pipeline.Results, artifact.TruthFile)
	return parquetfile.Copy(truth, job.Path(artifact.TruthFile))
}

type fact struct {
	Command                           string
	Pairs, ValidationPairs, TestPairs int
	Frames, Width, Height, Lag        int
	Interval                          float64
	Simulated                         bool
	Means                             string
}

func facts(c *tolog.Conversion) []fact {
	var rows []fact
	h := c.Header
	for _, n := range c.Counts() {
		rows = append(rows, fact{
			n.Command, n.Pairs[robotlog.Train], n.Pairs[robotlog.Validation], n.Pairs[robotlog.Test],
			len(c.Steps), h.Size.Width, h.Size.Height, h.Lag, h.Interval, h.Simulated, n.Means,
		})
	}
	return rows
}
