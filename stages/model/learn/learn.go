// Package learn is the stage that learns a model of a log's commands. It holds
// what all learners share, and imports none: each is a subpackage that defines
// a method of this stage.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/seen"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/histories"
)

// Kind returns the learn stage, with the given learners. The first is the default.
func Kind(learners ...*pipeline.Kind) *pipeline.Kind {
	return pipeline.Define(pipeline.Spec[struct{}]{
		Name: "learn",
		Doc: "Learns what each command does from a log's training frames: φ, an independent estimate of φ⁻¹, and the " +
			"certainty of eq. 8. Its table has a row per command and direction: pairs, delta, cycles, spacing (of the " +
			"last cycle, in pixels), accumulators (sums held by a learner that sees each pair once), motion (mean " +
			"displacement in pixels), residual, folded (share of pixels) and map_error (mean distance in pixels from " +
			"the true map, where that is known).",
		Makes: artifact.Model,
		Roles: []pipeline.Role{{Name: "log", Doc: "The log to learn from.", Types: []pipeline.Type{artifact.Log}}},
		Columns: func() (all []string) {
			for _, learner := range learners {
				own := learner.Columns()
				if own == nil {
					return nil
				}
				all = append(all, own...)
			}
			return slices.Compact(slices.Sorted(slices.Values(all)))
		},
	}).WithMethods(learners...)
}

// Settings are those that every learner embeds in its own.
type Settings struct {
	Pairs    int `toml:"pairs" doc:"Learn from at most this many pairs per command, spread evenly over the training frames; warping and hybrid take as many in all, in unbroken stretches. 0 means all."`
	MinPairs int `toml:"min_pairs" doc:"Refuse a command that has fewer training pairs than this. With 0, a command that has none is left out."`
}

// Defaults ask for three pairs: with fewer, the others cannot outweigh a bad one.
var Defaults = Settings{MinPairs: 3}

// Check refuses impossible settings.
func (s Settings) Check() error {
	return cmp.Or(
		pipeline.InvalidIf(s.Pairs < 0, "pairs", "must not be negative"),
		pipeline.InvalidIf(s.MinPairs < 0, "min_pairs", "must not be negative"),
	)
}

func (s Settings) common() Settings { return s }

// Needs is the estimate for a learner that holds the log's pixel histories, its maps and extra bytes besides.
func Needs(shapes pipeline.Shapes, extra int64) pipeline.Needs {
	// A pixel has 20 bytes in each of up to 16 maps, learned and true, and working space.
	const fixed, perPixel, perFrame = 64 << 20, 800, 400
	log := shapes["log"]
	own := fixed + perPixel*int64(log.Width*log.Height) + perFrame*int64(log.Frames)
	return pipeline.Needs{Memory: own + histories.Memory(log) + extra, Advice: "lower the log's size"}
}

// A Task is one job's log, and the pairs in it to learn from.
type Task struct {
	*pipeline.Job
	Log *robotlog.Log
	// Header is what the model has in common with those of other learners.
	Header    model.Header
	Histories *history.Builder
	// Starts lists, for each of Commands, the k of its pairs (k, k+1).
	Commands []string
	Starts   [][]int
}

// Run returns the Run of the named learner, which passes what it learns to Save.
func Run[S interface{ common() Settings }](
	method string, learner func(context.Context, *Task, S) error,
) func(context.Context, *pipeline.Job, S) error {
	return func(ctx context.Context, job *pipeline.Job, s S) error {
		log, err := robotlog.Open(job.Input("log").Path(artifact.LogFile))
		if err != nil {
			return err
		}
		defer log.Close()
		t := &Task{Job: job, Log: log, Header: model.HeaderFor(log.Header, method)}
		if t.Header.Training, err = seen.Record(log); err != nil {
			return err
		}
		t.Histories = histories.Builder(job, log)
		if err := t.choosePairs(s.common()); err != nil {
			return err
		}
		return learner(ctx, t, s)
	}
}

// PairCount is the number of pairs to learn from, over all commands.
func (t *Task) PairCount() int { return len(slices.Concat(t.Starts...)) }

// Save writes and publishes a model, and writes its table of facts.
func (t *Task) Save(m interface{ Write(path string) error }, facts *table.Table) error {
	t.PublishAs(artifact.ModelFile, pipeline.Results, artifact.ModelFile)
	return errors.Join(m.Write(t.Path(artifact.ModelFile)), facts.Write(t.Path(artifact.TableFile)))
}

func (t *Task) choosePairs(s Settings) error {
	var scarce []string
	for i, starts := range t.Log.Pairs(robotlog.Train) {
		if len(starts) < s.MinPairs {
			scarce = append(scarce, fmt.Sprintf("%q has %d", t.Log.Commands[i], len(starts)))
		}
		if len(starts) > 0 {
			t.Commands = append(t.Commands, t.Log.Commands[i])
			t.Starts = append(t.Starts, stats.Thin(starts, s.Pairs))
		}
	}
	const listed = 8 // so that the message fits in a few lines
	if len(scarce) > listed {
		scarce = append(scarce[:listed], fmt.Sprintf("and %d more are short", len(scarce)-listed))
	}
	if len(scarce) > 0 {
		return fmt.Errorf("too few training pairs: a command needs %d, but %s; "+
			"record more, bin the commands more coarsely, or lower min_pairs", s.MinPairs, strings.Join(scarce, ", "))
	}
	if len(t.Commands) == 0 {
		return errors.New("the log has no training pairs: no command is followed by another frame of its episode")
	}
	return nil
}
