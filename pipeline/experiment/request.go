package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
)

// A Library is what the program brings to every experiment.
type Library struct {
	Kinds    []*pipeline.Kind
	BuiltIns fs.FS // NAME.toml
}

// A Request says what to plan.
type Request struct {
	Experiments []string // built-in names or files
	Overrides   []Override
	Until       string // a stage; only it and what it needs are wanted
	Name        string // replaces the name of a single experiment
	// Command replaces the words of "diffeolab run ..." where another command
	// has filled in the request.
	Command []string
	// Texts holds files by absolute path, which are then not read from disk.
	Texts map[string]string
}

// Names lists the built-in experiments.
func (lib Library) Names() []string {
	names, _ := fs.Glob(lib.BuiltIns, "*.toml")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".toml")
	}
	return names
}

// Load reads, checks and expands the experiments of a request. An error lists
// every fault that it found.
func (lib Library) Load(request Request) (*Plan, error) {
	texts := map[string]string{}
	maps.Copy(texts, request.Texts)
	request.Texts = texts
	if request.Name != "" && len(request.Experiments) != 1 {
		return nil, errors.New("--name needs exactly one experiment")
	}
	plan := &Plan{Request: request}
	var loaders []*loader
	var errs []error
	for _, source := range request.Experiments {
		l := &loader{Library: lib, request: request, unions: map[string]*axis{}, used: map[int]bool{}}
		if err := l.openRoot(source); err != nil {
			errs = append(errs, err)
			continue
		}
		twin := slices.IndexFunc(loaders, func(o *loader) bool { return strings.EqualFold(o.root.Name, l.root.Name) })
		switch {
		case twin < 0:
			loaders = append(loaders, l)
		case loaders[twin].root.Path != l.root.Path:
			errs = append(errs, fmt.Errorf("%s and %s would both write results/%s; rename one",
				loaders[twin].root.File, l.root.File, l.root.Name))
		}
	}
	budget := MaxJobs
	for _, l := range loaders {
		errs = append(errs, l.build(&budget))
	}
	if err := errors.Join(append(errs, unusedOverrides(request, loaders))...); err != nil {
		return nil, err
	}
	return plan, plan.choose(loaders)
}

func unusedOverrides(request Request, loaders []*loader) error {
	if len(loaders) == 0 {
		return nil
	}
	var errs []error
	for i, o := range request.Overrides {
		if !slices.ContainsFunc(loaders, func(l *loader) bool { return l.used[i] }) {
			errs = append(errs, fmt.Errorf("--set %s: %w", o, noSuchStage(o.Stage, loaders)))
		}
	}
	return errors.Join(errs...)
}

func noSuchStage(name string, loaders []*loader) error {
	var names []string
	for _, l := range loaders {
		names = append(names, l.root.order...)
	}
	slices.Sort(names)
	return fmt.Errorf("there is no stage %q; %s", name, naming.Hint(name, slices.Compact(names)))
}

// choose fills the plan with the stages that are wanted.
func (p *Plan) choose(loaders []*loader) error {
	for _, l := range loaders {
		e := l.root.Experiment
		goals := e.Stages
		if p.Request.Until != "" {
			goals = slices.DeleteFunc(slices.Clone(goals), func(s *Stage) bool { return s.Name != p.Request.Until })
		}
		if len(goals) == 0 {
			continue
		}
		e.Command = l.command()
		p.Experiments = append(p.Experiments, e)
		p.Stages = append(p.Stages, Upstream(goals)...)
	}
	if len(p.Experiments) == 0 {
		return fmt.Errorf("--until: %w", noSuchStage(p.Request.Until, loaders))
	}
	for _, s := range p.Stages {
		s.Wanted = true
		for _, job := range s.Jobs {
			job.Index = len(p.Jobs)
			p.Jobs = append(p.Jobs, job)
		}
	}
	return nil
}

func (l *loader) command() []string {
	if l.request.Command != nil {
		return l.request.Command
	}
	source := filepath.ToSlash(l.root.File)
	if l.root.Path == "" {
		source = strings.TrimSuffix(source, ".toml")
	}
	words := []string{"diffeolab", "run", source}
	for i, o := range l.request.Overrides {
		if l.used[i] {
			words = append(words, "--set", o.String())
		}
	}
	if l.request.Name != "" {
		words = append(words, "--name", l.request.Name)
	}
	return words
}

func (l *loader) openRoot(source string) (err error) {
	if l.root, err = l.open(source, nil); err != nil {
		return err
	}
	l.root.Name = cmp.Or(l.request.Name, l.root.Name)
	if name := l.root.Name; !filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, `/\`) {
		return fmt.Errorf("%q cannot be the name of a folder; choose another with --name", name)
	}
	return nil
}
