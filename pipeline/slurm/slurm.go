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
type Queue struct {
	Name    string
	Cluster string // empty for the local one
}

// call runs one of Slurm's commands on the queue's cluster.
func (q Queue) call(ctx context.Context, stdin, program string, arguments ...string) (string, error) {
	if q.Cluster != "" {
		arguments = append([]string{"--clusters=" + q.Cluster}, arguments...)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(stdin), &stderr, environment()
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", strings.TrimSpace(program+" "+stderr.String()), err)
	}
	return strings.TrimSpace(string(output)), nil
}

func (q Queue) submit(ctx context.Context, r request, resources Resources) (id string, err error) {
	arguments := []string{
		"--parsable", "--job-name=" + q.Name, "--export=ALL", "--nodes=1", "--ntasks=1", "--output=" + r.log,
		"--cpus-per-task=" + strconv.Itoa(resources.CPUs),
	}
	add := func(wanted bool, argument string) {
		if wanted {
			arguments = append(arguments, argument)
		}
	}
	add(!resources.leavesMemoryToUser(), fmt.Sprintf("--mem=%dM", (r.memory+1<<20-1)>>20))
	add(r.tasks > 0, fmt.Sprintf("--array=0-%d", r.tasks-1))
	add(r.exclusive, "--exclusive")
	// With afterok, one failure would leave everything downstream pending for ever.
	add(len(r.after) > 0, "--dependency=afterany:"+strings.Join(r.after, ":"))
	add(resources.Time != "", "--time="+resources.Time)
	add(resources.Partition != "", "--partition="+resources.Partition)
	// A job sees every core of its node, whatever it was given.
	command := experiment.ShellCommand(r.command...)
	script := fmt.Sprintf("#!/bin/sh\nexport GOMAXPROCS=${SLURM_CPUS_PER_TASK:-%d}\nexec %s\n", resources.CPUs, command)
	output, err := q.call(ctx, script, "sbatch", append(arguments, resources.Options...)...)
	id, _, _ = strings.Cut(output[strings.LastIndexByte(output, '\n')+1:], ";") // the cluster's name may follow
	return id, err
}

// list returns the ids of the queue's jobs, also on hidden partitions.
func (q Queue) list(ctx context.Context, arguments ...string) ([]string, error) {
	arguments = append([]string{"--noheader", "--all", "--me", "--name=" + q.Name}, arguments...)
	output, err := q.call(ctx, "", "squeue", arguments...)
	var ids []string
	for line := range strings.Lines(output) {
		if !strings.HasPrefix(line, "CLUSTER:") { // a heading that --noheader may leave
			ids = append(ids, strings.Fields(line)...)
		}
	}
	return ids, err
}

// Len returns the number of tasks that are waiting or running.
func (q Queue) Len(ctx context.Context) (int, error) {
	ids, err := q.list(ctx, "--array", "--format=%i")
	return len(ids), err
}

// Cancel removes the queue's tasks, also once ctx is done.
func (q Queue) Cancel(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	ids, err := q.list(ctx, "--sort=-i", "--format=%F")
	if len(ids) > 0 {
		// The latest go first, or the end of one array would start the next.
		_, err = q.call(ctx, "", "scancel", ids...)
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
