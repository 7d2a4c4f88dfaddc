package warping

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// blurs are the smoothings, in samples, that measureNoise tries.
var blurs = []float64{0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}

// measureNoise predicts each sample from a Gaussian-weighted mean of the others
// in its episode. It returns the least share of the variance left unexplained,
// and the widest blur that does nearly as well: real noise is seldom white, which
// flatters narrow blurs. A series that wants the narrowest blur needs none.
func measureNoise(points *mat.Dense, episodes []linalg.Span) (share, blur float64) {
	const (
		probes    = 1000 // samples that are predicted
		nearly    = 0.05 // of the unexplained share, or of the rest if that is less
		shortness = 5    // an episode must be this many blurs long
	)
	n, cols := points.Dims()
	typical := 0.0 // the length of the episode that a random sample lies in
	for _, e := range episodes {
		typical += float64(e.Len()) * float64(e.Len()) / float64(n)
	}
	stride, mean, origin := max(n/probes, 1), make([]float64, cols), linalg.Mean(points)
	share = math.Inf(1)
	for at, sigma := range blurs {
		if at > 0 && sigma > typical/shortness {
			break
		}
		weights := linalg.BlurWeights(sigma)
		weights[0] = 0 // a sample is left out of its own prediction
		var residual, total float64
		for _, e := range episodes {
			for i := (e.Start + stride - 1) / stride * stride; i < e.End && e.Len() > 1; i += stride {
				linalg.WeightedMean(mean, points, e, i, weights)
				residual += linalg.SquaredDistance(points.RawRowView(i), mean)
				total += linalg.SquaredDistance(points.RawRowView(i), origin)
			}
		}
		if total == 0 {
			return 1, 0
		}
		if at > 0 && residual/total > share+nearly*min(share, math.Abs(1-share)) {
			break
		}
		share = min(share, residual/total)
		if at > 0 && share > 0 {
			blur = sigma
		}
	}
	return min(share, 1), blur
}
