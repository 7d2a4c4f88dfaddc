package relax

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Solution is where an iterative solver stopped.
type Solution struct {
	V     *mat.Dense
	Value float64
	// Converged is false if it ran out of steps. V is then still the best point found, and Certify still bounds F by it.
	Converged bool
}

// Descend minimises the relaxation over S = V V' by L-BFGS, from v and at its
// rank. It stops after the given number of steps, or once two in a row gain less than
// tolerance per sample.
//
// gonum's L-BFGS would compute the products with the slopes afresh at each trial
// point of a line search. They are linear in V, so here each step needs just two.
func (p *Problem) Descend(r Relaxation, v *mat.Dense, steps int, tolerance float64) (Solution, error) {
	return p.descend(r, v, steps, tolerance, false)
}

// DescendUnfolded is Descend on F itself, in steps too short to change the sign
// of any determinant, so that a map without folds stays so.
func (p *Problem) DescendUnfolded(v *mat.Dense, steps int, tolerance float64) (Solution, error) {
	return p.descend(Determinant, v, steps, tolerance, true)
}

// safeLength returns a length up to which every B + length moved is regular,
// given the inverse transposes of the square blocks B.
func (p *Problem) safeLength(inverses, moved *mat.Dense) float64 {
	d, largest := p.dim, 0.0
	for first := 0; first < p.samples*d; first += d {
		sum := 0.0
		for i := range d {
			for j := range d {
				entry := dot(moved.RawRowView(first+i), inverses.RawRowView(first+j))
				sum += entry * entry
			}
		}
		largest = max(largest, sum)
	}
	return 0.9 / math.Sqrt(largest) // at 1, a block could be singular
}

func (p *Problem) descend(r Relaxation, v *mat.Dense, steps int, tolerance float64, unfolded bool) (Solution, error) {
	v = mat.DenseCopyOf(v)
	rows, cols := v.Dims()
	images := p.images(v)
	trialV, trialImages, weighted := mat.DenseCopyOf(v), mat.DenseCopyOf(images), mat.DenseCopyOf(images)
	value := halfSquare(v) - p.volume(r, images, weighted)
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return Solution{}, ErrSingular
	}
	var history curvature
	slow := 0
	for ; steps > 0 && slow < 2; steps-- {
		gradient := p.gradient(v, weighted)
		direction := mat.NewDense(rows, cols, history.direction(flat(v), flat(gradient)))
		slope := floats.Dot(flat(direction), flat(gradient))
		moved := p.images(direction)
		var trial float64
		length := 1.0
		if unfolded {
			length = min(1, p.safeLength(weighted, moved))
		}
		for ; ; length *= 0.3 {
			if !(length > 1e-12) {
				return Solution{v, value, true}, nil // rounding leaves nothing to gain
			}
			floats.AddScaledTo(flat(trialV), flat(v), length, flat(direction))
			floats.AddScaledTo(flat(trialImages), flat(images), length, flat(moved))
			trial = halfSquare(trialV) - p.volume(r, trialImages, weighted)
			if trial <= value+1e-4*length*slope { // Armijo's condition, with its usual constant
				break
			}
		}
		slow++
		if value-trial > tolerance*float64(p.samples) {
			slow = 0
		}
		v, trialV = trialV, v
		images, trialImages = trialImages, images
		value = trial
	}
	return Solution{v, value, slow == 2}, nil
}

func flat(m *mat.Dense) []float64 { return m.RawMatrix().Data }

// curvature remembers the last few steps and how the gradient changed over them.
type curvature struct {
	point, gradient []float64
	steps, changes  [][]float64
}

// direction records a point with its gradient, and returns the quasi-Newton step from it.
func (c *curvature) direction(point, gradient []float64) []float64 {
	const memory = 10
	if c.point != nil {
		floats.SubTo(c.point, point, c.point)
		floats.SubTo(c.gradient, gradient, c.gradient)
		if floats.Dot(c.point, c.gradient) > 1e-10*floats.Dot(c.gradient, c.gradient) {
			oldest := max(len(c.steps)-memory+1, 0)
			c.steps, c.changes = append(c.steps[oldest:], c.point), append(c.changes[oldest:], c.gradient)
		}
	}
	c.point, c.gradient = slices.Clone(point), slices.Clone(gradient)
	direction := floats.ScaleTo(make([]float64, len(gradient)), -1, gradient)
	var share, bend [memory]float64
	for i := len(c.steps) - 1; i >= 0; i-- {
		bend[i] = floats.Dot(c.steps[i], c.changes[i])
		share[i] = floats.Dot(c.steps[i], direction) / bend[i]
		floats.AddScaled(direction, -share[i], c.changes[i])
	}
	if last := len(c.steps) - 1; last >= 0 {
		floats.Scale(bend[last]/floats.Dot(c.changes[last], c.changes[last]), direction)
	} else {
		floats.Scale(min(0.5, 0.5*floats.Norm(point, 2)/(floats.Norm(gradient, 2)+math.SmallestNonzeroFloat64)), direction)
	}
	for i, step := range c.steps {
		floats.AddScaled(direction, share[i]-floats.Dot(c.changes[i], direction)/bend[i], step)
	}
	return direction
}
