// Package slurm runs the outstanding jobs of a plan on a Slurm cluster that
// shares the cache's disk.
//
// Each stage becomes an array whose tasks run batches of its jobs, and a last
// job publishes. Slurm only orders them: a task starts after its inputs' arrays
// have ended in any way, and learns from the cache what was made. So nothing
// depends on the submitting process, or on Slurm's accounting.
package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/pipeline/experiment"
)

// Resources are what each task asks Slurm for.
type Resources struct {
	CPUs      int
	Memory    int64  // bytes; 0 to go by the jobs' needs
	Time      string // in sbatch's form; empty for the partition's default
	Partition string
	Options   []string // further arguments of sbatch
	Batch     int      // jobs per task; 0 to choose
}

// A request is one call of sbatch.
type request struct {
	command   []string
	tasks     int // 0 if it is not an array
	memory    int64
	exclusive bool
	after     []string // job ids
	log       string   // a pattern
}

// A Queue is the jobs that Slurm has under one name.
type Queue struct{ Name string }

func call(ctx context.Context, stdin, program string, arguments ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.TrimSpace(program+" "+stderr.String()), err)
	}
	return strings.TrimSpace(string(output)), nil
}

func (q Queue) submit(ctx context.Context, r request, resources Resources) (id string, err error) {
	arguments := []string{
		"--parsable", "--job-name=" + q.Name, "--export=ALL", "--nodes=1", "--ntasks=1", "--output=" + r.log,
		"--cpus-per-task=" + strconv.Itoa(resources.CPUs), fmt.Sprintf("--mem=%dM", (r.memory+1<<20-1)>>20),
	}
	add := func(wanted bool, argument string) {
		if wanted {
			arguments = append(arguments, argument)
		}
	}
	add(r.tasks > 0, fmt.Sprintf("--array=0-%d", r.tasks-1))
	add(r.exclusive, "--exclusive")
	// With afterok, one failure would leave everything downstream pending for ever.
	add(len(r.after) > 0, "--dependency=afterany:"+strings.Join(r.after, ":"))
	add(resources.Time != "", "--time="+resources.Time)
	add(resources.Partition != "", "--partition="+resources.Partition)
	// A job sees every core of its node, whatever it was given.
	command := experiment.ShellCommand(r.command...)
	script := fmt.Sprintf("#!/bin/sh\nexport GOMAXPROCS=%d\nexec %s\n", resources.CPUs, command)
	output, err := call(ctx, script, "sbatch", append(arguments, resources.Options...)...)
	id, _, _ = strings.Cut(output[strings.LastIndexByte(output, '\n')+1:], ";") // the cluster's name may follow
	return id, err
}

// Len returns the number of tasks that are waiting or running.
func (q Queue) Len(ctx context.Context) (int, error) {
	output, err := call(ctx, "", "squeue", "--noheader", "--me", "--array", "--name="+q.Name, "--format=%i")
	return len(strings.Fields(output)), err
}

// Cancel removes the queue's tasks, also once ctx is done.
func (q Queue) Cancel(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	output, err := call(ctx, "", "squeue", "--noheader", "--me", "--name="+q.Name, "--sort=-i", "--format=%F")
	if err == nil && output != "" {
		// The latest go first, or the end of one array would start the next.
		_, err = call(ctx, "", "scancel", strings.Fields(output)...)
	}
	return err
}

// Wait returns when the queue is empty. It calls poll after each look at it,
// less often as time goes on, to spare a controller that many people share.
func (q Queue) Wait(ctx context.Context, poll func() error) error {
	const first, longest = 200 * time.Millisecond, 30 * time.Second
	const maxSilence = 5 * time.Minute // outlasts a restart of the controller
	answered := time.Now()
	for pause := first; ; pause = min(pause+pause/8, longest) {
		left, err := q.Len(ctx)
		if err == nil {
			answered = time.Now()
		} else if time.Since(answered) > maxSilence {
			return fmt.Errorf("the jobs go on, but Slurm does not answer: %w", err)
		}
		if failure := poll(); failure != nil || err == nil && left == 0 {
			return failure
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
