// Package stagetest runs one job of a stage in a test, without a cache.
package stagetest

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/settings"
)

// Inputs holds a job's inputs by role.
type Inputs = map[string][]*pipeline.Input

// A Result is a finished job.
type Result struct {
	Dir string
	pipeline.Outcome
	// Input is the output as the next job sees it. A test may add axes to it.
	Input *pipeline.Input
}

// Run checks the kind's default settings, as changed by change if it is not
// nil, and runs a job with them.
func Run[S any](t testing.TB, kind *pipeline.Kind, change func(*S), inputs Inputs) (Result, error) {
	t.Helper()
	settings := kind.Defaults().(*S)
	if change != nil {
		change(settings)
	}
	if err := kind.Complete(settings, "."); err != nil {
		return Result{}, err
	}
	if err := kind.Check(settings); err != nil {
		return Result{}, err
	}
	return run(t, kind, settings, inputs)
}

// RunTable runs a job with settings as an experiment would give them.
func RunTable(t testing.TB, kind *pipeline.Kind, table settings.Table, inputs Inputs) (Result, error) {
	t.Helper()
	s, err := experiment.Decode(kind, table, ".")
	if err != nil {
		return Result{}, err
	}
	return run(t, kind, s, inputs)
}

func run(t testing.TB, kind *pipeline.Kind, settings pipeline.Settings, inputs Inputs) (Result, error) {
	dir := t.TempDir()
	job := pipeline.NewJob(dir, inputs, &host{t})
	if err := kind.Run(t.Context(), job, settings); err != nil {
		return Result{}, err
	}
	return Result{Dir: dir, Outcome: job.Outcome(), Input: Folder(t, kind.Makes(settings), dir)}, nil
}

// Folder returns an input that holds the files in dir.
func Folder(t testing.TB, typ pipeline.Type, dir string) *pipeline.Input {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	in := &pipeline.Input{Type: typ}
	for _, entry := range entries {
		// Without a cache, a file's path serves as its identity.
		in.Files = append(in.Files, pipeline.File{Name: entry.Name(), Hash: filepath.Join(dir, entry.Name())})
	}
	pipeline.NewJob(dir, Inputs{"": {in}}, &host{t})
	return in
}

type host struct{ t testing.TB }

func (h *host) Locate(f pipeline.File) string { return f.Hash }

func (h *host) TempDir() (string, error) { return h.t.TempDir(), nil }

func (h *host) Constant(name string, data []byte) (string, error) {
	path := filepath.Join(h.t.TempDir(), name)
	return path, os.WriteFile(path, data, 0o666)
}
