package predict

import (
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/texel"
)

// Chaining says how the maps of a plan are applied.
type Chaining string

const (
	// Composed maps warp the first frame once, so it is blurred once. What leaves the view and returns is predicted.
	Composed Chaining = "composed"
	// InView is Composed with the paper's rule, by which a pixel that leaves the view is lost for good.
	InView Chaining = "in-view"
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
	prepared := make(map[string]preparedMap, len(m.Motions))
	for _, motion := range m.Motions {
		prepared[motion.Command] = prepare(&motion.Forward, nil)
	}
	mapOf := func(action Action) (*model.Map, error) {
		if motion := m.Motion(action.Command); motion != nil {
			return &motion.Forward, nil
		}
		return nil, &UnknownCommandError{action.Command}
	}
	return &Maps{&mapper{m.Header, Inputs{Commands: m.Commands()}, chaining, mapOf, prepared}, m}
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
	prepared map[string]preparedMap // of the commands whose map never changes
}

type preparedMap struct {
	model.Packed
	beyond *continuation
}

func prepare(phi *model.Map, buffer []texel.Texel) preparedMap {
	return preparedMap{phi.Pack(buffer), continuationOf(phi)}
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
	plan                    []*continuation
}

func (r *mapRollout) Start(first *Picture) { r.first, r.plan = first, r.plan[:0] }

func (r *mapRollout) Step(action Action) error {
	phi, fixed := r.prepared[action.Command]
	if !fixed {
		m, err := r.mapOf(action)
		if err != nil {
			return err
		}
		phi = prepare(m, r.scratch)
		r.scratch = phi.Texels
	}
	switch {
	case r.chaining == Repeated && len(r.plan) == 0:
		phi.Warp(r.spare, r.first.Pixels)
	case r.chaining == Repeated:
		phi.Warp(r.spare, r.carried)
	case len(r.plan) == 0:
		copy(r.spare, phi.Texels)
	default:
		phi.Compose(r.spare, r.carried)
	}
	r.carried, r.spare = r.spare, r.carried
	r.plan = append(r.plan, phi.beyond)
	return nil
}

func (r *mapRollout) Picture() *Picture {
	switch {
	case len(r.plan) == 0:
		return r.first
	case r.chaining == Repeated:
		r.out.Pixels = r.carried
	default:
		r.composed().Warp(r.out.Pixels, r.first.Pixels)
	}
	return r.out
}

// PlanMap implements Mover.
func (r *mapRollout) PlanMap() (model.Packed, bool) {
	return r.composed(), len(r.plan) > 0 && r.chaining != Repeated
}

// composed returns the map of the plan so far, which is valid until the next step.
func (r *mapRollout) composed() model.Packed {
	whole := model.Packed{Size: r.header.Size, WrapX: r.header.WrapX, Texels: r.carried}
	if r.chaining == Composed && len(r.plan) > 1 {
		whole.Texels = recall(r.spare, r.carried, r.plan)
	}
	return whole
}
