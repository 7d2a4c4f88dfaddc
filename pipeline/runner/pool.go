package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/diffeolab/pipeline/scratch"
)

// workerGrace lets a stopped worker clean up. Twice it is within stopGrace, so no worker outlives its run.
const workerGrace = 300 * time.Millisecond

// A worker is a process that runs one job at a time. Only a process can be made
// to stop, can run out of memory alone, and has a peak memory of its own.
type worker struct {
	*link
	process *exec.Cmd
	stdin   io.Closer
	stderr  bytes.Buffer
	tempDir string
	host    atomic.Pointer[host] // of its job
	stop    func() error         // returns how it ended
}

// A pool keeps workers between jobs, as starting one takes longer than many jobs do.
type pool struct {
	command []string
	program os.FileInfo // as it was when the run began
	tempDir string

	mu   sync.Mutex
	idle []*worker
}

func (p *pool) open(options Options) {
	p.command, p.tempDir = options.Worker, options.Cache.TempDir()
	if len(p.command) > 0 { // a run without isolation or time limits needs none
		p.program, _ = os.Stat(p.command[0])
	}
}

// take returns an idle worker, or nil.
func (p *pool) take() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	w := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return w
}

func (p *pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
}

func (p *pool) close() {
	var stopping sync.WaitGroup
	for w := p.take(); w != nil; w = p.take() {
		stopping.Go(func() { _ = w.stop() }) // its jobs are over
	}
	stopping.Wait()
}

// start starts a worker. Unless it is for a user's program, its temporary files
// go into the cache, where they are swept up however it ends.
func (p *pool) start(forProgram bool) (w *worker, err error) {
	w = &worker{process: exec.Command(p.command[0], p.command[1:]...)}
	if now, err := os.Stat(p.command[0]); err != nil || !os.SameFile(now, p.program) {
		// The keys describe the code that is running, which only Linux can start again.
		w.process.Path = "/proc/self/exe"
		if _, err := os.Stat(w.process.Path); err != nil {
			return nil, fmt.Errorf("%s was replaced during the run; run it again", p.command[0])
		}
	}
	if w.tempDir, err = scratch.Dir(p.tempDir); err != nil {
		return nil, err
	}
	if !forProgram {
		w.process.Env = append(os.Environ(), "TMPDIR="+w.tempDir, "TMP="+w.tempDir)
	}
	w.process.Stderr, w.process.WaitDelay = &w.stderr, workerGrace
	stdin, errIn := w.process.StdinPipe()
	stdout, errOut := w.process.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := w.process.Start(); err != nil {
		return nil, err
	}
	w.link, w.stdin, w.stop = newLink(stdin), stdin, sync.OnceValue(w.end)
	go w.serve(stdout, w.answer)
	return w, nil
}

func (w *worker) end() error {
	_ = w.stdin.Close() // which tells it to stop
	kill := time.AfterFunc(2*workerGrace, func() { _ = w.process.Process.Kill() })
	defer kill.Stop()
	defer os.RemoveAll(w.tempDir) //nolint:errcheck // or else a sweep does
	return w.process.Wait()
}

// answer serves a call of the worker's job on its host.
func (w *worker) answer(m message) (reply message, err error) {
	switch h := w.host.Load(); m.Op {
	case opLocate:
		reply.Path = h.Locate(m.File)
	case opTempDir:
		reply.Path, err = h.TempDir()
	case opConstant:
		reply.Path, err = h.Constant(m.Path, m.Data)
	}
	return reply, err
}

// death explains why a worker ended during a job.
func (w *worker) death() error {
	err := w.stop()
	words := strings.TrimSpace(w.stderr.String())
	reason, _, _ := strings.Cut(words, "\n\n") // Go's stack traces follow
	switch {
	case strings.Contains(reason, "out of memory") || strings.Contains(reason, "cannot allocate memory"):
		return errors.New("it ran out of memory")
	case err != nil && err.Error() == "signal: killed":
		return errors.New("its process was killed, as happens when memory runs out")
	}
	return fmt.Errorf("its process died: %v\n%s", err, words)
}

// runInWorker runs the job once.
func (t *task) runInWorker(ctx context.Context) (done report, err error) {
	stage, workers := t.Job.Stage, &t.runner.workers
	var w *worker
	reusable := stage.Timed == 0 && !stage.Kind.RunsProgram
	if reusable {
		w = workers.take()
	}
	if w == nil {
		if w, err = workers.start(stage.Kind.RunsProgram); err != nil {
			return done, err
		}
	}
	if stage.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, stage.Timeout, fmt.Errorf("timed out after %v", stage.Timeout))
		defer cancel()
	}
	w.host.Store(t.host)
	spare := context.AfterFunc(ctx, func() { _ = w.stop() })
	reply, err := w.call(message{Op: opRun, Request: t.request()})
	switch {
	case !spare():
		_ = w.stop()
		return done, context.Cause(ctx)
	case errors.Is(err, errLinkClosed):
		return done, w.death()
	case reusable:
		workers.put(w)
	default:
		_ = w.stop()
	}
	return *reply.Report, err
}

func (t *task) request() *request {
	stage := t.Job.Stage
	r := &request{
		Context: t.jobContext, Inputs: flatten(t.Inputs),
		Kind: stage.Kind.Name, Table: t.Job.Variant.Table, TableDir: stage.Experiment.Dir,
	}
	r.Context.Inputs = nil
	// A tenth is kept for memory outside the heap, and below 64 MiB the collector would never rest.
	budget := max(t.runner.Memory/10*9, 64<<20)
	share := budget / int64(t.runner.Jobs)
	r.HeapLimit = max(share, t.Needs.Memory, 64<<20)
	if stage.Timed > 0 {
		r.HeapLimit = budget // it runs alone
	} else {
		r.Slack = min(share/16, 96<<20) // which would count in a measured peak
	}
	r.Collect = t.Needs.Memory > share/4 // after a smaller job, a collection is not worth its time
	return r
}
