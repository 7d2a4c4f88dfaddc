package tolog

import (
	"math"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/poses"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// stepsOfPoses turns readings of a pose into its steps in the body's frame, which
// are changes. Part of a pose, such as a position alone, is left as a target.
func (p *planner) stepsOfPoses(readings []streams.Reading) ([]streams.Reading, error) {
	c := &p.command
	if slices.ContainsFunc(readings, func(r streams.Reading) bool { return r.Text }) {
		return readings, nil
	}
	samples := readings[0].Samples
	// Timed messages that lack the pose say nothing about it.
	kept := lists.Where(stats.Indices(samples.Count), func(i int) bool {
		return samples.Times == nil || !math.IsNaN(readings[0].Column.Numbers[i])
	})
	columns := lists.Map(readings, func(r streams.Reading) poses.Column {
		return poses.Column{Name: strings.TrimPrefix(r.Name(), r.Stream.Name+"."), Values: series.Pick(r.Column.Numbers, kept)}
	})
	layout, found := poses.Find(columns)
	found = found && len(layout.Columns()) == len(columns)
	if !found && isAuto(p.options.Meaning) {
		c.meaning = recording.Target
		return readings, nil
	}
	if !found {
		layout, found = poses.InOrder(len(columns))
	}
	if !found {
		return nil, p.errorf("%s are not a pose: "+
			"give --command a position with its yaw, its roll, pitch and yaw, its quaternion or its matrix",
			naming.List(streams.Paths(c.fields)))
	}
	steps, clock := layout.Steps(columns), recording.Samples{Count: len(kept)}
	if samples.Times != nil {
		clock.Times = series.Pick(samples.Times, kept)
		forgetGaps(steps, clock.Times)
	}
	c.meaning, c.pose, c.poseForm = recording.Change, c.fields, layout.Form()
	readings = lists.Map(steps, func(step poses.Column) streams.Reading {
		field := streams.Field{Field: recording.Field{Path: step.Name}, Stream: readings[0].Stream}
		return streams.Reading{Field: field, Column: recording.Column{Numbers: step.Values}, Samples: clock}
	})
	c.fields = fieldsOf(readings)
	return readings, nil
}

// forgetGaps blanks the steps across a time in which the pose was not tracked.
func forgetGaps(steps []poses.Column, times []time.Duration) {
	_, joined, _ := gaps.Find(recording.Samples{}, stats.Indices(len(times)), times, gaps.ForPairs(times, false))
	for _, step := range steps {
		for i := range step.Values {
			if !joined[i] {
				step.Values[i] = math.NaN()
			}
		}
	}
}
