package auto

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// crossing tells how far the path goes in every direction at a typical place of the embedding x. It is the median, over
// places, of the least principal mean square of the velocities nearby over their average one: 0 on a fixed route, and
// 1 if no direction is preferred. Motion shows the shape of the map only along the directions that it takes.
func (p path) crossing(x *mat.Dense) float64 {
	const samples, places, nearby = 2000, 200, 20 // of which the last is for each coordinate
	_, dim := x.Dims()
	rows := stats.Stratify(p.distinct, samples)
	lag := int(judgedLag * max(p.smoothing, 1))
	at, velocities := linalg.Rows(x, rows), linalg.Rows(x, p.partners(rows, lag))
	velocities.Sub(velocities, at)
	// In this frame, the series as a whole prefers no direction.
	whiten, err := linalg.InverseCholesky(linalg.Gram(velocities), 0)
	if err != nil {
		return 0
	}
	at, velocities = linalg.Mul(at, whiten.T()), linalg.Mul(velocities, whiten.T())
	probes := stats.Stratify(stats.Indices(len(rows)), places)
	near := linalg.Nearest(at, linalg.Rows(at, probes), nearby*dim)
	shares := make([]float64, len(probes))
	for i := range probes {
		members, _ := near.Of(i)
		if values, _, err := linalg.Eigen(linalg.Gram(linalg.Rows(velocities, members))); err == nil && values[0] > 0 {
			shares[i] = floats.Min(values) / floats.Sum(values) * float64(dim)
		}
	}
	return stats.Median(shares)
}
