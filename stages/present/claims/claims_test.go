package claims

import (
	"encoding/csv"
	"strings"
	"testing"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline/stagetest"
	"example.com/diffeolab/stages/present/gather"
	"example.com/diffeolab/stages/present/gather/gathertest"
)

func inputs(t *testing.T) stagetest.Inputs {
	point := func(a, b float64, seed string) *table.Table {
		return table.New(table.Texts("method", []string{"a", "b"}), table.Floats("error", []float64{a, b}),
			table.Texts("seed", []string{seed, seed}), table.Bools("simulated", []bool{true, true}))
	}
	return stagetest.Inputs{"data": {
		gathertest.Point(t, point(1.0, 2, "x"), "stage=errors"), gathertest.Point(t, point(1.2, 2, "y"), "stage=errors"),
		gathertest.Point(t, nil, "stage=times"),
	}}
}

func TestVerdicts(t *testing.T) {
	ofA, seeds, methods := formula.Parse("mean(error, method == 'a')"), gathertest.Formulas("seed"), gathertest.Formulas("method")
	for _, c := range []struct {
		Claim
		measured, verdict, reason string
	}{
		{Claim{Measure: ofA, AtMost: new(1.1)}, "1.1", "reproduced", ""},
		{Claim{Measure: ofA, AtLeast: new(1.5), Reason: "Noise.", ReasonIf: formula.Parse("sd(error) > 0")}, "1.1", "not reproduced", "The measure is below 1.5. Noise."},
		{Claim{Measure: ofA, AtLeast: new(1.2), Tolerance: 0.2}, "1.1", "inconclusive", "within the tolerance"},
		{Claim{Measure: ofA, AtLeast: new(1.0), Tolerance: 0.2}, "1.1", "inconclusive", "within the tolerance"},
		// Two seeds give 1.1 ± 1.27.
		{Claim{Measure: ofA, AtMost: new(2.3), Over: seeds}, "1.1", "inconclusive", "confidence interval"},
		{Claim{Measure: ofA, AtMost: new(2.4), Over: seeds}, "1.1", "reproduced", ""},
		{Claim{Measure: formula.Parse("mean(error)"), AtMost: new(1.5), Each: methods}, "2", "not reproduced", "1 of 2 cases; the worst is b"},
		{Claim{Measure: formula.Parse("lowest(method, error) == 'a'")}, "1", "reproduced", ""},
		{Claim{Measure: formula.Parse("min(error) < 1.1"), Over: seeds}, "0.5", "inconclusive", "only some"},
		{Claim{Measure: formula.Parse("mean(error, method == 'c')"), AtMost: new(1.0)}, "", "inconclusive", "undefined"},
		{Claim{Measure: ofA, AtMost: new(9.0), Select: gather.Select{Filter: formula.Parse("error > 9")}}, "", "inconclusive", "No row"},
		{Claim{Measure: formula.Parse("mean(seconds)"), AtMost: new(1.0), Tables: []string{"times"}}, "", "inconclusive", "missing"},
	} {
		if c.Tables == nil {
			c.Tables = []string{"errors"}
		}
		job, err := stagetest.Run(t, Kind, func(s *Settings) { s.Claims = []Claim{c.Claim} }, inputs(t))
		if err != nil {
			t.Fatal(err)
		}
		records, err := csv.NewReader(strings.NewReader(gathertest.Text(t, job, gather.CSVFile))).ReadAll()
		if err != nil || strings.Join(records[0][:5], " ") != "claim source data measured verdict" {
			t.Fatal(records, err)
		}
		if got := records[1]; got[2] == "real" || got[3] != c.measured || got[4] != c.verdict || !strings.Contains(got[7], c.reason) {
			t.Errorf("got %q, want %s, %s, %q", got, c.measured, c.verdict, c.reason)
		}
	}
}

func TestAMistakenTestIsAnErrorNotAVerdict(t *testing.T) {
	for want, claim := range map[string]Claim{
		`did you mean "error"`:      {Tables: []string{"errors"}, Measure: formula.Parse("mean(eror) < 1")},
		"needs at_least or at_most": {Tables: []string{"errors"}, Measure: formula.Parse("mean(error)")},
	} {
		_, err := stagetest.Run(t, Kind, func(s *Settings) { s.Claims = []Claim{claim} }, inputs(t))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAReasonIsGivenOnlyIfTheWorstCaseBearsItOut(t *testing.T) {
	for condition, given := range map[string]bool{"sd(error) == 0": true, "sd(error) > 0": false, "": false} {
		claim := Claim{
			Tables: []string{"errors"}, Measure: formula.Parse("mean(error)"), AtMost: new(0.5), Each: gathertest.Formulas("method"),
			Reason: "It never varies.", ReasonIf: formula.Parse(condition),
		}
		job, err := stagetest.Run(t, Kind, func(s *Settings) { s.Claims = []Claim{claim} }, inputs(t))
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(gathertest.Text(t, job, gather.CSVFile), claim.Reason) != given || job.Notes[0].Warning != (condition == "") {
			t.Errorf("%q: want the reason given: %v; notes %v", condition, given, job.Notes)
		}
	}
}
