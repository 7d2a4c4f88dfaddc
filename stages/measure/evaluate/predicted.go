package evaluate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
)

// predictedFrames is the predictor that reads what another program predicted, from a file for each window.
type predictedFrames struct {
	size     frame.Size
	horizons []int
	locate   func(name string) string
}

func (p *predictedFrames) Header() model.Header        { return model.Header{Size: p.size} }
func (p *predictedFrames) Inputs() predict.Inputs      { return predict.Inputs{} }
func (p *predictedFrames) NewRollout() predict.Rollout { return &replay{predictedFrames: p} }

// replay implements score.Replay.
type replay struct {
	*predictedFrames
	start, steps int
	picture      *predict.Picture
}

func (r *replay) Start(first *predict.Picture) { r.picture, r.steps = first, 0 }
func (r *replay) Seek(start int)               { r.start = start }
func (r *replay) Picture() *predict.Picture    { return r.picture }

func (r *replay) Step(predict.Action) error {
	r.steps++
	if !slices.Contains(r.horizons, r.steps) {
		return nil
	}
	name := fmt.Sprintf("%d-%d.png", r.start, r.steps)
	data, err := os.ReadFile(r.locate(name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the predicted frames lack %s, the frame %s after the log's row %d, counting from 0; "+
			"every window needs one, so set horizons to those that were predicted", name, steps(r.steps), r.start)
	}
	if err != nil {
		return err
	}
	im, err := frame.Decode(data)
	if err != nil {
		return fmt.Errorf("the predicted frame %s: %w", name, err)
	}
	if im.Size != r.size {
		return fmt.Errorf("the predicted frame %s has %v pixels, and the log's have %v", name, im.Size, r.size)
	}
	r.picture = predict.PictureOf(im, false)
	return nil
}
