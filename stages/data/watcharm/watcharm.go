// Package watcharm is the stage that makes the log of a fixed camera watching a simulated arm.
package watcharm

import (
	"context"
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/sim/simlog"
	"example.com/diffeolab/internal/sim/simseries"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/store/series"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Pairs   int     `toml:"pairs" doc:"Number of commands executed."`
	Seed    int     `toml:"seed" doc:"Seed of the commands and of all noise."`
	Noise   float64 `toml:"noise" doc:"Standard deviation of the sensor's noise, in grey levels out of 255."`
	Holdout float64 `toml:"holdout" doc:"Share of the log, from its end, kept for testing."`
}

const (
	maxPairs = 100_000
	// standardNoise is the arm's own noise, in grey levels.
	standardNoise = 0.02 * 255
)

var (
	size = frame.Size{Width: 40, Height: 32}
	// The simulator's commands, and the log's names for them.
	moves    = []string{"x1-", "x1+", "x2-", "x2+"}
	commands = []string{"shoulder-left", "shoulder-right", "elbow-left", "elbow-right"}
)

// Kind is the watch-arm stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "watch-arm",
	Doc: "Simulates a fixed camera of 40x32 grey pixels that watches a two-joint arm. Each command turns a joint by 0.1 radian, " +
		"give or take 5%, and the state is the two joints' angles. Its table has a row per command, with its pairs.",
	Makes:        artifact.Log,
	Intermediate: true,
	Regenerable:  true,
	Defaults:     Settings{Pairs: 2000, Seed: 1, Noise: standardNoise, Holdout: 0.2},
	Check: func(s Settings) error {
		switch {
		case s.Pairs < 1 || s.Pairs > maxPairs:
			return pipeline.Invalid("pairs", "must be from 1 to %d", maxPairs)
		case !(s.Noise >= 0 && s.Noise <= 100):
			return pipeline.Invalid("noise", "must be from 0 to 100")
		}
		return robotlog.CheckSplit(s.Holdout, 0)
	},
	Needs: func(s Settings, _ pipeline.Shapes) pipeline.Needs {
		return pipeline.Needs{
			Memory: 64<<20 + 9*int64(size.Pixels())*int64(s.Pairs), Advice: "lower pairs",
			Makes: pipeline.Shape{Frames: s.Pairs + 1, Width: size.Width, Height: size.Height, Channels: 1},
		}
	},
	Run: run,
})

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	arm, err := simseries.Simulate(simseries.Options{
		World: "arm", Motion: "commands", Samples: s.Pairs + 1, Seed: s.Seed, Noise: new(s.Noise / standardNoise),
	})
	if err != nil {
		return err
	}
	type fact struct {
		Command   string
		Pairs     int
		Simulated bool
	}
	facts, steps := make([]fact, len(commands)), make([]robotlog.Step, s.Pairs+1)
	for k := range steps {
		steps[k] = robotlog.Step{State: arm.Truth.RawRowView(k), Time: float64(k)}
		if k < s.Pairs {
			c := slices.Index(moves, arm.Commands[k])
			steps[k].Command = commands[c]
			facts[c] = fact{commands[c], facts[c].Pairs + 1, true}
		}
	}
	facts = slices.DeleteFunc(facts, func(f fact) bool { return f.Pairs == 0 })
	header := robotlog.Header{Size: arm.Size, Channels: 1, StateNames: []string{"shoulder", "elbow"}, Interval: 1, Simulated: true}
	for _, f := range facts {
		header.Commands = append(header.Commands, f.Command)
	}

	video := series.Series{Readings: arm.Readings}
	video.Size, video.Channels = arm.Size, 1
	log := simlog.Log{Header: header, Steps: steps, Draw: func(k int, pix []uint8) { copy(pix, video.Frame(k).Pix) }}
	if err := log.Write(ctx, job.Path(artifact.LogFile), s.Holdout, 0); err != nil {
		return err
	}
	job.Notef("Simulated a fixed camera watching an arm: %d frames of %s pixels and %d commands.", len(steps), arm.Size, len(facts))
	return table.WriteRows(job.Path(artifact.TableFile), facts)
}
