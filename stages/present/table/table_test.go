package table

import (
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

var list = gathertest.Formulas

// sweep has two grids and two seeds. Grid 5 wins on validation, and 9 on test.
func sweep(t *testing.T, failed ...string) []*pipeline.Input {
	point := func(validation, test float64, axes ...string) *pipeline.Input {
		return gathertest.Point(t, table.New(table.Texts("split", []string{"validation", "test"}), table.Floats("rmse", []float64{validation, test})), axes...)
	}
	inputs := []*pipeline.Input{
		point(4, 1, "model.grid=9", "log.seed=1"), point(6, 3, "model.grid=9", "log.seed=2"),
		point(1, 7, "model.grid=5", "log.seed=1"), point(3, 9, "model.grid=5", "log.seed=2"),
	}
	for _, axes := range failed {
		inputs = append(inputs, gathertest.Point(t, nil, strings.Fields(axes)...))
	}
	return inputs
}

func TestShaping(t *testing.T) {
	failed := []string{"model.grid=9 log.seed=3", "model.grid=15 log.seed=1"}
	for name, c := range map[string]struct {
		failed []string
		change func(*Settings)
		want   string
	}{
		"failed points survive filters and columns": {failed, func(s *Settings) {
			s.Filter, s.Columns = formula.Parse("rmse > 8 and grid < 10"), list("g = grid", "rmse")
		}, "g,rmse,missing 5,9, 9,,timed_out"},
		"a mean that lacks a seed is marked": {failed, func(s *Settings) {
			s.Group, s.Summarise = list("grid", "split"), list("m = mean(rmse)")
		}, "grid,split,m,missing 9,validation,5,timed_out 9,test,2,timed_out 5,validation,2, 5,test,8, 15,,,timed_out"},
		"pivot": {failed, func(s *Settings) {
			s.Group, s.Pivot, s.Summarise, s.Sort = list("grid"), list("split"), list("max(rmse)"), list("-grid")
		}, "grid,validation,test,missing 15,,,timed_out 9,6,3,timed_out 5,3,9,"},
		// The seeds' means are 4 and 6, and t(0.975, 1) = 12.706.
		"each seed counts once": {nil, func(s *Settings) {
			s.Filter, s.Average, s.Pool = formula.Parse("grid == 5"), list("rmse"), list("split")
			s.Columns = list("mean = rmse + 0", "half = round(1000 * rmse_ci)", "n")
		}, "mean,half,n 5,12706,2"},
		"best never looks at the test split": {nil, func(s *Settings) {
			s.Group, s.Best, s.Columns = list("grid"), formula.Parse("rmse"), list("grid", "rank", "v = validation_rmse + 0", "t = test_rmse + 0")
		}, "grid,rank,v,t 5,1,2,8"},
		"winners within groups": {nil, func(s *Settings) {
			s.Within, s.Filter, s.Columns = list("split"), formula.Parse("rank(rmse) == 1"), list("split", "grid")
		}, "split,grid test,9 validation,5"},
	} {
		job, err := stagetest.Run(t, Kind, c.change, stagetest.Inputs{"data": sweep(t, c.failed...)})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := strings.NewReplacer(" ", "_", "\n", " ").Replace(strings.TrimSpace(gathertest.Text(t, job, "table.csv")))
		if warned := len(job.Notes) > 0; got != c.want || warned != (c.failed != nil) {
			t.Errorf("%s:\n got %s, with notes %v\nwant %s", name, got, job.Notes, c.want)
		}
	}
}

func TestMistakesNameTheSetting(t *testing.T) {
	for want, change := range map[string]func(*Settings){
		`group: no column is named "gird"; did you mean "grid"?`: func(s *Settings) { s.Group = list("gird") },
		`filter: "split = 'test'" is not a condition`:            func(s *Settings) { s.Filter = formula.Parse("split = 'test'") },
		`average: "split" holds text`:                            func(s *Settings) { s.Average = list("split") },
		"best: no row's split is validation": func(s *Settings) {
			s.Filter, s.Group, s.Best = formula.Parse("split == 'test'"), list("grid"), formula.Parse("rmse")
		},
	} {
		if _, err := stagetest.Run(t, Kind, change, stagetest.Inputs{"data": sweep(t)}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWrittenTable(t *testing.T) {
	job, err := stagetest.Run(t, Kind, func(s *Settings) {
		s.Header, s.Rows = []string{"Symbol", "Value"}, [][]string{{"δ", "0.35"}, {"007", "9"}}
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const want = "| Symbol | Value |\n| ------ | ----: |\n| δ      |  0.35 |\n| 007    |  9.00 |\n"
	if got := gathertest.Text(t, job, "table.md"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
