package simscans

import (
	"math"
	"math/rand/v2"

	"example.com/diffeolab/internal/format/rangefinder"
)

type point = rangefinder.Point

// wall is a straight piece of wall.
type wall struct{ from, to point }

// room is an irregular polygon with a few boxes in it.
type room []wall

func randomRoom(random *rand.Rand) room {
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	r := room{}.with(rangefinder.Pose{}, 7+random.IntN(6), func() float64 { return between(2.5, 7) })
	for range 6 {
		centre := rangefinder.Pose{Heading: between(0, 2*math.Pi)}.Then(rangefinder.Pose{Point: point{X: between(1.5, 5)}, Heading: between(0, 2)})
		size := between(0.15, 0.5)
		r = r.with(centre, 4, func() float64 { return size })
	}
	return r
}

// with adds a polygon whose corners lie in evenly spaced directions from its centre.
func (r room) with(centre rangefinder.Pose, corners int, radius func() float64) room {
	points := make([]point, corners)
	for i := range points {
		points[i] = centre.Then(rangefinder.Pose{Heading: 2 * math.Pi * float64(i) / float64(corners)}).Apply(point{X: radius()})
	}
	for i, p := range points {
		r = append(r, wall{p, points[(i+1)%corners]})
	}
	return r
}

// cast returns the distance to the first wall in a direction.
func (r room) cast(from point, direction float64) float64 {
	sin, cos := math.Sincos(direction)
	nearest := math.Inf(1)
	for _, w := range r {
		ex, ey, px, py := w.to.X-w.from.X, w.to.Y-w.from.Y, w.from.X-from.X, w.from.Y-from.Y
		cross := cos*ey - sin*ex
		if distance, share := (px*ey-py*ex)/cross, (px*sin-py*cos)/cross; distance > 0 && share >= 0 && share <= 1 {
			nearest = min(nearest, distance)
		}
	}
	return nearest
}
