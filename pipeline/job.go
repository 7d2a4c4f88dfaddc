package pipeline

import (
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A Job is one run of a stage, at one point of its sweep. Its output is every
// file that it leaves in its folder. Its methods are safe for concurrent use.
type Job struct {
	// Experiment and Title are set if one of the kind's roles has Provenance.
	Experiment, Title string
	// Exporting says, to a kind with SeesExport, that its files will be published.
	Exporting bool

	dir    string
	inputs map[string][]*Input
	host   Host

	mu      sync.Mutex
	outcome Outcome
}

// Transcript is the file in which a job may keep what its program printed. It is
// published, but is no part of the output that later jobs see or --check compares.
const Transcript = "printed-output.log"

// A Host gives a job access to the cache.
type Host interface {
	// Locate returns the path of a verified copy of f. If the cache has lost
	// it, the host discards the job's outcome, remakes f and runs the job again.
	Locate(f File) string
	// Constant implements Job.Constant.
	Constant(name string, data []byte) (string, error)
	// TempDir implements Job.TempDir.
	TempDir() (string, error)
}

// An Outcome is what a job leaves besides its files.
type Outcome struct {
	Notes  []Note  `json:",omitempty"`
	Offers []Offer `json:",omitempty"`
	Shape  Shape   `json:",omitzero"`
	// Reads lists the files declared with Job.Reads.
	Reads []string `json:"-"`
	// Untimed is the time spent in Job.Untimed.
	Untimed time.Duration `json:"-"`
}

// A Note is a line for the user.
type Note struct {
	Text    string
	Warning bool `json:",omitempty"`
}

// A Folder is where published files go.
type Folder string

// The folders below the output folder. Each has a subfolder per experiment.
const (
	Results Folder = "results"
	Figures Folder = "figures"
)

// An Offer is a file that a job wants published.
type Offer struct {
	File   string // or a folder, with a final slash
	Folder Folder
	Name   string `json:",omitempty"` // empty: after the stage
}

// Covers reports whether f is the file offered, or lies in the folder.
func (o Offer) Covers(f File) bool {
	return f.Name == o.File || strings.HasSuffix(o.File, "/") && strings.HasPrefix(f.Name, o.File)
}

// NewJob returns a job that writes to the existing folder dir.
func NewJob(dir string, inputs map[string][]*Input, host Host) *Job {
	var bind func([]*Input)
	bind = func(inputs []*Input) {
		for _, in := range inputs {
			if in.host != host {
				in.host = host
				bind(in.From)
			}
		}
	}
	for _, role := range inputs {
		bind(role)
	}
	return &Job{dir: dir, inputs: inputs, host: host}
}

// Input returns the input in a role, or nil if an optional role is empty.
func (j *Job) Input(role string) *Input {
	if len(j.inputs[role]) == 0 {
		return nil
	}
	return j.inputs[role][0]
}

// Inputs returns all inputs in a gathering role, in the experiment's order.
func (j *Job) Inputs(role string) []*Input { return j.inputs[role] }

// Path returns where to write the named output. It need not be written
// atomically or synced: nothing is kept unless Run succeeds.
func (j *Job) Path(file string) string { return filepath.Join(j.dir, filepath.FromSlash(file)) }

// TempDir makes a scratch folder that is removed when the job ends.
func (j *Job) TempDir() (string, error) { return j.host.TempDir() }

// Publish offers an output to users as STAGE.EXT, with the point's axes in the
// name if it has any. Further files with that extension become STAGE-FILE.
func (j *Job) Publish(file string, to Folder) { j.PublishAs(file, to, "") }

// PublishAs offers an output under a fixed name, such as model.parquet. If two
// stages want one name, the one downstream replaces the other; if neither is
// downstream, both files are named after their stages.
func (j *Job) PublishAs(file string, to Folder, name string) {
	j.record(func(o *Outcome) { o.Offers = append(o.Offers, Offer{File: file, Folder: to, Name: name}) })
}

// PublishFolder offers all outputs below dir as a folder named after the stage.
func (j *Job) PublishFolder(dir string, to Folder) { j.Publish(path.Clean(dir)+"/", to) }

// Notef keeps a line with the result, for the summary and the report.
func (j *Job) Notef(format string, args ...any) { j.note(fmt.Sprintf(format, args...), false) }

// Warnf is like Notef, for a line that must come first.
func (j *Job) Warnf(format string, args ...any) { j.note(fmt.Sprintf(format, args...), true) }

func (j *Job) note(text string, warning bool) {
	j.record(func(o *Outcome) { o.Notes = append(o.Notes, Note{Text: text, Warning: warning}) })
}

// SetShape records the true shape of the output, for the Needs of later jobs.
func (j *Job) SetShape(s Shape) { j.record(func(o *Outcome) { o.Shape = s }) }

// Reads declares files or folders that the job reads, or looks for in vain,
// because a Path setting led to them: the images that a table lists, say.
// The result is stale once they change. Those within a Path setting are
// covered already, and cost nothing to declare.
func (j *Job) Reads(paths ...string) {
	j.record(func(o *Outcome) { o.Reads = append(o.Reads, paths...) })
}

// Untimed does work that a timing of the job should leave out.
func (j *Job) Untimed(work func() error) error {
	began := time.Now()
	err := work()
	j.record(func(o *Outcome) { o.Untimed += time.Since(began) })
	return err
}

// Constant returns the path of a read-only file that holds data and has name's
// extension. All jobs that ask for the same data share one file.
func (j *Job) Constant(name string, data []byte) (string, error) { return j.host.Constant(name, data) }

// Outcome returns what the job has recorded.
func (j *Job) Outcome() Outcome {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.outcome
}

func (j *Job) record(change func(*Outcome)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change(&j.outcome)
}
