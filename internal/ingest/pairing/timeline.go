// Package pairing decides which frames form pairs, and under which command,
// from frames and commands that may run on different clocks. It sees no pixels.
package pairing

import (
	"fmt"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/store/split"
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
	// Repeated marks the frames that a stalled camera gave again. It may be nil.
	Repeated []bool
	Splits   []robotlog.Split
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

// NewTimeline orders a stream's frames, finds their gaps and episodes, and splits them.
func NewTimeline(frames recording.Samples, clock Clock, holdout, validation float64) (*Timeline, error) {
	t := &Timeline{}
	for i := range frames.Count {
		if clock == Timed && isDisordered(frames.Times, i, t.Times) {
			t.Disordered++
			if t.Disordered > 2+frames.Count/10 { // more than a few slips: the clock itself is wrong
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
	const fewest = 8 // frames from which a rate can be told
	sure := min(n, max(fewest, int(float64(n)*(1-holdout-validation)/2)))
	var limits gaps.Limits[time.Duration]
	if t.Times != nil {
		t.Period = gaps.Period(t.Times[:sure])
		if clock != Paired {
			limits = gaps.ForPairs(t.Times[:sure], clock != Stated)
		}
	}
	t.Episodes, t.Joined, t.Gaps = gaps.Find(frames, t.Messages, t.Times, limits)
	t.Splits = robotlog.Splits(t.Episodes, holdout, validation, split.Near)
	t.Train, _ = slices.BinarySearch(t.Splits, robotlog.Validation)
	return t, nil
}

// isDisordered reports whether frame i is no later than the last one kept, or
// is a lone stamp far ahead that would make all after it seem so.
func isDisordered(times []time.Duration, i int, kept []time.Duration) bool {
	return len(kept) > 0 && times[i] <= kept[len(kept)-1] ||
		i+2 < len(times) && times[i] > times[i+2] && times[i+1] < times[i+2] && (len(kept) == 0 || times[i+1] > kept[len(kept)-1])
}

// isFresh reports whether a frame may start or end a pair.
func (t *Timeline) isFresh(k int) bool { return t.Repeated == nil || !t.Repeated[k] }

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
