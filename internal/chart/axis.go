package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// Axis is one direction of a plot. Its zero value is linear and fits the data.
type Axis struct {
	Label    string
	Log      bool
	Min, Max *float64
	// Categories name the positions 0, 1, 2 and so on. On the y axis they run
	// downwards.
	Categories []string
	// Ticks are the values to label, if not round numbers or, on x, all categories.
	Ticks []float64
	// Whole keeps ticks to whole numbers.
	Whole bool
	// Bare leaves out the ticks, for coordinates whose values mean nothing.
	Bare bool
	// Unlabelled leaves out the categories' names, which a neighbour shows.
	Unlabelled bool

	// LowMargin is extra room below the data, as a share of their range.
	LowMargin float64

	data interval
}

type interval struct{ lo, hi float64 }

func emptySpan() interval { return interval{math.Inf(1), math.Inf(-1)} }

func (s interval) empty() bool { return s.lo > s.hi }

func (s *interval) include(values ...float64) {
	for _, v := range values {
		if finite(v) {
			s.lo, s.hi = min(s.lo, v), max(s.hi, v)
		}
	}
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// spacing is a plot.Normalizer that gives NaN, where gonum's would panic, for
// what a log axis cannot show.
type spacing struct{ log bool }

func (s spacing) Normalize(lo, hi, x float64) float64 {
	return (s.forward(x) - s.forward(lo)) / (s.forward(hi) - s.forward(lo))
}

func (s spacing) forward(x float64) float64 {
	switch {
	case !s.log:
		return x
	case x <= 0:
		return math.NaN()
	}
	return math.Log(x)
}

func (s spacing) back(x float64) float64 {
	if s.log {
		return math.Exp(x)
	}
	return x
}

// Beyond these sizes, the arithmetic of ticks would overflow.
const tiny, huge = 1e-100, 1e100

func (s spacing) drawable(span interval) interval {
	least := -huge
	if s.log {
		least = tiny
	}
	return interval{min(max(span.lo, least), huge), min(max(span.hi, least), huge)}
}

// span returns the ends of the axis: the data and a margin, unless given.
func (a Axis) span() interval {
	if len(a.Categories) > 0 {
		return interval{-0.5, float64(len(a.Categories)) - 0.5}
	}
	s, data := spacing{a.Log}, a.data
	for _, end := range []*float64{a.Min, a.Max} {
		if end != nil {
			data.include(*end)
		}
	}
	if data.empty() || a.Log && data.hi <= 0 {
		data = interval{1, 1}
	} else if a.Log && data.lo <= 0 {
		data.lo = data.hi / 1000
	}
	if a.Min != nil {
		data.lo = *a.Min
	}
	if a.Max != nil {
		data.hi = *a.Max
	}
	data = s.drawable(data)
	lo, hi := s.forward(data.lo), s.forward(data.hi)
	const clearance = 0.05 // Keeps the outermost markers off the frame.
	margin := clearance * (hi - lo)
	if margin <= 1e-12*max(math.Abs(hi), tiny) { // A single value.
		margin = 0.5
		if !a.Log && math.Abs(hi) > tiny {
			margin = 0.2 * math.Abs(hi)
		}
		return interval{s.back(lo - margin), s.back(hi + margin)}
	}
	if a.Min == nil {
		data.lo = s.back(lo - margin - a.LowMargin*(hi-lo))
	}
	if a.Max == nil {
		data.hi = s.back(hi + margin)
	}
	return data
}

// mostSteps keeps the ticks, and their grid lines, from crowding the data.
const mostSteps = 7

// ticks returns the ticks of an axis of that length, whose labels each take
// up room(label) along it.
func (a Axis) ticks(span interval, length vg.Length, room func(string) vg.Length) plot.ConstantTicks {
	if a.Bare || !(span.hi > span.lo) {
		return nil
	}
	fit := func(ticks []plot.Tick) bool {
		end := vg.Length(math.Inf(-1))
		for _, tick := range ticks {
			if tick.IsMinor() {
				continue
			}
			at := length * vg.Length(spacing{a.Log}.Normalize(span.lo, span.hi, tick.Value))
			half := room(tick.Label) / 2
			if at-half < end {
				return false
			}
			end = at + half
		}
		return true
	}
	if len(a.Ticks) > 0 {
		if ticks := labelled(slices.Sorted(slices.Values(a.Ticks)), span); fit(ticks) {
			return ticks
		}
	}
	const nearlyLinear = 4 // Below this ratio, too few of a decade's round values are in view.
	if a.Log && span.hi/span.lo > nearlyLinear {
		return logTicks(span, fit)
	}
	exponent := int(math.Floor(math.Log10((span.hi - span.lo) / mostSteps)))
	if a.Whole {
		exponent = max(exponent, 0)
	}
	for i := 0; ; i++ {
		step := []float64{1, 2, 5}[i%3] * math.Pow10(exponent+i/3)
		if (span.hi-span.lo)/step > mostSteps {
			continue
		}
		var values []float64
		for n := range mostSteps + 2 {
			values = append(values, (math.Floor(span.lo/step)+float64(n))*step)
		}
		if ticks := labelled(values, span); fit(ticks) || i > 12 {
			return ticks
		}
	}
}

// logTicks labels several values in each decade, or else every few decades.
func logTicks(span interval, fit func([]plot.Tick) bool) []plot.Tick {
	const mostDecades = 8 // Minor ticks would merge over more.
	first, last := int(math.Floor(math.Log10(span.lo))), int(math.Ceil(math.Log10(span.hi)))
	for try := 0; ; try++ {
		digits := [][]int{{1, 2, 3, 5, 7}, {1, 2, 5}, {1}}[min(try, 2)]
		every := max(try-1, 1)
		var major []float64
		var minor []plot.Tick
		for exponent := first; exponent <= last; exponent++ {
			for digit := 1; digit <= 9; digit++ {
				switch value := float64(digit) * math.Pow10(exponent); {
				case slices.Contains(digits, digit) && exponent%every == 0:
					major = append(major, value)
				case value >= span.lo && value <= span.hi && last-first <= mostDecades:
					minor = append(minor, plot.Tick{Value: value})
				}
			}
		}
		if ticks := labelled(major, span); len(ticks) <= mostSteps && fit(ticks) {
			return append(ticks, minor...)
		}
	}
}

// labelled returns ticks at those values that lie in the span. All are written
// in one notation, with the fewest digits that place them well.
func labelled(values []float64, span interval) []plot.Tick {
	const (
		rounding  = 1e-9 // A tick this near the axis's end, relatively, is on it.
		positions = 500  // The eye tells about this many places along an axis apart.
	)
	slack := rounding * min(span.hi-span.lo, max(math.Abs(span.lo), math.Abs(span.hi)))
	values = slices.DeleteFunc(values, func(v float64) bool {
		return v < span.lo-min(slack, rounding*math.Abs(v)) || v > span.hi+slack
	})
	powers := slices.ContainsFunc(values, extreme)
	ticks := make([]plot.Tick, len(values))
	for digits := 4; digits <= 15; digits++ {
		faithful := true
		for i, v := range values {
			ticks[i] = plot.Tick{Value: v, Label: format(v, digits, powers)}
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', digits-1, 64), 64)
			faithful = faithful && math.Abs(rounded-v) <= (span.hi-span.lo)/positions
		}
		if faithful {
			break
		}
	}
	return ticks
}

// extreme reports whether x is shorter as a power of ten. 0.001 is not, however it was rounded.
func extreme(x float64) bool { return x != 0 && (math.Abs(x) < 0.00099 || math.Abs(x) >= 1e5) }

// Number writes x to that many significant digits, as a figure prints it:
// 0.25, −3 or 2×10⁻⁵.
func Number(x float64, digits int) string { return format(x, digits, extreme(x)) }

func format(x float64, digits int, powers bool) string {
	if !finite(x) {
		return map[string]string{"NaN": "undefined", "+Inf": "∞", "-Inf": "−∞"}[fmt.Sprint(x)]
	}
	scientific := strconv.FormatFloat(x+0, 'e', digits-1, 64)
	plain := func(s string) string {
		rounded, _ := strconv.ParseFloat(s, 64)
		return strings.Replace(strconv.FormatFloat(rounded, 'f', -1, 64), "-", "−", 1)
	}
	if !powers || x == 0 {
		return plain(scientific)
	}
	mantissa, exponent, _ := strings.Cut(scientific, "e")
	power := "10" + strings.Map(func(r rune) rune {
		if r == '−' {
			return '⁻'
		}
		return []rune("⁰¹²³⁴⁵⁶⁷⁸⁹")[r-'0']
	}, plain(exponent))
	if plain(mantissa) == "1" {
		return power
	}
	return plain(mantissa) + "×" + power
}
