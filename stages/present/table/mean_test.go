package table

import (
	"math"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

func TestAMeanCoversOnlyRepeats(t *testing.T) {
	// A point has the given errors, and a column of labels written "NAME A B".
	point := func(axes, labels string, errors ...float64) *pipeline.Input {
		rows := table.New(table.Floats("e", errors))
		if words := strings.Fields(labels); len(words) > 0 {
			rows.Set(table.Texts(words[0], words[1:]))
		}
		return gathertest.Point(t, rows, strings.Fields(axes)...)
	}
	type points = []*pipeline.Input
	for name, c := range map[string]struct {
		inputs     points
		over, pool string
		want       string // the mean, whether it has an interval, n and why it is incomplete; or the error
	}{
		"splits": {inputs: points{point("a.seed=1", "split test validation", 1, 3), point("a.seed=2", "split test validation", 2, 4)},
			want: `whose split is "test" with rows where it is "validation"`},
		"labels":   {inputs: points{point("", "predictor model copy", 1, 3)}, want: "whose predictor is"},
		"settings": {inputs: points{point("a.rate=1", "", 1), point("a.rate=2", "", 3)}, want: "whose a.rate is"},
		"settings within seeds": {inputs: points{point("a.rate=1 a.seed=1", "", 1), point("a.rate=2 a.seed=1", "", 3), point("a.rate=1 a.seed=2", "", 2)},
			want: "whose a.rate is"},
		"the seeds of two stages": {inputs: points{point("stage=a a.seed=1", "", 1), point("stage=b b.seed=1", "", 3)}, want: "whose stage is"},
		"named as repeats":        {inputs: points{point("a.fold=1", "", 1), point("a.fold=2", "", 3)}, over: "fold", want: "2,true,2"},
		"pooled":                  {inputs: points{point("a.rate=1", "", 1), point("a.rate=2", "", 3)}, pool: "rate", want: "2,false,1"},
		"plain rows":              {inputs: points{point("", "", 1, 2, 6)}, want: "3,true,3"},
		"a model's commands":      {inputs: points{point("", "command left right", 1, 3)}, want: "2,false,1"},
		"copies of a baseline":    {inputs: points{point("a.rate=1", "", 5), point("a.rate=2", "", 5)}, want: "5,false,1"},
		"copies, of which one seed lacks the first": {
			inputs: points{point("a.rate=1 a.seed=1", "", 1), point("a.rate=2 a.seed=1", "", 1), point("a.rate=2 a.seed=2", "", 4)},
			want:   "2.5,true,2"},
		"an empty cell": {inputs: points{point("a.seed=1", "", 1), point("a.seed=2", "", math.NaN()), point("a.seed=3", "", 3)},
			want: "2,true,2,e is empty in 1 of 3 rows"},
		"an empty table":             {inputs: points{point("a.seed=1", "", 1), point("a.seed=2", "")}, want: "1,false,1,its table has no rows"},
		"a stage without the column": {inputs: points{point("stage=a", "", 1), point("stage=b", "", math.NaN())}, want: "1,false,1"},
	} {
		job, err := stagetest.Run(t, Kind, func(s *Settings) {
			s.Average, s.Over, s.Pool = list("e"), list(strings.Fields(c.over)...), list(strings.Fields(c.pool)...)
			s.Columns = list("mean = e + 0", "spread = e_ci != nil", "n")
		}, stagetest.Inputs{"data": c.inputs})
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v, want %s", name, err, c.want)
			}
		} else if _, got, _ := strings.Cut(gathertest.Text(t, job, "table.csv"), "\n"); got != c.want+"\n" {
			t.Errorf("%s: got %swant %s", name, got, c.want)
		}
	}
}

func TestSimulatedFollowsTheRowsShown(t *testing.T) {
	simulated := table.New(table.Ints("pairs", []int{40}))
	simulated.Simulated = true
	inputs := stagetest.Inputs{"data": {
		gathertest.Point(t, table.New(table.Ints("pairs", []int{5})), "stage=real"), gathertest.Point(t, simulated, "stage=sim"),
	}}
	for _, c := range []struct {
		filter string
		limit  int
		want   bool
	}{{"", 0, true}, {"stage == 'real'", 0, false}, {"stage == 'sim'", 0, true}, {"", 1, false}} {
		job, err := stagetest.Run(t, Kind, func(s *Settings) {
			s.Filter, s.Limit, s.Columns = formula.Parse(c.filter), c.limit, list("pairs")
		}, inputs)
		if err != nil || strings.Contains(gathertest.Text(t, job, "table.md"), "Simulated data") != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
