package sequence

import (
	"bytes"
	"errors"
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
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
	return &Outcome{describe(actions), given, picture.Image(given.Channels), picture.Certainty()}, nil
}

// describe lists the actions, counting repeats and cutting a long list short.
func describe(actions []predict.Action) string {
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

// SureShare is the share of pixels that count as predicted.
func (o *Outcome) SureShare() float64 {
	sure := 0
	for _, z := range o.Certainty {
		if z >= texel.Sure {
			sure++
		}
	}
	return float64(sure) / float64(len(o.Certainty))
}

// A File is a picture, and what its name ends with.
type File struct {
	Suffix string
	PNG    []byte
}

// Draw returns a figure of the outcome, the predicted frame, and its certainty in shades of grey.
func (o *Outcome) Draw() ([]File, error) {
	size := o.Given.Size
	scale := chart.Scale{Label: "certainty", Ramp: chart.Viridis, Max: 1}
	coloured := chart.Paint(size.Width, size.Height, func(x, y int) color.NRGBA { return scale.At(float64(o.Certainty[y*size.Width+x])) })
	figure, err := pngOf(chart.Figure{
		Title: o.Plan,
		Rows: chart.Grid(3, chart.Picture{Image: o.Given.Standard(), Title: "given"},
			chart.Picture{Image: o.Predicted.Standard(), Title: "predicted"}, chart.Picture{Image: coloured, Title: "certainty"}),
		Keys: []chart.Key{scale},
	})
	if err != nil {
		return nil, err
	}
	grey := frame.New(size, 1)
	for i, z := range o.Certainty {
		grey.Pix[i] = uint8(255*z + 0.5)
	}
	var predicted, certainty bytes.Buffer
	err = errors.Join(o.Predicted.EncodePNG(&predicted), grey.EncodePNG(&certainty))
	return []File{{"", figure}, {"-frame", predicted.Bytes()}, {"-certainty", certainty.Bytes()}}, err
}

func pngOf(figure chart.Figure) (png []byte, err error) {
	dir, err := os.MkdirTemp("", "diffeolab-predict")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := figure.Save(filepath.Join(dir, "figure")); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "figure.png"))
}
