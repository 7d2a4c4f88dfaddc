package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

const (
	bends        = 36  // Gaussians, each about as wide as the chart: too few to memorise a path
	stiffness    = 0.7 // at 0.2, a path of few passes is already distorted
	movesSampled = 3000
	jacobians    = 400
)

// straighten warps a whitened chart z gently, to z plus a few wide Gaussians of z, so that the path moves alike
// everywhere. That is warping's likelihood under a random walk, with a stiff penalty on the Gaussians. It returns z
// itself if the series has too few moves to tell.
func (p path) straighten(z *mat.Dense) *mat.Dense {
	const steps, gain = 25, 1e-5
	_, dim := z.Dims()
	before, middle, after := p.moves(z)
	if len(middle) < bends*dim {
		return z
	}
	centres := linalg.Rows(z, middle)
	centres = linalg.Rows(centres, linalg.Farthest(centres, bends))
	gaussian := kernel.Gaussian{Width: math.Sqrt(float64(dim))}
	whiten, err := linalg.InverseCholesky(gaussian.Matrix(centres, centres), jitter)
	if err != nil {
		return z
	}
	features := func(z *mat.Dense) *mat.Dense {
		return sideBySide(z, linalg.Mul(gaussian.Matrix(z, centres), whiten.T()))
	}
	changes := features(linalg.Rows(z, after))
	changes.Sub(changes, features(linalg.Rows(z, before)))
	anchors := linalg.Rows(z, stats.Stratify(middle, jacobians))
	omega := linalg.Gram(changes)
	size := omega.RawMatrix().Rows
	penalty := stiffness * sumOfSquares(leading(changes, dim)) / float64(dim) // in the units of z's own moves
	for i := dim; i < size; i++ {
		omega.Set(i, i, omega.At(i, i)+penalty)
	}
	problem, err := relax.New(omega, slopes(features, anchors), dim)
	if err != nil {
		return z
	}
	unwarped := problem.Encode(omega, leading(linalg.Identity(size), dim))
	solved, err := problem.DescendUnfolded(problem.Normalise(unwarped), steps, gain)
	if err != nil {
		return z
	}
	return linalg.Mul(features(z), problem.Coefficients(solved.V))
}

// moves lists stretches of the path that outlast its noise, by their first, middle and last rows. Those slower than
// the median are thinned in proportion, since a pause says nothing of the chart's shape.
func (p path) moves(z *mat.Dense) (before, middle, after []int) {
	const blursLong = 3
	lag := max(int(blursLong*p.smoothing), 1)
	rows := lists.Where(stats.Stratify(p.distinct, movesSampled), func(row int) bool {
		return row >= lag && row+lag < len(p.episode) && p.episode[row-lag] == p.episode[row+lag]
	})
	if rows == nil {
		return nil, nil, nil
	}
	lengths := lists.Map(rows, func(row int) float64 { return floats.Distance(z.RawRowView(row-lag), z.RawRowView(row+lag), 2) })
	median := stats.Median(lengths)
	for i, row := range rows {
		if lengths[i] > stats.Golden(i)*median {
			before, middle, after = append(before, row-lag), append(middle, row), append(after, row+lag)
		}
	}
	return before, middle, after
}

// slopes returns, for each point, a row of f's derivatives along each axis, by finite differences.
func slopes(f func(*mat.Dense) *mat.Dense, points *mat.Dense) *mat.Dense {
	const step = 1e-5
	n, dim := points.Dims()
	repeated := linalg.Rows(points, lists.Map(stats.Indices(n*dim), func(row int) int { return row / dim }))
	start := f(repeated)
	for row := range n * dim {
		repeated.RawRowView(row)[row%dim] += step
	}
	change := f(repeated)
	change.Sub(change, start)
	change.Scale(1/step, change)
	return change
}
