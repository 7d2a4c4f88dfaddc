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

func TestEstimate(t *testing.T) {
	root := &experiment.Experiment{Name: "sweep"}
	root.Root = root
	learn, score := &pipeline.Kind{}, &pipeline.Kind{}
	stage := func(timed int) *experiment.Stage {
		return &experiment.Stage{Experiment: root, Controls: experiment.Controls{Timed: timed}}
	}
	first := stage(0)
	jobs := func(n int, stage *experiment.Stage, method *pipeline.Kind, frames int) (results []*runner.Result) {
		for range n {
			job := &experiment.Job{Stage: stage, Variant: &experiment.Variant{Method: method}}
			results = append(results, &runner.Result{Job: job, Needs: pipeline.Needs{Makes: pipeline.Shape{Frames: frames}}})
		}
		return results
	}
	// The jobs that ran took two hours each, two at a time.
	for name, c := range map[string]struct {
		ran  int
		left []*runner.Result
		want string
	}{
		"nothing has run":           {0, jobs(1, first, learn, 100), ""},
		"larger jobs":               {2, jobs(2, first, learn, 300), ", about 6h0m0s left"},
		"far larger jobs":           {2, jobs(2, first, learn, 1e6), ", about 8h0m0s left"},
		"the method in a new stage": {2, jobs(5, stage(0), learn, 100), ", about 5h0m0s left"},
		"timed jobs":                {2, jobs(1, stage(3), learn, 100), ", about 3h0m0s left"},
		"an unknown method":         {2, append(jobs(1, first, learn, 100), jobs(9, stage(0), score, 100)...), ", at least 1h0m0s left"},
		"the same after many jobs":  {40, jobs(9, stage(0), score, 100), ", about 9h0m0s left"},
	} {
		d, ran := New(io.Discard), jobs(c.ran, first, learn, 100)
		d.Planned(append(c.left, ran...))
		d.terminal = true // which prints no line for a job
		for _, result := range ran {
			result.State, result.Entry = runner.Ran, &cache.Entry{Seconds: 7200}
			d.Settled(result)
		}
		d.began = time.Now().Add(-time.Duration(c.ran) * time.Hour)
		if got := d.remaining(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
