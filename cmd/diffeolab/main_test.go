package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this binary on the PATH as diffeolab, with the toy kinds added.
func TestMain(m *testing.M) {
	for _, kind := range toyKinds {
		kind.Package = "example.com/diffeolab/pipeline" // the source of tests is not hashed
	}
	library.Kinds = slices.Concat(library.Kinds, toyKinds)
	testscript.Main(m, map[string]func(){"diffeolab": main})
}

// TestScripts runs the scripts in testdata, which read like a terminal.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*/*.txtar")
	check(t, err)
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Setenv("DIFFEOLAB_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("JOURNAL", filepath.Join(env.WorkDir, "journal"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "ran": ran, "damage": damage, "rewrite": rewrite, "unix2dos": unix2dos,
		},
	})
}

// exits CODE ARGS... runs diffeolab, and requires an exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec("diffeolab", args[1:]...); err != nil {
		code = err.(*exec.ExitError).ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// ran WORDS... requires that exactly these toy jobs have run since it was last called.
func ran(ts *testscript.TestScript, _ bool, want []string) {
	data, _ := os.ReadFile(ts.Getenv("JOURNAL"))
	var got []string
	for line := range strings.Lines(string(data)) {
		got = append(got, strings.Fields(strings.TrimPrefix(line, "say "))[0])
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		ts.Fatalf("ran %q, want %q", got, want)
	}
	ts.Check(os.WriteFile(ts.Getenv("JOURNAL"), nil, 0o666))
}

// rewrite FILE OLD NEW edits a file and restores its modification time.
func rewrite(ts *testscript.TestScript, _ bool, args []string) {
	if !replaceQuietly(ts, ts.MkAbs(args[0]), args[1], args[2]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
}

// unix2dos FILE gives a file the line ends of a checkout on Windows.
func unix2dos(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")), 0o666))
}

// damage OLD NEW does that to every file in the cache that has the text.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	found := false
	ts.Check(filepath.WalkDir(ts.Getenv("DIFFEOLAB_CACHE"), func(path string, entry fs.DirEntry, err error) error {
		found = err == nil && !entry.IsDir() && replaceQuietly(ts, path, args[0], args[1]) || found
		return err
	}))
	if !found {
		ts.Fatalf("the cache lacks %q", args[0])
	}
}

func replaceQuietly(ts *testscript.TestScript, path, old, replacement string) bool {
	info, err := os.Stat(path)
	ts.Check(err)
	text := ts.ReadFile(path)
	if !strings.Contains(text, old) {
		return false
	}
	ts.Check(os.Chmod(path, info.Mode()|0o200))
	ts.Check(os.WriteFile(path, []byte(strings.Replace(text, old, replacement, 1)), 0o666))
	ts.Check(os.Chtimes(path, info.ModTime(), info.ModTime()))
	return true
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A project is a folder with an experiment, sweep.toml, and its own cache.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T, experiment string) project {
	p := project{t, t.TempDir()}
	check(t, os.WriteFile(p.path("sweep.toml"), []byte(experiment), 0o666))
	return p
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

// command prepares a process that runs diffeolab, and returns it with its output.
func (p project) command(args ...string) (*exec.Cmd, *bytes.Buffer) {
	output := new(bytes.Buffer)
	cmd := exec.Command("diffeolab", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, output, output
	cmd.Env = append(cmd.Environ(), "DIFFEOLAB_CACHE="+p.path("cache"), "JOURNAL="+p.path("journal"))
	return cmd, output
}

// run runs the experiment, requires an exit code, and returns the output.
func (p project) run(code int, flags ...string) string {
	p.t.Helper()
	cmd, output := p.command(append([]string{"run", "sweep.toml"}, flags...)...)
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s: %v, want exit code %d\n%s", cmd, err, code, output)
	}
	return output.String()
}

// journal returns the lines that toy jobs have written.
func (p project) journal() []string {
	data, _ := os.ReadFile(p.path("journal"))
	return slices.Collect(strings.Lines(string(data)))
}

// outputs returns every file in results and figures, hidden ones too.
func (p project) outputs() map[string]string {
	files := map[string]string{}
	for _, folder := range []string{"results", "figures"} {
		_ = fs.WalkDir(os.DirFS(p.dir), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				data, err := os.ReadFile(p.path(name))
				check(p.t, err)
				files[name] = string(data)
			}
			return nil
		})
	}
	return files
}

// requireOutputs compares the project's outputs with another's, byte for byte.
func (p project) requireOutputs(want map[string]string) {
	p.t.Helper()
	got := p.outputs()
	for name, text := range got {
		if expected, ok := want[name]; !ok || text != expected {
			p.t.Errorf("%s is\n%.400s\nwant\n%.400s", name, text, expected)
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		p.t.Errorf("%d files, want %d", len(got), len(want))
	}
}
