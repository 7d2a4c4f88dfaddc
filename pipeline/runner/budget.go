package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
)

// estimate fills in the needs of a pending job.
func (r *Runner) estimate(result *Result) {
	if result.State != Pending {
		return
	}
	job := result.Job
	shapes := pipeline.Shapes{}
	var first pipeline.Shape
	for i, role := range job.Stage.Kind.Roles {
		for _, input := range job.Inputs[i] {
			source := r.Results[input.Index]
			shape := source.Needs.Makes
			if source.Entry != nil {
				shape = source.Entry.Shape
			}
			if largest, seen := shapes[role.Name]; !seen || volume(shape) > volume(largest) {
				shapes[role.Name] = shape
			}
		}
		first = cmp.Or(first, shapes[role.Name])
	}
	result.Needs = job.Stage.Kind.Needs(job.Variant.Settings, shapes)
	result.Needs.Makes = cmp.Or(result.Needs.Makes, first)
}

func volume(s pipeline.Shape) float64 {
	product := 1.0
	for _, extent := range []int{s.Frames, s.Width, s.Height, s.Channels, s.Rows, s.Columns} {
		product *= float64(max(extent, 1))
	}
	return product
}

// ErrOversized marks the refusal of a job that needs more memory than there is.
var ErrOversized = errors.New("does not fit in memory")

func oversized(result *Result, budget int64) error {
	if result.Needs.Memory <= budget {
		return nil
	}
	advice := "raise --memory"
	if result.Needs.Advice != "" {
		advice = result.Needs.Advice + ", or " + advice
	}
	return fmt.Errorf("%w: it needs about %s, and the limit is %s; %s",
		ErrOversized, humanize.IBytes(uint64(result.Needs.Memory)), humanize.IBytes(uint64(budget)), advice)
}

// RefuseOversized names, for each stage, the largest pending job that exceeds
// the budget.
func RefuseOversized(pending []*Result, budget int64) error {
	var errs []error
	for _, results := range ByStage(pending) {
		largest := slices.MaxFunc(results, func(a, b *Result) int { return cmp.Compare(a.Needs.Memory, b.Needs.Memory) })
		if err := oversized(largest, budget); err != nil {
			errs = append(errs, fmt.Errorf("%s: stage %s %w", largest.Job.Stage.Experiment.File, largest.Job, err))
		}
	}
	return errors.Join(errs...)
}

const (
	// A trim leaves the cache 1/trimsPerCap below its cap, so that the next job does not need another.
	trimsPerCap = 16
	// sizeInterval bounds what is stored between looks at the cache's size, which other runs change too.
	sizeInterval = 64 << 20
)

// trimDuringRun keeps the cache near its cap, sparing what the run still needs.
func (s *scheduler) trimDuringRun(ctx context.Context) {
	if s.Cache.Unrecorded() <= min(s.CacheSize/trimsPerCap, sizeInterval) || s.Cache.Size() <= s.trimAt {
		return
	}
	spare := maps.Clone(s.lost)
	for _, host := range s.running {
		for _, f := range host.used() {
			spare[s.Cache.Path(f)] = true
		}
	}
	for _, result := range s.scope {
		if result.Entry == nil {
			continue
		}
		// A job that gathers seldom reads bulky files, and can ask for them again.
		needed := result.Job.Stage.Export || slices.ContainsFunc(s.dependants[result.Job.Index], func(d *Result) bool {
			return d.State == Pending && !gathers(d.Job.Stage, result.Job.Stage)
		})
		for _, f := range result.Entry.Files {
			if needed || f.Size < cache.Bulky {
				spare[s.Cache.Path(f)] = true
			}
		}
	}
	trimmed := s.trim(ctx, spare)
	// If too much had to be spared, trying again soon would only waste time.
	s.trimAt = max(s.CacheSize, 2*trimmed.Kept-s.CacheSize)
}

func gathers(stage, input *experiment.Stage) bool {
	for i, role := range stage.Kind.Roles {
		if !role.Gather && slices.Contains(stage.From[i], input) {
			return false
		}
	}
	return true
}

func (r *Runner) trim(ctx context.Context, spare map[string]bool) cache.Trimmed {
	limit := cache.Limit{Size: r.CacheSize - r.CacheSize/trimsPerCap, Spare: spare, Recent: r.began}
	trimmed, _ := r.Cache.Trim(ctx, limit) // a failed trim must not fail finished work
	return trimmed
}
