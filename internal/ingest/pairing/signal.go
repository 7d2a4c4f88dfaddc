package pairing

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Messages are the commands as they were recorded.
type Messages struct {
	// Rows has each message's values, or nil where it has none.
	Rows [][]float64
	// Times is nil if row i belongs to the image stream's message i.
	Times []time.Duration
	// Named commands have one value, the number of a name.
	Named bool
	// Measured values are where the robot is, and not where it is to go next.
	Measured bool
}

// OnTimeline returns the messages in order of time or, if they have none, a row per frame.
// A message within a tenth of a period of a frame moves onto it: clocks round differently.
func (m Messages) OnTimeline(t *Timeline) Messages {
	out := Messages{Named: m.Named, Measured: m.Measured}
	if m.Times == nil {
		out.Rows = lists.Map(t.Messages, func(i int) []float64 { return m.Rows[i] })
		return out
	}
	order := stats.Indices(len(m.Rows))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.Times[a], m.Times[b]) })
	out.Times = make([]time.Duration, 0, len(order))
	for _, i := range order {
		at := m.Times[i]
		if k, _ := slices.BinarySearch(t.Times, at-t.Period/10); k < t.Len() && t.Times[k] <= at+t.Period/10 {
			at = t.Times[k]
		}
		out.Rows, out.Times = append(out.Rows, m.Rows[i]), append(out.Times, at)
	}
	return out
}

// Training returns the messages that precede the last training frame. Like the
// methods below, it is for the result of OnTimeline.
func (m Messages) Training(t *Timeline) Messages {
	n := max(0, t.Train-1)
	if m.Times != nil {
		n, _ = slices.BinarySearch(m.Times, t.Times[n])
		m.Times = m.Times[:n]
	}
	m.Rows = m.Rows[:n]
	return m
}

// IsPerFrame reports whether the training frames have a message each, at their own times.
func (m Messages) IsPerFrame(t *Timeline) bool {
	times := m.Training(t).Times
	on := lists.Where(times, func(at time.Duration) bool {
		_, found := slices.BinarySearch(t.Times, at)
		return found
	})
	return m.Times == nil || 10*len(on) >= 8*t.Train && 10*len(times) <= 11*t.Train
}

// Signal is the command during each step of a timeline, or nil where there is none.
type Signal struct {
	Steps [][]float64
	// Summed commands add up over a pair, and the others are averaged.
	Summed bool
	// Discrete commands must not change within a pair.
	Discrete bool
}

// Signal works out the command of each step.
func (m Messages) Signal(t *Timeline, meaning recording.Meaning) Signal {
	s := Signal{Steps: m.Rows, Summed: meaning == recording.Change || meaning == recording.Target, Discrete: m.Named}
	switch {
	case meaning == recording.Target:
		s.Steps = m.changes(t)
	case m.Times != nil:
		s.Steps = m.integrate(t, s.Summed)
	}
	return s
}

// ends returns when each message stops applying: at the next one, unless a
// stream that repeats itself at a steady rate has fallen silent.
func (m Messages) ends(t *Timeline) []time.Duration {
	train := m.Training(t)
	steps, repeats := gaps.Steps(train.Times), 0
	for i := 1; i < len(train.Rows); i++ {
		if slices.Equal(train.Rows[i], train.Rows[i-1]) {
			repeats++
		}
	}
	period, silence := time.Duration(0), time.Duration(math.MaxInt64)
	const (
		fewestSteps = 8   // from which a rate can be told
		steadyShare = 0.8 // of steps near the median; the rest may be silences
		missed      = 3   // periods: a lost message or two is no silence
	)
	if len(steps) >= fewestSteps {
		period = stats.Median(steps)
		// A fast stream is periodic even if its values never repeat; a slow one may list only changes.
		if gaps.ShareWithin(steps, period/2, period*3/2) >= steadyShare && (10*repeats > len(steps) || period <= 2*t.Period) {
			silence = max(missed*period, gaps.LongPause)
		}
	}
	ends := make([]time.Duration, len(m.Times))
	for i, start := range m.Times {
		ends[i] = max(start, t.Times[t.Len()-1])
		if i+1 < len(ends) {
			ends[i] = m.Times[i+1]
		}
		if ends[i]-start > silence {
			ends[i] = start + period
		}
	}
	return ends
}

// leastCover is the share of a step for which its command must be known.
const leastCover = 2.0 / 3

// integrate weighs each message by its overlap with each step.
func (m Messages) integrate(t *Timeline, summed bool) [][]float64 {
	steps, ends, first := make([][]float64, t.Len()), m.ends(t), 0
	for k := range t.Len() - 1 {
		from, to := t.Times[k], t.Times[k+1]
		for first < len(ends) && ends[first] <= from && m.Times[first] < from {
			first++
		}
		var parts []part
		covered := 0.0
		for i := first; i < len(ends) && m.Times[i] < to; i++ {
			overlap := float64(min(to, ends[i]) - max(from, m.Times[i]))
			switch length := float64(ends[i] - m.Times[i]); {
			case m.Rows[i] == nil:
				continue
			case summed && length == 0:
				parts = append(parts, part{m.Rows[i], 1})
			case summed:
				parts = append(parts, part{m.Rows[i], overlap / length})
			case overlap > 0:
				parts = append(parts, part{m.Rows[i], overlap})
			}
			covered += overlap
		}
		switch need := leastCover * float64(to-from); {
		case covered < need:
		case m.Named:
			steps[k] = dominant(parts, need)
		default:
			steps[k] = combine(parts, summed)
		}
	}
	return steps
}

// part is a command with its weight in a step or a pair.
type part struct {
	values []float64
	weight float64
}

// combine returns the weighted sum or mean. The mean of equal commands is exactly that command.
func combine(parts []part, summed bool) []float64 {
	first := parts[0]
	if !summed && !slices.ContainsFunc(parts, func(p part) bool { return !slices.Equal(p.values, first.values) }) {
		return first.values
	}
	out, total := make([]float64, len(first.values)), 0.0
	for _, p := range parts {
		floats.AddScaled(out, p.weight, p.values)
		total += p.weight
	}
	for d := 0; d < len(out) && !summed; d++ {
		out[d] /= total
	}
	return out
}

// dominant returns the name that has at least the given weight, or nil.
func dominant(parts []part, need float64) []float64 {
	weights := map[float64]float64{}
	for _, p := range parts {
		weights[p.values[0]] += p.weight
		if weights[p.values[0]] >= need {
			return p.values
		}
	}
	return nil
}

// changes turns position targets into how far the target moved during each step.
func (m Messages) changes(t *Timeline) [][]float64 {
	// before[k] is the target in force just before frame k.
	before := make([][]float64, t.Len())
	if m.Times == nil {
		copy(before[min(1, len(before)):], m.Rows)
	} else {
		ends := m.ends(t)
		for k, at := range t.Times {
			next := at
			if m.Measured {
				next++ // one taken with the frame counts too
			}
			if i, _ := slices.BinarySearch(m.Times, next); i > 0 && ends[i-1] >= at {
				before[k] = m.Rows[i-1]
			}
		}
	}
	steps := make([][]float64, t.Len())
	for k := range t.Len() - 1 {
		if m.Measured && m.Times != nil || k > 0 && t.Episodes[k-1] == t.Episodes[k] {
			steps[k] = difference(before[k+1], before[k])
		}
	}
	return steps
}

func difference(a, b []float64) []float64 {
	if a == nil || b == nil {
		return nil
	}
	return combine([]part{{a, 1}, {b, -1}}, true)
}

// Delayed returns the signal as it acts on the frames: lag steps later, within each episode.
func (s Signal) Delayed(t *Timeline, lag int) Signal {
	steps := make([][]float64, len(s.Steps))
	for k := range steps {
		if from := k - lag; from >= 0 && from < len(steps) && t.Episodes[from] == t.Episodes[k] {
			steps[k] = s.Steps[from]
		}
	}
	s.Steps = steps
	return s
}

// StateAt returns a measurement at each frame: the nearest in time or, in a
// stream with long pauses, the latest. Times is nil if the values are aligned with the frames.
func StateAt(t *Timeline, times []time.Duration, values []float64) []float64 {
	m := Messages{Times: slices.Clone(times[:0])} // nil only if times is
	for i, v := range values {
		if times == nil || !math.IsNaN(v) {
			m.Rows = append(m.Rows, values[i:i+1])
			if times != nil {
				m.Times = append(m.Times, times[i])
			}
		}
	}
	m = m.OnTimeline(t)
	out := slices.Repeat([]float64{math.NaN()}, t.Len())
	for k := 0; k < len(out) && len(m.Rows) > 0; k++ {
		i := k
		if times != nil {
			next, _ := slices.BinarySearch(m.Times, t.Times[k]+1)
			i = max(0, next-1)
			if next < len(m.Times) && m.Times[next]-m.Times[i] <= gaps.LongPause && m.Times[next]-t.Times[k] < t.Times[k]-m.Times[i] {
				i = next
			}
		}
		out[k] = m.Rows[i][0]
	}
	return out
}
