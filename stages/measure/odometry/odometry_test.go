package odometry

import (
	"math"
	"slices"
	"testing"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/data/simulatescans"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/pooled"
	"example.com/diffeolab/stages/model/learn/rddl"
)

func TestLearnedMotionsMatchTheSimulation(t *testing.T) {
	for _, c := range []struct {
		view   float64
		method *pipeline.Kind
		pairs  int
	}{
		{360, pooled.Method, 200},
		{180, pooled.Method, 200},
		{180, rddl.Method, 200},
	} {
		log, err := stagetest.Run(t, simulatescans.Kind, func(s *simulatescans.Settings) {
			s.FieldOfView, s.Size, s.Pairs, s.Episodes = c.view, frame.Size{Width: 60, Height: 24}, c.pairs, 20
		}, nil)
		if err != nil {
			t.Fatal(err)
		}
		learned, err := stagetest.RunTable(t, learn.Kind(c.method), nil, stagetest.Inputs{"log": {log.Input}})
		if err != nil {
			t.Fatal(err)
		}
		result, err := stagetest.Run[Settings](t, Kind, nil, stagetest.Inputs{"log": {log.Input}, "model": {learned.Input}})
		if err != nil {
			t.Fatal(err)
		}
		scores, err := table.Read(result.Input.Path(artifact.TableFile))
		if err != nil {
			t.Fatal(err)
		}
		expect := func(column string, tolerance float64, want ...float64) {
			got := scores.Columns[scores.Index(column)].Floats()
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
				t.Errorf("%v°: %s is %.3f, want %v", c.view, column, got, want)
			}
		}
		expect("logged_turn", 1e-9, 7, -7, 0, 0)
		expect("learned_turn", 0.3, 7, -7, 0, 0)
		expect("turn_error", 0.3, 0, 0, 0, 0)
		expect("learned_forward", 0.01, 0, 0, 0.1, -0.1)
	}
}
