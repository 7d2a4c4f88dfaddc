package kernel

import (
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Positivity is the result of testing a function at a set of points. A failure proves
// that the function is no kernel; a pass speaks for those points only.
type Positivity struct {
	Symmetric bool
	// Positive is true when the function is symmetric and no eigenvalue of its
	// matrix is negative by more than rounding explains.
	Positive bool
	// Least and Greatest are the extreme eigenvalues of the matrix's symmetric part.
	Least, Greatest float64
	// Witness is the unit vector c for which sum c_i c_j k(x_i, x_j) is Least.
	Witness []float64
}

// CheckPositivity tests whether k is positive semidefinite on the rows of points.
func CheckPositivity(k func(y, z []float64) float64, points *mat.Dense) (Positivity, error) {
	n, _ := points.Dims()
	m := mat.NewDense(n, n, nil)
	m.Apply(func(i, j int, _ float64) float64 { return k(points.RawRowView(i), points.RawRowView(j)) }, m)
	var symmetric mat.Dense
	symmetric.Add(m, m.T())
	symmetric.Scale(0.5, &symmetric)
	values, vectors, err := linalg.Eigen(&symmetric)
	if err != nil {
		return Positivity{}, err
	}
	rounding := 1e-14 * float64(n) * max(values[0], -values[n-1])
	p := Positivity{Least: values[n-1], Greatest: values[0], Witness: mat.Col(nil, n-1, vectors)}
	p.Symmetric = mat.EqualApprox(m, m.T(), max(rounding, 1e-14))
	p.Positive = p.Symmetric && p.Least >= -rounding
	return p, nil
}
