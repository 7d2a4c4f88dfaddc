package simcamera

import (
	"gonum.org/v1/gonum/spatial/r2"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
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

// Forward returns the exact map of changing the joints by values from state, both in the order of Joints.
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

// sources returns where the first frame showed what the second shows at each pixel. It reuses buffer.
func (s *Simulator) sources(buffer []r2.Vec, t *transition, pixels []r2.Vec) []r2.Vec {
	sources, behind := lists.Resized(buffer, len(pixels)), []int(nil)
	for i, p := range pixels {
		x, y, inFront := t.before.project(t.after.cast(s.lens.ray(p.X, p.Y)))
		if !inFront {
			x, y, behind = 0, 0, append(behind, i)
		}
		sources[i] = r2.Vec{X: x, Y: y}
	}
	s.lens.toPixels(sources)
	for _, i := range behind {
		sources[i] = r2.Vec{X: -frame.MaxSide, Y: -frame.MaxSide}
	}
	return sources
}

func (s *Simulator) meanSources(transitions []transition, pixels []r2.Vec) []r2.Vec {
	sums := s.sources(nil, &transitions[0], pixels)
	var sources []r2.Vec
	for _, t := range transitions[1:] {
		sources = s.sources(sources, &t, pixels)
		for i, p := range sources {
			sums[i] = r2.Add(sums[i], p)
		}
	}
	for i, sum := range sums {
		sums[i] = r2.Scale(1/float64(len(transitions)), sum)
	}
	return sums
}

func (s *Simulator) meanMap(transitions []transition) model.Map {
	m := model.Identity(s.Size, false)
	parallel.Each(s.Size.Height, func(y int) {
		row := make([]r2.Vec, s.Size.Width)
		for x := range row {
			row[x] = r2.Vec{X: float64(x), Y: float64(y)}
		}
		for x, source := range s.meanSources(transitions, row) {
			if s.OnGripper(float64(x), float64(y)) {
				continue
			}
			i := y*s.Size.Width + x
			m.X[i], m.Y[i] = float32(source.X), float32(source.Y)
			if !m.InView(source.X, source.Y) || s.OnGripper(source.X, source.Y) {
				m.Certainty[i] = 0
			}
		}
	})
	return m
}

// lattice returns points that are spread evenly across the image.
func (s *Simulator) lattice() []r2.Vec {
	const side = 16
	at := func(i, length int) float64 { return (float64(i)+0.5)*float64(length)/side - 0.5 }
	points := make([]r2.Vec, side*side)
	for i := range points {
		points[i] = r2.Vec{X: at(i%side, s.Size.Width), Y: at(i/side, s.Size.Height)}
	}
	return points
}

// fit compares the transitions' maps on the lattice.
func (s *Simulator) fit(command string, transitions []transition) Fit {
	fit, points := Fit{Command: command}, s.lattice()
	means, share := s.meanSources(transitions, points), 1/float64(len(points)*len(transitions))
	for _, t := range transitions {
		for i, source := range s.sources(nil, &t, points) {
			fit.Motion += share * r2.Norm(r2.Sub(source, points[i]))
			fit.Spread += share * r2.Norm(r2.Sub(source, means[i]))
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
