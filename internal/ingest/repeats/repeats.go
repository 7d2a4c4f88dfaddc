// Package repeats finds the frames that a stalled camera gave again. The picture
// stops dead, as it also does when a robot stands still, so the commands decide.
package repeats

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

// Steps describes a recording. Step k leads from frame k to frame k+1.
type Steps struct {
	// Changes are the mean absolute differences of the frames' thumbnails, in grey levels.
	Changes []float64
	// Joined is false across a gap or an episode's end, and at the last frame.
	Joined []bool
	// Commands act in their steps, and are nil where unknown. Discrete ones are alike only if equal.
	Commands [][]float64
	Discrete bool
	// States has a column for each value that the robot measured at the frames.
	States [][]float64
	// Train is the number of training frames, which alone show what commands usually do.
	Train int
}

const (
	// codecNoise is the most that a repeated frame changes by when a lossy video encodes it again.
	codecNoise = 1
	// abrupt is the factor by which the change falls and rises around a stall. A body slows more gently.
	abrupt = 8
	// leastChange keeps that factor meaningful for frames that are equal to the bit.
	leastChange = 0.02
	// catchesUp is how much larger the step after a stall is than those near it. Twice
	// the motion changes a picture by less than twice as much.
	catchesUp = 1.4
)

// run is the steps from first up to end, in which the picture is quiet.
type run struct{ first, end int }

type finder struct {
	Steps
	// quiet is the change below which two frames may be one.
	quiet float64
	// known are some training steps with commands, whose values have the given spreads.
	known   []int
	spreads []float64
}

// Find marks the frames that repeat the one before.
func Find(s Steps) []bool {
	repeated := make([]bool, len(s.Changes))
	const mostKnown = 1000 // enough for a dozen neighbours to be near
	known := lists.Where(stats.Indices(s.Train-1), func(k int) bool { return s.Joined[k] && s.Commands[k] != nil })
	if len(known) == 0 {
		return repeated
	}
	f := finder{Steps: s, known: stats.Stratify(known, mostKnown)}
	f.quiet = min(codecNoise, stats.Quantile(f.changesOf(f.known), 0.9)/abrupt)
	f.spreads = binning.Spreads(lists.Map(f.known, func(k int) []float64 { return s.Commands[k] }))
	// A robot at the end of its travel also stops dead under a command to move. So
	// it takes proof, in most of the stops, that this camera is one that stalls.
	suspects := lists.Where(f.deadStops(), func(r run) bool { return f.shouldMove(r) && !f.isMeasuredStill(r) })
	isInTraining := func(r run) bool { return r.end < s.Train-1 }
	// A body that turns back also stands for a step, but seldom, and not to the bit.
	const seldom, fewest = 0.01, 3
	isSlight := func(r run) bool { return r.end == r.first+1 && s.Changes[r.first] >= leastChange }
	if float64(len(lists.Where(lists.Where(suspects, isSlight), isInTraining))) < max(fewest, seldom*float64(len(known))) {
		suspects = slices.DeleteFunc(suspects, isSlight)
	}
	inTraining := lists.Where(suspects, isInTraining)
	stallsInTraining, stalls := f.mostlyMovedOn(inTraining), f.mostlyMovedOn(suspects)
	for _, r := range suspects {
		if stallsInTraining || stalls && !isInTraining(r) || f.isFrozen(r) {
			copy(repeated[r.first+1:], slices.Repeat([]bool{true}, r.end-r.first))
		}
	}
	for k := 0; k < len(repeated) && stallsInTraining; k++ {
		if f.isDip(k) {
			repeated[k+1] = true
		}
	}
	return repeated
}

// isDip recognises a repeat that falls on a video's key frame, whose noise hides how dead the stop is.
func (f finder) isDip(k int) bool {
	const deep = 2.5 // more than a body's speed changes by, and back, within two frames
	if !f.has(k-1) || !f.has(k) || !f.has(k+1) || f.Changes[k] < leastChange || f.Changes[k] >= codecNoise {
		return false
	}
	return min(f.Changes[k-1], f.Changes[k+1]) >= max(codecNoise, deep*f.Changes[k])
}

func (f finder) changesOf(steps []int) []float64 {
	return lists.Map(steps, func(k int) float64 { return f.Changes[k] })
}

func (f finder) has(k int) bool { return k >= 0 && k < len(f.Joined) && f.Joined[k] }

// dwarfs reports whether a change is of another order than that in a quiet step, and is
// more than a key frame, between which a video of a still scene repeats itself exactly.
func (f finder) dwarfs(change float64, k int) bool {
	return change >= max(codecNoise, abrupt*max(f.Changes[k], leastChange))
}

// deadStops lists the quiet runs that motion neither fades into nor grows out of.
func (f finder) deadStops() []run {
	var stops []run
	for k := 0; k < len(f.Changes); k++ {
		r := run{k, k}
		for f.has(r.end) && f.Changes[r.end] < f.quiet {
			r.end++
		}
		if r.end == k {
			continue
		}
		if (!f.has(k-1) || f.dwarfs(f.Changes[k-1], k)) && (!f.has(r.end) || f.dwarfs(f.Changes[r.end], r.end-1)) {
			stops = append(stops, r)
		}
		k = r.end
	}
	return stops
}

// shouldMove reports whether most of a run's commands move the picture elsewhere.
func (f finder) shouldMove(r run) bool {
	const tried, nearest = 5, 12
	elsewhere := lists.Where(f.known, func(k int) bool { return k < r.first || k >= r.end })
	votes := 0
	for _, i := range stats.Thin(stats.Indices(r.end-r.first), tried) {
		k := r.first + i
		if f.Commands[k] == nil || len(elsewhere) == 0 {
			continue
		}
		// A command of zero may mean to stop, so only its equals tell.
		reach := 0.0
		if !f.Discrete && !pairing.IsZero(f.Commands[k]) {
			distances := lists.Map(elsewhere, func(other int) float64 { return f.distance(k, other) })
			slices.Sort(distances)
			reach = distances[min(nearest, len(distances))-1]
		}
		alike := lists.Where(elsewhere, func(other int) bool { return f.distance(k, other) <= reach })
		// The upper quartile, since many of those may be repeats too.
		if f.dwarfs(stats.Quantile(f.changesOf(alike), 0.75), k) {
			votes++
		} else {
			votes--
		}
	}
	return votes > 0
}

// distance between two steps' commands is about 1 for unrelated ones.
func (f finder) distance(a, b int) float64 {
	return math.Sqrt(robotlog.SquaredDistance(f.Commands[a], f.Commands[b], f.spreads) / float64(2*len(f.spreads)))
}

// isMeasuredStill reports whether the state stops with the picture, and starts with it.
func (f finder) isMeasuredStill(r run) bool {
	changes := func(from, to int) bool {
		return slices.ContainsFunc(f.States, func(state []float64) bool { return math.Abs(state[to]-state[from]) > 0 })
	}
	return !changes(r.first, r.end) && f.has(r.end) && changes(r.end, r.end+1)
}

// isFrozen reports whether a picture never moves from one gap to the next, whatever the command.
func (f finder) isFrozen(r run) bool {
	given := lists.Where(f.Commands[r.first:r.end], func(c []float64) bool { return c != nil })
	return !f.has(r.first-1) && !f.has(r.end) && len(slices.CompactFunc(given, slices.Equal)) > 2
}

func (f finder) mostlyMovedOn(stops []run) bool {
	ended := lists.Where(stops, func(r run) bool { return f.has(r.end) })
	return len(ended) > 0 && 2*len(lists.Where(ended, f.movedOn)) >= len(ended)
}

// movedOn reports whether the robot must have been moving during a run: the picture
// starts again with no new command, or it jumps to catch up.
func (f finder) movedOn(r run) bool {
	const alike = 0.5
	if f.Commands[r.end-1] != nil && f.Commands[r.end] != nil {
		if d := f.distance(r.end-1, r.end); d == 0 || d < alike && !f.Discrete {
			return true
		}
	}
	near := lists.Where([]int{r.first - 1, r.end + 1}, f.has)
	return len(near) > 0 && f.Changes[r.end] > catchesUp*slices.Max(f.changesOf(near))
}
