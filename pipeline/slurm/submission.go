package slurm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
	"example.com/diffeolab/pipeline/scratch"
)

const (
	// maxTasks is the most that Slurm allows in an array by default.
	maxTasks = 1000
	// usualTasks caps an array whose jobs' length is unknown, so that it does not flood the queue.
	usualTasks = 100
	// taskSeconds is the work that makes Slurm's cost of starting a task small.
	taskSeconds = 120
	// leastMemory covers what jobs cannot estimate before their inputs exist.
	leastMemory = 2 << 30
)

// A Submission is a folder in the cache with all that its workers need.
type Submission struct {
	Dir string
	// Work is the command's own description of the plan.
	Work   json.RawMessage
	Arrays []Array
	// NoArrays says that the site allows none, so that each has one task and is a plain job.
	NoArrays bool
}

// An Array runs the outstanding jobs of one stage.
type Array struct {
	Tasks  [][]int // of Job.Index
	Memory int64
	Fixed  bool // each task runs only its own batch
}

// KeepBinary copies the running program into the cache, so that rebuilding it
// does not change the code under jobs that are still queued.
func KeepBinary(ctx context.Context, store *cache.Cache) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	hash, _, err := content.File(ctx, self)
	if err != nil {
		return "", err
	}
	kept := filepath.Join(store.BatchDir("program-"+hash), "diffeolab")
	if found, _, _ := content.File(ctx, kept); found == hash {
		return kept, os.Chtimes(filepath.Dir(kept), time.Now(), time.Now())
	}
	return kept, scratch.Replace(kept, store.TempDir(), func(f *os.File) error {
		_, _, err := content.Copy(ctx, f, self)
		return errors.Join(err, f.Chmod(0o755), f.Sync())
	})
}

// Prepare divides a probed run's pending jobs into tasks, and stores them with work.
func Prepare(
	ctx context.Context, r *runner.Runner, q Queue, resources Resources, work json.RawMessage,
) (*Submission, error) {
	s := &Submission{Work: work, Dir: r.Cache.BatchDir(fmt.Sprintf("%s-%d", q.Name, time.Now().UnixNano()))}
	limit := q.arrayLimit(ctx)
	s.NoArrays = limit == 0
	for _, pending := range runner.ByStage(r.In(runner.Pending)) {
		array := Array{Memory: leastMemory, Fixed: resources.Batch > 0}
		var indices []int
		for _, result := range pending {
			indices = append(indices, result.Job.Index)
			// Slurm kills a task that exceeds its request, so an estimate gets a quarter more.
			array.Memory = max(array.Memory, result.Needs.Memory+result.Needs.Memory/4)
		}
		array.Memory = cmp.Or(resources.Memory, array.Memory)
		size := batchSize(len(indices), resources.Batch, usualSeconds(r, pending[0].Job.Stage), max(limit, 1))
		array.Tasks = slices.Collect(slices.Chunk(indices, size))
		s.Arrays = append(s.Arrays, array)
	}
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return s, scratch.WriteFile(filepath.Join(s.Dir, "submission.json"), r.Cache.TempDir(), data)
}

// usualSeconds is the mean length of a stage's cached jobs, or 0 if it has none.
func usualSeconds(r *runner.Runner, stage *experiment.Stage) float64 {
	var sum, count float64
	for _, job := range stage.Jobs {
		if entry := r.Entry(job); entry != nil {
			sum, count = sum+entry.Seconds, count+1
		}
	}
	return sum / max(count, 1)
}

func batchSize(jobs, chosen int, seconds float64, mostTasks int) int {
	within := func(tasks int) int { return (jobs + tasks - 1) / tasks }
	size := within(usualTasks)
	if seconds > 0 {
		size = int(math.Min(taskSeconds/seconds, float64(jobs)))
	}
	return max(cmp.Or(chosen, size), within(mostTasks))
}

// Open reads the submission in dir, and the work that was stored with it.
func Open[Work any](dir string) (s *Submission, work Work, err error) {
	data, err := os.ReadFile(filepath.Join(dir, "submission.json"))
	if err != nil {
		return nil, work, err
	}
	s = new(Submission)
	if err = json.Unmarshal(data, s); err == nil {
		err = json.Unmarshal(s.Work, &work)
	}
	return s, work, err
}

// Submit hands the arrays to Slurm, and then the job that publishes. Workers
// run "WORKER task DIR ARRAY" and "WORKER publish DIR". If Slurm refuses one,
// the others are withdrawn.
func (s *Submission) Submit(ctx context.Context, plan *experiment.Plan, q Queue, resources Resources, worker []string) (err error) {
	defer func() {
		if err != nil {
			err = errors.Join(err, q.Cancel(ctx))
		}
	}()
	logs := strings.ReplaceAll(s.Dir, "%", "%%")
	ids := map[*experiment.Stage]string{}
	last := request{command: slices.Concat(worker, []string{"publish", s.Dir}), log: filepath.Join(logs, "publish.log")}
	for i, array := range s.Arrays {
		stage := plan.Jobs[array.Tasks[0][0]].Stage
		r := request{
			command: slices.Concat(worker, []string{"task", s.Dir, strconv.Itoa(i)}),
			tasks:   len(array.Tasks), memory: array.Memory, exclusive: stage.Timed > 0,
			log: filepath.Join(logs, stage.Name+"-%A_%a.log"),
		}
		if s.NoArrays {
			r.tasks, r.log = 0, filepath.Join(logs, stage.Name+"-%j.log")
		}
		for _, input := range slices.Concat(stage.From...) {
			if id := ids[input]; id != "" {
				r.after = append(r.after, id)
			}
		}
		if ids[stage], err = q.submit(ctx, r, resources); err != nil {
			return err
		}
		// Publishing remakes any file that the cache has lost by then.
		last.after, last.memory = append(last.after, ids[stage]), max(last.memory, array.Memory)
	}
	_, err = q.submit(ctx, last, resources)
	return err
}

func (s *Submission) failurePath(job *experiment.Job) string {
	return filepath.Join(s.Dir, "failed", strconv.Itoa(job.Index))
}

// Recorded returns the error with which a job failed in its task, if it did.
func (s *Submission) Recorded(job *experiment.Job) error {
	text, err := os.ReadFile(s.failurePath(job))
	if err != nil {
		return nil
	}
	return errors.New(string(text))
}

// Failure explains why the cache lacks a job whose task has ended.
func (s *Submission) Failure(job *experiment.Job) error {
	return cmp.Or(s.Recorded(job), errors.New("its Slurm task was cancelled, ran out of time or memory, or died"))
}

// A Recorder is an observer that also records failures for other processes.
type Recorder struct {
	runner.Observer
	Submission *Submission
}

// Settled records a failure.
func (r Recorder) Settled(result *runner.Result) {
	if result.State == runner.Failed {
		// Without the record, the job is still known to be missing.
		_ = scratch.WriteFile(r.Submission.failurePath(result.Job), r.Submission.Dir, []byte(result.Err.Error()))
	}
	r.Observer.Settled(result)
}

// Latest records which submission was the last to be made for an output folder,
// so that one which finishes late cannot replace newer results.
type Latest struct{ path, tempDir string }

// LatestFor returns the record for an absolute folder.
func LatestFor(store *cache.Cache, folder string) Latest {
	return Latest{store.BatchDir("turn-" + content.String(folder)), store.TempDir()}
}

// Set makes s the latest submission.
func (l Latest) Set(s *Submission) error { return scratch.WriteFile(l.path, l.tempDir, []byte(s.Dir)) }

// Clear records that a run has started since any submission.
func (l Latest) Clear() { _ = os.Remove(l.path) }

// Is reports whether s is the latest, and so may still publish.
func (l Latest) Is(s *Submission) bool {
	dir, _ := os.ReadFile(l.path)
	return string(dir) == s.Dir
}
