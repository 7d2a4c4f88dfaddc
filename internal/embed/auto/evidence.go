package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// A judge tells how smoothly a chart explains the readings. One that folds or tears the manifold cannot.
type judge struct {
	rows     []int
	readings *mat.Dense // centred
}

const (
	judgedSamples  = 600 // enough to rank charts
	inducingPoints = 48
	// judgedLag is in blurs. At no lag, a chart would gain by copying the noise of the readings that it was made from.
	// It is halved while the motion over it is more than harmlessLag of the variance.
	judgedLag, harmlessLag = 2, 0.03
)

// newJudge pairs each of some samples with the readings a little before or after it.
func (p path) newJudge() judge {
	rows := stats.Stratify(p.distinct, judgedSamples)
	blurred := linalg.Smooth(leading(p.points, signalComponents), p.episode, p.smoothing)
	own := linalg.Rows(blurred, rows)
	readings := own
	for lag := int(judgedLag * max(p.smoothing, 1)); lag > 0; lag /= 2 {
		if lagged := linalg.Rows(blurred, p.partners(rows, lag)); !p.exceedsNoise(lagged, own, harmlessLag) {
			readings = lagged
			break
		}
	}
	return judge{rows, linalg.Subtract(readings, linalg.Mean(readings))}
}

// partners moves ascending rows forwards and backwards by turns, within their episodes.
func (p path) partners(rows []int, lag int) []int {
	moved := make([]int, len(rows))
	episodes := linalg.Episodes(len(p.episode), p.episode)
	for i, row := range rows {
		for row >= episodes[0].End {
			episodes = episodes[1:]
		}
		direction := 1 - 2*(i%2)
		moved[i] = min(max(row+direction*lag, episodes[0].Start), episodes[0].End-1)
	}
	return moved
}

// evidence is the log-probability, per value and up to a constant, of the readings under a sparse Gaussian process on
// the whitened chart, at the best of a few lengths. It is -Inf for a chart that is flat.
func (j judge) evidence(chart *mat.Dense) float64 {
	best := math.Inf(-1)
	x, err := whitened(linalg.Rows(chart, j.rows))
	if err != nil {
		return best
	}
	centres := linalg.Farthest(x, inducingPoints)
	for _, length := range []float64{0.5, 1, 2} {
		gaussian := kernel.Gaussian{Width: length * math.Sqrt(float64(x.RawMatrix().Cols)/2)}
		best = max(best, j.evidenceOf(gaussian.Matrix(x, linalg.Rows(x, centres)), centres))
	}
	return best
}

// evidenceOf takes the kernel's values at the inducing points. With features F such that F F' approximates the kernel
// matrix, each column of readings has the covariance s (F F' + r I). The best scale s has a closed form.
func (j judge) evidenceOf(values *mat.Dense, centres []int) float64 {
	const rounding = 1e-12
	best := math.Inf(-1)
	whiten, err := linalg.InverseCholesky(linalg.Rows(values, centres), jitter)
	if err != nil {
		return best
	}
	features := linalg.Mul(values, whiten.T())
	gram, projected := linalg.Gram(features), linalg.Mul(features.T(), j.readings)
	n, m := features.Dims()
	total := sumOfSquares(j.readings) + math.SmallestNonzeroFloat64
	for _, ratio := range floats.LogSpan(make([]float64, 7), 1e-5, 10) {
		inverse, err := linalg.InverseCholesky(gram, ratio)
		if err != nil {
			continue
		}
		unexplained := max(1-sumOfSquares(linalg.Mul(inverse, projected))/total, rounding)
		complexity := logDet(inverse) - float64(m)*math.Log(ratio)
		best = max(best, -0.5*(math.Log(unexplained)+complexity/float64(n)))
	}
	return best
}

// logDet returns log det a, given the inverse of its Cholesky factor.
func logDet(inverse *mat.Dense) (sum float64) {
	for i := range inverse.RawMatrix().Rows {
		sum -= 2 * math.Log(inverse.At(i, i))
	}
	return sum
}

func sumOfSquares(x *mat.Dense) float64 { return math.Pow(mat.Norm(x, 2), 2) }
