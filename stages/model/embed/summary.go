package embed

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
)

// unsettled is the disagreement at which one half's answer leaves a sixth of the other's variance unexplained.
const unsettled = 0.4

// summarise says what a fit did, with the flag that changes each choice.
func summarise(job *pipeline.Job, s Settings, result *embedding.Result) {
	r := result.Report
	for _, warning := range r.Warnings {
		job.Warnf("%s", warning)
	}
	by := fmt.Sprintf("Embedded by %s (--method) in d = %d (--dim)", result.Method, r.Dim)
	switch {
	case s.IsBaseline():
		job.Notef("%s, with %s.", by, result.Settings)
	case result.Method != embedding.Automatic:
		job.Notef("%s: log-likelihood %.3f per sample, duality gap %.2g.", by, r.Likelihood, r.Gap)
		job.Notef("Its settings are --time-scale %.3g, --width %.3g and --smoothing %.3g.", r.TimeScale, r.Width, r.Smoothing)
	case r.Solver != "":
		job.Notef("%s: it kept warping's map, since half of the samples give the same.", by)
	default:
		job.Notef("%s: the series does not support a free warping, so it combined the charts that best explain the readings: %s.",
			by, english.WordSeries(result.Charts, "and"))
	}
	if result.Disagreement > unsettled {
		job.Notef("Two halves of the series do not agree on an answer: they differ by %.2f of the spread. "+
			"More passes over the same ground, another --dim or --labels may settle it.", result.Disagreement)
	} else if !math.IsNaN(result.Disagreement) {
		job.Notef("Two halves of the series agree to within %.2f of the spread.", result.Disagreement)
	}
	for _, note := range r.Notes {
		job.Notef("%s", note)
	}
	if result.Drifting != nil {
		job.Notef("Left out for only rising or falling while the others come and go: %s (--scale).", naming.List(result.Drifting))
	}
	if result.Roots {
		job.Notef("The readings are counts, so their square roots were taken (--scale).")
	}
	if result.Scale == embedding.Standard {
		job.Notef("Columns were scaled to a common variance (--scale).")
	}
}

func meanings(names []string) string {
	var parts []string
	for j, name := range names {
		parts = append(parts, fmt.Sprintf("x%d is %q", j+1, name))
	}
	return strings.Join(parts, ", ")
}
