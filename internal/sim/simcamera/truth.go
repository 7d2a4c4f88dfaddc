package simcamera

import (
	"math"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
)

// Exactness says how well one map describes every execution of a command, actuator noise aside.
type Exactness string

const (
	// Exact means that every execution has the same map.
	Exact Exactness = "exact"
	// Approximate means that the map varies with the state or the step, by less than half of the motion.
	Approximate Exactness = "approximate"
	// NoMap means that it varies by more.
	NoMap Exactness = "none"
)

// A Fit compares the exact maps of a command's executions with their mean. Lengths are in pixels.
type Fit struct {
	Command   string
	Exactness Exactness
	Motion    float64 // mean length of the displacements
	Spread    float64 // mean distance of the displacements from their mean
}

const (
	// exactSpread, a share of the motion, allows for rounding alone.
	exactSpread = 1e-6
	// fitSamples is the number of a command's executions whose maps are compared.
	fitSamples = 32
)

// Truth returns each command's true maps, with certainty 1 on the predictable region. A command with an Approximate
// map gets the mean over its executions. One with NoMap gets that mean too, but certainty 0 everywhere.
func (s *Simulator) Truth() (*model.Model, []Fit) {
	truth := &model.Model{Header: model.Header{Kind: model.KindMaps, Method: "truth", Size: s.Size, Measure: "truth", Simulated: true}}
	truth.Parameters = s.describeGeometry()
	var fits []Fit
	for _, command := range s.Commands() {
		pairs := s.Pairs(command)
		if len(pairs) == 0 {
			continue
		}
		var forward, inverse []transition
		for n, i := min(len(pairs), fitSamples), 0; i < n; i++ {
			step := s.Steps[pairs[i*len(pairs)/n]]
			t := s.transition(step.Values, step.State)
			forward, inverse = append(forward, t), append(inverse, t.reversed())
		}
		fit := s.fit(command, forward)
		if fit.Exactness == Exact {
			forward, inverse = forward[:1], inverse[:1]
		}
		motion := model.Motion{Command: command, Forward: s.meanMap(forward), Inverse: s.meanMap(inverse)}
		if fit.Exactness == NoMap {
			clear(motion.Forward.Certainty)
			clear(motion.Inverse.Certainty)
		}
		truth.Motions, fits = append(truth.Motions, motion), append(fits, fit)
	}
	return truth, fits
}

// Motion returns the exact maps of changing the joints by values from state, both in the order of Joints.
func (s *Simulator) Motion(values, state []float64) model.Motion {
	back := s.transition(values, state).reversed()
	return model.Motion{Forward: s.Forward(values, state), Inverse: s.meanMap([]transition{back})}
}

// Forward is Motion without the inverse.
func (s *Simulator) Forward(values, state []float64) model.Map {
	return s.meanMap([]transition{s.transition(values, state)})
}

// A transition is the views of the two frames of a pair.
type transition struct{ before, after view }

func (t transition) reversed() transition { return transition{t.after, t.before} }

func (s *Simulator) transition(values, state []float64) transition {
	before := s.robot.pose(s.robot.spread(state))
	return transition{before.view(), s.robot.move(before, state, values).view()}
}

// source returns where the first frame showed what the second shows at pixel (x, y).
func (s *Simulator) source(t *transition, x, y float64) (sourceX, sourceY float64) {
	rayX, rayY, inFront := t.before.project(t.after.cast(s.lens.ray(x, y)))
	if !inFront {
		return -frame.MaxSide, -frame.MaxSide
	}
	return s.lens.pixel(rayX, rayY)
}

func (s *Simulator) meanSource(transitions []transition, x, y float64) (meanX, meanY float64) {
	for i := range transitions {
		sourceX, sourceY := s.source(&transitions[i], x, y)
		meanX, meanY = meanX+sourceX, meanY+sourceY
	}
	return meanX / float64(len(transitions)), meanY / float64(len(transitions))
}

func (s *Simulator) meanMap(transitions []transition) model.Map {
	m := model.Identity(s.Size, false)
	parallel.Each(s.Size.Height, func(y int) {
		for x := range s.Size.Width {
			if s.OnGripper(float64(x), float64(y)) {
				continue
			}
			i := y*s.Size.Width + x
			sourceX, sourceY := s.meanSource(transitions, float64(x), float64(y))
			m.X[i], m.Y[i] = float32(sourceX), float32(sourceY)
			if !m.InView(sourceX, sourceY) || s.OnGripper(sourceX, sourceY) {
				m.Certainty[i] = 0
			}
		}
	})
	return m
}

// fit compares the transitions' maps on a lattice of points across the image.
func (s *Simulator) fit(command string, transitions []transition) Fit {
	const side = 16
	fit := Fit{Command: command}
	share := 1 / float64(side*side*len(transitions))
	for point := range side * side {
		x := (float64(point%side)+0.5)*float64(s.Size.Width)/side - 0.5
		y := (float64(point/side)+0.5)*float64(s.Size.Height)/side - 0.5
		meanX, meanY := s.meanSource(transitions, x, y)
		for i := range transitions {
			sourceX, sourceY := s.source(&transitions[i], x, y)
			fit.Motion += share * math.Hypot(sourceX-x, sourceY-y)
			fit.Spread += share * math.Hypot(sourceX-meanX, sourceY-meanY)
		}
	}
	switch {
	case fit.Spread <= exactSpread*fit.Motion:
		fit.Exactness, fit.Spread = Exact, 0
	case fit.Spread < fit.Motion/2:
		fit.Exactness = Approximate
	default:
		fit.Exactness = NoMap
	}
	return fit
}
