package score

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/diffeolab/internal/numeric/stats"
)

// A Summary describes one distance over the windows in which it is defined. What cannot be said is NaN.
type Summary struct {
	Count     int
	Mean      float64
	P10, P90  float64 // percentiles of the windows
	Low, High float64 // a 95% confidence interval of Mean
}

const (
	// Neighbouring windows share frames and look at the same things, so they are not independent. The means of a
	// few long runs of them nearly are, and the interval comes from those.
	maxBatches = 10
	// A batch is at least this many horizons long, so that most of its windows overlap no other batch.
	horizonsPerBatch = 4
)

// Summarise describes values, which come in the log's order from windows of the given horizon.
func Summarise(values []float64, horizon int) Summary {
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	n, nan := len(values), math.NaN()
	s := Summary{n, nan, nan, nan, nan, nan}
	if n == 0 {
		return s
	}
	s.Mean = stat.Mean(values, nil)
	if batches := min(maxBatches, n/horizonsPerBatch/horizon); batches >= 2 {
		means := make([]float64, batches)
		for b := range means {
			means[b] = stat.Mean(values[b*n/batches:(b+1)*n/batches], nil)
		}
		t := distuv.StudentsT{Sigma: 1, Nu: float64(batches - 1)}.Quantile(0.975)
		reach := t * stat.StdErr(stat.StdDev(means, nil), float64(batches))
		s.Low, s.High = s.Mean-reach, s.Mean+reach
	}
	s.P10, s.P90 = stats.Quantile(values, 0.1), stats.Quantile(values, 0.9)
	return s
}
