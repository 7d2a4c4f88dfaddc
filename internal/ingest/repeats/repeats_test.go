package repeats

import (
	"slices"
	"testing"
)

// steady is a robot that is always told to drive, with the given change in each step.
func steady(changes []float64) Steps {
	n := len(changes) + 1
	s := Steps{Changes: append(changes, 0), Joined: slices.Repeat([]bool{true}, n), Train: n}
	s.Commands, s.Joined[n-1] = slices.Repeat([][]float64{{1}}, n), false
	return s
}

func TestNoisyRepeatsCountOnlyFromACameraThatStalls(t *testing.T) {
	if found := Find(steady([]float64{3, 3, 0.5, 3, 3, 3, 3, 3})); slices.Contains(found, true) {
		t.Errorf("a dip alone gives %v", found)
	}
	want := []bool{3: true, 6: true, 8: false}
	if found := Find(steady([]float64{3, 3, 0.5, 3, 3, 0, 3, 3})); !slices.Equal(found, want) {
		t.Errorf("got %v, want %v", found, want)
	}
}

func TestAnEpisodeWhosePictureNeverMovesIsAllRepeats(t *testing.T) {
	s := steady(slices.Concat(slices.Repeat([]float64{0}, 10), slices.Repeat([]float64{4}, 30)))
	s.Joined[9] = false
	for k := range s.Commands {
		s.Commands[k] = []float64{1 + float64(k%3)}
	}
	for k, repeated := range Find(s) {
		if repeated != (k > 0 && k < 10) {
			t.Errorf("frame %d: %v", k, repeated)
		}
	}
}
