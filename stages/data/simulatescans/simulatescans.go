// Package simulatescans is the stage that makes a log, and its true maps, from a simulated range-finder.
package simulatescans

import (
	"context"

	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simscans"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	simscans.Config
	Holdout    float64 `toml:"holdout" doc:"Share of the log, from its end, kept for testing."`
	Validation float64 `toml:"validation" doc:"Share of the log, before the test frames, kept for choosing settings."`
}

// Kind is the simulate-scans stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "simulate-scans",
	Doc: "Simulates a robot with a range-finder that turns and drives through random rooms, draws its scans as images " +
		"on direction × distance, and works out the true maps. Its table has a row per command with its training pairs.",
	Makes:        artifact.Log,
	Intermediate: true,
	Regenerable:  true,
	Defaults: Settings{Holdout: 0.2, Config: simscans.Config{
		FieldOfView: 360, Beams: 360, Size: frame.Size{Width: 180, Height: 64}, Pairs: 1000, Episodes: 25,
		Turn: 7, Drive: 0.1, Noise: 0.01, Dropout: 0.02, Seed: 1,
	}},
	Check: check,
	Needs: func(s Settings, _ pipeline.Shapes) pipeline.Needs {
		const fixed, perPixel, perFrame = 64 << 20, 400, 2 << 10
		frames := s.Pairs + s.Episodes
		return pipeline.Needs{
			Memory: fixed + perPixel*int64(s.Size.Pixels()) + perFrame*int64(frames), Advice: "lower size or pairs",
			Makes: pipeline.Shape{Frames: frames, Width: s.Size.Width, Height: s.Size.Height, Channels: 1},
		}
	},
	Run: run,
})

func check(s Settings) error {
	switch {
	case !(s.FieldOfView >= 1 && s.FieldOfView <= 360):
		return pipeline.Invalid("field_of_view", "must be from 1 to 360 degrees")
	case s.Beams < 2 || s.Beams > rangefinder.MaxBeams:
		return pipeline.Invalid("beams", "must be from 2 to %d", rangefinder.MaxBeams)
	case s.Size.Check() != nil:
		return pipeline.Invalid("size", "%v", s.Size.Check())
	case s.Pairs < 1 || s.Pairs > 1e8:
		return pipeline.Invalid("pairs", "must be from 1 to 100 million")
	case s.Episodes < 1 || s.Episodes > s.Pairs:
		return pipeline.Invalid("episodes", "must be from 1 to the number of pairs, %d", s.Pairs)
	case !(s.Turn > 0 && s.Turn < 180):
		return pipeline.Invalid("turn", "must be between 0 and 180 degrees")
	case !(s.Drive > 0 && s.Drive <= 1):
		return pipeline.Invalid("drive", "must be above 0 and at most 1 metre")
	case !(s.Noise >= 0 && s.Noise <= 1):
		return pipeline.Invalid("noise", "must be from 0 to 1 metre")
	case !(s.Dropout >= 0 && s.Dropout < 1):
		return pipeline.Invalid("dropout", "must be at least 0 and below 1")
	}
	return robotlog.CheckSplit(s.Holdout, s.Validation)
}

type fact struct {
	Command   string
	Pairs     int
	Simulated bool
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	simulation := simscans.New(s.Config)
	if err := simulation.Write(ctx, job.Path(artifact.LogFile), s.Holdout, s.Validation); err != nil {
		return err
	}
	if err := simulation.Truth().Write(job.Path(artifact.TruthFile)); err != nil {
		return err
	}
	job.Notef("Simulated range-finder: %d scans over %g°, drawn at %s pixels.", len(simulation.Steps), s.FieldOfView, s.Size)
	var facts []fact
	for c, pairs := range robotlog.Pairs(simulation.Steps, simulation.Commands, robotlog.Train) {
		facts = append(facts, fact{simulation.Commands[c], len(pairs), true})
	}
	return table.WriteRows(job.Path(artifact.TableFile), facts)
}
