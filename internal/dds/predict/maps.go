package predict

import (
	"math"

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
	fields := make(map[string][]texel.Texel, len(m.Motions))
	for i := range m.Motions {
		fields[m.Motions[i].Command] = fieldOf(&m.Motions[i].Forward, nil)
	}
	lookUp := func(action Action, _ *[]texel.Texel) ([]texel.Texel, error) {
		if field, known := fields[action.Command]; known {
			return field, nil
		}
		return nil, &UnknownCommandError{action.Command}
	}
	mapOf := func(action Action) (*model.Map, error) {
		if motion := m.Motion(action.Command); motion != nil {
			return &motion.Forward, nil
		}
		return nil, &UnknownCommandError{action.Command}
	}
	return &Maps{&mapper{m.Header, Inputs{Commands: m.Commands()}, chaining, mapOf, lookUp}, m}
}

// FromMapFunc predicts with whatever map mapOf gives for each action. mapOf must be safe for concurrent use.
func FromMapFunc(header model.Header, inputs Inputs, chaining Chaining, mapOf func(Action) (*model.Map, error)) Predictor {
	return &mapper{header, inputs, chaining, mapOf, func(action Action, scratch *[]texel.Texel) ([]texel.Texel, error) {
		phi, err := mapOf(action)
		if err != nil {
			return nil, err
		}
		*scratch = fieldOf(phi, *scratch)
		return *scratch, nil
	}}
}

// fieldOf lays a map out for texel.Warp, in field if that is not nil. Nothing is known of a source out of view.
func fieldOf(phi *model.Map, field []texel.Texel) []texel.Texel {
	if field == nil {
		field = make([]texel.Texel, len(phi.X))
	}
	for i := range field {
		field[i] = texel.Texel{phi.X[i], phi.Y[i]}
		if phi.InView(float64(phi.X[i]), float64(phi.Y[i])) {
			field[i][texel.Certainty] = phi.Certainty[i]
		}
	}
	return field
}

type mapper struct {
	header   model.Header
	inputs   Inputs
	chaining Chaining
	mapOf    func(Action) (*model.Map, error)
	field    func(action Action, scratch *[]texel.Texel) ([]texel.Texel, error)
}

func (m *mapper) Header() model.Header { return m.header }
func (m *mapper) Inputs() Inputs       { return m.inputs }

func (m *mapper) Map(action Action) (*model.Map, error) { return m.mapOf(action) }

func (m *mapper) NewRollout() Rollout {
	n := m.header.Size.Pixels()
	return &mapRollout{mapper: m, out: NewPicture(m.header.Size), carried: make([]texel.Texel, n), spare: make([]texel.Texel, n)}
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
	field, err := r.field(action, &r.scratch)
	if err != nil {
		return err
	}
	switch {
	case r.chaining == Repeated && r.steps == 0:
		r.warp(r.spare, r.first.Pixels, field, 0)
	case r.chaining == Repeated:
		r.warp(r.spare, r.carried, field, 0)
	case r.steps == 0:
		copy(r.spare, field)
	default:
		r.warp(r.spare, r.carried, field, float32(r.header.Size.Width))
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
		r.warp(r.out.Pixels, r.first.Pixels, r.carried, 0)
	}
	return r.out
}

// warp is texel.Warp, unless the frame wraps around. Then each turn to the right adds gain to the first of src's
// values, which keeps a map's x continuous across the seam.
func (r *mapRollout) warp(dst, src, at []texel.Texel, gain float32) {
	width, height := r.header.Size.Width, r.header.Size.Height
	if !r.header.WrapX {
		texel.Warp(dst, src, width, at)
		return
	}
	below := min(1, height-1) * width
	for i := range dst {
		floor := math.Floor(float64(at[i][0]))
		turns := math.Floor(floor / float64(width))
		left := min(max(int(floor-turns*float64(width)), 0), width-1)
		y, fy := texel.Cell(at[i][1], height)
		row, right, fx := src[y*width:], left+1, at[i][0]-float32(floor)
		if right == width {
			right, turns = 0, turns+float64(fx)
		}
		dst[i] = texel.Blend(&row[left], &row[right], &row[below+left], &row[below+right], fx, fy)
		dst[i][0] += gain * float32(turns)
		dst[i][texel.Certainty] *= at[i][texel.Certainty]
	}
}
