package score

import (
	"context"
	"errors"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/seen"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// The names of parts.
const (
	Validation = "validation"
	Test       = "test"
	// Unseen frames are not held out by their log, but the model was not learned from them.
	Unseen = "unseen"
	// InSample frames are those that the model was learned from.
	InSample = "in-sample"
	// All frames may be of either kind.
	All = "all"
)

// A Part is the windows that are scored together.
type Part struct {
	Name   string
	Starts []int
}

// A Division tells the windows of a log that a model has seen from those that it has not.
type Division struct {
	log *robotlog.Log
	// Unknown says that the model does not record what it was learned from, and the log holds nothing out.
	Unknown bool
	seen    []bool // by start
}

// Divide finds the windows of up to longest steps that hold a frame from which the model was learned.
// A model that does not record those is taken to come from the log's training frames.
func Divide(ctx context.Context, log *robotlog.Log, header model.Header, longest int) (d Division, err error) {
	d = Division{log: log}
	if header.Training == nil {
		d.seen = lists.Map(log.Steps, func(step robotlog.Step) bool { return step.Split == robotlog.Train })
		d.Unknown = !slices.Contains(d.seen, false)
		return d, nil
	}
	if d.seen, err = seen.Frames(ctx, header.Training, log); err != nil {
		return d, err
	}
	ahead := 0 // steps to the next frame that was seen
	for k := len(d.seen) - 1; k >= 0; k-- {
		ahead++
		if d.seen[k] {
			ahead = 0
		} else if !robotlog.IsPair(log.Steps, k) {
			ahead = longest + 1
		}
		d.seen[k] = ahead <= longest
	}
	return d, nil
}

// Seen lists the starts in the given splits whose windows the model has seen.
func (d Division) Seen(splits ...robotlog.Split) []int {
	return lists.Where(Starts(d.log, splits...), func(k int) bool { return d.seen[k] })
}

func (d Division) unseen(split robotlog.Split) []int {
	return lists.Where(Starts(d.log, split), func(k int) bool { return !d.seen[k] })
}

// NameAt returns the name of the part in which a start belongs.
func (d Division) NameAt(k int) string {
	switch split := d.log.Steps[k].Split; {
	case d.Unknown:
		return All
	case d.seen[k]:
		return InSample
	case split == robotlog.Train:
		return Unseen
	default:
		return split.String()
	}
}

var errNoPairs = errors.New("the log has no pair of frames to predict")

// Parts returns the parts of the "held-out", the "training" or "all" frames. The one that counts most comes last.
// If there are no held-out frames that the model has not seen, the best that there are stand in for them.
func (d Division) Parts(frames string) ([]Part, error) {
	training := []Part{{InSample, d.Seen(robotlog.Train)}, {Unseen, d.unseen(robotlog.Train)}}
	if d.Unknown {
		training[0].Name = All
	}
	choices := [][]Part{training}
	switch frames {
	case "all":
		choices = [][]Part{{{All, Starts(d.log, robotlog.Train, robotlog.Validation, robotlog.Test)}}}
	case "held-out":
		choices = [][]Part{
			{{Validation, d.unseen(robotlog.Validation)}, {Test, d.unseen(robotlog.Test)}},
			training[1:],
			{{InSample, d.Seen(robotlog.Validation, robotlog.Test)}},
			training[:1],
		}
	}
	for _, choice := range choices {
		if parts := lists.Where(choice, func(p Part) bool { return len(p.Starts) > 0 }); len(parts) > 0 {
			return parts, nil
		}
	}
	return nil, errNoPairs
}

// Spare returns the starts on which to tune baselines: the log's training frames outside the parts. If there are
// none, it is the scored frames themselves, which can only favour the baselines.
func (d Division) Spare(parts []Part) []int {
	scored := slices.Concat(lists.Map(parts, func(p Part) []int { return p.Starts })...)
	slices.Sort(scored)
	spare := lists.Where(Starts(d.log, robotlog.Train), func(k int) bool {
		_, isScored := slices.BinarySearch(scored, k)
		return !isScored
	})
	if len(spare) == 0 {
		return scored
	}
	return spare
}
