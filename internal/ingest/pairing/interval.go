package pairing

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/numeric/stats"
)

// Pair is two frames of a timeline and the command between them.
type Pair struct {
	From, To int
	Values   []float64
}

// Interval is Δ, the distance between the frames of a pair: a number of frames
// or a time. The zero Interval is unset.
type Interval struct {
	Frames int
	Time   time.Duration
}

func (d Interval) String() string {
	switch {
	case d.Time > 0:
		return d.Time.String()
	case d.Frames > 0:
		return strconv.Itoa(d.Frames) + "f"
	}
	return ""
}

// MarshalText writes what UnmarshalText reads.
func (d Interval) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads frames as "3f" or "3", and a time as "0.2s" or "200ms".
func (d *Interval) UnmarshalText(text []byte) error {
	word := strings.ReplaceAll(strings.ToLower(string(text)), " ", "")
	*d = Interval{}
	count, _, _ := strings.Cut(word, "f")
	if frames, err := strconv.Atoi(count); err == nil && frames > 0 && strings.HasPrefix("frames", word[len(count):]) {
		d.Frames = frames
	} else if duration, err := time.ParseDuration(word); err == nil && duration > 0 {
		d.Time = duration
	} else if word != "" {
		return fmt.Errorf("%q is not an interval: write a number of frames, such as 3f, or a time, such as 0.2s", text)
	}
	return nil
}

// ByInterval chains pairs of frames an interval apart, never across a gap or
// an episode's end. Where a discrete command changes within a pair, the chain
// starts again at the change. A repeated frame neither starts nor ends a pair.
func ByInterval(t *Timeline, s Signal, interval Interval) []Pair {
	var pairs []Pair
	var parts []part
	for from := 0; from+1 < t.Len(); {
		parts = parts[:0]
		to := from
		for ; t.Joined[to] && s.Steps[to] != nil && !t.reaches(from, to, interval); to++ {
			if s.Discrete && !s.Summed && !slices.Equal(s.Steps[to], s.Steps[from]) {
				break
			}
			parts = append(parts, part{s.Steps[to], 1})
		}
		if t.reaches(from, to, interval) && (!t.isFresh(from) || !t.isFresh(to)) {
			to = from
		} else if t.reaches(from, to, interval) {
			pairs = append(pairs, Pair{from, to, combine(parts, s.Summed)})
		}
		from = max(to, from+1)
	}
	return pairs
}

// reaches reports whether frame to is the one nearest to an interval after frame from.
func (t *Timeline) reaches(from, to int, interval Interval) bool {
	if interval.Time == 0 {
		return to-from == interval.Frames
	}
	return to > from && t.Times[to]-t.Times[from]+t.Period/2 >= interval.Time
}

// Usual returns the median time between the frames of the training pairs, in seconds, or 0.
func Usual(t *Timeline, pairs []Pair) float64 {
	var spans []float64
	for _, p := range pairs {
		if t.Times != nil && p.To < t.Train {
			spans = append(spans, (t.Times[p.To] - t.Times[p.From]).Seconds())
		}
	}
	if len(spans) == 0 {
		return 0
	}
	return math.Max(0, stats.Median(spans))
}
