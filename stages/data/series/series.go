// Package series is the stage that reads a series from tables, frames or logs.
package series

import (
	"context"
	"math"
	"os"

	"example.com/diffeolab/internal/ingest/toseries"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Paths []pipeline.Path `toml:"path" doc:"Tables, frames, videos or logs, or folders of them. Each is an episode or more. Leave it out to read the log of another stage."`
	toseries.Options
	series.Holdout
}

// Kind is the series stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "series",
	Doc: "Reads readings in time order, fills in missing ones, and sets samples aside for scoring. " +
		"Its table counts samples, readings, episodes and held_out samples.",
	Makes:        artifact.Series,
	Roles:        []pipeline.Role{{Name: "log", Doc: "A log to read in place of path.", Types: []pipeline.Type{artifact.Log}, Optional: true}},
	Intermediate: true,
	Check:        check,
	Needs:        needs,
	Run:          run,
})

func check(s Settings) error {
	if !(s.Step >= 0) || math.IsInf(s.Step, 0) {
		return pipeline.Invalid("step", "must be a positive number of seconds")
	}
	if err := s.Check(); err != nil {
		return pipeline.Invalid("holdout", "%v", err)
	}
	return nil
}

// needs allows for tables, which are held whole as text and as numbers.
func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	const fixed, perTableByte = 128 << 20, 16
	memory := int64(fixed)
	for _, path := range s.Paths {
		if info, err := os.Stat(string(path)); err == nil && toseries.IsTable(string(path)) {
			memory += perTableByte * info.Size()
		}
	}
	return pipeline.Needs{Memory: memory, Advice: "read fewer or shorter tables"}
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	var paths []string
	for _, path := range s.Paths {
		paths = append(paths, string(path))
	}
	if log := job.Input("log"); log != nil {
		paths = append(paths, log.Path(artifact.LogFile))
	}
	if len(paths) == 0 {
		return pipeline.Invalid("path", "must name a file or folder, unless from names a log")
	}
	read, account, err := toseries.Read(ctx, paths, s.Options, s.Holdout)
	if err != nil {
		return err
	}
	job.Reads(account.Files...)
	facts := read.Facts()
	job.Notef("%v.", facts)
	for _, note := range account.Notes {
		job.Notef("%s", note)
	}
	if missing := read.Fill(); missing > 0 {
		job.Notef("Missing readings were filled in: %d, or %.2g%%.", missing, 100*float64(missing)/float64(facts.Samples*facts.Readings))
	}
	job.SetShape(pipeline.Shape{Rows: facts.Samples, Columns: facts.Readings})
	if err := read.Write(job.Path(artifact.SeriesFile)); err != nil {
		return err
	}
	return table.WriteRows(job.Path(artifact.TableFile), []series.Facts{facts})
}
