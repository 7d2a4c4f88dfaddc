package slurm

import "testing"

func TestBatchSize(t *testing.T) {
	for _, c := range []struct {
		jobs, chosen int
		seconds      float64
		want         int
	}{
		{jobs: 20, want: 1},
		{jobs: 10_000, want: 100},
		{jobs: 10_000, seconds: 0.25, want: 480},
		{jobs: 20, seconds: 1e-9, want: 20},
		{jobs: 500, seconds: 3600, want: 1},
		{jobs: 500, seconds: 1, chosen: 7, want: 7},
		{jobs: 10_001, chosen: 1, want: 11}, // an array holds only so many tasks
	} {
		if got := batchSize(c.jobs, c.chosen, c.seconds, maxTasks); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
