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
	dependants [][]*Result // by Job.Index
	unsettled  []int       // by Job.Index: how many inputs are pending
	queues     []*queue    // in the order of preference
	queueOf    map[*experiment.Stage]*queue
	duplicates map[cache.Key][]*Result // that wait for a queued job with their key
	running    map[*Result]*host
	memory     int64 // that the running jobs need
	exclusive  bool  // a timed job is running
	finished   chan attempt
	lostFiles  []pipeline.File
	stop       func()
}

// A queue holds the jobs of a stage that could start.
type queue struct {
	stage *experiment.Stage
	ready []*Result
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
		case a := <-s.finished:
			s.finish(ctx, a)
			s.trimDuringRun(ctx)
		case <-ctx.Done():
		}
	}
	for deadline := time.After(stopGrace); len(s.running) > 0; {
		select {
		case a := <-s.finished:
			s.finish(ctx, a)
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
		Runner: r, stop: stop, finished: make(chan attempt, min(r.Jobs, len(pending))),
		dependants: make([][]*Result, len(r.Results)), unsettled: make([]int, len(r.Results)),
		queueOf: map[*experiment.Stage]*queue{}, duplicates: map[cache.Key][]*Result{}, running: map[*Result]*host{},
	}
	for _, result := range pending {
		job := result.Job
		for _, input := range slices.Concat(job.Inputs...) {
			s.dependants[input.Index] = append(s.dependants[input.Index], result)
			if r.Results[input.Index].State == Pending {
				s.unsettled[job.Index]++
			}
		}
		if s.queueOf[job.Stage] == nil {
			s.queueOf[job.Stage] = &queue{stage: job.Stage}
			s.queues = append(s.queues, s.queueOf[job.Stage])
		}
	}
	// Going deep first gives results early, and frees bulky inputs for eviction.
	// Timed jobs leave cores idle while they wait, so they go last.
	slices.SortStableFunc(s.queues, func(a, b *queue) int {
		return cmp.Or(min(a.stage.Timed, 1)-min(b.stage.Timed, 1), b.stage.Depth-a.stage.Depth)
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
	q := s.queueOf[result.Job.Stage]
	q.ready = append(q.ready, result)
}

// start starts every job that there is room for.
func (s *scheduler) start(ctx context.Context) {
	for _, q := range s.queues {
		for i := 0; i < len(q.ready); {
			if s.exclusive || len(s.running) >= s.Jobs || q.stage.Timed > 0 && len(s.running) > 0 || ctx.Err() != nil {
				break
			}
			result := q.ready[i]
			if s.memory+result.Needs.Memory > s.Memory {
				i++
				continue
			}
			copy(q.ready[1:], q.ready[:i])
			q.ready = q.ready[1:]
			s.memory += result.Needs.Memory
			s.exclusive = q.stage.Timed > 0
			t := s.newTask(result)
			s.running[result] = t.host
			go func() { s.finished <- t.attempt(ctx) }()
		}
	}
}

func (s *scheduler) finish(ctx context.Context, a attempt) {
	result := a.result
	delete(s.running, result)
	s.memory -= result.Needs.Memory
	s.exclusive = false
	switch {
	case a.entry != nil:
		s.made[result.Key] = a.entry
		delete(s.remake, result.Key)
		result.State, result.Entry = a.state, a.entry
	case ctx.Err() != nil:
		return
	case a.retry && s.retries[result] < maxRetries:
		s.retries[result]++
		s.again = true
		s.lostFiles = append(s.lostFiles, a.lost...)
		return
	default:
		s.failures[result.Key] = a.err
		result.State, result.Err = Failed, a.err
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
