package prior

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// gain is what the Kalman filter does with one scalar observation.
type gain struct {
	update []float64 // what a unit innovation adds to the state
	scale  float64   // 1 / the innovation's deviation; 0 while the flat first state explains it
}

// kalmanGains returns a gain per output for each time step from the start of an
// episode, up to the step at which they stop changing. The rows of c are
// observed one at a time, with independent noise of the given variances.
//
// The flat first state is exact: the covariance is known + infinity * unknown,
// and the two parts are updated separately (Koopman and Durbin's diffuse filter).
func kalmanGains(sys system, c *mat.Dense, noise []float64, steps int) ([][]gain, error) {
	n, _ := sys.a.Dims()
	known, unknown := mat.NewDense(n, n, nil), linalg.Identity(n)
	if sys.startsAtRest {
		unknown.Zero()
	}
	var gains [][]gain
	var previous mat.Dense
	for t := range steps {
		previous.CloneFrom(known)
		flat := false
		step := make([]gain, len(noise))
		for j := range step {
			row := c.RowView(j)
			var withKnown, withUnknown mat.VecDense
			withKnown.MulVec(known, row)
			withUnknown.MulVec(unknown, row)
			variance, infinite := mat.Dot(row, &withKnown)+noise[j], mat.Dot(row, &withUnknown)
			update := mat.NewVecDense(n, nil)
			if size := mat.Trace(unknown); infinite > 1e-13*size*mat.Dot(row, row) {
				update.ScaleVec(1/infinite, &withUnknown)
				known.RankOne(known, variance, update, update)
				known.RankOne(known, -1, update, &withKnown)
				known.RankOne(known, -1, &withKnown, update)
				unknown.RankOne(unknown, -1, update, &withUnknown)
				if mat.Trace(unknown) < 1e-10*size { // only rounding error is left
					unknown.Zero()
				}
				flat = true
			} else {
				if !(variance > 1e-14*mat.Trace(known)*mat.Dot(row, row)) || math.IsInf(variance, 0) {
					return nil, errors.New("the system's output has no noise in some direction, or grows without bound, so it has no density")
				}
				update.ScaleVec(1/variance, &withKnown)
				known.RankOne(known, -1, update, &withKnown)
				step[j].scale = 1 / math.Sqrt(variance)
			}
			step[j].update = update.RawVector().Data
		}
		gains = append(gains, step)
		known.Product(sys.a, known, sys.a.T())
		known.Add(known, mat.DenseCopyOf(known.T()))
		known.Scale(0.5, known)
		known.Add(known, sys.process)
		unknown.Product(sys.a, unknown, sys.a.T())
		if t >= n {
			unknown.Zero() // what n steps have not revealed never reaches the output
		}
		previous.Sub(&previous, known)
		if !flat && t >= n && mat.Norm(&previous, 1) <= 1e-14*mat.Norm(known, 1) {
			break
		}
	}
	return gains, nil
}
