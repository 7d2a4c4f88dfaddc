// Package search is the stage that draws RDDL's search for one pixel.
package search

import (
	"cmp"
	"context"
	"slices"

	"example.com/diffeolab/internal/dds/grid"
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/dds/window"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/histories"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/truth"
)

// Settings are the stage's settings.
type Settings struct {
	Command    string    `toml:"command" doc:"The command to learn; by default, the log's first."`
	Pixel      []float64 `toml:"pixel" doc:"The pixel, as shares of the image's width and height from its top left corner."`
	At         float64   `toml:"at" doc:"Which of the training pairs to draw on, from 0 (the first) to 1 (the last). The costs come from all of them."`
	Delta      float64   `toml:"delta" doc:"δ, as in learn."`
	Lambda     float64   `toml:"lambda" doc:"λ, as in learn."`
	Grid       int       `toml:"grid" doc:"g, as in learn."`
	Resolution float64   `toml:"resolution" doc:"The spacing, in pixels, that the last cycle must reach. At most six cycles are run."`
	figure.Settings
}

const mostCycles = 6

// Kind is the search stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:     "search",
	Doc:      "Runs RDDL for one pixel of a log, and draws each cycle's search area and the cost of each candidate.",
	Makes:    artifact.Figure,
	Roles:    []pipeline.Role{{Name: "log", Doc: "The log to learn from.", Types: []pipeline.Type{artifact.Log}}},
	Defaults: Settings{Pixel: []float64{0.5, 0.5}, At: 0.5, Delta: window.DefaultDelta, Lambda: 1.0 / 3, Grid: 5, Resolution: 0.5},
	Check:    check,
	Needs: func(_ Settings, shapes pipeline.Shapes) pipeline.Needs {
		return pipeline.Needs{Memory: 96<<20 + histories.Memory(shapes["log"]), Advice: "lower the log's size"}
	},
	Run: run,
})

func check(s Settings) error {
	share := func(x float64) bool { return x >= 0 && x <= 1 }
	return cmp.Or(
		pipeline.InvalidIf(len(s.Pixel) != 2 || !share(s.Pixel[0]) || !share(s.Pixel[1]),
			"pixel", "must be two numbers from 0 to 1, such as [0.5, 0.5]"),
		pipeline.InvalidIf(!share(s.At), "at", "must be from 0 to 1"),
		pipeline.InvalidIf(s.Delta == 0 || !share(s.Delta/2), "delta", "must be above 0 and at most 2"),
		pipeline.InvalidIf(!(s.Lambda > 0 && s.Lambda < 1), "lambda", "must be between 0 and 1"),
		pipeline.InvalidIf(s.Grid < 3 || s.Grid > 31, "grid", "must be from 3 to 31"),
		pipeline.InvalidIf(!(s.Resolution >= rddl.FinestResolution),
			"resolution", "must be at least %v pixels", rddl.FinestResolution),
		s.Check(),
	)
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	in := job.Input("log")
	log, err := robotlog.Open(in.Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	command, starts, err := s.pairsOf(log)
	if err != nil {
		return err
	}
	t := trace{Settings: s, wrapX: log.WrapX}
	t.x = int(s.Pixel[0]*float64(log.Size.Width-1) + 0.5)
	t.y = int(s.Pixel[1]*float64(log.Size.Height-1) + 0.5)
	t.Command = command
	err = histories.Builder(job, log).With(ctx, starts, func(p *history.Pairs) error {
		learner := rddl.Learner{Delta: s.Delta, Lambda: s.Lambda, Grid: s.Grid, Resolution: s.Resolution, MaxCycles: mostCycles}
		t.cycles = learner.TracePixel(p, t.x, t.y)
		return nil
	})
	if err != nil {
		return err
	}
	k := starts[int(s.At*float64(len(starts)-1))]
	t.before, err = log.Image(k)
	if err != nil {
		return err
	}
	t.after, err = log.Image(k + 1)
	if err != nil {
		return err
	}
	exact, err := truth.Of(in)
	if err != nil {
		return err
	}
	if motion, i := exact.Motion(command), t.y*log.Size.Width+t.x; motion != nil && motion.Forward.Certainty[i] > 0 {
		t.truth = &grid.Candidate{X: float64(motion.Forward.X[i]), Y: float64(motion.Forward.Y[i])}
	}
	f := t.figure()
	f.Simulated = log.Simulated
	return s.Save(job, f, t.table())
}

func (s Settings) pairsOf(log *robotlog.Log) (command string, starts []int, err error) {
	all := log.Pairs(robotlog.Train)
	i := slices.IndexFunc(all, func(starts []int) bool { return len(starts) > 0 })
	if s.Command != "" {
		i = slices.Index(log.Commands, s.Command)
	}
	if i < 0 || len(all[i]) == 0 {
		return "", nil, pipeline.Invalid("command", "the log has no training pairs of %q; %s", s.Command, naming.Hint(s.Command, log.Commands))
	}
	return log.Commands[i], all[i], nil
}

func (t trace) table() *table.Table {
	type row struct {
		Cycle      int
		X, Y, Cost float64
		Best       bool
	}
	var rows []row
	for j, cycle := range t.cycles {
		for _, c := range cycle.Candidates {
			rows = append(rows, row{j + 1, c.X, c.Y, c.Cost, c == cycle.Best})
		}
	}
	return table.FromRows(rows)
}
