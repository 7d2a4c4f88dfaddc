// Package claims is the stage that tests a paper's claims against result tables.
package claims

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// Settings are the stage's settings.
type Settings struct {
	Claims []Claim `toml:"claims" required:"true" doc:"The claims, each in a [[stages.NAME.claims]] table."`
}

// Claim is a statement and its test.
type Claim struct {
	Claim    string   `toml:"claim" required:"true" doc:"What is claimed."`
	Source   string   `toml:"source" doc:"The section or figure that claims it."`
	Addition bool     `toml:"addition" doc:"The claim is the experiment's own, not the source's. The report lists and counts such claims apart."`
	Analytic bool     `toml:"analytic" doc:"The numbers follow from a formula and are not measured, so data says analytic."`
	Headline bool     `toml:"headline" doc:"The report opens with this claim's verdict."`
	Tables   []string `toml:"table" doc:"The stages in from whose rows are tested. By default, all of them."`
	gather.Select
	Measure  formula.Formula   `toml:"measure" required:"true" doc:"A summary of the rows: \"mean(rmse, method == 'rddl') / mean(rmse, method == 'pddl')\". True counts as 1, false as 0."`
	Quantity string            `toml:"quantity" doc:"What the measure is, in words and with its unit. By default, its formula."`
	AtLeast  *float64          `toml:"at_least" doc:"The claim holds if the measure is at least this."`
	AtMost   *float64          `toml:"at_most" doc:"The claim holds if the measure is at most this. Without either bound, the measure must be true."`
	Each     []formula.Formula `toml:"each" doc:"Columns for each of whose values the claim must hold. The worst case is reported."`
	Over     []formula.Formula `toml:"over" doc:"Columns, such as seed, whose values are independent repeats. Their mean is tested, and is inconclusive if its 95% confidence interval crosses a bound."`
	// A timing differs from run to run, and a verdict should not.
	Tolerance float64         `toml:"tolerance" doc:"How far the measure may be off, as one taken from timings is. Within this of a bound, it is inconclusive."`
	Basis     string          `toml:"basis" doc:"Why the measure and its bounds test the claim."`
	Reason    string          `toml:"reason" doc:"An explanation, given if the claim is not reproduced and reason_if holds."`
	ReasonIf  formula.Formula `toml:"reason_if" doc:"A summary of the worst case's rows that is true when they bear reason out."`
}

// Kind is the claims stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name: "claims",
	Doc: "Tests claims against the tables of other stages, and writes claims.csv with a verdict for each: " +
		"reproduced, not reproduced or inconclusive.",
	Makes:   artifact.Claims,
	Roles:   []pipeline.Role{{Name: "data", Doc: "The stages whose tables are tested. The verdicts of a claims stage among them are listed first.", Gather: true}},
	Check:   check,
	Preview: preview,
	Run:     run,
})

func check(s Settings) error {
	for _, c := range s.Claims {
		switch {
		case !c.Measure.IsSet():
			return pipeline.Invalid("claims", "%q has no measure", c.Claim)
		case c.ReasonIf.IsSet() && c.Reason == "":
			return pipeline.Invalid("claims", "%q has reason_if, but no reason", c.Claim)
		case c.Tolerance < 0:
			return pipeline.Invalid("claims", "%q has a negative tolerance", c.Claim)
		case c.AtLeast != nil && c.AtMost != nil && *c.AtMost-*c.AtLeast < 2*c.Tolerance:
			return pipeline.Invalid("claims", "no measure can pass %q: at_least, at_most and tolerance leave no room", c.Claim)
		}
	}
	return nil
}

// preview refuses claims that name a table or a column which the inputs will not have.
func preview(s Settings, inputs []pipeline.Heading) ([]string, error) {
	stages := lists.Map(inputs, func(in pipeline.Heading) string { return in.Stage })
	for _, c := range s.Claims {
		for _, name := range c.Tables {
			if !slices.Contains(stages, name) {
				return nil, pipeline.Invalid("claims", "%q: table: from has no stage %q; %s", c.Claim, name, naming.Hint(name, stages))
			}
		}
		isTested := func(in pipeline.Heading) bool { return len(c.Tables) == 0 || slices.Contains(c.Tables, in.Stage) }
		if outline := gather.Outline(lists.Where(inputs, isTested)); outline != nil {
			if _, err := c.test(outline); err != nil {
				return nil, pipeline.Invalid("claims", "%q: %v", c.Claim, err)
			}
		}
	}
	return nil, nil
}

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	var inputs []*pipeline.Input
	var earlierClaims []*table.Table
	for _, in := range job.Inputs("data") {
		if in.Type != artifact.Claims {
			inputs = append(inputs, in)
			continue
		}
		if in.Missing != "" {
			return fmt.Errorf("earlier claims are missing: %s", in.Missing)
		}
		earlier, err := gather.Read(in)
		if err != nil {
			return err
		}
		earlierClaims = append(earlierClaims, earlier)
	}
	results := make([]result, len(s.Claims))
	for i, c := range s.Claims {
		if c.Reason != "" && !c.ReasonIf.IsSet() {
			job.Warnf("The reason of %q is never given, since no reason_if says when it applies.", c.Claim)
		}
		t, err := c.gather(ctx, inputs)
		if err == nil {
			results[i], err = c.test(t)
		}
		if err != nil {
			return pipeline.Invalid("claims", "%q: %v", c.Claim, err)
		}
	}

	all := query.Stack(append(earlierClaims, table.FromRows(results))...)
	counts := map[string]int{}
	for _, cell := range all.Columns[all.Index("verdict")].Values {
		counts[cell.String()]++
	}
	job.Notef("Claims: %d reproduced, %d not reproduced, %d inconclusive.",
		counts[reproduced.String()], counts[notReproduced.String()], counts[inconclusive.String()])
	files, err := gather.Write(job, all, gather.DefaultShape.Style)
	for _, file := range files {
		job.PublishAs(file, pipeline.Results, "claims"+filepath.Ext(file))
	}
	return err
}

func (c Claim) gather(ctx context.Context, inputs []*pipeline.Input) (*table.Table, error) {
	if len(inputs) == 0 {
		return nil, errors.New("from names no table to test")
	}
	// A stage that is alone in from has no name here, and leaves no choice.
	if len(c.Tables) == 0 || inputs[0].Stage == "" {
		return gather.Gather(ctx, inputs)
	}
	unlisted := func(in *pipeline.Input) bool { return !slices.Contains(c.Tables, in.Stage) }
	return gather.Gather(ctx, slices.DeleteFunc(slices.Clone(inputs), unlisted))
}
