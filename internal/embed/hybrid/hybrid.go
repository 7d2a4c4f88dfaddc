// Package hybrid predicts frames with a DDS where that is certain, and with warping elsewhere.
//
// A pixel is w·DDS + (1 − w)·warping. w depends on the horizon, on the class of the DDS's certainty, and on the
// novelty of the place to warping. It has the least error on training frames that warping had not seen, and rises to 1 in
// a scene that warping does not recognise.
package hybrid

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warpmodel"
	"example.com/diffeolab/internal/numeric/texel"
)

// Kind is the kind in a stored model's footer.
const Kind = "hybrid"

// Model is a DDS, a warping model of the same commands, and how to blend them.
type Model struct {
	maps    *model.Model
	warping *warpmodel.Model
	blend   blend
}

// Reliance is the DDS's mean share of the held-back pixels at a horizon.
func (m *Model) Reliance(horizon int) float64 { return m.blend.at(horizon).Reliance }

// Predictor predicts frames with the model.
func (m *Model) Predictor(chaining predict.Chaining) predict.Predictor {
	return &predictor{m, predict.FromMaps(m.maps, chaining)}
}

type predictor struct {
	*Model
	dds predict.Predictor
}

func (p *predictor) Header() model.Header {
	header := p.warping.Header()
	header.Kind = Kind
	return header
}

func (p *predictor) Inputs() predict.Inputs { return p.warping.Inputs() }

func (p *predictor) CommandMaps() (*model.Model, error) { return p.maps, nil }

func (p *predictor) NewRollout() predict.Rollout {
	return &rollout{both: both{p.dds.NewRollout(), p.warping.Follow()}, model: p.Model, out: predict.NewPicture(p.maps.Size)}
}

// both takes the two models along one plan.
type both struct {
	dds     predict.Rollout
	warping *warpmodel.Rollout
}

func (b both) start(first *predict.Picture) {
	b.dds.Start(first)
	b.warping.Start(first)
}

// step leaves both plans as they were if the command is unknown, since the models know the same ones.
func (b both) step(action predict.Action) error {
	if err := b.warping.Step(action); err != nil {
		return err
	}
	return b.dds.Step(action)
}

type rollout struct {
	both
	model *Model
	steps int
	out   *predict.Picture
}

func (r *rollout) Start(first *predict.Picture) {
	r.start(first)
	r.steps = 0
}

func (r *rollout) Step(action predict.Action) error {
	err := r.step(action)
	if err == nil {
		r.steps++
	}
	return err
}

func (r *rollout) Picture() *predict.Picture {
	if r.steps == 0 {
		return r.dds.Picture()
	}
	excess := r.warping.ExcessError() / (r.model.warping.Record.Variance + 1e-9)
	shares := r.model.blend.at(r.steps).shares(r.warping.Novelty(), excess)
	moved, decoded := r.dds.Picture().Pixels, r.warping.Picture().Pixels
	for i := range r.out.Pixels {
		a, b := &moved[i], &decoded[i]
		w := float32(shares[classOf(a[texel.Certainty])])
		r.out.Pixels[i] = texel.Texel{w*a[0] + (1-w)*b[0], w*a[1] + (1-w)*b[1], w*a[2] + (1-w)*b[2], w*a[3] + (1-w)*b[3]}
	}
	return r.out
}
