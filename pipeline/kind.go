// Package pipeline is what a stage sees of the machinery that runs it: how a
// kind of stage is defined, and the job through which it reads its inputs and
// writes its outputs. It knows no science.
//
// One rule keeps results from going stale: a job's key covers everything that
// the job can see. A role therefore shows only what it asks for, and a stage
// reads nothing but its settings, its inputs and the files that it declares.
//
// The machinery itself is in the subpackages, which stages do not import, so
// that editing it reruns nothing.
package pipeline

import (
	"context"
	"runtime"
	"strings"

	"example.com/diffeolab/internal/invalid"
)

// A Type names what a job's output folder holds, such as a log or a model.
type Type string

// A Path is a setting that names a file or folder. A stage receives it as an
// absolute path that exists, or empty if it is unset. The key covers the
// content and the extension but not the name, so an output or a note must not
// depend on the name.
type Path string

// A Spec defines a kind of stage whose settings are the struct S.
//
// Each exported field of S is a setting, described by its tags:
//
//	toml:"delta"        its key
//	doc:"..."           its entry in the reference
//	choices:"a,b"       the values that a string, or a list of them, may take
//	required:"true"     it has no default
//	limit:"true"        it cannot change the output, and so stays out of the key
//	local:"true"        it describes this machine, and so stays out of manifests
//
// A setting is a bool, number, string, time.Duration, Path or
// encoding.TextUnmarshaler, or a list, string-keyed map or struct of settings.
// A pointer is nil while unset, and an embedded struct lends its settings. A
// float may be written as a fraction, "1/3", and a list of one as its element.
// The keys run, from, sweep, cases, case, where, by, export, timeout, timed
// and tolerance belong to the pipeline.
type Spec[S any] struct {
	Name  string // the value of a stage's run key
	Doc   string
	Makes Type
	// MakesWith replaces Makes where the settings decide the type.
	MakesWith func(S) Type
	Roles     []Role
	// Intermediate kinds publish their files only where a stage says
	// export = true. All others do unless it says export = false.
	Intermediate bool
	// Regenerable kinds make their files from their settings alone, about as fast as
	// a later job uses them. The cache keeps only so much of their bulk from each run.
	Regenerable bool
	// SeesExport sets Job.Exporting, for a kind whose published files are too
	// costly to make always. Changing export then reruns the job.
	SeesExport bool
	// RunsProgram says that a job's work is done by another program, in the
	// experiment's folder. Such a job needs no process of its own besides.
	RunsProgram bool
	Defaults    S
	// Complete fills in fields tagged toml:"-" from the surroundings, given the
	// experiment's folder. The key covers them like any other. It may be nil.
	Complete func(s *S, dir string) error
	// Check refuses impossible settings, with Invalid, before any work starts.
	// It may be nil.
	Check func(S) error
	// Ignores lists the settings that have no effect in s, and names the one that
	// makes it so. A stage may not give a setting that all its points ignore.
	// It may be nil.
	Ignores func(s S) (keys []string, because string)
	// Columns lists every column that the kind's table can have, so that a
	// misspelt one is refused before the run. It is nil if only a run can tell.
	Columns func() []string
	// Preview takes the place of Columns in a kind that gathers tables. It refuses
	// settings that name what the inputs lack, and returns nil if only a run can
	// tell its own columns. It may be nil.
	Preview func(s S, inputs []Heading) (columns []string, err error)
	// Needs estimates what a job will take and make, from the shapes of its
	// inputs by role. It may be nil for a job that needs little memory.
	Needs func(S, Shapes) Needs
	// Run does the work. It must not modify s, which other jobs share, and
	// should return soon after ctx is done.
	Run func(ctx context.Context, job *Job, s S) error
}

// A Role is a place for inputs. By default a job has one input in each role,
// and sees only its type and its files.
type Role struct {
	Name     string
	Doc      string
	Types    []Type // the types that it accepts; empty for any
	Optional bool
	// Gather gives one job all points of its inputs, with their axes, and
	// includes the points that failed.
	Gather bool
	// Timings shows the measurements of inputs that were timed.
	Timings bool
	// Provenance shows how each input was made, and the experiment's title.
	Provenance bool
	// Everything makes the role take all other stages of the types that it
	// accepts when a stage has no from key.
	Everything bool
}

// A Heading is what is known, before the run, of a stage that is gathered.
type Heading struct {
	Stage   string
	Axes    []string
	Columns []string // of its table; nil if only a run can tell
}

// A Shape is the extent of an artifact. Zero means unknown or not applicable.
type Shape struct {
	Frames, Width, Height, Channels int `json:",omitempty"`
	Rows, Columns                   int `json:",omitempty"`
}

// Volume is the product of the extents that are known.
func (s Shape) Volume() float64 {
	product := 1.0
	for _, extent := range []int{s.Frames, s.Width, s.Height, s.Channels, s.Rows, s.Columns} {
		product *= float64(max(extent, 1))
	}
	return product
}

// Shapes holds the shape of the largest input in each role.
type Shapes map[string]Shape

// Needs is an estimate for one job. It is asked for before the run, from
// estimates of the inputs, and again just before the job starts.
type Needs struct {
	Memory int64  // peak resident bytes
	Advice string // what to change if that does not fit: "lower the log's size"
	Makes  Shape  // of the output; if zero, that of the first input
}

// A Kind is a Spec with the type of its settings erased. Its functions are
// never nil, except Preview, and take a pointer to the settings.
type Kind struct {
	Name, Doc    string
	Package      string // import path of the package that defines it
	Roles        []Role
	Methods      []*Kind // see WithMethods
	Intermediate bool
	Regenerable  bool
	SeesExport   bool
	RunsProgram  bool
	Defaults     func() Settings // a new shallow copy
	Makes        func(Settings) Type
	Complete     func(s Settings, dir string) error
	Check        func(Settings) error
	Ignores      func(Settings) (keys []string, because string)
	Columns      func() []string
	Preview      func(Settings, []Heading) ([]string, error) // nil if the Spec's is
	Needs        func(Settings, Shapes) Needs
	Run          func(context.Context, *Job, Settings) error
}

// Settings is a pointer to the settings struct of some kind.
type Settings any

// Define makes a kind. Its code is the calling package and all that it imports.
func Define[S any](spec Spec[S]) *Kind {
	kind := &Kind{
		Name:         spec.Name,
		Doc:          spec.Doc,
		Package:      callingPackage(),
		Roles:        spec.Roles,
		Intermediate: spec.Intermediate,
		Regenerable:  spec.Regenerable,
		SeesExport:   spec.SeesExport,
		RunsProgram:  spec.RunsProgram,
		Defaults: func() Settings {
			s := spec.Defaults
			return &s
		},
		Makes: func(s Settings) Type {
			if spec.MakesWith == nil {
				return spec.Makes
			}
			return spec.MakesWith(*s.(*S))
		},
		Complete: func(s Settings, dir string) error {
			if spec.Complete == nil {
				return nil
			}
			return spec.Complete(s.(*S), dir)
		},
		Check: func(s Settings) error {
			if spec.Check == nil {
				return nil
			}
			return spec.Check(*s.(*S))
		},
		Ignores: func(s Settings) ([]string, string) {
			if spec.Ignores == nil {
				return nil, ""
			}
			return spec.Ignores(*s.(*S))
		},
		Columns: func() []string {
			if spec.Columns == nil {
				return nil
			}
			return spec.Columns()
		},
		Needs: func(s Settings, inputs Shapes) Needs {
			if spec.Needs == nil {
				return Needs{}
			}
			return spec.Needs(*s.(*S), inputs)
		},
		Run: func(ctx context.Context, job *Job, s Settings) error {
			return spec.Run(ctx, job, *s.(*S))
		},
	}
	if spec.Preview != nil {
		kind.Preview = func(s Settings, inputs []Heading) ([]string, error) { return spec.Preview(*s.(*S), inputs) }
	}
	return kind
}

// callingPackage returns the import path of the caller of Define.
func callingPackage() string {
	var pc [1]uintptr
	const skipped = 3 // Callers, this function and Define
	runtime.Callers(skipped, pc[:])
	frame, _ := runtime.CallersFrames(pc[:]).Next()
	function, _, _ := strings.Cut(frame.Function, "[")
	lastElement := strings.LastIndexByte(function, '/') + 1
	return function[:lastElement+strings.IndexByte(function[lastElement:], '.')]
}

// Invalid returns an error that blames the setting key, as in
// Invalid("grid", "must be odd, not %d", s.Grid).
func Invalid(key, format string, args ...any) error {
	return invalid.Setting(key, format, args...)
}
