// Package gaps finds where a recording's time jumps, and where its episodes
// start. Logs and series differ only in their Limits: a dropped frame spoils a
// pair, whereas a series goes on across it.
package gaps

import (
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/stats"
)

// Time is a duration, or a number of seconds.
type Time interface{ time.Duration | float64 }

// Limits on the step from one message to the next. The zero value allows any.
type Limits[T Time] struct {
	// Gap is the longest step that joins two messages, and Pause the longest within an episode.
	Gap, Pause T
}

// LongPause is how long a stream may fall silent before it has stopped, at any
// rate. Robots' watchdogs commonly allow as much.
const LongPause = 500 * time.Millisecond

// ForPairs returns the limits for frames that are to be paired. If drops matter
// and the clock is steady, a single dropped frame is a gap.
func ForPairs(times []time.Duration, dropsMatter bool) Limits[time.Duration] {
	const (
		pauseSteps  = 5    // times the upper quartile, which an uneven clock's jitter does not reach
		steadyShare = 0.85 // of steps near the median; the rest may be drops
	)
	steps := Steps(times)
	if len(steps) == 0 {
		return Limits[time.Duration]{}
	}
	period := stats.Median(steps)
	pause := max(pauseSteps*steps[len(steps)*3/4], LongPause)
	if dropsMatter && ShareWithin(steps, period*3/4, period*5/4) >= steadyShare {
		// Midway between a late frame, at 1.25 periods, and a dropped one, at 2.
		return Limits[time.Duration]{period * 8 / 5, pause}
	}
	return Limits[time.Duration]{pause, pause}
}

// SeriesSteps is how many usual steps a series may skip within an episode. It
// is generous because sensors that report unevenly often skip a few.
const SeriesSteps = 10

// ForSeries returns the limits for samples, whose times need not be in order.
// Their usual step is one that nine in ten do not exceed.
func ForSeries(seconds []float64) Limits[float64] {
	reversed := slices.Clone(seconds)
	slices.Reverse(reversed)
	steps := append(Steps(seconds), Steps(reversed)...)
	if len(steps) == 0 {
		return Limits[float64]{}
	}
	slices.Sort(steps)
	pause := SeriesSteps * steps[(len(steps)-1)*9/10]
	return Limits[float64]{pause, pause}
}

// Find numbers the episodes of a stream's kept messages, whose times are given
// unless limits is zero. It also says whether each message is joined to the
// next, and counts the gaps in time.
func Find[T Time](stream recording.Samples, kept []int, times []T, limits Limits[T]) (episodes []int, joined []bool, gaps int) {
	episodes, joined = make([]int, len(kept)), make([]bool, len(kept))
	for k := range len(kept) - 1 {
		this, next := kept[k], kept[k+1]
		ends := stream.Episodes != nil && stream.Episodes[this] != stream.Episodes[next]
		broken := stream.Breaks != nil && stream.Breaks[this] || next != this+1
		if limits.Gap > 0 && !ends {
			if step := max(times[k+1]-times[k], times[k]-times[k+1]); step > limits.Gap {
				ends, broken = step > limits.Pause, true
				gaps++
			}
		}
		joined[k] = !ends && !broken
		episodes[k+1] = episodes[k]
		if ends {
			episodes[k+1]++
		}
	}
	return episodes, joined, gaps
}

// Period is the median step of some times, or 0 if they never advance.
func Period(times []time.Duration) time.Duration {
	if steps := Steps(times); len(steps) > 0 {
		return stats.Median(steps)
	}
	return 0
}

// Steps returns the differences of times that are above zero, sorted.
func Steps[T Time](times []T) []T {
	var steps []T
	for i := 1; i < len(times); i++ {
		if times[i] > times[i-1] {
			steps = append(steps, times[i]-times[i-1])
		}
	}
	slices.Sort(steps)
	return steps
}

// ShareWithin is the share of sorted steps that lie from low to high.
func ShareWithin(sorted []time.Duration, low, high time.Duration) float64 {
	from, _ := slices.BinarySearch(sorted, low)
	to, _ := slices.BinarySearch(sorted, high+1)
	return float64(to-from) / float64(len(sorted))
}
