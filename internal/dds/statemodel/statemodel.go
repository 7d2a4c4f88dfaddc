// Package statemodel learns Φ(u, q), which the DDS paper leaves as future work: a map for any continuous command u
// and observable state q.
//
// The displacement φ(s) − s is a Gaussian process in (u, q, s). Its kernel in (u, q) is package gp's, and across the
// image it is a thin plate on a lattice of nodes. Learning tracks single pairs roughly, chooses the kernel from those
// flows, and then fits the weights to the pixels of all pairs at once, from coarse frames to fine. A pass over the
// log only adds to sums of a fixed size.
package statemodel

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/statemodel/gp"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Kind is the kind in a stored model's footer.
const Kind = "state"

// Model gives a map for each action. It is safe for concurrent use.
type Model struct {
	header model.Header
	parameters
}

type parameters struct {
	Version    int      `json:"version"`
	ValueNames []string `json:"value_names"`
	StateNames []string `json:"state_names"`
	Lattice    lattice  `json:"lattice"`
	// Examples has an entry per named command.
	Examples []example `json:"examples"`
	// Processes has one entry if commands are continuous, and otherwise one per example.
	Processes []*process `json:"processes"`
}

// An example is a typical execution of a named command.
type example struct {
	Command string   `json:"command"`
	Pairs   int      `json:"pairs"`
	Point   gp.Point `json:"point"`
}

type process struct {
	Basis *gp.Basis `json:"basis"`
	// Weights holds, for each node, the features' weights in dx and then in dy.
	Weights []float64 `json:"weights"`
	// Amplitude is the prior variance, in squared pixels, that multiplies the kernel.
	Amplitude float64 `json:"amplitude"`
	// Error is the distance in pixels from single pairs' rough flows to a fit that left them out.
	Error float64 `json:"error"`
	// Tolerance is the expected error, in pixels, at which certainty is one half.
	Tolerance float64  `json:"tolerance"`
	Regions   []region `json:"regions"`
}

// A region sums the evidence of the pairs whose features are nearest to its centre. At each node, Squares over
// Information is the squared displacement that would explain the differences left in them.
type region struct {
	Centre      []float64 `json:"centre"`
	Squares     []float64 `json:"squares"`
	Information []float64 `json:"information"`
}

func (p *process) flow(features []float64) []float64 {
	weights := mat.NewDense(len(p.Weights)/len(features), len(features), p.Weights)
	return linalg.Mul(weights, mat.NewDense(len(features), 1, features)).RawMatrix().Data
}

// closeness weights each region by the inverse fourth power of its distance.
func (p *process) closeness(features []float64) []float64 {
	weights := make([]float64, len(p.Regions))
	for i, r := range p.Regions {
		squared := linalg.SquaredDistance(features, r.Centre) + 1e-3
		weights[i] = 1 / (squared * squared)
	}
	return weights
}

// errors returns, at each node, the expected error e in pixels and the certainty 2^−(e/tolerance)⁴. e² is the scatter
// of similar training pairs about the fit plus the process's own variance, which grows away from the data. The curve
// is flat at first because scatter includes sensor noise, which should not wear certainty down over a long plan.
func (p *process) errors(point gp.Point, features []float64) []float64 {
	const unknown = 10 // tolerances
	n := len(p.Regions[0].Squares)
	squares, information, field := make([]float64, n), make([]float64, n), make([]float64, 0, 2*n)
	for i, weight := range p.closeness(features) {
		floats.AddScaled(squares, weight, p.Regions[i].Squares)
		floats.AddScaled(information, weight, p.Regions[i].Information)
	}
	variance := 2 * p.Amplitude * p.Basis.Variance(point, features)
	for node := range n {
		e := math.Sqrt(squares[node]/information[node]+variance) / p.Tolerance
		if !(e < unknown) {
			e = unknown
		}
		field = append(field, e*p.Tolerance, math.Exp2(-e*e*e*e))
	}
	return field
}

// Inputs describes the actions that Map reads.
func (m *Model) Inputs() predict.Inputs {
	inputs := predict.Inputs{ValueNames: m.ValueNames, StateNames: m.StateNames}
	if len(m.ValueNames) == 0 {
		for _, e := range m.Examples {
			inputs.Commands = append(inputs.Commands, e.Command)
		}
	}
	return inputs
}

// Map returns the forward map of an action. An action without values stands for the mean of its named command's.
// A missing (NaN) entry of the state is taken to be typical, and leaves no certainty.
func (m *Model) Map(action predict.Action) (*model.Map, error) {
	p, values := m.Processes[0], action.Values
	if len(m.ValueNames) == 0 || len(values) == 0 {
		i := slices.IndexFunc(m.Examples, func(e example) bool { return e.Command == action.Command })
		if i < 0 {
			return nil, &predict.UnknownCommandError{Command: action.Command}
		}
		p, values = m.processOf(i), m.Examples[i].Point[:len(m.ValueNames)]
	}
	if len(values) != len(m.ValueNames) || len(action.State) != len(m.StateNames) {
		return nil, fmt.Errorf("the model takes the command values %q and the state %q, but was given %d and %d numbers",
			m.ValueNames, m.StateNames, len(values), len(action.State))
	}
	point, missing := slices.Concat(values, action.State), false
	for d := len(values); d < len(point); d++ {
		if math.IsNaN(point[d]) {
			point[d], missing = m.Examples[0].Point[d], true
		}
	}
	if !(floats.Norm(point, 1) < 1e100) {
		return nil, fmt.Errorf("a command and a state must be finite numbers, not %v", point)
	}
	phi := m.mapAt(p, point)
	if missing {
		clear(phi.Certainty)
	}
	return phi, nil
}

func (m *Model) processOf(example int) *process {
	if len(m.ValueNames) > 0 {
		return m.Processes[0]
	}
	return m.Processes[example]
}

func (m *Model) mapAt(p *process, point gp.Point) *model.Map {
	size := m.header.Size
	features, pixels := p.Basis.Features(point), m.Lattice.atPixels(size)
	flow, errors := p.flow(features), p.errors(point, features)
	for i, d := range flow {
		flow[i] = min(max(d, -1e6), 1e6) // an absurd command must not overflow single precision
	}
	field := func(values []float64, which int) []float32 {
		out := make([]float32, size.Pixels())
		pixels.fill(out, values, which)
		return out
	}
	phi := &model.Map{
		Size: size, WrapX: m.header.WrapX, X: field(flow, 0), Y: field(flow, 1),
		Error: field(errors, 0), Certainty: field(errors, 1), Residual: make([]float32, size.Pixels()),
	}
	for y := range size.Height {
		for x := range size.Width {
			i := y*size.Width + x
			phi.X[i], phi.Y[i] = phi.X[i]+float32(x), phi.Y[i]+float32(y)
			if !phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
				phi.Certainty[i] = 0
			}
		}
	}
	return phi
}

// Predictor predicts frames with the model's maps.
func (m *Model) Predictor(chaining predict.Chaining) predict.Predictor {
	return predictor{predict.FromMapFunc(m.header, m.Inputs(), chaining, m.Map), m}
}

type predictor struct {
	predict.Predictor
	model *Model
}

func (p predictor) Map(action predict.Action) (*model.Map, error) { return p.model.Map(action) }
func (p predictor) CommandMaps() (*model.Model, error)            { return p.model.Maps(nil) }
