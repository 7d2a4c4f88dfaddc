package plot

import (
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

func TestAFigureForAPaper(t *testing.T) {
	rows := table.New(table.Ints("x", []int{1, 1, 2, 2}), table.Ints("seed", []int{1, 2, 1, 2}),
		table.Texts("method", []string{"rddl", "rddl", "rddl", "rddl"}),
		table.Floats("small", []float64{1, 2, 3, 4}), table.Floats("large", []float64{100, 110, 790, 810}))
	rows.Simulated = true
	job, err := stagetest.Run(t, Kind, func(s *Settings) {
		s.X, s.Y, s.Series, s.Facet = formula.Parse("x"), list("small", "large"), list("method"), list("quantity")
		s.YLabel, s.Band, s.Palette = "error", "range", map[string]string{"RDDL": "#123456", "pddl": "teal"}
		s.Letters, s.FooterInCaption, s.Caption = true, true, "Errors in %."
	}, stagetest.Inputs{"data": {gathertest.Point(t, rows)}})
	if err != nil {
		t.Fatal(err)
	}
	svg := gathertest.Text(t, job, "figure.svg")
	for text, want := range map[string]int{
		">(a) small<": 1, ">(b) large<": 1, ">least to greatest<": 1, ">800<": 2, "Simulated": 0, "#0072B2": 0,
	} {
		if got := strings.Count(svg, text); got != want {
			t.Errorf("the figure has %s %d times, want %d", text, got, want)
		}
	}
	if !strings.Contains(svg, "stroke:#123456") || len(job.Notes) != 1 || !strings.Contains(job.Notes[0].Text, `"pddl"`) {
		t.Errorf("want the palette's colour, and a warning of its other; got %v", job.Notes)
	}
	if got := gathertest.Text(t, job, "caption.tex"); got != "Errors in \\%. Simulated data. Means of 2 seeds.%\n" {
		t.Errorf("the caption is %q", got)
	}
}
