// Package motionmodel predicts frames from commands, state and recent motion. A real robot has momentum and sees near
// and far things, so a command alone does not fix the flow; the last few flows show most of what is missing.
//
//  1. The flow of each training pair is measured, and its principal components are its code (measure.go).
//  2. Ridge regression predicts the next code (features.go), from whichever inputs help on left-out pairs (choose.go).
//  3. What the code misses in the last flows is carried on, and the error of each cell is foreseen (course.go, errors.go).
//  4. The expected frame blends the warped frame with blurs of it, by the error foreseen (canvas.go, calibrate.go).
package motionmodel

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
)

// memory is the number of earlier flows that a prediction reads.
const memory = 3

// Model is a predict.Predictor.
type Model struct {
	maps *model.Model
	parameters
	easel *easel
}

// A flow is stored as dx and dy of each cell of the lattice in turn, in the frame's pixels.
type parameters struct {
	Version int        `json:"version"`
	Lattice frame.Size `json:"lattice"`
	// ByName says that the regressions read a command's name or bin, and not its values.
	ByName bool `json:"by_name"`
	// Values is empty if the model takes only names. Otherwise Usual has each named command's mean values.
	Values []column             `json:"values"`
	Usual  map[string][]float64 `json:"usual"`
	States []column             `json:"states"`
	// A code stands for Mean plus its entries times Axes. Deviations are those of the entries in training.
	Mean       []float64   `json:"mean"`
	Axes       [][]float64 `json:"axes"`
	Deviations []float64   `json:"deviations"`
	// Regressions begin with the one that reads most, and end with one that reads only the command.
	Regressions []*regression `json:"regressions"`
	Look        look          `json:"look"`
}

// A column is an entry of the continuous command or of the state, as the training pairs had it.
type column struct {
	Name      string  `json:"name"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	Least     float64 `json:"least"`
	Most      float64 `json:"most"`
}

// standard returns a value in deviations from the mean, and 0 for a missing one. Values further than reach times
// the training range outside it count as that far.
func (c column) standard(value, reach float64) float64 {
	if math.IsNaN(value) || c.Deviation == 0 {
		return 0
	}
	margin := reach * (c.Most - c.Least)
	return (min(max(value, c.Least-margin), c.Most+margin) - c.Mean) / c.Deviation
}

// familiarity is 1 within the training range, and falls to one half at a quarter of the range beyond it.
func (c column) familiarity(value float64) float64 {
	beyond := max(c.Least-value, value-c.Most)
	if !(beyond > 0) {
		return 1
	}
	quarters := 4 * beyond / (c.Most - c.Least)
	return math.Exp2(-quarters * quarters)
}

func names(columns []column) (list []string) {
	for _, c := range columns {
		list = append(list, c.Name)
	}
	return list
}

// Header implements predict.Predictor.
func (m *Model) Header() model.Header {
	header := m.maps.Header
	header.Kind = model.KindMotion
	return header
}

// Inputs implements predict.Predictor.
func (m *Model) Inputs() predict.Inputs {
	inputs := predict.Inputs{ValueNames: names(m.Values), StateNames: names(m.States), StateOptional: true}
	if len(m.Values) == 0 {
		inputs.Commands = m.maps.Commands()
	}
	if m.Regressions[0].Recent {
		inputs.Earlier = memory
	}
	return inputs
}

// CommandMaps implements predict.CommandMapper.
func (m *Model) CommandMaps() (*model.Model, error) { return m.maps, nil }

// An input is an action as the regressions read it.
type input struct {
	// command holds the standardised values, or else 1 for the named command and 0 for the others.
	command []float64
	// familiarity is the command's: see column.
	familiarity float64
	// state is as it was given, or nil.
	state []float64
}

func (m *Model) read(action predict.Action) (in input, err error) {
	in.familiarity = 1
	if len(action.State) > 0 {
		in.state = action.State
	}
	name, values := action.Command, action.Values
	hasValues := len(m.Values) > 0 && len(values) > 0
	if !hasValues {
		if m.maps.Motion(name) == nil {
			return in, &predict.UnknownCommandError{Command: name}
		}
		values = m.Usual[name]
	}
	if len(values) != len(m.Values) || in.state != nil && len(in.state) != len(m.States) {
		return in, fmt.Errorf("the model takes the command values %q and the state %q, but was given %d and %d numbers",
			names(m.Values), names(m.States), len(values), len(in.state))
	}
	if sum := floats.Norm(values, 1); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return in, fmt.Errorf("a command must be finite numbers, not %v", values)
	}
	for i, c := range m.Values {
		in.command = append(in.command, c.standard(values[i], 1))
		if c.Deviation > 0 {
			in.familiarity *= c.familiarity(values[i])
		}
	}
	if m.ByName && hasValues {
		name, err = m.maps.Bins.Name(values)
	}
	if m.ByName && err == nil {
		in.command, err = m.indicate(name)
	}
	return in, err
}

// indicate returns 1 for the named command, and 0 for each of the others.
func (m *Model) indicate(name string) ([]float64, error) {
	i := slices.Index(m.maps.Commands(), name)
	if i < 0 {
		return nil, &predict.UnknownCommandError{Command: name}
	}
	ones := make([]float64, len(m.maps.Motions))
	ones[i] = 1
	return ones, nil
}

// regressionFor returns the regression that reads most of what is at hand.
func (m *Model) regressionFor(hasRecent, hasState bool) *regression {
	return m.Regressions[slices.IndexFunc(m.Regressions, func(r *regression) bool {
		if r.Recent {
			return hasRecent
		}
		return len(r.States) == 0 || hasState
	})]
}

// A move is a command with the flow that followed it, measured or predicted. It is never changed once made.
type move struct {
	command    []float64
	flow, code []float64
}

// measured finds the code that is nearest to a flow where that can be trusted, by weighted least squares.
func (m *Model) measured(command, flow, trust []float64) (*move, error) {
	const ridge = 1e-9 // the normal matrix is near the identity
	n := len(m.Axes)
	normal, right := mat.NewDense(n, n, nil), mat.NewDense(n, 1, nil)
	centred, weighted := floats.SubTo(make([]float64, len(flow)), flow, m.Mean), make([]float64, len(flow))
	for k, axis := range m.Axes {
		floats.MulTo(weighted, axis, trust)
		right.Set(k, 0, floats.Dot(weighted, centred))
		for j, other := range m.Axes[:k+1] {
			normal.Set(k, j, floats.Dot(weighted, other))
			normal.Set(j, k, normal.At(k, j))
		}
	}
	code, err := linalg.Solve(normal, ridge, right)
	if err != nil {
		return nil, err
	}
	return &move{command, flow, mat.Col(nil, 0, code)}, nil
}

// decode sets flow to the one that a code stands for.
func (m *Model) decode(flow, code []float64) {
	copy(flow, m.Mean)
	for k, axis := range m.Axes {
		floats.AddScaled(flow, code[k], axis)
	}
}

// A past holds the last moves, the latest first. The oldest known one stands in for any before it.
type past [memory]*move

func (p past) known() bool { return p[0] != nil }

func (p past) then(next *move) past {
	if !p.known() {
		return past{next, next, next}
	}
	return past{next, p[0], p[1]}
}
