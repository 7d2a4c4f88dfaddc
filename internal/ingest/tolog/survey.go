package tolog

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/ingest/motion"
	"example.com/diffeolab/internal/ingest/repeats"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// motionSample is the motion in a sample of the training steps.
type motionSample struct {
	steps   []int
	motions []motion.Motion
	// flow is how well the commands explain it, once their meaning and lag are settled.
	flow motion.Fit
}

// The sample is this many stretches of this many frames, or all the training frames if those are fewer.
// Stretches are long against any lag, and spread out so that one dull part of a log does not decide.
const stretches, stretchFrames = 5, 300

// survey decodes the frames, keeping them for the log. It measures how much the
// image changes in every step, and how it moves in the sample.
func (p *planner) survey(ctx context.Context) error {
	t, s := p.timeline, &motionSample{}
	isSampled := func(k int) bool { return k < t.Train && k*stretches%t.Train < stretches*stretchFrames }
	p.sample, p.changes = s, make([]float64, t.Len())
	var last motion.Thumbnail
	var sampled [][2]motion.Thumbnail
	err := framestream.Survey(ctx, p.images, t.Messages, p.options.Scratch, motion.Shrink, func(k int, next motion.Thumbnail) {
		if k > 0 && t.Joined[k-1] {
			p.changes[k-1] = motion.Change(last, next)
			if isSampled(k-1) && isSampled(k) {
				s.steps, sampled = append(s.steps, k-1), append(sampled, [2]motion.Thumbnail{last, next})
			}
		}
		last = next
	})
	if err != nil {
		return err
	}
	s.motions = make([]motion.Motion, len(sampled))
	return parallel.For(ctx, len(sampled), func(j int) error {
		s.motions[j] = motion.Between(sampled[j][0], sampled[j][1])
		return nil
	})
}

// findRepeats marks the frames that a stalled camera repeated, takes their steps
// out of the sample, and reports whether there are any.
func (p *planner) findRepeats(timing timing) bool {
	t, s := p.timeline, p.sample
	signal := p.signal(timing.meaning).Delayed(t, timing.lag)
	repeated := repeats.Find(repeats.Steps{
		Changes: p.changes, Joined: t.Joined, Train: t.Train,
		Commands: signal.Steps, Discrete: signal.Discrete && !signal.Summed, States: p.state,
	})
	count := len(lists.Where(repeated, func(is bool) bool { return is }))
	if count == 0 {
		return false
	}
	t.Repeated = repeated
	p.notes = append(p.notes, fmt.Sprintf("The camera stalled: %s the one before while the robot moves, the first being frame %d. "+
		"They are left out of pairs (--repeats keep uses them).",
		english.Plural(count, "frame repeats", "frames repeat"), t.Messages[slices.Index(repeated, true)]))
	kept := lists.Where(stats.Indices(len(s.steps)), func(i int) bool { return !repeated[s.steps[i]+1] })
	s.steps, s.motions = series.Pick(s.steps, kept), series.Pick(s.motions, kept)
	return true
}

// freshEvery is the number of frames from one new picture to the next in which most of the training frames' change happens.
func (p *planner) freshEvery() int {
	t := p.timeline
	if t.Repeated == nil {
		return 1
	}
	change, last := make([]float64, longestInterval), 0
	for k := 1; k < t.Train; k++ {
		if !t.Repeated[k] {
			if k-last < len(change) {
				change[k-last] += p.changes[k-1]
			}
			last = k
		}
	}
	return max(1, floats.MaxIdx(change))
}
