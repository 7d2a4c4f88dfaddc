package progress

import (
	"io"
	"testing"
	"time"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/cache"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
)

func TestEstimateFollowsSizeAndOwnsUpToUntriedStages(t *testing.T) {
	root := &experiment.Experiment{Name: "sweep"}
	root.Root = root
	learn, score := &experiment.Stage{Experiment: root}, &experiment.Stage{Experiment: root}
	job := func(stage *experiment.Stage, frames int) *runner.Result {
		needs := pipeline.Needs{Makes: pipeline.Shape{Frames: frames}}
		return &runner.Result{Job: &experiment.Job{Stage: stage}, Needs: needs}
	}
	small := job(learn, 100)
	d := New(io.Discard)
	d.Planned([]*runner.Result{small, job(learn, 300), job(score, 100)})
	if got := d.remaining(); got != "" {
		t.Errorf("before any job has run, the estimate is %q", got)
	}
	d.terminal = true // which prints no line for the job
	small.State, small.Entry = runner.Ran, &cache.Entry{Seconds: 3600}
	d.Settled(small)
	d.began = time.Now().Add(-time.Hour)
	if got, want := d.remaining(), ", about 3h0m0s left, plus 1 job not yet timed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
