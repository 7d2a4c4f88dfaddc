package warping

import (
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
)

// basis is the functions k(centre, .), followed, if there are tangents, by their
// derivatives along each of the centre's tangents.
type basis struct {
	kind     KernelKind
	width    float64
	degree   int
	centres  *mat.Dense
	tangents *mat.Dense // the same number of rows for each centre, or nil
}

func (b basis) kernel() kernel.Kernel {
	switch b.kind {
	case Linear:
		return kernel.Linear{}
	case Polynomial:
		return kernel.Polynomial{Degree: b.degree}
	}
	return kernel.Gaussian{Width: b.width}
}

func (b basis) size() int {
	if b.tangents == nil {
		return b.centres.RawMatrix().Rows
	}
	return b.centres.RawMatrix().Rows + b.tangents.RawMatrix().Rows
}

// centreOf returns the centre at which tangent i lies.
func (b basis) centreOf(i int) []float64 {
	return b.centres.RawRowView(i * b.centres.RawMatrix().Rows / b.tangents.RawMatrix().Rows)
}

// values returns each function at each point.
func (b basis) values(points *mat.Dense) *mat.Dense {
	k := b.kernel()
	values := k.Matrix(points, b.centres)
	if b.tangents == nil {
		return values
	}
	n, _ := points.Dims()
	slopes := mat.NewDense(n, b.tangents.RawMatrix().Rows, nil)
	slopes.Apply(func(p, i int, _ float64) float64 {
		return k.Slope(b.centreOf(i), points.RawRowView(p), b.tangents.RawRowView(i))
	}, slopes)
	var both mat.Dense
	both.Augment(values, slopes)
	return &both
}

// slopes returns each function's derivative along each of the basis' own tangents.
func (b basis) slopes() *mat.Dense {
	k, centres := b.kernel(), b.centres.RawMatrix().Rows
	out := mat.NewDense(b.tangents.RawMatrix().Rows, b.size(), nil)
	out.Apply(func(i, j int, _ float64) float64 {
		if j < centres {
			return k.Slope(b.centreOf(i), b.centres.RawRowView(j), b.tangents.RawRowView(i))
		}
		return k.Mixed(b.centreOf(i), b.centreOf(j-centres), b.tangents.RawRowView(i), b.tangents.RawRowView(j-centres))
	}, out)
	return out
}
