package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/content"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
	"example.com/diffeolab/pipeline/slurm"
)

// clusterFlags choose where jobs run.
type clusterFlags struct {
	executor  string
	resources slurm.Resources
	memory    string
	detach    bool
}

func (c *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.executor, "executor", "local", "run the jobs `WHERE`: local or slurm")
	flags.IntVar(&c.resources.CPUs, "slurm-cpus", 1, "ask for `N` CPUs for each Slurm task")
	flags.StringVar(&c.memory, "slurm-memory", "", "ask for `SIZE` of memory for each task (default: --memory, or by the jobs' needs)")
	flags.StringVar(&c.resources.Time, "slurm-time", "", "limit each task to `TIME`, as sbatch writes it: 30, 2:00:00, 1-12")
	flags.StringVar(&c.resources.Partition, "slurm-partition", "", "submit to `PARTITION`")
	flags.IntVar(&c.resources.Batch, "slurm-batch", 0, "run `N` jobs in each task (default: by their number and length)")
	flags.StringArrayVar(&c.resources.Options, "slurm-option", nil, "pass `OPTION` to sbatch, as in --slurm-option=--account=lab; may be repeated")
	flags.BoolVar(&c.detach, "detach", false, "return once the jobs are submitted to Slurm")
	_ = cmd.RegisterFlagCompletionFunc("executor", cobra.FixedCompletions([]string{"local", "slurm"}, cobra.ShellCompDirectiveNoFileComp))
}

// chosen reports whether the jobs go to Slurm.
func (c *clusterFlags) chosen(cmd *cobra.Command, f *runFlags) (_ bool, err error) {
	switch c.executor {
	case "local":
		names := []string{"slurm-cpus", "slurm-memory", "slurm-time", "slurm-partition", "slurm-batch", "slurm-option", "detach"}
		for _, name := range names {
			if cmd.Flags().Changed(name) {
				return false, refuse(fmt.Errorf("--%s needs --executor slurm", name))
			}
		}
		return false, nil
	case "slurm":
	default:
		return false, refuse(fmt.Errorf("--executor must be local or slurm, not %q", c.executor))
	}
	if c.resources.CPUs < 1 || c.resources.Batch < 0 {
		return false, refuse(errors.New("--slurm-cpus and --slurm-batch must be positive"))
	}
	if err := c.resources.Check(); err != nil {
		return false, refuse(err)
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return false, refuse(errors.New("--executor slurm needs Slurm's sbatch, which is not on the PATH"))
	}
	if size := cmp.Or(c.memory, f.Memory); size != "" {
		c.resources.Memory, err = parseSize("slurm-memory", size)
	}
	return true, err
}

// clusterWork lets a worker make the submitter's plan. Slurm starts it in the
// same folder and with the same environment.
type clusterWork struct {
	Work  work
	Flags runFlags
	// Machine stands for the cluster's nodes in the keys of timed jobs.
	Machine string
}

func (w clusterWork) start(cmd *cobra.Command, adjust func(*experiment.Plan, *runner.Options)) (*session, error) {
	return w.Flags.start(cmd, w.Work, func(plan *experiment.Plan, options *runner.Options) {
		options.Machine = w.Machine
		adjust(plan, options)
	})
}

// run submits what is outstanding, and follows it to its end.
func (c *clusterFlags) run(cmd *cobra.Command, f runFlags, w work) error {
	ctx := cmd.Context()
	shared := clusterWork{w, f, fmt.Sprintf("Slurm partition %q, %d CPUs", c.resources.Partition, c.resources.CPUs)}
	if cluster := c.resources.Cluster(); cluster != "" {
		shared.Machine += ", cluster " + cluster
	}
	s, err := shared.start(cmd, func(*experiment.Plan, *runner.Options) {})
	if err != nil {
		return err
	}
	defer s.Cache.Close()
	if err := s.claim(); err != nil {
		return err
	}
	shared.Work.Request, shared.Flags.CacheDir = s.plan.Request, s.Cache.Dir()
	shared.Flags.Jobs, shared.Flags.FailFast = 0, false // these apply to the submitter only
	description, err := json.Marshal(shared)
	if err != nil {
		return err
	}
	program, err := slurm.KeepBinary(ctx, s.Cache)
	if err != nil {
		return err
	}
	name := "diffeolab-" + content.String(canonical(".") + program + string(description))[:8]
	queue := slurm.Queue{Name: name, Cluster: c.resources.Cluster()}
	if left, err := c.awaitEarlier(ctx, cmd, queue); left || err != nil {
		return err
	}
	if err := s.Probe(ctx); err != nil {
		return err
	}
	s.Force = nil // from here on, the tasks see to it
	pending := s.In(runner.Pending)
	if len(pending) == 0 {
		s.supersedeSubmissions()
		return s.finish(ctx)
	}
	if c.resources.Memory > 0 {
		if err := runner.RefuseOversized(pending, c.resources.Memory); err != nil {
			return refuse(err)
		}
	}
	submission, err := slurm.Prepare(ctx, s.Runner, queue, c.resources, description)
	if err != nil {
		return err
	}
	for _, e := range s.plan.Experiments {
		if err := s.latest(e).Set(submission); err != nil {
			return err
		}
	}
	if err := submission.Submit(ctx, s.plan, queue, c.resources, []string{program, "worker"}); err != nil {
		return err
	}
	cmd.PrintErrf("Submitted %s to Slurm as %s; the logs go to %s\n",
		english.Plural(len(pending), "job", ""), queue.Name, submission.Dir)
	if c.detach {
		return nil
	}
	cmd.PrintErrln("They go on, and publish their results, if this terminal closes. Ctrl-C cancels them.")
	if err := s.follow(ctx, queue, submission, pending); err != nil {
		return err
	}
	s.dropSuperseded(submission)
	if len(s.plan.Experiments) == 0 {
		return nil
	}
	return s.finish(ctx)
}

// awaitEarlier waits for an earlier submission of the same work, and reports
// whether it has left that running instead.
func (c *clusterFlags) awaitEarlier(ctx context.Context, cmd *cobra.Command, queue slurm.Queue) (bool, error) {
	tasks, err := queue.Len(ctx)
	if err != nil || tasks == 0 {
		return false, err
	}
	cmd.PrintErrf("Slurm still has %s of this run, as %s.\n", english.Plural(tasks, "task", ""), queue.Name)
	if c.detach {
		return true, nil
	}
	cmd.PrintErrln("Waiting for them; anything that they leave undone is then submitted.")
	return false, cancelIfInterrupted(ctx, queue, queue.Wait(ctx, func() error { return nil }))
}

// cancelIfInterrupted withdraws the jobs after Ctrl-C, but not when the process
// is ended in another way, as it is on logging out.
func cancelIfInterrupted(ctx context.Context, queue slurm.Queue, err error) error {
	if errors.Is(context.Cause(ctx), errCtrlC) {
		return errors.Join(err, queue.Cancel(ctx))
	}
	return err
}

// follow shows the jobs as they appear in the cache, until Slurm has none left.
func (s *session) follow(ctx context.Context, queue slurm.Queue, submission *slurm.Submission, pending []*runner.Result) error {
	s.Elsewhere = submission.Recorded
	s.display.Planned(pending)
	defer s.display.Close()
	err := queue.Wait(ctx, func() error {
		if err := s.Probe(ctx); err != nil {
			return err
		}
		pending = slices.DeleteFunc(pending, func(result *runner.Result) bool {
			if result.State == runner.Cached {
				result.State = runner.Ran
			}
			if result.State != runner.Pending {
				s.display.Settled(result)
			}
			return result.State != runner.Pending
		})
		if s.FailFast && len(s.In(runner.Failed)) > 0 {
			return errors.Join(s.failures(), queue.Cancel(ctx))
		}
		return nil
	})
	s.Elsewhere = submission.Failure
	return cancelIfInterrupted(ctx, queue, err)
}

func (s *session) latest(e *experiment.Experiment) slurm.Latest {
	return slurm.LatestFor(s.Cache, canonical(s.targets[e].Dir(pipeline.Results)))
}

// supersedeSubmissions stops submissions that are still queued from publishing over this run.
func (s *session) supersedeSubmissions() {
	for _, e := range s.plan.Experiments {
		s.latest(e).Clear()
	}
}

// dropSuperseded leaves out the experiments that have been run again since a submission.
func (s *session) dropSuperseded(submission *slurm.Submission) {
	s.plan.Experiments = slices.DeleteFunc(s.plan.Experiments, func(e *experiment.Experiment) bool {
		superseded := !s.latest(e).Is(submission)
		if superseded {
			s.cmd.Printf("%s has been run again since; these results stay in the cache\n", e.Name)
		}
		return superseded
	})
}

// runTask runs one task of an array.
func runTask(cmd *cobra.Command, dir, array string) error {
	submission, w, err := slurm.Open[clusterWork](dir)
	if err != nil {
		return err
	}
	runBatch := func(own []int, memory int64) error { return w.runBatch(cmd, submission, own, memory) }
	return submission.RunTask(cmd.Context(), array, runBatch)
}

func (w clusterWork) runBatch(cmd *cobra.Command, submission *slurm.Submission, own []int, memory int64) error {
	s, err := w.start(cmd, func(plan *experiment.Plan, options *runner.Options) {
		for _, index := range own {
			options.Goals = append(options.Goals, plan.Jobs[index])
		}
		isOwn := func(job *experiment.Job) bool {
			_, found := slices.BinarySearch(own, job.Index)
			return found
		}
		isForced := options.Force
		options.Force = func(job *experiment.Job) bool { return isOwn(job) && isForced(job) }
		options.Memory = memory
		options.Observer = slurm.Recorder{Observer: options.Observer, Submission: submission}
		options.Elsewhere = func(job *experiment.Job) error {
			if isOwn(job) {
				return nil
			}
			return submission.Failure(job)
		}
	})
	if err != nil {
		return err
	}
	defer s.Cache.Close()
	if err := s.runAnd(cmd.Context(), func(context.Context) error { return nil }); err != nil {
		return err
	}
	return s.failures()
}

// publishSubmission is the last job of a submission.
func publishSubmission(cmd *cobra.Command, dir string) error {
	submission, w, err := slurm.Open[clusterWork](dir)
	if err != nil {
		return err
	}
	s, err := w.start(cmd, func(_ *experiment.Plan, options *runner.Options) {
		options.Elsewhere, options.Force = submission.Failure, nil
	})
	if err != nil {
		return err
	}
	defer s.Cache.Close()
	s.dropSuperseded(submission)
	if err := s.claim(); err != nil {
		return err
	}
	return s.finish(cmd.Context())
}
