package sequence

import (
	"fmt"
	"strings"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// An Outcome is what a predictor expects to see after a plan.
type Outcome struct {
	Plan             string // in words
	Given, Predicted frame.Image
	Certainty        []float32
}

// Follow predicts from an image of any size.
func Follow(p predict.Predictor, given frame.Image, actions []predict.Action) (*Outcome, error) {
	given = given.Resize(p.Header().Size)
	rollout := p.NewRollout()
	rollout.Start(predict.PictureOf(given, p.Header().Sensor.Kind != robotlog.Camera))
	for _, action := range actions {
		if err := rollout.Step(action); err != nil {
			return nil, err
		}
	}
	picture := rollout.Picture()
	return &Outcome{Describe(actions), given, picture.Image(given.Channels), picture.Certainty()}, nil
}

// Describe lists the actions, counting repeats and cutting a long list short.
func Describe(actions []predict.Action) string {
	const listed = 6
	word := func(a predict.Action) string {
		if a.Command == "" {
			return fmt.Sprint(a.Values)
		}
		return a.Command
	}
	var words []string
	for first, end := 0, 0; first < len(actions); first = end {
		if len(words) == listed {
			return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(actions)-first)
		}
		text := word(actions[first])
		for end < len(actions) && word(actions[end]) == text {
			end++
		}
		if end-first > 1 {
			text = fmt.Sprintf("%s ×%d", text, end-first)
		}
		words = append(words, text)
	}
	return strings.Join(words, ", ")
}
