package poses

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

const degree = math.Pi / 180

// Steps returns the motion from each row's pose to the next row's, as the body
// sees it: how far it moves along its own axes, in the positions' unit, and how
// far it turns about them, in degrees. A pose in a plane has only x, y and
// turn_z. The last row has no step, nor has one next to an invalid pose: NaN.
func (l Layout) Steps(columns []Column) []Column {
	count := len(columns[l.orientation[0]].Values)
	var steps []Column
	for _, name := range []string{"x", "y", "z", "turn_x", "turn_y", "turn_z"} {
		steps = append(steps, Column{"step." + name, slices.Repeat([]float64{math.NaN()}, count)})
	}
	unit := l.angleUnit(columns)
	for i := range count - 1 {
		from, to := l.poseAt(columns, i, unit), l.poseAt(columns, i+1, unit)
		move := from.sees(to.position)
		var relative r3.Mat
		relative.Mul(from.rotation.T(), to.rotation)
		turn := r3.Scale(1/degree, rotationVector(&relative))
		for d, v := range []float64{move.X, move.Y, move.Z, turn.X, turn.Y, turn.Z} {
			steps[d].Values[i] = v
		}
	}
	moves, turns := steps[:len(l.position)], steps[3:]
	if len(l.orientation) == yawOnly {
		turns = turns[2:]
	}
	return slices.Concat(moves, turns)
}

// angleUnit is 1 for radians, or a degree. Unless a name tells, angles beyond a full turn of radians are
// degrees, except where they are radians that count on without wrapping: then the body moves along them.
func (l Layout) angleUnit(columns []Column) float64 {
	isLarge := false
	for _, c := range l.orientation {
		switch name := strings.ToLower(columns[c].Name); {
		case strings.Contains(name, "deg"):
			return degree
		case strings.Contains(name, "rad"), len(l.orientation) > euler:
			return 1
		}
		isLarge = isLarge || slices.ContainsFunc(columns[c].Values, func(v float64) bool { return math.Abs(v) > 2*math.Pi+rounding })
	}
	const nearlyAlways = 0.8 // a body that moves in all directions alike gives about 0
	if !isLarge || l.steadiness(columns, 1) > max(nearlyAlways, l.steadiness(columns, degree)) {
		return 1
	}
	return degree
}

// steadiness is 1 if the body only ever moves along one of its own lines, as a car does, and less otherwise.
func (l Layout) steadiness(columns []Column, unit float64) float64 {
	var sum complex128
	length := 0.0
	for i := range len(columns[l.orientation[0]].Values) - 1 {
		move := l.poseAt(columns, i, unit).sees(l.poseAt(columns, i+1, unit).position)
		if size := math.Hypot(move.X, move.Y); size > 0 {
			// Doubling the direction's angle makes backwards the same as forwards.
			sum, length = sum+cmplx.Rect(size, 2*math.Atan2(move.Y, move.X)), length+size
		}
	}
	return cmplx.Abs(sum) / length
}

type pose struct {
	position r3.Vec
	// rotation turns the body's axes into the world's.
	rotation *r3.Mat
}

// sees returns a point of the world in the body's frame.
func (p pose) sees(point r3.Vec) r3.Vec { return p.rotation.MulVecTrans(r3.Sub(point, p.position)) }

func (l Layout) poseAt(columns []Column, i int, unit float64) pose {
	at := append(rowOf(columns, l.position, i), 0, 0, 0)
	return pose{r3.Vec{X: at[0], Y: at[1], Z: at[2]}, rotationOf(rowOf(columns, l.orientation, i), unit)}
}

func rotationOf(v []float64, unit float64) *r3.Mat {
	about := func(axis r3.Vec, angle float64) quat.Number { return quat.Number(r3.NewRotation(angle*unit, axis)) }
	var q quat.Number
	switch len(v) {
	case matrix:
		return r3.NewMat(v)
	case quaternion:
		q = quat.Number{Real: v[3], Imag: v[0], Jmag: v[1], Kmag: v[2]}
	case euler:
		q = quat.Mul(about(r3.Vec{Z: 1}, v[2]), quat.Mul(about(r3.Vec{Y: 1}, v[1]), about(r3.Vec{X: 1}, v[0])))
	case yawOnly:
		q = about(r3.Vec{Z: 1}, v[0])
	}
	return r3.Rotation(quat.Scale(1/quat.Abs(q), q)).Mat()
}

// rotationVector lies along a rotation's axis, and is as long as its angle.
func rotationVector(m *r3.Mat) r3.Vec {
	axis := r3.Vec{X: m.At(2, 1) - m.At(1, 2), Y: m.At(0, 2) - m.At(2, 0), Z: m.At(1, 0) - m.At(0, 1)}
	twiceSine := r3.Norm(axis)
	if twiceSine == 0 {
		return r3.Vec{}
	}
	return r3.Scale(math.Atan2(twiceSine, m.At(0, 0)+m.At(1, 1)+m.At(2, 2)-1)/twiceSine, axis)
}
