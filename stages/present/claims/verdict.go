package claims

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/stages/present/gather"
)

// Verdicts run from worst to best.
type verdict int

const (
	notReproduced verdict = iota
	inconclusive
	reproduced
)

func (v verdict) String() string {
	return [...]string{"not reproduced", "inconclusive", "reproduced"}[v]
}

// result is a row of claims.csv.
type result struct {
	Claim, Source, Data string
	Measured            float64
	Verdict             verdict
	MeasuredCI          float64
	Test, Reason, Basis string
	Addition, Headline  bool
}

// outcome is the test of one case.
type outcome struct {
	name           string
	rows           []int
	mean, interval float64
	margin         float64 // how far inside its bounds the mean is
	verdict        verdict
	reason         string
}

func (c Claim) test(all *table.Table) (result, error) {
	r := result{Claim: c.Claim, Source: c.Source, Data: "real", Measured: math.NaN(), MeasuredCI: math.NaN()}
	r.Verdict, r.Test = inconclusive, c.describe()
	r.Basis, r.Addition, r.Headline = c.Basis, c.Addition, c.Headline
	t, err := c.Apply(all)
	if err != nil {
		t = all // If points are missing, their columns may be too.
	}
	switch {
	case c.Analytic:
		r.Data = "analytic"
	case t.Simulated:
		r.Data = "simulated"
	case query.CountMissing(all) == all.Len():
		r.Data = "missing"
	}
	if n := query.CountMissing(t); n > 0 {
		r.Reason = fmt.Sprintf("Points are missing from %d of the %d rows that it needs.", n, t.Len())
		return r, nil
	}
	if err != nil {
		return r, err
	}
	cases, err := c.cases(t)
	if err != nil {
		return r, err
	}
	if len(cases) == 0 {
		r.Reason = "No row passes the filter."
		return r, nil
	}

	worst := slices.MinFunc(cases, func(a, b outcome) int {
		return cmp.Or(cmp.Compare(a.verdict, b.verdict), cmp.Compare(a.margin, b.margin))
	})
	r.Measured, r.MeasuredCI, r.Verdict, r.Reason = worst.mean, worst.interval, worst.verdict, worst.reason
	if len(cases) > 1 {
		hold := len(slices.DeleteFunc(slices.Clone(cases), func(o outcome) bool { return o.verdict != reproduced }))
		r.Reason += fmt.Sprintf(" It holds in %d of %d cases; the worst is %s.", hold, len(cases), worst.name)
	}
	explained, err := c.explains(t, worst.rows)
	if explained && r.Verdict == notReproduced {
		r.Reason += " " + c.Reason
	}
	r.Reason = strings.TrimSpace(r.Reason)
	return r, gather.Blame("reason_if", err)
}

// explains reports whether some rows bear out the claim's reason.
func (c Claim) explains(t *table.Table, rows []int) (bool, error) {
	if !c.ReasonIf.IsSet() {
		return false, nil
	}
	v, err := formula.Over(t).Value(c.ReasonIf, rows)
	if err == nil && !v.IsNull() && v.Kind() != table.KindBool {
		err = fmt.Errorf("it gives %s, and not true or false", v)
	}
	return v == table.Bool(true), err
}

func (c Claim) cases(t *table.Table) ([]outcome, error) {
	each, err := gather.Columns(t, "each", c.Each...)
	if err != nil {
		return nil, err
	}
	over, err := gather.Columns(t, "over", c.Over...)
	if err != nil {
		return nil, err
	}
	scope := formula.Over(t)
	if _, err := scope.Value(c.Measure, nil); err != nil {
		return nil, gather.Blame("measure", err)
	}
	var cases []outcome
	for _, rows := range query.Partition(query.Rows(t), each...) {
		var repeats []float64
		for _, repeat := range query.Partition(rows, over...) {
			v, err := scope.Value(c.Measure, repeat)
			switch {
			case err != nil:
			case v.Kind() == table.KindText:
				err = fmt.Errorf("it gives the text %q: compare that with something", v)
			case v.IsNumber() && c.AtLeast == nil && c.AtMost == nil:
				err = errors.New("it gives a number, so the claim needs at_least or at_most")
			}
			if err != nil {
				return nil, gather.Blame("measure", err)
			}
			repeats = append(repeats, v.Float())
		}
		o := c.decide(repeats)
		o.name, o.rows = query.Describe(each, rows[0]), rows
		cases = append(cases, o)
	}
	return cases, nil
}

func (c Claim) decide(repeats []float64) outcome {
	o := outcome{mean: stat.Mean(repeats, nil), interval: formula.HalfInterval(repeats), verdict: inconclusive}
	if math.IsNaN(o.mean) {
		o.reason = "The measure is undefined."
		return o
	}
	if c.AtLeast == nil && c.AtMost == nil {
		o.interval, o.margin, o.reason = math.NaN(), o.mean, "The test is true in only some repeats."
		switch o.mean {
		case 1:
			o.verdict, o.reason = reproduced, ""
		case 0:
			o.verdict, o.reason = notReproduced, "The test is false."
		}
		return o
	}

	o.margin = math.Inf(1)
	var bound float64
	side := "below"
	if c.AtLeast != nil {
		o.margin, bound = o.mean-*c.AtLeast, *c.AtLeast
	}
	if c.AtMost != nil && *c.AtMost-o.mean < o.margin {
		o.margin, bound, side = *c.AtMost-o.mean, *c.AtMost, "above"
	}
	uncertainty, source := c.Tolerance, "the tolerance"
	if o.interval > uncertainty {
		uncertainty, source = o.interval, "its confidence interval"
	}
	switch {
	case o.margin >= uncertainty:
		o.verdict = reproduced
	case o.margin < -uncertainty:
		o.verdict, o.reason = notReproduced, fmt.Sprintf("The measure is %s %.6g.", side, bound)
	default:
		o.reason = fmt.Sprintf("The measure is within %s of %.6g.", source, bound)
	}
	return o
}

// describe puts the test in words.
func (c Claim) describe() string {
	test := cmp.Or(c.Quantity, c.Measure.Name)
	switch {
	case c.AtLeast != nil && c.AtMost != nil && *c.AtLeast == *c.AtMost:
		test += fmt.Sprintf(" = %.6g", *c.AtLeast)
	case c.AtLeast != nil && c.AtMost != nil:
		test += fmt.Sprintf(" from %.6g to %.6g", *c.AtLeast, *c.AtMost)
	case c.AtLeast != nil:
		test += fmt.Sprintf(" ≥ %.6g", *c.AtLeast)
	case c.AtMost != nil:
		test += fmt.Sprintf(" ≤ %.6g", *c.AtMost)
	}
	if c.Tolerance > 0 {
		test += fmt.Sprintf(" (tolerance %.6g)", c.Tolerance)
	}
	return test
}
