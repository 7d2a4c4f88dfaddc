package auto

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Advise returns the n samples that are most useful to label, best first, or fewer if fewer are distinct. Each is
// the most central of a cluster. The farthest samples, which suit a map as exact as warping's, are a chart's noisiest.
func (r *Result) Advise(n int) []int {
	if r.warped != nil {
		return r.warped.Advise(n)
	}
	rows := r.path.distilled()
	x, readings := r.views(rows)
	return lists.Map(medoids(sideBySide(x, readings), n), func(at int) int { return rows[at] })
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

// medoids clusters the rows of x by Lloyd's k-means, and returns the row nearest to each mean, largest cluster first.
func medoids(x *mat.Dense, k int) []int {
	const rounds = 20 // by then the means have all but stopped
	means := linalg.Rows(x, linalg.Farthest(x, k))
	k, cols := means.Dims()
	sizes := make([]float64, k)
	for range rounds {
		sums := mat.NewDense(k, cols, nil)
		clear(sizes)
		for row, cluster := range linalg.Nearest(means, x, 1).Index {
			floats.Add(sums.RawRowView(cluster), x.RawRowView(row))
			sizes[cluster]++
		}
		for cluster, size := range sizes {
			if size > 0 {
				floats.ScaleTo(means.RawRowView(cluster), 1/size, sums.RawRowView(cluster))
			}
		}
	}
	order := stats.Indices(k)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	var picked []int
	for _, row := range linalg.Nearest(x, linalg.Rows(means, order), 1).Index {
		if !slices.Contains(picked, row) {
			picked = append(picked, row)
		}
	}
	return picked
}
