// Package warpmodel is the model of the kind "warping", which predicts frames. It embeds a frame in a few hidden
// coordinates, by Diffeomorphic Warping or auto's charts, adds each command's step there, and decodes the result.
//
// Such a model remembers what is out of view and handles motion that depends on the pose, but it knows only the
// scene that it was learned in.
package warpmodel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/texel"
)

// Kind is the kind in a stored model's footer.
const Kind = "warping"

// Model predicts frames through hidden coordinates. It is a predict.Predictor.
type Model struct {
	header model.Header
	parameters
	reduce  *linalg.PCA
	chart   *chart
	decoder *decoder
	// prototypes holds a picture of DecodeSize for each of the decoder's centres.
	prototypes [][]float32
}

type parameters struct {
	Channels int `json:"channels"`
	// Frames are embedded at ReadingSize and decoded at DecodeSize.
	ReadingSize frame.Size `json:"reading_size"`
	DecodeSize  frame.Size `json:"decode_size"`
	Commands    []string   `json:"commands"`
	Record      record     `json:"record"`
}

// A record is how a model did on training frames that were held back from it, in squared grey levels.
type record struct {
	// Errors is the mean squared error at each horizon from 1.
	Errors []float64 `json:"errors"`
	// Variance is the mean frame's error.
	Variance float64 `json:"variance"`
	// Half of the frames were decoded from their own coordinates to within Typical, and nine in ten to within Familiar.
	Typical  float64 `json:"typical"`
	Familiar float64 `json:"familiar"`
}

// A chart maps principal components to coordinates in which the commands' steps have unit covariance.
type chart struct {
	warping *warping.Model
	whiten  *mat.Dense
	steps   *mat.Dense // a row per command
}

func (c *chart) embed(components *mat.Dense) (*mat.Dense, error) {
	x, err := c.warping.Apply(warping.Series{Readings: components})
	if err != nil {
		return nil, err
	}
	return linalg.Mul(x, c.whiten.T()), nil
}

// Header implements predict.Predictor.
func (m *Model) Header() model.Header { return m.header }

// Inputs implements predict.Predictor.
func (m *Model) Inputs() predict.Inputs { return predict.Inputs{Commands: m.Commands} }

// Dim is the number of hidden coordinates.
func (m *Model) Dim() int { return m.chart.warping.Dim() }

// Step returns the length of a command's step, where a typical one's is the root of Dim.
func (m *Model) Step(command int) float64 { return floats.Norm(m.chart.steps.RawRowView(command), 2) }

// NewRollout implements predict.Predictor.
func (m *Model) NewRollout() predict.Rollout { return m.Follow() }

// Follow is NewRollout with its concrete type.
func (m *Model) Follow() *Rollout {
	r := &Rollout{model: m, values: make([]float32, len(m.prototypes[0])), out: predict.NewPicture(m.header.Size)}
	if size := m.header.Size; size != m.DecodeSize {
		r.small, r.sources = make([]texel.Texel, m.DecodeSize.Pixels()), make([]texel.Texel, size.Pixels())
		source := func(i, from, to int) float32 { return (float32(i)+0.5)*float32(from)/float32(to) - 0.5 }
		for i := range r.sources {
			r.sources[i][0] = source(i%size.Width, m.DecodeSize.Width, size.Width)
			r.sources[i][1] = source(i/size.Width, m.DecodeSize.Height, size.Height)
			r.sources[i][texel.Certainty] = 1
		}
	}
	return r
}

// A Rollout follows a plan in the hidden coordinates.
type Rollout struct {
	model          *Model
	first, out     *predict.Picture
	position       []float64
	steps          int
	ownError       float64 // of the first frame, decoded from its own coordinates
	failure        error
	values         []float32
	small, sources []texel.Texel // for enlarging
}

// Start implements predict.Rollout.
func (r *Rollout) Start(first *predict.Picture) {
	m := r.model
	im, reading := first.Image(m.Channels).Resize(m.DecodeSize), mat.NewDense(1, len(m.reduce.Mean), nil)
	widen(reading.RawRowView(0), im.Resize(m.ReadingSize).Pix)
	x, err := m.chart.embed(m.reduce.Project(reading))
	r.first, r.steps, r.failure = first, 0, err
	if err != nil {
		return
	}
	r.position = x.RawRowView(0)
	m.decoder.weights(r.position).mix(r.values, m.prototypes)
	r.ownError = meanSquare(probe(r.values), probe(im.Pix))
}

// ExcessError is how much worse, in squared grey levels, the first frame decodes than familiar ones do. Predictions
// from it can be expected to be that much worse too.
func (r *Rollout) ExcessError() float64 { return max(0, r.ownError-r.model.Record.Familiar) }

// Novelty rises from 0 to 1 as the plan starts from, or leads to, a place that the training frames do not cover. Nearly
// all of a good model's large errors are made there.
func (r *Rollout) Novelty() float64 {
	const wholly = 4 // times the usual distance, in either measure, at which novelty reaches 1
	start := math.Sqrt(r.ownError / (2*r.model.Record.Typical + 1e-9))
	return min(max(start, r.model.decoder.weights(r.position).remoteness, 1)-1, wholly-1) / (wholly - 1)
}

// Step implements predict.Rollout.
func (r *Rollout) Step(action predict.Action) error {
	if r.failure != nil {
		return r.failure
	}
	c := slices.Index(r.model.Commands, action.Command)
	if c < 0 {
		return &predict.UnknownCommandError{Command: action.Command}
	}
	floats.Add(r.position, r.model.chart.steps.RawRowView(c))
	r.steps++
	return nil
}

// Picture implements predict.Rollout. Certainty is the same at all pixels: the share of the frames' variance that a
// prediction this far ahead, from a frame with this excess error, is expected to explain. It fades where the plan
// has led beyond the decoder's centres, since the picture there is only that of the nearest place known.
func (r *Rollout) Picture() *predict.Picture {
	if r.steps == 0 {
		return r.first
	}
	m := r.model
	expected := m.Record.Errors[min(r.steps, len(m.Record.Errors))-1] + r.ExcessError()
	mixture := m.decoder.weights(r.position)
	beyond := max(0, mixture.remoteness-1)
	certainty := float32(max(0, 1-expected/(m.Record.Variance+1e-9)) * math.Exp(-beyond*beyond/2))
	mixture.mix(r.values, m.prototypes)
	pixels, next := r.out.Pixels, m.Channels/3
	if r.small != nil {
		pixels = r.small
	}
	for i := range pixels {
		v := r.values[i*m.Channels:]
		pixels[i] = texel.Texel{clip(v[0]), clip(v[next]), clip(v[2*next]), certainty}
	}
	if r.small != nil {
		texel.Warp(r.out.Pixels, r.small, m.DecodeSize.Width, r.sources)
	}
	return r.out
}

func clip(v float32) float32 {
	if v > 0 { // which NaN is not
		return min(v, 255)
	}
	return 0
}

func widen(dst []float64, pix []uint8) {
	for i, v := range pix {
		dst[i] = float64(v)
	}
}

// probe picks up to 768 of a picture's values, spread by the golden ratio. They stand for the whole picture wherever
// an error is only estimated.
func probe[Value uint8 | float32](picture []Value) []Value {
	const count, inverseGolden = 768, 0x9E3779B9 // of 2³²
	if len(picture) <= count {
		return picture
	}
	picked := make([]Value, count)
	for i := range picked {
		picked[i] = picture[uint64(uint32(i)*inverseGolden)*uint64(len(picture))>>32]
	}
	return picked
}
