package motionmodel

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
)

// version is that of the parameters in the footer.
const version = 1

// Write stores the commands' maps as the rows, which any reader of maps can use, and the rest in the footer.
func (m *Model) Write(path string) (err error) {
	stored := *m.maps
	stored.Kind = model.KindMotion
	if stored.Parameters, err = json.Marshal(m.parameters); err != nil {
		return fmt.Errorf("encoding the motion model: %w", err)
	}
	return stored.Write(path)
}

// Open reads a stored model as a predictor. Chainings other than Composed are the paper's ways of applying a map for
// each command, so they get just the maps.
func Open(path string, chaining predict.Chaining) (predict.Predictor, error) {
	maps, err := model.Read(path)
	if err != nil {
		return nil, err
	}
	m := &Model{maps: maps}
	err = json.Unmarshal(maps.Parameters, &m.parameters)
	maps.Kind, maps.Parameters = model.KindMaps, nil
	if m.Version > version {
		return nil, fmt.Errorf("%s has motion model version %d, but this diffeolab reads up to version %d: upgrade it",
			path, m.Version, version)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: damaged footer: %w", path, err)
	}
	if chaining != predict.Composed {
		return predict.FromMaps(maps, chaining), nil
	}
	m.easel = newEasel(maps.Size)
	m.easel.setLook(&m.Look)
	return m, nil
}

func (m *Model) check() error {
	_, lattice := lattices(m.maps.Size)
	cells, entries := lattice.Pixels(), len(m.Axes)
	if m.Lattice != lattice || len(m.Mean) != 2*cells || entries == 0 || !allOfLength(m.Axes, 2*cells) ||
		len(m.Deviations) != entries || slices.Min(m.Deviations) <= 0 {
		return errors.New("its axes do not fit its frames")
	}
	if m.Look.ScenerySize.IsZero() || len(m.Look.Scenery) != 3*m.Look.ScenerySize.Pixels() {
		return errors.New("its mean frame is not whole")
	}
	if m.ByName && len(m.Values) > 0 && m.maps.Bins == nil {
		return errors.New("it has no bins for its commands")
	}
	in, err := m.read(predict.Action{Command: m.maps.Motions[0].Command})
	if err != nil {
		return err
	}
	before := past{}.then(&move{command: in.command, code: make([]float64, entries)})
	unknownState := func(entry int) bool { return entry < 0 || entry >= len(m.States) }
	hasPlain := false
	for _, r := range m.Regressions {
		if r == nil || slices.ContainsFunc(r.States, unknownState) || r.Recent && !m.Regressions[0].Recent ||
			len(r.Weights) != entries || !allOfLength(r.Weights, len(m.features(r.design, in, before))) ||
			len(r.Errors.Usual) != cells || len(r.Errors.Directions) != cells {
			return errors.New("a regression does not fit its inputs")
		}
		hasPlain = !r.Recent && len(r.States) == 0
	}
	if !hasPlain {
		return errors.New("it has no regression on the command alone")
	}
	return nil
}

func allOfLength(rows [][]float64, n int) bool {
	return !slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != n })
}
