package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
)

// The test binary is its own worker.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] != "worker" {
		os.Exit(m.Run())
	}
	Work(new(project).kinds(), os.Stdin, os.Stdout)
}

const textFile = "text.txt"

// The toy kind "say" writes its file's text, its inputs' texts and its word.
type saySettings struct {
	Word   string        `toml:"word"`
	Unused int           `toml:"unused"` // changes the key, and not the output
	Path   pipeline.Path `toml:"path"`
	Pad    int           `toml:"pad"` // spaces after the text
	Memory int64         `toml:"memory"`
	Then   string        `toml:"then"`
}

// A project is a folder and a cache, with a record of what its jobs did.
type project struct {
	t       *testing.T
	dir     string
	options Options
	during  func(ctx context.Context, job *pipeline.Job, s saySettings) error // called in each job, once it has read

	mu    sync.Mutex
	words []string // of the jobs that the last run started in this process
}

func newProject(t *testing.T) *project {
	self, err := os.Executable()
	must(t, err)
	p := &project{t: t, dir: t.TempDir()}
	p.options = Options{
		CacheSize: 1 << 30, Jobs: 4, Memory: 1000, Worker: []string{self, "worker"}, Observer: silent{},
		CodeHash: func(string) (string, error) { return "code", nil },
	}
	return p
}

type silent struct{}

func (silent) Planned([]*Result) {}
func (silent) Settled(*Result)   {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *project) kinds() []*pipeline.Kind {
	define := func(name string, role pipeline.Role) *pipeline.Kind {
		return pipeline.Define(pipeline.Spec[saySettings]{
			Name: name, Makes: "text", Intermediate: true, Regenerable: true, Roles: []pipeline.Role{role}, Run: p.say,
			Needs: func(s saySettings, _ pipeline.Shapes) pipeline.Needs { return pipeline.Needs{Memory: s.Memory} },
		})
	}
	return []*pipeline.Kind{
		define("say", pipeline.Role{Name: "before", Optional: true}),
		define("gather", pipeline.Role{Name: "before", Gather: true}),
	}
}

func readText(path string) string {
	data, _ := os.ReadFile(path) // it is the runner's task to notice a lost input
	return strings.TrimSpace(string(data))
}

func (p *project) say(ctx context.Context, job *pipeline.Job, s saySettings) error {
	p.mu.Lock()
	p.words = append(p.words, s.Word)
	p.mu.Unlock()
	text := readText(string(s.Path))
	for _, in := range job.Inputs("before") {
		if in.Missing != "" {
			text += "(" + in.Missing + ")"
		} else {
			text += readText(in.Path(textFile))
		}
	}
	if p.during != nil {
		if err := p.during(ctx, job, s); err != nil {
			return err
		}
	}
	switch s.Then {
	case "fail":
		return errors.New("as asked")
	case "panic":
		panic("as asked")
	case "exit":
		os.Exit(7)
	case "hang":
		select {}
	case "offer":
		job.Publish("unwritten.txt", pipeline.Results)
	}
	return os.WriteFile(job.Path(textFile), []byte(text+s.Word+strings.Repeat(" ", s.Pad)), 0o666)
}

func (p *project) write(name, text string) {
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o666); err != nil {
		p.t.Error(err)
	}
}

// plan prepares a run, as a new process would, of stages written one to a line.
func (p *project) plan(stages string) *Runner {
	p.t.Helper()
	p.write("e.toml", "[stages]\n"+stages)
	library := experiment.Library{Kinds: p.kinds(), BuiltIns: fstest.MapFS{}}
	plan, err := library.Load(experiment.Request{Experiments: []string{filepath.Join(p.dir, "e.toml")}})
	must(p.t, err)
	options := p.options
	options.Cache, err = cache.Open(filepath.Join(p.dir, "cache"))
	must(p.t, err)
	p.t.Cleanup(options.Cache.Close)
	options.Scanner = options.Cache.Scanner()
	r, err := New(plan, options)
	must(p.t, err)
	p.words = nil
	return r
}

func deliverNothing() error { return nil }

func (p *project) run(stages string) *Runner {
	p.t.Helper()
	r := p.plan(stages)
	must(p.t, r.Run(p.t.Context(), deliverNothing))
	r.Cache.Close()
	return r
}

// expect checks the words of the jobs that were started, sorted, and the last job's text.
func (p *project) expect(r *Runner, words, text string) {
	p.t.Helper()
	if got := strings.Join(slices.Sorted(slices.Values(p.words)), " "); got != words {
		p.t.Errorf("the jobs that ran said %q, want %q", got, words)
	}
	last := r.Results[len(r.Results)-1]
	if last.Entry == nil {
		p.t.Fatalf("the last job is %v: %v", last.State, last.Err)
	}
	if got := readText(output(r, last.Job.Index)); got != text {
		p.t.Errorf("the last job wrote %q, want %q", got, text)
	}
}

func output(r *Runner, job int) string { return r.Cache.Path(r.Results[job].Entry.Files[0]) }

func expectStates(t *testing.T, r *Runner, want ...State) {
	t.Helper()
	var got []State
	for _, result := range r.Results {
		got = append(got, result.State)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the jobs are %q, want %q", got, want)
	}
}
