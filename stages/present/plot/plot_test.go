package plot

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

var list = gathertest.Formulas

func TestLinesOfMeansWithTheirSlopes(t *testing.T) {
	point := func(method string, seconds ...float64) *table.Table {
		return table.New(table.Texts("method", []string{method, method}), table.Ints("width", []int{10, 100}),
			table.Floats("seconds", seconds), table.Bools("simulated", []bool{true, true}))
	}
	job, err := stagetest.Run(t, Kind, func(s *Settings) {
		s.X, s.Y, s.Series, s.Over = formula.Parse("width"), list("time (s) = seconds"), list("method"), list("seed")
		s.Log, s.Fit, s.Band, s.Width = []string{"x", "y"}, true, "range", 70
		s.Names = map[string]string{"pddl": "slow"}
	}, stagetest.Inputs{"data": {
		gathertest.Point(t, point("pddl", 1, 1e4), "log.seed=1"), gathertest.Point(t, point("pddl", 3, 3e4), "log.seed=2"),
		gathertest.Point(t, point("rddl", 1, 100), "log.seed=1"), gathertest.Point(t, nil, "log.seed=2"),
	}})
	if err != nil {
		t.Fatal(err)
	}
	const data = "method,width,time (s),low,high\npddl,10,2,1,3\npddl,100,20000,10000,30000\nrddl,10,1,,\nrddl,100,100,,\n"
	if got := gathertest.Text(t, job, "table.csv"); got != data {
		t.Errorf("got\n%swant\n%s", got, data)
	}
	svg := gathertest.Text(t, job, "figure.svg")
	for _, want := range []string{`width="198.43pt"`, "slow (slope 4.00)", "RDDL (slope 2.00)", "time (s)", "Simulated data", "missing", "stroke:#D55E00"} {
		if !strings.Contains(svg, want) {
			t.Errorf("the figure lacks %s", want)
		}
	}
}

func TestAPlainPanelBesideAPartialFit(t *testing.T) {
	rows := table.New(table.Ints("width", []int{1, 10, 100}), table.Floats("seconds", []float64{1, 1, 1000}), table.Ints("cycles", []int{0, 1, 2}))
	job, err := stagetest.Run(t, Kind, func(s *Settings) {
		s.X, s.Y, s.Facet, s.Log = formula.Parse("width"), list("seconds", "cycles"), list("quantity"), []string{"x", "y"}
		s.Fit, s.FitFrom, s.Plain = true, new(10.0), []string{"cycles"}
	}, stagetest.Inputs{"data": {gathertest.Point(t, rows)}})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(gathertest.Text(t, job, "figure.svg"), ">slope 3.00<") || !strings.Contains(gathertest.Text(t, job, "table.csv"), "cycles,1,0\n") {
		t.Error("want one slope, of 3, and the point at zero cycles")
	}
}

// Whatever the data, a plot is drawn or refused; it never panics or hangs.
func TestAwkwardData(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []float64{0, 1, 1, -2, 1e-300, 1e300, 1 + 1e-15, 1e9 + 1, 1e9, math.NaN(), math.Inf(1), -1e308, 1e308, 5e-324}
	drawn := 0
	for range 600 {
		rows := table.New()
		n := random.IntN(5)
		for _, name := range []string{"a", "b", "c"} {
			column := make([]float64, n)
			for i := range column {
				column[i] = values[random.IntN(len(values))]
			}
			rows.Set(table.Floats(name, column))
		}
		maybe := func(names ...string) []string { return names[:random.IntN(len(names)+1)] }
		s := Settings{
			Kind: []string{line, scatter, bar, heatmap, pareto}[random.IntN(5)], Band: "ci", X: formula.Parse("a"), Y: list(append(maybe("c"), "b")...),
			Series: list(maybe("c")...), Facet: list(maybe("c > 0")...), FacetRow: list(maybe("b > 0")...), Log: maybe("y", "colour", "x"),
			Colour: formula.Parse(strings.Join(maybe("c"), "")), Fit: random.IntN(4) == 0, Equal: random.IntN(4) == 0, Horizontal: random.IntN(8) == 0,
		}
		if check(s) != nil {
			continue
		}
		if d, err := newData(rows, s); err == nil {
			if f, err := d.figure(); err == nil {
				if _, err := f.Draw(); err == nil {
					drawn++
				}
			}
		}
	}
	if drawn < 50 {
		t.Errorf("only %d plots were drawn", drawn)
	}
}

func TestALineAveragesOnlyRepeatsAndSaysWhatItShows(t *testing.T) {
	rows := table.New(table.Ints("seed", []int{1, 1, 2, 2}), table.Ints("x", []int{1, 1, 1, 1}),
		table.Texts("split", []string{"validation", "test", "validation", "test"}),
		table.Floats("y", []float64{1, 2, 3, math.NaN()}), table.Bools("simulated", []bool{true, false, true, false}))
	rows.Simulated = true
	s := Settings{Kind: line, Band: "ci", X: formula.Parse("x"), Y: list("y")}
	if _, err := newData(rows, s); err == nil || !strings.Contains(err.Error(), "whose split is") {
		t.Errorf("both splits were averaged: %v", err)
	}
	s.Filter = formula.Parse("split == 'test'")
	d, err := newData(rows, s)
	if err != nil {
		t.Fatal(err)
	}
	if d.y.Floats()[0] != 2 || d.simulated || strings.Join(d.warnings, "") != "Values are missing from 1 of 1 means." {
		t.Errorf("y is %v, simulated %t, with warnings %q", d.y.Values, d.simulated, d.warnings)
	}
}
