package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/program"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/machine"
	"example.com/diffeolab/pipeline/scratch"
	"example.com/diffeolab/pipeline/settings"
)

// A task is a job on its own goroutine. It holds copies of what it needs from
// the scheduler, and uses only the parts of the runner that are safe to share.
type task struct {
	Result // a copy, in which attempt leaves the outcome
	runner *Runner
	remake bool
	retry  bool // Err is due to a lost or changing input
	lost   []pipeline.File
	jobContext
	host *host
}

// A jobContext is what a job is given, besides its settings.
type jobContext struct {
	Dir               string
	Inputs            map[string][]*pipeline.Input
	Experiment, Title string
	Exporting         bool
}

// A report is what one run of a job leaves besides its files.
type report struct {
	Outcome   pipeline.Outcome
	Programs  map[string]string // as in cache.Entry
	Seconds   float64
	PeakBytes int64 // set only by a worker
}

func (r *Runner) newTask(result *Result) *task {
	job, stage := result.Job, result.Job.Stage
	t := &task{
		Result: *result, runner: r, remake: r.remake[result.Key],
		jobContext: jobContext{Inputs: map[string][]*pipeline.Input{}, Exporting: stage.Kind.SeesExport && stage.Export},
		host:       newHost(r.Cache),
	}
	for i, role := range stage.Kind.Roles {
		t.Inputs[role.Name] = r.inputs(job, i)
	}
	if seesProvenance(stage.Kind) {
		t.Experiment, t.Title = stage.Experiment.Name, stage.Experiment.Title
	}
	return t
}

func (t *task) attempt(ctx context.Context) {
	if !t.remake {
		// Another run may have made it while this one waited.
		if entry := t.runner.lookUp(ctx, t.Job, t.Key, nil); entry != nil {
			t.State, t.Entry = Cached, entry
			return
		}
	}
	t.State = Ran
	t.Entry, t.Err = t.run(ctx)
	if lost, ok := errors.AsType[*cache.LostError](t.Err); ok {
		t.retry, t.lost = true, lost.Files
	} else if changed, ok := errors.AsType[*changedError](t.Err); ok {
		t.retry = true
		select {
		case <-time.After(min(time.Until(changed.settles), content.CoarsestTick)):
		case <-ctx.Done():
		}
	}
}

func (t *task) run(ctx context.Context) (_ *cache.Entry, err error) {
	store := t.runner.Cache
	if t.Dir, err = scratch.Dir(store.TempDir()); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.Dir) //nolint:errcheck // or else a sweep does
	t.host.ctx = ctx
	defer t.host.cleanUp()

	entry := &cache.Entry{Key: t.Key, Machine: machine.CPU()}
	began := time.Now()
	var done report
	switch stage := t.Job.Stage; {
	case stage.Timed > 0:
		done, entry.Timings, err = t.measure(ctx)
	case stage.Timeout > 0 || t.runner.Isolate && !stage.Kind.RunsProgram:
		done, err = t.runInWorker(ctx)
	default:
		done, err = t.call(ctx, stage.Kind, t.Job.Variant.Settings, t.host)
	}
	entry.Outcome, entry.Programs = done.Outcome, done.Programs
	entry.Seconds = time.Since(began).Seconds()
	// Whatever a job did with a lost or changing input, it has to do again.
	if err := cmp.Or(ctx.Err(), t.checkInputs(ctx), t.checkPaths(ctx), err); err != nil {
		return nil, err
	}

	ctx = context.WithoutCancel(ctx) // the work is done, so keep it
	if entry.Read, err = t.recordReads(ctx, entry.Reads, began); err != nil {
		return nil, err
	}
	if entry.Files, err = store.Store(ctx, t.Dir); err != nil {
		return nil, err
	}
	for _, offer := range entry.Offers {
		if !slices.ContainsFunc(entry.Files, offer.Covers) {
			return nil, fmt.Errorf("it did not write %s", offer.File)
		}
	}
	entry.Shape = cmp.Or(entry.Shape, t.Needs.Makes)
	return entry, store.Put(entry)
}

// call runs a stage in this process.
func (c jobContext) call(ctx context.Context, kind *pipeline.Kind, s pipeline.Settings, h pipeline.Host) (done report, err error) {
	job := pipeline.NewJob(c.Dir, c.Inputs, h)
	job.Experiment, job.Title, job.Exporting = c.Experiment, c.Title, c.Exporting
	ctx, programsFound := program.Watch(ctx)
	began := time.Now()
	err = guarded(func() error { return kind.Run(ctx, job, s) })
	done = report{Outcome: job.Outcome(), Programs: map[string]string{}}
	done.Seconds = (time.Since(began) - done.Outcome.Untimed).Seconds()
	for _, name := range programsFound() {
		done.Programs[name] = content.String(program.Version(name))
	}
	return done, err
}

// guarded turns a panic into an error.
func guarded(work func() error) (err error) {
	debug.SetPanicOnFault(true) // a mapped file that fails is one job's problem
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// measure runs a timed job as often as its stage says.
func (t *task) measure(ctx context.Context) (done report, timings *pipeline.Timings, err error) {
	// Verifying the inputs is not part of a timing.
	for _, f := range t.inputFiles() {
		t.runner.Cache.Has(ctx, f)
	}
	timings = &pipeline.Timings{Machine: machine.Describe()}
	for range t.Job.Stage.Timed {
		if err := errors.Join(os.RemoveAll(t.Dir), os.Mkdir(t.Dir, 0o777)); err != nil {
			return done, nil, err
		}
		if done, err = t.runInWorker(ctx); err != nil {
			return done, nil, err
		}
		t.host.cleanUp()
		timings.Seconds = append(timings.Seconds, done.Seconds)
		timings.PeakBytes = append(timings.PeakBytes, done.PeakBytes)
	}
	return done, timings, nil
}

// checkInputs returns a *cache.LostError unless the files that the job used were there
// throughout. It also lists lost files of the same name in other inputs, which the job
// would otherwise discover one attempt at a time.
func (t *task) checkInputs(ctx context.Context) error {
	lost := t.host.lostFiles()
	if len(lost) == 0 {
		return nil
	}
	names := map[string]bool{}
	for _, f := range lost {
		names[f.Name] = true
	}
	for _, f := range t.inputFiles() {
		if names[f.Name] && !t.runner.Cache.Has(ctx, f) {
			lost = append(lost, f)
		}
	}
	return &cache.LostError{Files: lost}
}

func (c jobContext) inputFiles() (files []pipeline.File) {
	for _, inputs := range c.Inputs {
		for _, in := range inputs {
			files = append(files, in.Files...)
		}
	}
	return files
}

// A changedError says that a user's file was written to while a job read it.
type changedError struct {
	path    string
	settles time.Time
}

func (e *changedError) Error() string { return e.path + " keeps changing while the job runs" }

func (t *task) checkPaths(ctx context.Context) error {
	for _, file := range t.Job.Variant.Paths {
		before, errBefore := t.runner.scan(ctx, file.Path)
		after, errAfter := t.runner.Scanner.Scan(ctx, file.Path)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		if before.Version != after.Version {
			return &changedError{file.Path, after.Settled()}
		}
	}
	return nil
}

// recordReads hashes the files that a job declared and its key does not cover.
func (t *task) recordReads(ctx context.Context, paths []string, began time.Time) ([]cache.Read, error) {
	var reads []cache.Read
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		covers := func(file settings.File) bool { return content.Within(path, file.Path) }
		if !slices.ContainsFunc(t.Job.Variant.Paths, covers) {
			relative, _ := filepath.Rel(baseDir(t.Job), path) // empty if there is no way between them
			reads = append(reads, cache.Read{Path: path, Relative: relative})
		}
	}
	slices.SortFunc(reads, func(a, b cache.Read) int { return strings.Compare(a.Path, b.Path) })
	reads = slices.Compact(reads)
	return reads, parallel.For(ctx, len(reads), func(i int) error {
		snapshot, err := t.runner.Scanner.Scan(ctx, reads[i].Path)
		if err == nil && snapshot.MayHaveChangedSince(began) {
			return &changedError{reads[i].Path, snapshot.Settled()}
		}
		reads[i].Hash = snapshot.Hash
		return err
	})
}
