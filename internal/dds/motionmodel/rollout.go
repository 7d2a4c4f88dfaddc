package motionmodel

import (
	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/numeric/texel"
)

// A rollout is a predict.Observer and a predict.Mover.
type rollout struct {
	course *course
	canvas *canvas
	// meter is nil if the model reads no recent motion.
	meter *meter
	first *predict.Picture
	// last is the flow that led to the first frame, if that is known.
	last *flow.Field
	// prepared says that the canvas is up to date with the first frame, and traced and drawn with the plan.
	prepared, traced, drawn bool
}

// NewRollout implements predict.Predictor.
func (m *Model) NewRollout() predict.Rollout {
	r := &rollout{course: m.newCourse(), canvas: m.easel.newCanvas()}
	if m.Regressions[0].Recent {
		r.meter = newMeter(m.maps.Size)
	}
	return r
}

func (r *rollout) Start(first *predict.Picture) {
	r.first, r.last, r.prepared = first, nil, false
	r.course.begin(past{})
	if r.meter != nil {
		r.meter.See(first)
	}
}

func (r *rollout) Observe(did predict.Action, next *predict.Picture) error {
	observed, started := r.course.observed, r.first != nil
	r.Start(next)
	in, err := r.course.read(did)
	if err != nil || !started || r.meter == nil {
		return err
	}
	field := r.meter.Flow()
	shifts, trust := r.meter.coarsen(field)
	measured, err := r.course.measured(in.command, shifts, trust)
	if err != nil {
		return err
	}
	r.last = &field
	r.course.begin(observed.then(measured))
	return nil
}

func (r *rollout) Rewind() { r.course.begin(r.course.observed) }

func (r *rollout) Step(action predict.Action) error {
	in, err := r.course.read(action)
	if err != nil {
		return err
	}
	r.course.step(r.course.regressionFor(r.last != nil, in.state != nil || r.course.state != nil), in)
	r.traced, r.drawn = false, false
	return nil
}

func (r *rollout) PlanMap() (model.Packed, bool) {
	if r.course.steps > 0 && !r.traced {
		r.canvas.trace(r.course)
		r.traced = true
	}
	return r.canvas.phi, r.course.steps > 0
}

func (r *rollout) Picture() *predict.Picture {
	if _, moved := r.PlanMap(); !moved {
		return r.first
	}
	if !r.prepared {
		r.canvas.prepare(r.first, r.last)
		r.prepared = true
	}
	if !r.drawn {
		r.canvas.draw(&r.course.Look.Odds)
		r.drawn = true
	}
	return r.canvas.out
}

// Map implements predict.Mapper: it is the map of an action when no earlier frame is known. Its error is the one
// foreseen, and its certainty only tells whether the source is in view and the action familiar.
func (m *Model) Map(action predict.Action) (*model.Map, error) {
	in, err := m.read(action)
	if err != nil {
		return nil, err
	}
	c, phi := m.newCourse(), model.Identity(m.maps.Size, false)
	c.begin(past{})
	c.step(m.regressionFor(false, in.state != nil), in)
	for i, t := range m.easel.spread.Map(make([]texel.Texel, phi.Pixels()), c.total).Texels {
		phi.X[i], phi.Y[i], phi.Error[i], phi.Certainty[i] = t[0], t[1], t[doubt], t[texel.Certainty]
		if !phi.InView(float64(t[0]), float64(t[1])) {
			phi.Certainty[i] = 0
		}
	}
	return &phi, nil
}
