package statemodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
)

// version is that of the parameters in the footer.
const version = 1

// Write stores the model's typical Maps, which any reader of maps can show, with the processes in the footer.
func (m *Model) Write(path string) error {
	typical, err := m.Maps(nil)
	if err != nil {
		return err
	}
	typical.Kind = Kind
	if typical.Parameters, err = json.Marshal(m.parameters); err != nil {
		return fmt.Errorf("encoding the Gaussian process: %w", err)
	}
	return typical.Write(path)
}

// Maps returns each named command's maps at its mean values and the given state. An entry of the state that is not
// given has its median over the command's training pairs.
func (m *Model) Maps(state map[string]float64) (*model.Model, error) {
	for _, name := range slices.Sorted(maps.Keys(state)) {
		if !slices.Contains(m.StateNames, name) {
			return nil, fmt.Errorf("the model has no state %q, only %q", name, m.StateNames)
		}
	}
	fixed := &model.Model{Header: m.header}
	fixed.Kind = model.KindMaps
	for _, e := range m.Examples {
		action := predict.Action{Command: e.Command, State: slices.Clone(e.Point[len(m.ValueNames):])}
		for d, name := range m.StateNames {
			if value, given := state[name]; given {
				action.State[d] = value
			}
		}
		forward, err := m.Map(action)
		if err != nil {
			return nil, err
		}
		motion := model.Motion{Command: e.Command, Forward: *forward, Inverse: forward.Invert()}
		unmeasured := slices.Repeat([]float32{float32(math.NaN())}, forward.Pixels()) // no pair has just this map
		motion.Forward.Residual, motion.Inverse.Residual = unmeasured, unmeasured
		fixed.Motions = append(fixed.Motions, motion)
	}
	return fixed, nil
}

// Read loads what Write stored.
func Read(path string) (*Model, error) {
	header, err := model.ReadHeader(path)
	if err != nil {
		return nil, err
	}
	if header.Kind != Kind {
		return nil, fmt.Errorf("%s holds a model of kind %q, not %q", path, header.Kind, Kind)
	}
	m := &Model{header: header}
	m.header.Parameters = nil
	err = json.Unmarshal(header.Parameters, &m.parameters)
	if m.Version > version {
		return nil, fmt.Errorf("%s has state model version %d, but this diffeolab reads up to version %d: upgrade it", path, m.Version, version)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: damaged footer: %w", path, err)
	}
	return m, nil
}

// Open reads a stored model as a predictor.
func Open(path string, chaining predict.Chaining) (predict.Predictor, error) {
	m, err := Read(path)
	if err != nil {
		return nil, err
	}
	return m.Predictor(chaining), nil
}

func (m *Model) check() error {
	values, states, processes := len(m.ValueNames), len(m.StateNames), len(m.Examples)
	if values > 0 {
		processes = 1
	}
	side := func(nodes int) bool { return nodes >= 2 && nodes <= fineCells+1 }
	if m.header.Size.Check() != nil || !side(m.Lattice.Columns) || !side(m.Lattice.Rows) ||
		processes == 0 || len(m.Processes) != processes ||
		slices.ContainsFunc(m.Examples, func(e example) bool { return len(e.Point) != values+states }) {
		return errors.New("its size, lattice, commands and processes do not agree")
	}
	n := m.Lattice.nodes()
	for _, p := range m.Processes {
		if p == nil || p.Basis == nil {
			return errors.New("a process is missing")
		}
		if err := p.Basis.Check(values, states); err != nil {
			return err
		}
		wrongSize := func(r region) bool {
			return len(r.Centre) != p.Basis.Len() || len(r.Squares) != n || len(r.Information) != n
		}
		if len(p.Weights) != 2*n*p.Basis.Len() || len(p.Regions) == 0 || slices.ContainsFunc(p.Regions, wrongSize) || p.Tolerance <= 0 {
			return errors.New("a process's weights do not fit its lattice")
		}
	}
	return nil
}
