// Package pairing decides which frames form pairs, and under which command,
// from frames and commands that may run on different clocks. It sees no pixels.
package pairing

import (
	"fmt"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/store/robotlog"
)

// Timeline is a stream's frames in order. Step k leads from frame k to frame k+1.
type Timeline struct {
	// Messages has each frame's position in its stream.
	Messages []int
	// Times is nil if the frames have none.
	Times []time.Duration
	// Episodes count from 0.
	Episodes []int
	// Joined[k] says that step k crosses neither a gap nor an episode's end.
	Joined []bool
	Splits []robotlog.Split
	// Train is the number of training frames, which come first.
	Train int
	// Period is the median time from frame to frame, or 0.
	Period time.Duration
	// Disordered frames were left out, and Gaps were found in the times of the rest.
	Disordered, Gaps int
}

// Clock says how far the times of frames are relied on.
type Clock uint8

const (
	// Timed frames find their commands by time, so their times must ascend.
	Timed Clock = iota
	// Aligned frames come with their commands, and times only reveal gaps.
	Aligned
	// Stated frames come with what the robot did between them, however long
	// that took. Only a long pause is a gap.
	Stated
	// Paired frames are explicit pairs, and times mean nothing.
	Paired
)

// longPause is how long a stream may fall silent before it has stopped, at any
// rate. Robots' watchdogs commonly allow as much.
const longPause = 500 * time.Millisecond

// NewTimeline orders a stream's frames, finds their gaps and episodes, and splits them.
func NewTimeline(frames recording.Samples, clock Clock, holdout, validation float64) (*Timeline, error) {
	t := &Timeline{}
	for i := range frames.Count {
		if clock == Timed && isDisordered(frames.Times, i, t.Times) {
			if t.Disordered++; t.Disordered > 2+frames.Count/10 {
				return nil, fmt.Errorf("the frames' times stand still or run backwards, as at frame %d (%v after the first), so commands cannot be matched to them",
					i, frames.Times[i]-frames.Times[0])
			}
			continue
		}
		t.Messages = append(t.Messages, i)
		if frames.Times != nil {
			t.Times = append(t.Times, frames.Times[i])
		}
	}
	n := len(t.Messages)
	// The split depends on the episodes, so the rate is taken from frames that are sure to be for training.
	sure := min(n, max(8, int(float64(n)*(1-holdout-validation)/2)))
	var gap, pause time.Duration
	if t.Times != nil {
		t.Period, gap, pause = gapLimits(t.Times[:sure], clock)
	}
	t.Episodes, t.Joined = make([]int, n), make([]bool, n)
	for k := range n - 1 {
		this, next := t.Messages[k], t.Messages[k+1]
		ends := frames.Episodes != nil && frames.Episodes[this] != frames.Episodes[next]
		broken := frames.Breaks != nil && frames.Breaks[this] || next != this+1
		if t.Period > 0 && clock != Paired && !ends {
			if step := (t.Times[k+1] - t.Times[k]).Abs(); step > gap {
				ends, broken, t.Gaps = step > pause, true, t.Gaps+1
			}
		}
		t.Episodes[k+1], t.Joined[k] = t.Episodes[k], !ends && !broken
		if ends {
			t.Episodes[k+1]++
		}
	}
	t.split(holdout, validation)
	return t, nil
}

// isDisordered reports whether frame i is no later than the last one kept, or
// is a lone stamp far ahead that would make all after it seem so.
func isDisordered(times []time.Duration, i int, kept []time.Duration) bool {
	return len(kept) > 0 && times[i] <= kept[len(kept)-1] ||
		i+2 < len(times) && times[i] > times[i+2] && times[i+1] < times[i+2] && (len(kept) == 0 || times[i+1] > kept[len(kept)-1])
}

// gapLimits returns the usual step, the longest that may be paired, and the longest within an episode.
func gapLimits(times []time.Duration, clock Clock) (period, gap, pause time.Duration) {
	steps := positiveSteps(times)
	if len(steps) == 0 {
		return 0, 0, 0
	}
	period = steps[len(steps)/2]
	pause = max(5*steps[len(steps)*3/4], longPause)
	// On a steady clock, one dropped frame doubles the motion of a step.
	if clock != Stated && shareWithin(steps, period*3/4, period*5/4) >= 0.85 {
		return period, period * 8 / 5, pause
	}
	return period, pause, pause
}

// Period is the median step of some times, or 0 if they never advance.
func Period(times []time.Duration) time.Duration {
	period, _, _ := gapLimits(times, Stated)
	return period
}

// positiveSteps returns the differences of times that are above zero, sorted.
func positiveSteps(times []time.Duration) []time.Duration {
	var steps []time.Duration
	for i := 1; i < len(times); i++ {
		if times[i] > times[i-1] {
			steps = append(steps, times[i]-times[i-1])
		}
	}
	slices.Sort(steps)
	return steps
}

func shareWithin(sorted []time.Duration, low, high time.Duration) float64 {
	from, _ := slices.BinarySearch(sorted, low)
	to, _ := slices.BinarySearch(sorted, high+1)
	return float64(to-from) / float64(len(sorted))
}

func (t *Timeline) split(holdout, validation float64) {
	steps := make([]robotlog.Step, t.Len())
	for k := range steps {
		steps[k].Episode = t.Episodes[k]
	}
	robotlog.AssignSplit(steps, holdout, validation)
	t.Splits = make([]robotlog.Split, len(steps))
	for k, step := range steps {
		if t.Splits[k] = step.Split; step.Split == robotlog.Train {
			t.Train++
		}
	}
}

// Len is the number of frames.
func (t *Timeline) Len() int { return len(t.Messages) }

// Seconds is frame k's time from the first frame or, without times, its position.
func (t *Timeline) Seconds(k int) float64 {
	if t.Times == nil {
		return float64(t.Messages[k])
	}
	return (t.Times[k] - t.Times[0]).Seconds()
}

// Hold returns, for each of the times, the episode of the last message at or
// before it. It carries a table's episodes over to a video's frames.
func Hold(messages recording.Samples, times []time.Duration) []int {
	episodes, i := make([]int, len(times)), 0
	for k, at := range times {
		// Containers round their stamps to the millisecond.
		for i+1 < messages.Count && messages.Times[i+1] <= at+time.Millisecond {
			i++
		}
		episodes[k] = messages.Episodes[i]
	}
	return episodes
}
