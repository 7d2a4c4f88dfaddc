// Package experiment turns TOML experiments into a checked graph of jobs.
package experiment

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/settings"
)

// MaxJobs is the most jobs that one run may have.
const MaxJobs = 1_000_000

// A Plan is the work that a request asks for.
type Plan struct {
	// Request holds the text of every file that was read, so that it gives the
	// same plan again whatever happens to those files.
	Request     Request
	Experiments []*Experiment
	Stages      []*Stage // those that are wanted; inputs come first
	Jobs        []*Job   // of Stages, in their order
}

// An Experiment is one TOML file.
type Experiment struct {
	Name   string
	Title  string
	File   string // for messages
	Path   string // absolute; empty for a built-in
	Dir    string // absolute; what its paths are relative to
	Stages []*Stage
	// Command is how to run it again, word by word, without --until.
	Command []string
	// Root is the experiment that was asked for, and that reaches into this one
	// if they differ.
	Root *Experiment
}

// A Stage is a table under [stages].
type Stage struct {
	Name       string
	Experiment *Experiment
	Kind       *pipeline.Kind
	Makes      pipeline.Type
	From       [][]*Stage // by role of Kind
	Selection  string     // its where and by keys, as text
	Depth      int        // the length of the longest chain of inputs
	Wanted     bool       // false if --until leaves it out
	// ShowsTimings says that its outputs derive from a timing.
	ShowsTimings bool
	// Insists says that export is set and not a default, so that a job which
	// offers nothing has all its files published.
	Insists bool
	Controls

	Variants []*Variant
	Jobs     []*Job

	axes     []*axis
	varying  []bool      // by axis: whether the stage's jobs differ on it
	names    []string    // of axes, as this stage's jobs are labelled
	columns  []string    // of its table, as Kind.Preview gave them
	gathered []*relation // by role; nil unless it gathers
}

// Controls are the keys that every stage has, apart from those that shape the graph.
type Controls struct {
	Export    bool          `toml:"export" doc:"Whether to copy the stage's files to results/ and figures/. On unless the kind is marked intermediate below."`
	Timeout   time.Duration `toml:"timeout" doc:"Fails a job that runs for longer, such as \"10m\"."`
	Timed     int           `toml:"timed" doc:"Runs each job alone this many times, each in a new process, and records its seconds, its peak memory and the machine."`
	Tolerance Tolerance     `toml:"tolerance" doc:"How far a number in the stage's tables may move before run --check fails. At the top of the file it holds for every stage."`
}

// A Tolerance accepts b for a if |a − b| ≤ Absolute + Relative·max(|a|, |b|).
type Tolerance struct {
	Relative float64  `toml:"relative" doc:"As a share of the larger number."`
	Absolute float64  `toml:"absolute" doc:"Added to the relative tolerance."`
	Ignore   []string `toml:"ignore" doc:"Columns that are not compared."`
}

// DefaultControls returns the controls of a stage that sets none. The
// tolerance allows for rounding that differs between CPUs, and no more.
func DefaultControls() Controls {
	return Controls{Export: true, Tolerance: Tolerance{Relative: 1e-6, Absolute: 1e-9}}
}

// A Variant is one combination of a stage's own cases and sweep.
type Variant struct {
	Table    settings.Table // as written
	Settings pipeline.Settings
	Method   *pipeline.Kind  // the method that Settings choose, or the stage's kind if it has none
	Lines    string          // all settings, as text
	KeyLines string          // those of them that Method sees
	Paths    []settings.File // what the word path stands for in Lines
}

// A Job is a stage at one point.
type Job struct {
	Index   int // in Plan.Jobs, if its stage is wanted
	Stage   *Stage
	Variant *Variant
	Inputs  [][]*Job // by role of the stage's kind

	at point
}

// Ref is how the experiment that was asked for names the stage.
func (s *Stage) Ref() string {
	if e := s.Experiment; e != e.Root {
		return e.Name + ":" + s.Name
	}
	return s.Name
}

// Follows reports whether other is upstream of s.
func (s *Stage) Follows(other *Stage) bool {
	return slices.Contains(Upstream([]*Stage{s}), other) && other != s
}

// Upstream returns the given stages and all that they need, inputs first.
func Upstream(stages []*Stage) []*Stage {
	return reachable(stages, func(s *Stage) [][]*Stage { return s.From })
}

// UpstreamJobs returns the given jobs of a plan and all that they need, in the
// plan's order.
func UpstreamJobs(jobs []*Job) []*Job {
	all := reachable(jobs, func(j *Job) [][]*Job { return j.Inputs })
	slices.SortFunc(all, func(a, b *Job) int { return a.Index - b.Index })
	return all
}

func reachable[Node comparable](starts []Node, inputs func(Node) [][]Node) []Node {
	var order []Node
	seen := map[Node]bool{}
	var visit func([]Node)
	visit = func(nodes []Node) {
		for _, node := range nodes {
			if !seen[node] {
				seen[node] = true
				visit(slices.Concat(inputs(node)...))
				order = append(order, node)
			}
		}
	}
	visit(starts)
	return order
}

func (s *Stage) findVarying() {
	for i := range s.axes {
		differs := func(j *Job) bool { return j.at[i] != s.Jobs[0].at[i] }
		s.varying = append(s.varying, slices.ContainsFunc(s.Jobs, differs))
	}
}

// Axes returns the job's position in its stage's sweep.
func (j *Job) Axes() []pipeline.Value { return values(j.Stage.axes, j.Stage.names, j.at) }

// InputAxes returns the position of an input in a gathering role.
func (j *Job) InputAxes(role int, input *Job) []pipeline.Value {
	r := j.Stage.gathered[role]
	return values(r.axes, r.names, r.pointOf[input])
}

// Point is the job's position on the axes that its stage's jobs differ on, as
// "log.size=80x60 model.delta=0.25".
func (j *Job) Point() string {
	var parts []string
	for i, a := range j.Stage.axes {
		if j.Stage.varying[i] && j.at[i] != absent {
			parts = append(parts, j.Stage.names[i]+"="+a.values[j.at[i]].Text)
		}
	}
	return strings.Join(parts, " ")
}

func (j *Job) String() string {
	if point := j.Point(); point != "" {
		return fmt.Sprintf("%s [%s]", j.Stage.Ref(), point)
	}
	return j.Stage.Ref()
}
