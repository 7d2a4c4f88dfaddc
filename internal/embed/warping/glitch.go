package warping

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// glitchSize returns a distance that no real motion covers and undoes within two
// samples: ten long steps, and no less than the series' usual radius. Zero means none.
func glitchSize(points *mat.Dense, episodes []linalg.Span) float64 {
	var steps, radii []float64
	centre := linalg.Mean(points)
	for _, e := range episodes {
		for i := e.Start + 1; i < e.End; i++ {
			if step := linalg.SquaredDistance(points.RawRowView(i), points.RawRowView(i-1)); step > 0 {
				steps = append(steps, step)
				radii = append(radii, linalg.SquaredDistance(points.RawRowView(i), centre))
			}
		}
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	return math.Sqrt(max(100*steps[len(steps)*9/10], stats.Median(radii)))
}

// mendGlitches replaces, in place, each sample that lies farther than size from
// the median of the five around it by that median, and returns how many it
// replaced. Under a Gaussian prior, one wild reading would outweigh all the motion.
func mendGlitches(points *mat.Dense, episodes []linalg.Span, size float64) (mended int) {
	const window = 5
	middle := make([]float64, points.RawMatrix().Cols)
	far := func(i int, from []float64) bool {
		return linalg.SquaredDistance(points.RawRowView(i), from) > size*size
	}
	for _, e := range episodes {
		for i := e.Start; i < e.End && e.Len() >= window && size > 0; i++ {
			if !far(i, points.RawRowView(max(i-1, e.Start))) && !far(i, points.RawRowView(min(i+1, e.End-1))) {
				continue
			}
			first := min(max(i-window/2, e.Start), e.End-window)
			for j := range middle {
				middle[j] = stats.Median(mat.Col(nil, j, linalg.RowSpan(points, linalg.Span{Start: first, End: first + window})))
			}
			if far(i, middle) {
				points.SetRow(i, middle)
				mended++
			}
		}
	}
	return mended
}
