package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
)

// stopGrace is how long a stopped run waits for its jobs: short, so that Ctrl-C feels prompt.
const stopGrace = time.Second

// A scheduler runs the pending jobs of one pass. All of its state belongs to
// one goroutine.
type scheduler struct {
	*Runner
	dependants [][]*Result                     // by Job.Index
	unsettled  []int                           // by Job.Index: how many inputs are pending
	stages     []*experiment.Stage             // in the order of preference
	ready      map[*experiment.Stage][]*Result // the jobs that could start
	duplicates map[cache.Key][]*Result         // that wait for a queued job with their key
	running    map[*Result]*host
	memory     int64 // that the running jobs need
	exclusive  bool  // a timed job is running
	finished   chan *task
	lostFiles  []pipeline.File
	stop       func()
}

// schedule runs one pass, and reports whether it was cut short.
func (r *Runner) schedule(ctx context.Context) bool {
	pending := r.In(Pending)
	r.Observer.Planned(pending)
	if len(pending) == 0 {
		return false
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := r.newScheduler(pending, stop)
	for _, result := range slices.DeleteFunc(pending, func(r *Result) bool { return r.Key == "" }) {
		s.enqueue(ctx, result)
	}
	for s.start(ctx); len(s.running) > 0 && ctx.Err() == nil; s.start(ctx) {
		select {
		case t := <-s.finished:
			s.finish(ctx, t)
			s.trimDuringRun(ctx)
		case <-ctx.Done():
		}
	}
	for deadline := time.After(stopGrace); len(s.running) > 0; {
		select {
		case t := <-s.finished:
			s.finish(ctx, t)
		case <-deadline:
			return true
		}
	}
	if len(s.lostFiles) > 0 {
		r.markLost(s.lostFiles)
	}
	return ctx.Err() != nil
}

func (r *Runner) newScheduler(pending []*Result, stop func()) *scheduler {
	s := &scheduler{
		Runner: r, stop: stop, finished: make(chan *task, min(r.Jobs, len(pending))),
		dependants: make([][]*Result, len(r.Results)), unsettled: make([]int, len(r.Results)),
		ready: map[*experiment.Stage][]*Result{}, duplicates: map[cache.Key][]*Result{}, running: map[*Result]*host{},
	}
	for _, result := range pending {
		job := result.Job
		for _, input := range slices.Concat(job.Inputs...) {
			s.dependants[input.Index] = append(s.dependants[input.Index], result)
			if r.Results[input.Index].State == Pending {
				s.unsettled[job.Index]++
			}
		}
		s.stages = append(s.stages, job.Stage)
	}
	s.stages = slices.Compact(s.stages)
	// Going deep first gives results early, and frees bulky inputs for eviction.
	// Timed jobs leave cores idle while they wait, so they go last.
	slices.SortStableFunc(s.stages, func(a, b *experiment.Stage) int {
		return cmp.Or(min(a.Timed, 1)-min(b.Timed, 1), b.Depth-a.Depth)
	})
	return s
}

func (s *scheduler) enqueue(ctx context.Context, result *Result) {
	if duplicates, queued := s.duplicates[result.Key]; queued {
		s.duplicates[result.Key] = append(duplicates, result)
		return
	}
	if err := oversized(result, s.Memory); err != nil {
		result.State, result.Err = Failed, err
		s.settle(ctx, result)
		return
	}
	s.duplicates[result.Key] = nil
	s.ready[result.Job.Stage] = append(s.ready[result.Job.Stage], result)
}

// start starts every job that there is room for.
func (s *scheduler) start(ctx context.Context) {
	for _, stage := range s.stages {
		for i := 0; i < len(s.ready[stage]); {
			if s.exclusive || len(s.running) >= s.Jobs || stage.Timed > 0 && len(s.running) > 0 || ctx.Err() != nil {
				break
			}
			result := s.ready[stage][i]
			if s.memory+result.Needs.Memory > s.Memory {
				i++
				continue
			}
			copy(s.ready[stage][1:], s.ready[stage][:i])
			s.ready[stage] = s.ready[stage][1:]
			s.memory += result.Needs.Memory
			s.exclusive = stage.Timed > 0
			t := s.newTask(result)
			s.running[result] = t.host
			go func() {
				t.attempt(ctx)
				s.finished <- t
			}()
		}
	}
}

func (s *scheduler) finish(ctx context.Context, t *task) {
	result := s.Results[t.Job.Index]
	delete(s.running, result)
	s.memory -= result.Needs.Memory
	s.exclusive = false
	switch {
	case t.Entry != nil:
		s.made[result.Key] = t.Entry
		delete(s.remake, result.Key)
		result.State, result.Entry = t.State, t.Entry
	case ctx.Err() != nil:
		return
	case t.retry && s.retries[result] < maxRetries:
		s.retries[result]++
		s.again = true
		s.lostFiles = append(s.lostFiles, t.lost...)
		return
	default:
		s.failures[result.Key] = t.Err
		result.State, result.Err = Failed, t.Err
	}
	duplicates := s.duplicates[result.Key]
	delete(s.duplicates, result.Key)
	s.settle(ctx, result)
	for _, duplicate := range duplicates {
		s.advance(ctx, duplicate)
	}
}

// settle announces a result, and advances the jobs that waited only for it.
func (s *scheduler) settle(ctx context.Context, result *Result) {
	s.Observer.Settled(result)
	if result.State == Failed && s.FailFast {
		s.stop()
	}
	for _, dependant := range s.dependants[result.Job.Index] {
		s.unsettled[dependant.Job.Index]--
		if s.unsettled[dependant.Job.Index] == 0 {
			s.advance(ctx, dependant)
		}
	}
}

func (s *scheduler) advance(ctx context.Context, result *Result) {
	if ctx.Err() != nil {
		return
	}
	s.resolve(ctx, result)
	if result.State == Pending {
		s.enqueue(ctx, result)
	} else {
		s.settle(ctx, result)
	}
}
