package runner

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/machine"
	"example.com/diffeolab/pipeline/settings"
)

// A job runs in a child process if it is timed, so that its peak memory is its
// own, or if it has a time limit, since only a process can be made to stop. The
// child reads a request from its standard input, and stops when that closes.

// childGrace lets a stopped child clean up. Twice it is within stopGrace, so no child outlives its run.
const childGrace = 300 * time.Millisecond

type childRequest struct {
	Context    jobContext
	Kind, Code string
	Table      settings.Table
	TableDir   string
	CacheDir   string
	Verified   map[pipeline.File]content.Stamp
	Timed      bool
	ReportPath string
}

type childReport struct {
	Outcome   pipeline.Outcome
	Err       string
	Failed    bool
	Lost      []pipeline.File
	Seconds   float64
	PeakBytes int64
}

func init() {
	gob.Register(settings.Table{})
	gob.Register([]any{})
	gob.Register(settings.Word(""))
}

func (t *task) runInChildren(ctx context.Context, entry *cache.Entry) error {
	stage, store := t.Job.Stage, t.runner.Cache
	dir, err := t.host.TempDir()
	if err != nil {
		return err
	}
	request := childRequest{
		Context: t.jobContext, Kind: stage.Kind.Name, Code: t.host.code, Timed: stage.Timed > 0,
		Table: t.Job.Variant.Table, TableDir: stage.Experiment.Dir, CacheDir: store.Dir(),
		Verified: map[pipeline.File]content.Stamp{}, ReportPath: filepath.Join(dir, "report"),
	}
	// Verifying here is done once for all children, and is not part of a timing.
	for _, f := range t.inputFiles() {
		if store.Has(ctx, f) {
			request.Verified[f] = store.Verified(f)
		}
	}
	timings := &pipeline.Timings{Machine: machine.Describe()}
	for range max(stage.Timed, 1) {
		if err := errors.Join(os.RemoveAll(t.Dir), os.Mkdir(t.Dir, 0o777)); err != nil {
			return err
		}
		report, err := t.runChild(ctx, request)
		if err != nil {
			return err
		}
		entry.Outcome = report.Outcome
		timings.Seconds = append(timings.Seconds, report.Seconds)
		timings.PeakBytes = append(timings.PeakBytes, report.PeakBytes)
	}
	if request.Timed {
		entry.Timings = timings
	}
	return nil
}

func (t *task) runChild(ctx context.Context, request childRequest) (report childReport, err error) {
	if limit := t.Job.Stage.Timeout; limit > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
		defer cancel()
	}
	var output bytes.Buffer
	child := exec.CommandContext(ctx, t.runner.Worker[0], t.runner.Worker[1:]...)
	child.Stdout, child.Stderr = &output, &output
	stdin, err := child.StdinPipe()
	if err != nil {
		return report, err
	}
	child.Cancel, child.WaitDelay = stdin.Close, 2*childGrace
	if err := child.Start(); err != nil {
		return report, err
	}
	unsent := gob.NewEncoder(stdin).Encode(request)
	if unsent != nil {
		_ = stdin.Close()
	}
	err = errors.Join(child.Wait(), unsent)
	if ctx.Err() != nil {
		return report, context.Cause(ctx)
	} else if err != nil {
		return report, fmt.Errorf("its process died: %w\n%s", err, strings.TrimSpace(output.String()))
	}
	data, err := os.ReadFile(request.ReportPath)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&report)
	}
	switch {
	case err != nil:
		return report, err
	case len(report.Lost) > 0:
		for _, f := range report.Lost {
			t.host.Locate(f)
		}
		return report, &cache.LostError{Files: report.Lost}
	case report.Failed:
		return report, errors.New(report.Err)
	}
	return report, nil
}

// Work runs one job as a child process.
func Work(kinds []*pipeline.Kind, stdin io.Reader) error {
	var request childRequest
	if err := gob.NewDecoder(stdin).Decode(&request); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, stdin)
		cancel()
		time.Sleep(childGrace)
		os.Exit(1)
	}()

	store, err := cache.Open(request.CacheDir)
	if err != nil {
		return err
	}
	defer store.Close()
	for f, stamp := range request.Verified {
		store.Trust(f, stamp)
	}
	h := newHost(store, new(sync.Map), request.Code)
	h.ctx, h.timed = ctx, request.Timed
	defer h.cleanUp()

	kind := kinds[slices.IndexFunc(kinds, func(k *pipeline.Kind) bool { return k.Name == request.Kind })]
	var report childReport
	s, err := experiment.Decode(kind, request.Table, request.TableDir)
	if err == nil {
		began := time.Now()
		report.Outcome, err = request.Context.call(ctx, kind, s, h)
		report.Seconds, report.PeakBytes = time.Since(began).Seconds(), machine.PeakMemory()
	}
	report.Lost = h.lostFiles()
	if err != nil {
		report.Failed, report.Err = true, err.Error()
	}
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(report); err != nil {
		return err
	}
	return os.WriteFile(request.ReportPath, data.Bytes(), 0o666)
}
