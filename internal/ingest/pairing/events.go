package pairing

import (
	"slices"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/lists"
)

// Event is a command at the moment that it is given.
type Event struct {
	// Step is that of the last frame at or before the command.
	Step   int
	Values []float64
}

// IsSparse reports whether the training commands come well apart, as single orders do.
func (m Messages) IsSparse(t *Timeline) bool {
	given := lists.Where(m.Training(t).Rows, func(row []float64) bool { return row != nil })
	return 3*len(given) <= t.Train
}

// Events lists the commands that were given, lag steps later. In a stream that
// repeats its command, only a change is one; so it always is for targets.
func (m Messages) Events(t *Timeline, meaning recording.Meaning, lag int) []Event {
	var events []Event
	var last []float64
	repeats := !m.IsSparse(t) && meaning != recording.Change
	for i, row := range m.Rows {
		step, values := i, row
		if m.Times != nil {
			step, _ = slices.BinarySearch(t.Times, m.Times[i]+1)
			step--
		}
		if meaning == recording.Target {
			values = difference(row, last)
		}
		step += lag
		if values != nil && step >= 0 && step+1 < t.Len() && (!repeats || !slices.Equal(row, last)) {
			events = append(events, Event{step, values})
		}
		if row != nil || repeats {
			last = row
		}
	}
	return events
}

// IsZero reports whether a numeric command asks for no motion.
func IsZero(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != 0 })
}

// ByCommands pairs the last frames before successive commands, as Nilsson and
// Censi do for their arm.
func ByCommands(t *Timeline, events []Event) []Pair {
	var pairs []Pair
	for i := 0; i+1 < len(events); i++ {
		from, to := events[i].Step, events[i+1].Step
		alone := i == 0 || events[i-1].Step < from
		if alone && to > from && !slices.Contains(t.Joined[from:to], false) {
			pairs = append(pairs, Pair{from, to, events[i].Values})
		}
	}
	return pairs
}

// WithoutStops leaves out the commands that only end a motion: zeros, and names
// that in training mostly arrive while the camera moves.
func WithoutStops(t *Timeline, events []Event, named bool, moving []bool) []Event {
	balance := map[float64]int{}
	for _, e := range events {
		switch {
		case !named || e.Step == 0 || e.Step >= t.Train:
		case moving[e.Step-1]:
			balance[e.Values[0]]++
		default:
			balance[e.Values[0]]--
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool {
		return named && balance[e.Values[0]] > 0 || !named && IsZero(e.Values)
	})
}

// ByStillness pairs the last still frame before a command with a still frame
// after the motion that it causes, as Nilsson and Censi do for their pan-tilt
// camera. Moving[k] says that the image changes in step k. The second frame is
// the first still one or, if the camera then rests until the next pair, that
// pair's first, so that pairs chain. Further commands during a motion are added
// if they are summed, and otherwise spoil the pair.
func ByStillness(t *Timeline, events []Event, moving []bool, summed bool) []Pair {
	var pairs []Pair
	for len(events) > 0 {
		from, next := events[0].Step, t.Len()
		if len(events) > 1 {
			next = events[1].Step
		}
		to := from
		for t.Joined[to] && !moving[to] && to < next {
			to++
		}
		moved := t.Joined[to] && (to < next || from == next)
		for moved && t.Joined[to] && moving[to] {
			to++
		}
		parts := []part{{events[0].Values, 1}}
		for events = events[1:]; moved && len(events) > 0 && events[0].Step < to; events = events[1:] {
			parts = append(parts, part{events[0].Values, 1})
		}
		startsStill := from == 0 || !t.Joined[from-1] || !moving[from-1]
		if !moved || to == from || !startsStill || !t.Joined[to] || len(parts) > 1 && !summed {
			continue
		}
		if n := len(pairs); n > 0 && t.rests(pairs[n-1].To, from, moving) {
			pairs[n-1].To = from
		}
		pairs = append(pairs, Pair{from, to, combine(parts, summed)})
	}
	return pairs
}

// rests reports whether the camera stays still from one frame to a later one on the same side of the split.
func (t *Timeline) rests(from, to int, moving []bool) bool {
	return t.Splits[from] == t.Splits[to] && !slices.Contains(t.Joined[from:to], false) && !slices.Contains(moving[from:to], true)
}

// StillLimit is the change between frames below which the camera is still: the
// paper's twice the mean of a calibration, for which the quietest fifth of the
// given changes stands in. Changes are mean absolute differences in grey levels.
func StillLimit(changes []float64) float64 {
	const noiseless = 0.1 // a floor for cameras without noise, whose still frames are equal
	quiet := slices.Sorted(slices.Values(changes))[:(len(changes)+4)/5]
	sum := 0.0
	for _, change := range quiet {
		sum += change
	}
	return max(noiseless, 2*sum/float64(max(1, len(quiet))))
}
