package runner

import (
	"context"
	"maps"
	"slices"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
)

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

// tidyCache ends a run. An unfinished one keeps its regenerable files, which the next will need.
func (r *Runner) tidyCache(ctx context.Context, finished bool) {
	if finished && r.Regenerable > 0 && len(r.made) > 0 {
		r.Cache.Evict(r.surplus())
	}
	if r.Cache.Size() > r.CacheSize {
		r.trim(ctx, nil)
	}
}

// surplus returns the unpublished, bulky files of regenerable kinds that do not fit their allowance.
func (r *Runner) surplus() (files []pipeline.File) {
	room, seen := r.Regenerable, map[pipeline.File]bool{}
	for _, result := range r.scope {
		if stage := result.Job.Stage; !stage.Kind.Regenerable || stage.Export || result.Entry == nil {
			continue
		}
		for _, f := range result.Entry.Files {
			switch {
			case seen[f] || f.Size < cache.Bulky:
			case f.Size <= room:
				room -= f.Size
			default:
				files = append(files, f)
			}
			seen[f] = true
		}
	}
	return files
}
