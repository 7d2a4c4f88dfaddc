package score

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Sums over overlapping windows are strongly correlated: an interval that took them as independent would cover
// their true mean of zero about half of the time.
func TestIntervalCoversTheMeanOfOverlappingWindows(t *testing.T) {
	const trials, windows, horizon = 1000, 200, 8
	random, covered := rand.New(rand.NewPCG(1, 2)), 0
	for range trials {
		walk, values := make([]float64, windows+horizon), make([]float64, windows)
		for k := 1; k < len(walk); k++ {
			walk[k] = walk[k-1] + random.NormFloat64()
		}
		for k := range values {
			values[k] = walk[k+horizon] - walk[k]
		}
		if s := Summarise(values, horizon); s.Low < 0 && s.High > 0 {
			covered++
		}
	}
	if covered < 920 || covered > 975 {
		t.Errorf("%d of %d intervals cover the mean", covered, trials)
	}
}

func TestUndefinedWindowsAreLeftOut(t *testing.T) {
	s := Summarise([]float64{1, 2, 3, 4, 5, math.NaN(), 6, 7, 8, 9, 10}, 2)
	if s.Count != 10 || s.Mean != 5.5 || math.Abs(s.P10-1.9) > 1e-9 || math.Abs(s.P90-9.1) > 1e-9 || !math.IsNaN(s.Low) {
		t.Errorf("got %+v", s)
	}
}
