package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/stages/present/gather"
)

type claim struct {
	Claim, Source, Data, Measured, Verdict, Class, Test, Reason, Basis string
	Addition, Headline                                                 bool
}

func claimsOf(t *table.Table) []claim {
	claims := make([]claim, t.Len())
	for row := range claims {
		// Each is rounded on its own, since their measures have nothing in common.
		shown := map[string]string{}
		for _, c := range render.Show(query.Take(t, []int{row}), gather.DefaultShape.Digits) {
			shown[c.Heading.Text] = c.Cells[0].Text
		}
		claims[row] = claim{
			Claim: shown["claim"], Source: shown["source"], Data: shown["data"],
			Measured: cmp.Or(shown["measured"], render.Empty),
			Verdict:  shown["verdict"], Class: strings.ReplaceAll(shown["verdict"], " ", "-"),
			Test: shown["test"], Reason: shown["reason"], Basis: shown["basis"],
			Addition: shown["addition"] == "true", Headline: shown["headline"] == "true",
		}
	}
	return claims
}

// A claimGroup is the claims of the source, or those that the experiment adds.
type claimGroup struct {
	Tally  string
	Claims []claim
}

func groupsOf(claims []claim) (groups []claimGroup) {
	own := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return c.Addition })
	added := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !c.Addition })
	whose := ""
	if len(added) > 0 {
		whose = " that the source makes"
	}
	if len(own) > 0 {
		groups = append(groups, claimGroup{tally(own, whose), own})
	}
	if len(added) > 0 {
		groups = append(groups, claimGroup{tally(added, " that this experiment adds"), added})
	}
	return groups
}

// tally says "Of the 5 claims, 4 are reproduced and 1 is inconclusive."
func tally(claims []claim, whose string) string {
	if len(claims) == 1 {
		return fmt.Sprintf("The one claim%s is %s.", whose, claims[0].Verdict)
	}
	counts := map[string]int{}
	for _, c := range claims {
		counts[c.Verdict]++
	}
	var parts []string
	for _, verdict := range []string{"reproduced", "not reproduced", "inconclusive"} {
		if counts[verdict] > 0 {
			parts = append(parts, english.Plural(counts[verdict], "is", "are")+" "+verdict)
		}
	}
	return fmt.Sprintf("Of the %d claims%s, %s.", len(claims), whose, english.WordSeries(parts, "and"))
}

// headlines returns the claims that are marked to open the page, or else the first few.
func headlines(claims []claim) []claim {
	const few = 3 // leave the figure on the first screen
	marked := slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !c.Headline })
	if len(marked) == 0 {
		return claims[:min(len(claims), few)]
	}
	return marked
}
