// Package learn is the stage that learns a model of a log's commands.
package learn

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/rddl"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
)

// Settings are the stage's settings.
type Settings struct {
	Method string   `toml:"method" choices:"pooled,pddl,rddl,state,warping,hybrid" doc:"The learner. pddl and rddl are the paper's; pooled is more accurate, needs fewer pairs and does not fold. state gives a map for any continuous command and state. warping predicts through hidden coordinates, in one scene. hybrid blends pooled with warping."`
	Delta  *float64 `toml:"delta" doc:"δ: the search window's full width and height, as a share of the image's. Unset, it is 0.35, or wider for a command whose motion needs it."`

	Lambda     float64 `toml:"lambda" doc:"rddl's λ: the factor by which the window shrinks in each cycle."`
	Grid       int     `toml:"grid" doc:"rddl's g: candidates along each side of the window."`
	Resolution float64 `toml:"resolution" doc:"rddl's target: the spacing between candidates, in pixels, that the last cycle must reach."`
	Cycles     int     `toml:"cycles" doc:"Stop rddl after this many cycles, to get an earlier cycle's estimate. 0 means no limit."`
	Exhaustive bool    `toml:"exhaustive" doc:"Make pddl compute every cost, as the paper does, instead of skipping candidates that provably lose. The map is the same."`

	State *[]string `toml:"state" doc:"The entries of the log's state on which state's maps may depend. Unset, all of them: those that do not matter are found and ignored."`
	Dim   int       `toml:"dim" doc:"The number of hidden coordinates of warping and hybrid. 0 chooses it on training frames."`

	Pairs    int `toml:"pairs" doc:"Learn from at most this many pairs per command, spread evenly over the training frames; warping and hybrid take as many in all, in unbroken stretches. 0 means all."`
	MinPairs int `toml:"min_pairs" doc:"Refuse a command that has fewer training pairs than this. With 0, a command that has none is left out."`
}

// A method learns a model, and writes it and its table of facts to the task's job.
type method func(context.Context, *task) error

var methods = map[string]method{
	"pooled":  mapsBy(learnPooled),
	"pddl":    mapsBy(learnPDDL),
	"rddl":    mapsBy(learnRDDL),
	"state":   learnState,
	"warping": learnWarping,
	"hybrid":  learnHybrid,
}

// Kind is the learn stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "learn",
	Doc: "Learns what each command does from a log's training frames: φ, an independent estimate of φ⁻¹, and the certainty of eq. 8. " +
		"Its table has a row per command and direction: pairs, delta, cycles, spacing (of the last cycle, in pixels), accumulators " +
		"(sums held by a learner that sees each pair once), motion (mean displacement in pixels), residual, folded (share of pixels) " +
		"and map_error (mean distance in pixels from the true map, where that is known).",
	Makes:    artifact.Model,
	Roles:    []pipeline.Role{{Name: "log", Doc: "The log to learn from.", Types: []pipeline.Type{artifact.Log}}},
	Defaults: Settings{Method: "pooled", Lambda: 1.0 / 3, Grid: 9, Resolution: 0.25, MinPairs: 3},
	Check:    check,
	Needs:    needs,
	Run:      run,
})

func check(s Settings) error {
	const maxLambda = 0.95
	switch {
	case s.Delta != nil && !(*s.Delta > 0 && *s.Delta <= 2):
		return pipeline.Invalid("delta", "must be above 0 and at most 2, which reaches the whole image")
	case !(s.Lambda > 0 && s.Lambda <= maxLambda):
		return pipeline.Invalid("lambda", "must be above 0 and at most %v", maxLambda)
	case s.Grid < 3 || s.Grid > rddl.MaxGrid:
		return pipeline.Invalid("grid", "must be from 3 to %d", rddl.MaxGrid)
	case !(s.Resolution >= rddl.FinestResolution):
		return pipeline.Invalid("resolution", "must be at least %v pixels", rddl.FinestResolution)
	case s.Cycles < 0:
		return pipeline.Invalid("cycles", "must not be negative")
	case s.Pairs < 0:
		return pipeline.Invalid("pairs", "must not be negative")
	case s.MinPairs < 0:
		return pipeline.Invalid("min_pairs", "must not be negative")
	}
	return s.checkDim()
}

func needs(s Settings, shapes pipeline.Shapes) pipeline.Needs {
	// A pixel has 20 bytes in each of up to 16 maps, learned and true, and working space.
	const fixed, perPixel, perFrame = 64 << 20, 800, 400
	log := shapes["log"]
	size := frame.Size{Width: log.Width, Height: log.Height}
	return pipeline.Needs{
		Memory: fixed + perPixel*int64(size.Pixels()) + perFrame*int64(log.Frames) + history.Memory(size, log.Channels, log.Frames) + s.extraMemory(log),
		Advice: "lower the log's size",
	}
}

// A task is one job's log, and the pairs in it to learn from.
type task struct {
	Settings
	job *pipeline.Job
	log *robotlog.Log
	// starts lists, for each of commands, the k of its pairs (k, k+1).
	commands []string
	starts   [][]int
}

func (t *task) header() model.Header { return model.HeaderFor(t.log.Header, t.Method) }

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
	if err != nil {
		return err
	}
	defer log.Close()
	t := &task{Settings: s, job: job, log: log}
	if err := t.choosePairs(); err != nil {
		return err
	}
	if err := methods[s.Method](ctx, t); err != nil {
		return err
	}
	job.PublishAs(artifact.ModelFile, pipeline.Results, artifact.ModelFile)
	return nil
}

func (t *task) choosePairs() error {
	var scarce []string
	for i, starts := range t.log.Pairs(robotlog.Train) {
		if len(starts) < t.MinPairs {
			scarce = append(scarce, fmt.Sprintf("%q has %d", t.log.Commands[i], len(starts)))
		}
		if len(starts) > 0 {
			t.commands, t.starts = append(t.commands, t.log.Commands[i]), append(t.starts, stats.Thin(starts, t.Pairs))
		}
	}
	const listed = 8
	if len(scarce) > listed {
		scarce = append(scarce[:listed], fmt.Sprintf("and %d more are short", len(scarce)-listed))
	}
	if len(scarce) > 0 {
		return fmt.Errorf("too few training pairs: a command needs %d, but %s; record more, bin the commands more coarsely, or lower min_pairs",
			t.MinPairs, strings.Join(scarce, ", "))
	}
	if len(t.commands) == 0 {
		return errors.New("the log has no training pairs: no command is followed by another frame of its episode")
	}
	return nil
}
