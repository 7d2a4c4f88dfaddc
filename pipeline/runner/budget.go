package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"example.com/diffeolab/pipeline"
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
			if largest, seen := shapes[role.Name]; !seen || shape.Volume() > largest.Volume() {
				shapes[role.Name] = shape
			}
		}
		first = cmp.Or(first, shapes[role.Name])
	}
	result.Needs = job.Stage.Kind.Needs(job.Variant.Settings, shapes)
	result.Needs.Makes = cmp.Or(result.Needs.Makes, first)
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
