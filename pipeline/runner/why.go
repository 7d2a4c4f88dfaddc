package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
)

// Why says, after Probe, why a job is not cached. earlier holds, by point, the
// keys with which its stage last ran.
func (r *Runner) Why(ctx context.Context, result *Result, earlier map[string]cache.Fields) []string {
	job := result.Job
	if result.Err != nil {
		return []string{FirstLine(result.Err)}
	}
	if entry := r.Cache.Get(result.Key); entry != nil {
		return []string{r.changedRead(ctx, job, entry) + " changed"}
	}
	last := earlier[job.Point()]
	if last == nil && len(job.Stage.Jobs) == 1 && len(earlier) > 0 {
		last = earlier[slices.Min(slices.Collect(maps.Keys(earlier)))] // a sweep has shrunk to one value
	}
	switch {
	case len(earlier) == 0:
		return []string{"new"}
	case last == nil:
		return []string{"new point"}
	case result.Key == "":
		return r.whyWaiting(ctx, job, last)
	}
	if reasons := differences(last, result.Key.Fields()); len(reasons) > 0 {
		return reasons
	}
	return []string{"not in the cache"}
}

// whyWaiting explains a job whose inputs are still to be made. If nothing of its
// own has changed, it will not run if they come out the same.
func (r *Runner) whyWaiting(ctx context.Context, job *experiment.Job, last cache.Fields) []string {
	own, _ := r.ownKey(ctx, job) // an unreadable file shows as a difference
	now := own.Fields()
	for label, value := range last {
		if strings.HasPrefix(label, "input ") {
			now[label] = value
		}
	}
	if reasons := differences(last, now); len(reasons) > 0 {
		return reasons
	}
	var waits []string
	for _, input := range slices.Concat(job.Inputs...) {
		if name := input.Stage.Ref(); r.Results[input.Index].State == Pending && !slices.Contains(waits, name) {
			waits = append(waits, name)
		}
	}
	return []string{"if the output of " + english.OxfordWordSeries(waits, "or") + " changes"}
}

func differences(before, now cache.Fields) []string {
	if before["kind"] != now["kind"] {
		return []string{fmt.Sprintf("kind changed from %s to %s", before["kind"], now["kind"])}
	}
	labels := maps.Clone(now)
	maps.Copy(labels, before)
	var reasons []string
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		was, is := before[label], now[label]
		switch {
		case was == is:
		case strings.HasPrefix(label, "setting ") && was != "" && is != "":
			reasons = append(reasons, fmt.Sprintf("%s changed from %s to %s", label, was, is))
		case strings.HasPrefix(label, "setting ") && before["code"] != now["code"]:
			// Only one of two methods or versions has this setting.
		case strings.HasPrefix(label, "file "):
			reasons = append(reasons, "the content of "+strings.TrimPrefix(label, "file ")+" changed")
		default:
			reasons = append(reasons, label+" changed")
		}
	}
	return reasons
}
