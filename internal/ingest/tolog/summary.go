package tolog

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

// Count is a command's number of pairs in each split.
type Count struct {
	Command string
	Pairs   [robotlog.Test + 1]int
	// Means gives the command's mean values in the training pairs, if it has any, by the recording's own names.
	Means string
}

// Counts lists the planned log's commands.
func (c *Conversion) Counts() []Count {
	counts := make([]Count, len(c.Header.Commands))
	for split := range robotlog.Test + 1 {
		for i, pairs := range robotlog.Pairs(c.Steps, c.Header.Commands, split) {
			counts[i].Command, counts[i].Pairs[split] = c.Header.Commands[i], len(pairs)
		}
	}
	for i, pairs := range robotlog.Pairs(c.Steps, c.Header.Commands, robotlog.Train) {
		counts[i].Means = c.means(lists.Map(pairs, func(k int) []float64 { return c.Steps[k].Values }))
	}
	return counts
}

// means writes the mean of some commands, as "speed = 0.5" or, if they are changes, as "elbow +2".
// Of many values it gives those that count most in telling the commands apart.
func (c *Conversion) means(commands [][]float64) string {
	const most, digits = 6, 2
	h := c.Header
	if len(commands) == 0 || len(h.ValueNames) == 0 {
		return ""
	}
	mean := make([]float64, len(h.ValueNames))
	for _, values := range commands {
		floats.AddScaled(mean, 1/float64(len(commands)), values)
	}
	shown := stats.Indices(len(mean))
	if h.Bins != nil && len(h.Bins.Scales) == len(mean) && len(mean) > most {
		standsOut := func(d int) float64 {
			usual := stats.Median(lists.Map(h.Bins.Centres, func(centre []float64) float64 { return centre[d] }))
			return math.Abs(mean[d]-usual) / h.Bins.Scales[d]
		}
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(standsOut(b), standsOut(a)) })
	}
	isChange := h.Reading != nil && h.Reading.Meaning != meaningNames[recording.Rate]
	terms := lists.Map(shown[:min(most, len(shown))], func(d int) string {
		largest := slices.Max(lists.Map(commands, func(values []float64) float64 { return math.Abs(values[d]) }))
		v := binning.Rounded(mean[d], largest, digits)
		switch {
		case !isChange:
			return h.ValueNames[d] + " = " + binning.Number(v)
		case v > 0:
			return h.ValueNames[d] + " +" + binning.Number(v)
		}
		return h.ValueNames[d] + " " + binning.Number(v)
	})
	if len(shown) > most {
		terms = append(terms, "…")
	}
	return strings.Join(terms, ", ")
}

// Summary describes the planned log in a sentence.
func (c *Conversion) Summary() string {
	text := fmt.Sprintf("Read a %s: %s of %v in %s", c.Format, english.Plural(len(c.Steps), "frame", ""), c.Header.Size,
		english.Plural(c.Steps[len(c.Steps)-1].Episode-c.Steps[0].Episode+1, "episode", ""))
	if len(c.Header.Commands) == 0 {
		return text + "."
	}
	var train, test int
	for _, n := range c.Counts() {
		train, test = train+n.Pairs[robotlog.Train], test+n.Pairs[robotlog.Test]
	}
	return fmt.Sprintf("%s, with %s; %s to learn from and %s to test on.", text,
		english.Plural(len(c.Header.Commands), "command", ""), english.Plural(train, "pair", ""), humanize.Comma(int64(test)))
}
