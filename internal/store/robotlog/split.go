package robotlog

import (
	"fmt"
	"slices"

	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/split"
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

// AssignSplit sets each step's Split by Splits. Commands stay as they are:
// IsPair rules out the pair across a cut.
func AssignSplit(steps []Step, holdout, validation float64, rule split.Rule) {
	episodes := lists.Map(steps, func(step Step) int { return step.Episode })
	for k, side := range Splits(episodes, holdout, validation, rule) {
		steps[k].Split = side
	}
}

// Splits keeps about the last holdout share of some frames for testing, and the
// validation share before those for validation. It is given each frame's episode.
func Splits(episodes []int, holdout, validation float64, rule split.Rule) []Split {
	n := len(episodes)
	test := split.AtEpisode(episodes, framesIn(n, holdout), rule)
	train := split.AtEpisode(episodes[:test], framesIn(n, validation), rule)
	return slices.Concat(
		slices.Repeat([]Split{Train}, train),
		slices.Repeat([]Split{Validation}, test-train),
		slices.Repeat([]Split{Test}, n-test))
}

// framesIn is the length of a share of n frames, but at least one pair.
func framesIn(n int, share float64) int {
	if share <= 0 {
		return 0
	}
	return max(2, split.Length(n, share))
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
