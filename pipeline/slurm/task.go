package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// takeoverPeriod is how long a task goes on taking over others' batches. It is short
// beside any sensible time limit.
const takeoverPeriod = 30 * time.Second

// RunTask runs one task of an array. It calls run with the task's batch
// of jobs, by Job.Index, and the memory that it has.
//
// The length of new jobs is unknown. So a task that finishes early takes over
// the batches of tasks that have not started, and withdraws those: short jobs
// end up in a few tasks, and long ones spread over the cluster.
func (s *Submission) RunTask(ctx context.Context, index string, run func(jobs []int, memory int64) error) error {
	i, errArray := strconv.Atoi(index)
	own, errTask := strconv.Atoi(cmp.Or(os.Getenv("SLURM_ARRAY_TASK_ID"), "0"))
	if errArray != nil || errTask != nil || i < 0 || i >= len(s.Arrays) || own < 0 || own >= len(s.Arrays[i].Tasks) {
		return fmt.Errorf("%s has no such task", s.Dir)
	}
	array, began := s.Arrays[i], time.Now()
	memory := cmp.Or(grantedMemory(), array.Memory) // the user may have asked in sbatch's own terms
	if !s.claim(i, own, own) {
		return nil
	}
	errs := []error{run(array.Tasks[own], memory)}
	var takenOver []string
	for task, batch := range slices.Backward(array.Tasks) { // Slurm starts them from the front
		if array.Fixed || time.Since(began) > takeoverPeriod || ctx.Err() != nil {
			break
		}
		if task != own && s.claim(i, task, own) {
			errs = append(errs, run(batch, memory))
			takenOver = append(takenOver, fmt.Sprintf("%s_%d", os.Getenv("SLURM_ARRAY_JOB_ID"), task))
		}
	}
	if len(takenOver) > 0 {
		_, _ = Queue{}.call(ctx, "", "scancel", takenOver...) // one that starts all the same ends at once
	}
	return errors.Join(errs...)
}

// claim reports whether a batch is for the given task to run. A task that Slurm
// restarts finds its own claims again.
func (s *Submission) claim(array, batch, task int) bool {
	path := filepath.Join(s.Dir, fmt.Sprintf(".claim-%d-%d", array, batch))
	// Making a link is atomic on a shared disk, where locks are not.
	err := os.Symlink(strconv.Itoa(task), path)
	if !errors.Is(err, fs.ErrExist) {
		return err == nil || batch == task
	}
	holder, _ := os.Readlink(path)
	return holder == strconv.Itoa(task)
}
