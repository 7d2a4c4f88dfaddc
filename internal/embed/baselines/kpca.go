package baselines

import (
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// fitKernelPCA is Schölkopf, Smola and Müller's method with a Gaussian kernel.
func (m *Model) fitKernelPCA(x *mat.Dense) error {
	n, _ := x.Dims()
	count := m.Settings.Landmarks
	landmarks := linalg.Rows(x, stats.Stratify(stats.Indices(n), count))
	points, sigma := linalg.NewPoints(landmarks), m.Settings.Width*Spread(x)
	gaussian := func(kernel, samples *mat.Dense) {
		points.SquaredDistancesTo(kernel, samples)
		linalg.Decay(kernel.RawMatrix().Data, 0.5/(sigma*sigma))
	}
	kernel := linalg.MapBlocks(count, count, func(dst *mat.Dense, s linalg.Span) { gaussian(dst, linalg.RowSpan(landmarks, s)) })
	project, coordinates, err := decompose(kernel, m.Settings.Dim)
	if err != nil {
		return err
	}
	place := func(x *mat.Dense) *mat.Dense {
		n, _ := x.Dims()
		return project.apply(n, func(kernel *mat.Dense, s linalg.Span) { gaussian(kernel, linalg.RowSpan(x, s)) })
	}
	m.extendBy(place)
	m.Embedding = coordinates
	if count < n {
		m.Embedding = place(x)
	}
	return nil
}
