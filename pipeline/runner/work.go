package runner

import (
	"context"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/machine"
	"example.com/diffeolab/pipeline/settings"
)

// A request is a job for a worker.
type request struct {
	Context   jobContext // without its inputs
	Inputs    graph
	Kind      string
	Table     settings.Table
	TableDir  string
	HeapLimit int64 // left alone, the collector lets the heap grow to twice what a job holds
	Collect   bool  // return the job's memory afterwards, for other workers to use
	Slack     int64 // bytes by which the heap may grow before any collection
}

// ballast is never touched, and so takes no memory. The collector counts it, and so runs less often in small jobs.
var ballast []byte

// Work makes this process a worker, until its standard input closes.
func Work(kinds []*pipeline.Kind, stdin io.Reader, stdout io.Writer) {
	ctx, cancel := context.WithCancel(context.Background())
	h := &remoteHost{link: newLink(stdout)}
	var busy sync.Mutex
	h.serve(stdin, func(m message) (message, error) {
		busy.Lock()
		defer busy.Unlock()
		done, err := m.Request.run(ctx, kinds, h)
		return message{Report: &done}, err
	})
	cancel()
	time.AfterFunc(workerGrace, func() { os.Exit(1) }) // for a job that does not stop
	busy.Lock()
}

func (r *request) run(ctx context.Context, kinds []*pipeline.Kind, h pipeline.Host) (report, error) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(r.HeapLimit)
	}
	if r.Collect {
		defer debug.FreeOSMemory()
	}
	if int64(len(ballast)) != r.Slack {
		ballast = make([]byte, r.Slack)
	}
	kind := kinds[slices.IndexFunc(kinds, func(k *pipeline.Kind) bool { return k.Name == r.Kind })]
	s, err := experiment.Decode(kind, r.Table, r.TableDir)
	if err != nil {
		return report{}, err
	}
	r.Context.Inputs = r.Inputs.inputs()
	done, err := r.Context.call(ctx, kind, s, h)
	done.PeakBytes = machine.PeakMemory()
	return done, err
}

// A remoteHost passes a job's calls to its host in the runner.
type remoteHost struct{ *link }

func (h *remoteHost) Locate(f pipeline.File) string {
	reply, _ := h.call(message{Op: opLocate, File: f}) // fails only once the job is stopped
	return reply.Path
}

func (h *remoteHost) TempDir() (string, error) {
	reply, err := h.call(message{Op: opTempDir})
	return reply.Path, err
}

func (h *remoteHost) Constant(name string, data []byte) (string, error) {
	reply, err := h.call(message{Op: opConstant, Path: name, Data: data})
	return reply.Path, err
}
