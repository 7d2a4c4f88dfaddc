package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/experiments"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/machine"
	"example.com/diffeolab/pipeline/settings"
)

const (
	// defaultCacheSize holds a few of the largest logs.
	defaultCacheSize = "50GiB"
	// regenerableKept holds the simulated logs of an experiment that someone is still editing: 4,000 frames at 160×120.
	regenerableKept = 256 << 20
)

func parseSize(flag, text string) (int64, error) {
	n, err := settings.ParseSize(text)
	if err != nil {
		return 0, refuse(fmt.Errorf("--%s: %w", flag, err))
	}
	return n, nil
}

// cacheFlags say where the cache is and how large it may grow.
type cacheFlags struct{ CacheDir, CacheSize string }

func (f *cacheFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.CacheDir, "cache", "", "keep the cache in `DIR` (default: diffeolab in the user's cache folder)")
	_ = cmd.MarkFlagDirname("cache")
}

func (f *cacheFlags) open() (*cache.Cache, error) {
	dir := cmp.Or(f.CacheDir, os.Getenv("DIFFEOLAB_CACHE"))
	if dir == "" {
		userDir, err := os.UserCacheDir()
		if err != nil {
			return nil, refuse(fmt.Errorf("%w; choose a folder for the cache with --cache", err))
		}
		dir = filepath.Join(userDir, "diffeolab")
	}
	return cache.Open(dir)
}

func (f *cacheFlags) size(flag string) (int64, error) {
	return parseSize(flag, cmp.Or(f.CacheSize, os.Getenv("DIFFEOLAB_CACHE_SIZE"), defaultCacheSize))
}

// runFlags are shared by the commands that run or plan an experiment.
type runFlags struct {
	cacheFlags
	Out, Name, Until string
	Sets, Force      []string
	Jobs             int
	Memory           string
	FailFast         bool
}

func (f *runFlags) register(cmd *cobra.Command) {
	f.registerPlanning(cmd)
	cmd.Flags().StringArrayVar(&f.Force, "force", nil, "run `STAGE` again even if it is cached; may be repeated")
}

// registerPlanning adds the flags that also suit a command which runs nothing.
func (f *runFlags) registerPlanning(cmd *cobra.Command) {
	f.cacheFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.Out, "out", ".", "write results/ and figures/ in `DIR`")
	flags.StringVar(&f.Name, "name", "", "write results/`NAME` and figures/NAME")
	flags.StringArrayVar(&f.Sets, "set", nil, "replace a setting, as `STAGE.KEY=VALUE`; may be repeated")
	flags.StringVar(&f.Until, "until", "", "run only `STAGE` and what it needs")
	flags.IntVar(&f.Jobs, "jobs", 0, "run at most `N` jobs at once (default: one per core)")
	flags.StringVar(&f.Memory, "memory", "", "keep within `SIZE`, such as 8GB (default: what the machine or container allows)")
	flags.StringVar(&f.CacheSize, "cache-size", "", "trim the cache to `SIZE` (default "+defaultCacheSize+")")
	flags.BoolVar(&f.FailFast, "fail-fast", false, "stop at the first job that fails")
	_ = cmd.MarkFlagDirname("out")
}

// request asks for the named experiments, or for all reproductions.
func (f *runFlags) request(names []string) (experiment.Request, error) {
	if len(names) == 0 {
		needData := slices.Concat(experiments.Templates, experiments.OnRequest)
		names = slices.DeleteFunc(library.Names(), func(name string) bool { return slices.Contains(needData, name) })
	}
	request := experiment.Request{Experiments: names, Until: f.Until, Name: f.Name}
	for _, set := range f.Sets {
		override, err := experiment.ParseOverride(set)
		if err != nil {
			return request, refuse(err)
		}
		request.Overrides = append(request.Overrides, override)
	}
	return request, nil
}

// forced returns the test of whether --force names a job's stage.
func (f *runFlags) forced(plan *experiment.Plan) (func(*experiment.Job) bool, error) {
	var names []string
	for _, stage := range plan.Stages {
		names = append(names, stage.Ref())
	}
	for _, name := range f.Force {
		if !slices.Contains(names, name) {
			return nil, refuse(fmt.Errorf("--force: the run has no stage %q; %s", name, naming.Hint(name, names)))
		}
	}
	return func(job *experiment.Job) bool { return slices.Contains(f.Force, job.Stage.Ref()) }, nil
}

func (f *runFlags) memory() (int64, error) {
	if f.Memory == "" {
		return machine.Memory(), nil
	}
	return parseSize("memory", f.Memory)
}

// completeExperiments offers the built-in names, and files where none matches.
func completeExperiments(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := slices.DeleteFunc(library.Names(), func(name string) bool { return !strings.HasPrefix(name, typed) })
	files, _ := filepath.Glob(typed + "*.toml")
	return append(names, files...), cobra.ShellCompDirectiveDefault
}
