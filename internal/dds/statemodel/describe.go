package statemodel

import "example.com/diffeolab/internal/dds/model"

// A Description says what was chosen for a named command's process.
type Description struct {
	Command  string
	Pairs    int
	Features int
	// Scatter is the distance in pixels from single pairs' rough flows to a fit that left them out.
	Scatter float64
	// Lengths holds the length scale of each entry of the state, in its own units. It is infinite if the entry is ignored.
	Lengths []float64
	// Certainty is the map's mean certainty at the command's mean values and median state.
	Certainty float64
}

// Describe has an entry for each named command.
func (m *Model) Describe() []Description {
	descriptions := make([]Description, len(m.Examples))
	for i, e := range m.Examples {
		p := m.processOf(i)
		d := Description{Command: e.Command, Pairs: e.Pairs, Features: p.Basis.Len(), Scatter: p.Error}
		for _, rate := range p.Basis.Kernel.Rates {
			d.Lengths = append(d.Lengths, 1/rate)
		}
		d.Certainty = model.Mean(m.mapAt(p, e.Point).Certainty)
		descriptions[i] = d
	}
	return descriptions
}
