package predict

// A field is a pair of quadratics in u and v, the position in half-widths from the centre.
type field struct {
	perHalfWidth, aspect float32
	across, down         quadratic
}

// A quadratic holds the coefficients of 1, u, v, u², uv and v².
type quadratic [terms]float32

// The conversions here forbid fused multiplications, which round differently from the kernel.
func (q *quadratic) at(u, v float32) float32 {
	return q[0] + float32(u*(q[1]+float32(u*q[3])+float32(v*q[4]))) + float32(v*(q[2]+float32(v*q[5])))
}

// farthest is two frames out. Beyond that, the field stays as it is.
const farthest = 5

func (f *field) scaled(x, y float32) (u, v float32) {
	return clamped(float32(x*f.perHalfWidth) - 1), clamped(float32(y*f.perHalfWidth) - f.aspect)
}

// clamped branches, which is several times as fast as the built-in min and max of floats.
func clamped(u float32) float32 {
	if u > farthest {
		return farthest
	} else if u < -farthest {
		return -farthest
	}
	return u
}

// swarmSize has room for the nodes in whole vectors.
const swarmSize = (nodes*nodes + 7) &^ 7

// A swarm is some places in the plane, in pixels.
type swarm struct{ x, y [swarmSize]float32 }

// stepBack replaces each point by its source. The points advance together, since one alone would wait on each result.
func (f *field) stepBack(points *swarm) {
	const iterations = 4 // each cuts the error by the field's slope, which is about a tenth
	var steps swarm
	for range iterations {
		f.improve(&steps, points)
	}
	for i := range swarmSize {
		points.x[i], points.y[i] = points.x[i]+steps.x[i], points.y[i]+steps.y[i]
	}
}

// improvePlain sets each step to the field at its midpoint.
func (f *field) improvePlain(steps, points *swarm) {
	for i := range swarmSize {
		u, v := f.scaled(points.x[i]+float32(steps.x[i]/2), points.y[i]+float32(steps.y[i]/2))
		steps.x[i], steps.y[i] = f.across.at(u, v), f.down.at(u, v)
	}
}
