// Package rigid converts between a range-finder's rigid motion in the plane and the map of its images.
package rigid

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/numeric/stats"
)

// Map returns the exact diffeomorphism of a motion, with certainty 1 where its source is in view.
func Map(g rangefinder.Grid, motion rangefinder.Pose, wrapX bool) model.Map {
	m := model.Identity(g.Size, wrapX)
	for i := range m.X {
		column := float64(i % g.Width)
		x, y := g.Pixel(motion.Apply(g.Point(column, float64(i/g.Width))), column)
		m.X[i], m.Y[i] = float32(x), float32(y)
		if !m.InView(x, y) {
			m.Certainty[i] = 0
		}
	}
	return m
}

// Fit returns the rigid motion whose map lies closest to m, and the median
// distance in pixels that remains. It minimises the sum of distances, by
// reweighted Gauss-Newton steps, so that wrong pixels count for little. It
// uses only the map: no certainty, and no hint of what the motion should be.
func Fit(g rangefinder.Grid, m *model.Map) (motion rangefinder.Pose, misfit float64) {
	const (
		steps = 30   // reweighting converges linearly; the distance that remains tells whether it has
		floor = 0.05 // pixels; keeps the weight of an exact match finite
	)
	points, misses := make([]rangefinder.Point, len(m.X)), make([]float64, len(m.X))
	for i := range points {
		points[i] = g.Point(float64(i%g.Width), float64(i/g.Width))
		misses[i], _ = m.Displacement(i)
	}
	columns, rows := g.Scales()
	motion.Heading = stats.Median(misses) / columns
	for range steps {
		normal, gradient := mat.NewSymDense(3, nil), mat.NewVecDense(3, nil)
		add := func(weight, miss float64, slope [3]float64) {
			for a := range 3 {
				gradient.SetVec(a, gradient.AtVec(a)+weight*miss*slope[a])
				for b := a; b < 3; b++ {
					normal.SetSym(a, b, normal.At(a, b)+weight*slope[a]*slope[b])
				}
			}
		}
		misses = misses[:0]
		for i, p := range points {
			q := motion.Apply(p)
			x, y := g.Pixel(q, float64(m.X[i]))
			if !m.InView(x, y) {
				continue
			}
			dx, dy := float64(m.X[i])-x, float64(m.Y[i])-y
			misses = append(misses, math.Hypot(dx, dy))
			weight := 1 / max(math.Hypot(dx, dy), floor)
			// x follows the angle of q and y the logarithm of its length; turning moves q along (−v, u).
			squared, u, v := q.X*q.X+q.Y*q.Y, q.X-motion.X, q.Y-motion.Y
			across, along := columns/squared, rows/squared
			add(weight, dx, [3]float64{-q.Y * across, q.X * across, (q.X*u + q.Y*v) * across})
			add(weight, dy, [3]float64{q.X * along, q.Y * along, (q.Y*u - q.X*v) * along})
		}
		var step mat.VecDense
		if step.SolveVec(normal, gradient) != nil {
			nan := math.NaN()
			return rangefinder.Pose{Point: rangefinder.Point{X: nan, Y: nan}, Heading: nan}, nan
		}
		motion.X += step.AtVec(0)
		motion.Y += step.AtVec(1)
		motion.Heading += step.AtVec(2)
	}
	return motion, stats.Median(misses)
}
