package robotlog

import (
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/invalid"
)

// Split says what a frame may be used for.
type Split uint8

// A log's frames come in this order.
const (
	Train Split = iota
	Validation
	Test
)

var splitNames = []string{"train", "validation", "test"}

func (s Split) String() string { return splitNames[s] }

// MarshalText returns the split's name.
func (s Split) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads "train", "validation" or "test".
func (s *Split) UnmarshalText(text []byte) error {
	i := slices.Index(splitNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not train, validation or test", text)
	}
	*s = Split(i)
	return nil
}

// AssignSplit keeps the last holdout share of the steps for testing, and the
// validation share before those for validation. Each cut moves to the nearest
// start of an episode, unless that would more than halve or double what it
// keeps or leaves. Commands stay as they are: IsPair rules out the pair across
// a cut.
func AssignSplit(steps []Step, holdout, validation float64) {
	test := cut(steps, share(len(steps), holdout))
	validate := cut(steps[:test], share(len(steps), validation))
	for k := range steps {
		switch {
		case k >= test:
			steps[k].Split = Test
		case k >= validate:
			steps[k].Split = Validation
		default:
			steps[k].Split = Train
		}
	}
}

// share is the given part of n frames, but at least one pair.
func share(n int, part float64) int {
	if part <= 0 {
		return 0
	}
	return max(2, int(math.Round(float64(n)*part)))
}

// cut returns where a tail of about the given length starts.
func cut(steps []Step, tail int) int {
	n := len(steps)
	ideal := max(0, n-tail)
	best, least := ideal, n
	for k := 1; k < n; k++ {
		// An episode that alone is the tail may be up to half of the log.
		fits := 2*(n-k) >= tail && 2*k >= ideal &&
			(n-k <= 2*tail || tail > 0 && steps[k].Episode == steps[n-1].Episode && 2*k >= n)
		if distance := max(k-ideal, ideal-k); fits && steps[k].Episode != steps[k-1].Episode && distance < least {
			best, least = k, distance
		}
	}
	return best
}

// CheckSplit refuses shares that AssignSplit cannot keep.
func CheckSplit(holdout, validation float64) error {
	if !(holdout >= 0 && holdout < 1) {
		return invalid.Setting("holdout", "must be at least 0 and below 1")
	}
	if !(validation >= 0 && holdout+validation < 1) {
		return invalid.Setting("validation", "must be at least 0 and, with holdout, leave frames to learn from")
	}
	return nil
}
