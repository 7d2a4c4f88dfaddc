package predict

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/texel"
)

// Chaining says how the maps of a plan are applied.
type Chaining string

const (
	// Composed maps warp the first frame once, so it is blurred once.
	Composed Chaining = "composed"
	// Repeated warping applies each map to the last prediction, as the paper's authors did.
	Repeated Chaining = "repeated"
)

// A Mapper is a Predictor that moves the pixels by one map for each action.
type Mapper interface {
	Predictor
	Map(Action) (*model.Map, error)
}

// Maps is the Predictor of a model with one map per command.
type Maps struct {
	Mapper
	Model *model.Model
}

// FromMaps predicts with one map per command.
func FromMaps(m *model.Model, chaining Chaining) *Maps {
	packed := make(map[string]model.Packed, len(m.Motions))
	for _, motion := range m.Motions {
		packed[motion.Command] = motion.Forward.Pack(nil)
	}
	mapOf := func(action Action) (*model.Map, error) {
		if motion := m.Motion(action.Command); motion != nil {
			return &motion.Forward, nil
		}
		return nil, &UnknownCommandError{action.Command}
	}
	return &Maps{&mapper{m.Header, Inputs{Commands: m.Commands()}, chaining, mapOf, packed}, m}
}

// FromMapFunc predicts with whatever map mapOf gives for each action. mapOf must be safe for concurrent use.
func FromMapFunc(header model.Header, inputs Inputs, chaining Chaining, mapOf func(Action) (*model.Map, error)) Predictor {
	return &mapper{header, inputs, chaining, mapOf, nil}
}

type mapper struct {
	header   model.Header
	inputs   Inputs
	chaining Chaining
	mapOf    func(Action) (*model.Map, error)
	packed   map[string]model.Packed // of the commands whose map never changes
}

func (m *mapper) Header() model.Header { return m.header }
func (m *mapper) Inputs() Inputs       { return m.inputs }

func (m *mapper) Map(action Action) (*model.Map, error) { return m.mapOf(action) }

func (m *mapper) NewRollout() Rollout {
	buffer := func() []texel.Texel { return make([]texel.Texel, m.header.Size.Pixels()) }
	return &mapRollout{mapper: m, out: NewPicture(m.header.Size), carried: buffer(), spare: buffer()}
}

// A mapRollout carries the composed map, or with Repeated the picture, through each step's map:
// y′(s) = y(φ(s)) and z′(s) = γ(s)·z(φ(s)).
type mapRollout struct {
	*mapper
	first, out              *Picture
	carried, spare, scratch []texel.Texel
	steps                   int
}

func (r *mapRollout) Start(first *Picture) { r.first, r.steps = first, 0 }

func (r *mapRollout) Step(action Action) error {
	phi, fixed := r.packed[action.Command]
	if !fixed {
		m, err := r.mapOf(action)
		if err != nil {
			return err
		}
		phi = m.Pack(r.scratch)
		r.scratch = phi.Texels
	}
	switch {
	case r.chaining == Repeated && r.steps == 0:
		phi.Warp(r.spare, r.first.Pixels)
	case r.chaining == Repeated:
		phi.Warp(r.spare, r.carried)
	case r.steps == 0:
		copy(r.spare, phi.Texels)
	default:
		phi.Compose(r.spare, r.carried)
	}
	r.carried, r.spare = r.spare, r.carried
	r.steps++
	return nil
}

func (r *mapRollout) Picture() *Picture {
	switch {
	case r.steps == 0:
		return r.first
	case r.chaining == Repeated:
		r.out.Pixels = r.carried
	default:
		model.Packed{Size: r.header.Size, WrapX: r.header.WrapX, Texels: r.carried}.Warp(r.out.Pixels, r.first.Pixels)
	}
	return r.out
}
