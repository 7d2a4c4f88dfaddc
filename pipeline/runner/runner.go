// Package runner brings the jobs of a plan up to date in the cache.
//
// A run is a series of passes, and nearly always just one. A pass looks every
// job up, then runs those that are missing. If it finds that the cache has lost
// a file or that a user's file changed under a job, it leaves the affected
// jobs pending, and another pass retries them.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
)

// maxRetries is how often one job may be retried. A file is seldom lost twice, so
// more means a cache that is too small or a file that keeps changing.
const maxRetries = 5

// Options configure a run.
type Options struct {
	Cache     *cache.Cache
	CacheSize int64 // the cap, in bytes
	// Regenerable is how many bytes of regenerable kinds' bulky files a finished run leaves. 0 means all.
	Regenerable int64
	Scanner     *content.Scanner
	CodeHash    func(importPath string) (string, error)
	Jobs        int   // how many may run at once
	Memory      int64 // their budget, in bytes
	FailFast    bool
	Machine     string   // stands for the machine in the keys of timed jobs
	Worker      []string // the command that calls Work
	// Isolate runs jobs in workers even without a time limit, so that one which
	// crashes or runs out of memory takes no other with it.
	Isolate  bool
	Observer Observer

	// Force, if set, chooses jobs whose earlier results are discarded.
	Force func(*experiment.Job) bool
	// Goals limits the run to some jobs and what they need, unless it is nil.
	Goals []*experiment.Job
	// Elsewhere, if set, returns an error for a job that another process was to
	// run. If the cache lacks that job, it has failed with that error.
	Elsewhere func(*experiment.Job) error
}

// An Observer follows a run. Its methods are called one at a time.
type Observer interface {
	// Planned gives the jobs that a pass did not find in the cache.
	Planned(outstanding []*Result)
	// Settled is called once for each of them that is no longer pending.
	Settled(*Result)
}

// A State is how far a job has come.
type State int

// The states of a job.
const (
	Pending State = iota
	Cached
	Ran
	Failed
	Skipped // because an input failed
)

func (s State) String() string {
	return [...]string{"not run", "cached", "ran", "failed", "skipped"}[s]
}

// A Result is the state of one job.
type Result struct {
	Job   *experiment.Job
	State State
	Key   cache.Key    // empty until its inputs are settled
	Entry *cache.Entry // if Cached or Ran
	Err   error        // if Failed or Skipped
	Needs pipeline.Needs
}

// A Runner runs one plan.
type Runner struct {
	Options
	Results []*Result // by Job.Index

	scope     []*Result // of Goals and what they need; inputs first
	began     time.Time
	code      map[*pipeline.Kind]string
	scans     *sync.Map // in this pass: path → func() (content.Snapshot, error)
	made      map[cache.Key]*cache.Entry
	failures  map[cache.Key]error
	remake    map[cache.Key]bool // jobs whose files are needed and lost
	lost      map[string]bool    // paths of such files, which trims then spare
	retries   map[*Result]int
	again     bool     // another pass is needed
	trimAt    int64    // the cache's size from which it is trimmed during the run
	forgotten sync.Map // the keys whose entries Force has discarded
	workers   pool
}

// New prepares to run a plan.
func New(plan *experiment.Plan, options Options) (*Runner, error) {
	r := &Runner{
		Options: options, began: time.Now(), trimAt: options.CacheSize,
		code: map[*pipeline.Kind]string{}, made: map[cache.Key]*cache.Entry{}, failures: map[cache.Key]error{},
		remake: map[cache.Key]bool{}, lost: map[string]bool{}, retries: map[*Result]int{},
		scans: new(sync.Map),
	}
	r.workers.open(options)
	for _, job := range plan.Jobs {
		r.Results = append(r.Results, &Result{Job: job})
	}
	r.scope = r.Results
	if r.Goals != nil {
		r.scope = nil
		for _, job := range experiment.UpstreamJobs(r.Goals) {
			r.scope = append(r.scope, r.Results[job.Index])
		}
	}
	for _, s := range plan.Stages {
		for _, kind := range append(slices.Clone(s.Kind.Methods), s.Kind) {
			var err error
			if r.code[kind], err = r.CodeHash(kind.Package); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// Run runs what is outstanding, then calls deliver unless ctx is done. If
// deliver returns a *cache.LostError, the files are remade and it is called again.
// A job's failure is in its result, and is not an error of the run.
func (r *Runner) Run(ctx context.Context, deliver func() error) error {
	defer r.workers.close()
	for deliveries := 0; ; {
		r.again = false
		if err := r.Probe(ctx); err != nil {
			return err
		}
		// Once work has begun, a job that turns out too large fails alone.
		if len(r.made) == 0 && r.Elsewhere == nil {
			if err := RefuseOversized(r.In(Pending), r.Memory); err != nil {
				return err
			}
		}
		stopped := r.schedule(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if r.again && !stopped {
			continue
		}
		err := deliver()
		if lost, ok := errors.AsType[*cache.LostError](err); ok && deliveries < maxRetries && !stopped {
			deliveries++
			r.markLost(lost.Files)
			continue
		}
		if r.Goals == nil {
			r.tidyCache(ctx, len(r.In(Failed)) == 0 && !stopped)
		}
		return err
	}
}

// Probe looks every job up without running any. Those that remain pending have
// an estimate of their needs, and a key if their inputs are settled.
func (r *Runner) Probe(ctx context.Context) error {
	r.scans = new(sync.Map)
	for _, batch := range ByStage(r.scope) {
		if err := parallel.For(ctx, len(batch), func(i int) error {
			r.resolve(ctx, batch[i])
			return nil
		}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// ByStage splits results, which are in the plan's order, where the stage changes.
func ByStage(results []*Result) [][]*Result {
	var groups [][]*Result
	start := 0
	for i, result := range results {
		if i+1 == len(results) || results[i+1].Job.Stage != result.Job.Stage {
			groups = append(groups, results[start:i+1])
			start = i + 1
		}
	}
	return groups
}

// resolve settles a job if it can without running it.
func (r *Runner) resolve(ctx context.Context, result *Result) {
	ranWith := cache.Key("")
	if result.State == Ran {
		ranWith = result.Key
	}
	job := result.Job
	*result = Result{Job: job}
	defer r.estimate(result)
	if ready, err := r.inputsReady(job); err != nil {
		result.State, result.Err = Skipped, err
		return
	} else if !ready {
		return
	}
	var err error
	if result.Key, err = r.key(ctx, job); err == nil {
		err = cmp.Or(r.failures[result.Key], r.forgetIfForced(result))
	}
	if err == nil && !r.remake[result.Key] {
		if entry := r.lookUp(ctx, job, result.Key, r.made[result.Key]); entry != nil {
			result.State, result.Entry = Cached, entry
			if result.Key == ranWith {
				result.State = Ran
			}
			return
		}
		if r.Elsewhere != nil {
			err = r.Elsewhere(job)
		}
	}
	if err != nil {
		result.State, result.Err = Failed, err
	}
}

// forgetIfForced discards an entry at once, so that a run which stops early
// leaves no old points among the new.
func (r *Runner) forgetIfForced(result *Result) error {
	if r.Force == nil || !r.Force(result.Job) {
		return nil
	}
	forget, _ := r.forgotten.LoadOrStore(result.Key, sync.OnceValue(func() error { return r.Cache.Forget(result.Key) }))
	return forget.(func() error)()
}

// inputsReady reports whether a job's inputs are settled. An error says that
// the job cannot run: a single input failed, or all that a role gathers did.
func (r *Runner) inputsReady(job *experiment.Job) (bool, error) {
	var blocked error
	for role, inputs := range job.Inputs {
		good := 0
		for _, input := range inputs {
			switch r.Results[input.Index].State {
			case Pending:
				return false, nil
			case Cached, Ran:
				good++
			}
		}
		if len(inputs) > 0 && good == 0 && blocked == nil {
			blocked = fmt.Errorf("its %s input failed", job.Stage.Kind.Roles[role].Name)
		}
	}
	return true, blocked
}

// markLost has the next pass remake the jobs that made the given files.
func (r *Runner) markLost(files []pipeline.File) {
	r.again = true
	wanted := map[string]bool{}
	for _, f := range files {
		wanted[r.Cache.Path(f)], r.lost[r.Cache.Path(f)] = true, true
	}
	for _, result := range r.scope {
		if result.Entry == nil {
			continue
		}
		for _, f := range result.Entry.Files {
			if path := r.Cache.Path(f); wanted[path] {
				r.remake[result.Key] = true
				delete(wanted, path)
			}
		}
	}
}

// Entry returns a job's entry, or nil if it has none.
func (r *Runner) Entry(job *experiment.Job) *cache.Entry {
	if !job.Stage.Wanted {
		return nil
	}
	return r.Results[job.Index].Entry
}

// In returns the results that are in a state.
func (r *Runner) In(state State) []*Result {
	return slices.DeleteFunc(slices.Clone(r.scope), func(result *Result) bool { return result.State != state })
}
