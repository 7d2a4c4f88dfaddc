package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/machine"
	"example.com/diffeolab/pipeline/progress"
	"example.com/diffeolab/pipeline/publish"
	"example.com/diffeolab/pipeline/runner"
	"example.com/diffeolab/stages"
)

// work is what a running command asks for.
type work struct {
	Request experiment.Request
	// Owner replaces the experiment's file as the owner of its outputs, where a
	// command has filled in a template.
	Owner string
}

// A session is a plan with what it takes to run and publish it.
type session struct {
	*runner.Runner
	cmd       *cobra.Command
	plan      *experiment.Plan
	display   *progress.Display
	targets   map[*experiment.Experiment]publish.Target
	published map[*experiment.Experiment]publish.Summary
}

// run does the work, and prints a summary.
func (f *runFlags) run(cmd *cobra.Command, w work) error {
	s, err := f.start(cmd, w, nil)
	if err != nil {
		return err
	}
	defer s.Cache.Close()
	if err := s.claim(); err != nil {
		return err
	}
	s.supersedeSubmissions()
	return s.finish(cmd.Context())
}

// start plans the work. adjust, if not nil, may change the options last.
func (f *runFlags) start(cmd *cobra.Command, w work, adjust func(*experiment.Plan, *runner.Options)) (*session, error) {
	plan, err := library.Load(w.Request)
	if err != nil {
		return nil, refuse(err)
	}
	s := &session{
		cmd: cmd, plan: plan, display: progress.New(cmd.ErrOrStderr()),
		targets: map[*experiment.Experiment]publish.Target{}, published: map[*experiment.Experiment]publish.Summary{},
	}
	var names []string
	for _, e := range plan.Experiments {
		names = append(names, e.Name)
		s.targets[e] = publish.Target{Out: f.Out, Name: e.Name, Owner: cmp.Or(w.Owner, f.owner(e))}
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	if options.Force, err = f.forced(plan); err != nil {
		return nil, err
	}
	options.Observer = s.display
	options.Scanner = options.Cache.Scanner(publish.Folders(f.Out, names...)...)
	if adjust != nil {
		adjust(plan, &options)
	}
	s.Runner, err = runner.New(plan, options)
	return s, err
}

func (f *runFlags) options() (runner.Options, error) {
	if f.Jobs < 0 {
		return runner.Options{}, refuse(errors.New("--jobs cannot be negative"))
	}
	memory, errMemory := f.memory()
	size, errSize := f.size("cache-size")
	self, errSelf := os.Executable()
	if err := errors.Join(errMemory, errSize, errSelf); err != nil {
		return runner.Options{}, err
	}
	store, err := f.open()
	if err != nil {
		return runner.Options{}, err
	}
	return runner.Options{
		Cache: store, CacheSize: size, Jobs: cmp.Or(f.Jobs, runtime.GOMAXPROCS(0)), Memory: memory, FailFast: f.FailFast,
		Regenerable: regenerableKept,
		CodeHash:    stages.Source().Hash,
		Machine:     machine.Describe(),
		Worker:      []string{self, "worker", "job"},
		Isolate:     true,
	}, nil
}

// owner names an experiment in a way that holds when the project is cloned.
func (f *runFlags) owner(e *experiment.Experiment) string {
	if e.Path == "" {
		return "built-in " + e.File
	}
	return relativeTo(f.Out, e.Path)
}

// relativeTo returns the way from dir to path, where there is one.
func relativeTo(dir, path string) string {
	path = canonical(path)
	if relative, err := filepath.Rel(canonical(dir), path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// canonical resolves the links in as much of a path as exists.
func canonical(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(canonical(dir), filepath.Base(path))
	}
	return path
}

// claim refuses to start work whose outputs could not be published.
func (s *session) claim() error {
	for _, e := range s.plan.Experiments {
		if err := s.targets[e].Writable(); err != nil {
			return refuse(err)
		}
	}
	return s.checkOwners()
}

// checkOwners refuses folders that hold another experiment's results.
func (s *session) checkOwners() error {
	var errs []error
	for _, e := range s.plan.Experiments {
		target := s.targets[e]
		err := target.Available()
		if taken, ok := errors.AsType[*publish.TakenError](err); ok {
			if recipes, _ := s.Recipes(s.cmd.Context(), e); taken.SameWork(e.Stages, recipes) {
				target.Owner, err = taken.Owner, nil
			}
		}
		s.targets[e] = target
		errs = append(errs, err)
	}
	return refuse(errors.Join(errs...))
}

// finish runs what is outstanding, publishes, and prints the summary.
func (s *session) finish(ctx context.Context) error {
	if err := s.runAnd(ctx, s.publish); err != nil {
		return err
	}
	s.summarise()
	s.writeIndex()
	return s.failures()
}

func (s *session) runAnd(ctx context.Context, deliver func(context.Context) error) error {
	// Otherwise a closed pipe, as after "| head", would end the process and leave its jobs' programs running.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	defer signal.Stop(brokenPipes)
	err := s.Run(ctx, func() error { return deliver(ctx) })
	s.display.Close()
	if errors.Is(err, runner.ErrOversized) {
		return refuse(err)
	}
	return err
}

func (s *session) outputs(ctx context.Context, e *experiment.Experiment) (publish.Outputs, error) {
	recipes, err := s.Recipes(ctx, e)
	return publish.Outputs{Experiment: e, Entries: s.Entry, Recipes: recipes, Cache: s.Cache, Scanner: s.Scanner}, err
}

func (s *session) publish(ctx context.Context) error {
	for _, e := range s.plan.Experiments {
		outputs, err := s.outputs(ctx, e)
		if err != nil {
			return err
		}
		summary, err := s.targets[e].Publish(ctx, outputs)
		if err != nil {
			return err
		}
		// If another experiment has lost a file, this one is published twice.
		summary.Warnings = append(s.published[e].Warnings, summary.Warnings...)
		summary.Removed = append(s.published[e].Removed, summary.Removed...)
		s.published[e] = summary
	}
	return nil
}
