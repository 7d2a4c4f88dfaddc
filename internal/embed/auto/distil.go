package auto

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

const (
	distilSamples = 3000 // fifteen for each centre
	distilCentres = 200
	distilRidge   = 1e-5 // per sample
	// A wider kernel extrapolates better, which is worth missing this much more of the targets' variance.
	distilLoss = 0.005
	jitter     = 1e-6 // wide kernels are dependent to within rounding
)

// distilWidths are in RMS spreads of the readings, widest first.
var distilWidths = []float64{2, 1, 0.5, 0.25}

// distilled lists the rows at which distil needs its targets.
func (p path) distilled() []int { return stats.Stratify(p.distinct, distilSamples) }

// distil returns a linear function of the blurred points plus Gaussians, which gives about the targets. It has the
// widest kernel that does nearly as well as any.
func (p path) distil(smoothing float64, targets *mat.Dense) (warping.Map, error) {
	points := linalg.Rows(linalg.Smooth(p.points, p.episode, smoothing), p.distilled())
	n, _ := points.Dims()
	centres := linalg.Rows(points, stats.Stratify(stats.Indices(n), distilCentres))
	allowance := distilLoss * sumOfSquares(linalg.Subtract(targets, linalg.Mean(targets)))
	var maps []warping.Map
	var misses []float64
	for _, width := range distilWidths {
		f, miss, err := regress(points, targets, centres, width*baselines.Spread(points))
		if err != nil {
			return f, err
		}
		f.Smoothing = smoothing
		maps, misses = append(maps, f), append(misses, miss)
		if misses[0] <= allowance {
			break
		}
	}
	limit := slices.Min(misses) + allowance
	at := max(slices.IndexFunc(misses, func(miss float64) bool { return miss <= limit }), 0)
	return maps[at], nil
}

// regress is ridge regression on the points and on Gaussians at the centres. It also returns its sum of squared errors.
func regress(points, targets, centres *mat.Dense, width float64) (f warping.Map, miss float64, err error) {
	gaussian := kernel.Gaussian{Width: width}
	whiten, err := linalg.InverseCholesky(gaussian.Matrix(centres, centres), jitter)
	if err != nil {
		return f, 0, err
	}
	features := sideBySide(linalg.Mul(gaussian.Matrix(points, centres), whiten.T()), points)
	n, all := features.Dims()
	fit, err := kernel.LinearRidge(features, targets, distilRidge*float64(n))
	if err != nil {
		return f, 0, err
	}
	m := centres.RawMatrix().Rows
	f = warping.Map{Width: width, Centres: centres, Offset: fit.Offset}
	f.Coefficients = linalg.Mul(whiten.T(), linalg.RowSpan(fit.Weights, linalg.Span{End: m}))
	f.Linear = linalg.RowSpan(fit.Weights, linalg.Span{Start: m, End: all})
	return f, squaredDistance(fit.Apply(features), targets), nil
}
