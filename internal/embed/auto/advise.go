package auto

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// Advise returns the n samples that are most useful to label, best first, or fewer if fewer are distinct. Each in turn
// is the one whose label would remove the most variance over the whole series, under the labels' Gaussian process.
// The farthest samples, which suit a map as exact as warping's, are a chart's noisiest.
func (r *Result) Advise(n int) []int {
	const (
		candidates  = 400
		mostPlanned = 100  // more labels cover the series wherever they fall
		noise       = 0.03 // of a label's variance, that no kernel explains
	)
	if r.warped != nil {
		return r.warped.Advise(n)
	} else if n > mostPlanned {
		return stats.Stratify(r.path.distinct, n)
	}
	rows := stats.Stratify(r.path.distinct, candidates)
	kernels := r.kernels(rows, rows)
	covariance, varying := kernels[len(kernels)-1], kernels[:len(kernels)-1]
	for _, k := range varying {
		floats.AddScaled(covariance.RawMatrix().Data, 1/float64(len(varying)), k.RawMatrix().Data)
	}
	var picked []int
	for range min(n, len(rows)) {
		gains := make([]float64, len(rows))
		for i, row := range rows {
			gains[i] = floats.Dot(covariance.RawRowView(i), covariance.RawRowView(i)) / (covariance.At(i, i) + noise)
			if slices.Contains(picked, row) {
				gains[i] = -1
			}
		}
		best := floats.MaxIdx(gains)
		shared := mat.VecDenseCopyOf(covariance.RowView(best))
		covariance.RankOne(covariance, -1/(shared.AtVec(best)+noise), shared, shared)
		picked = append(picked, rows[best])
	}
	return picked
}

// views returns the coordinates and the blurred readings at some rows, each centred and with an RMS spread of 1.
func (r *Result) views(rows []int) (coordinates, readings *mat.Dense) {
	standard := func(x *mat.Dense) *mat.Dense {
		picked := linalg.Subtract(linalg.Rows(x, rows), linalg.Mean(x))
		picked.Scale(1/baselines.Spread(x), picked)
		return picked
	}
	return standard(r.Embedding), standard(linalg.Smooth(r.path.points, r.path.episode, r.Report.Smoothing))
}
