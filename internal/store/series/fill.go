package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
)

const (
	// Over more than shortGap samples, a straight line strays from the manifold.
	shortGap = 5
	// A long gap takes the mean of the lookalikes nearest among at most maxDonors.
	lookalikes = 4
	maxDonors  = 2000
)

// Fill replaces each NaN among the readings, and returns how many there were.
// Short gaps are interpolated in time. In long ones, a sample borrows from the
// training samples that are most like it in the readings that it does have.
func (s *Series) Fill() int {
	missing := floats.Count(math.IsNaN, s.Readings.RawMatrix().Data)
	if missing == 0 {
		return 0
	}
	n, cols := s.Readings.Dims()
	stretches, training := linalg.Episodes(n, s.Stretches()), s.Rows(false)
	long := make([][]int, n) // each row's columns that lie in long gaps
	precision, column := make([]float64, cols), make([]float64, n)
	for j := range cols {
		mat.Col(column, j, s.Readings)
		mean, variance := 0.0, 0.0
		if seen := slices.DeleteFunc(Pick(column, training), math.IsNaN); len(seen) > 0 {
			mean, variance = stat.PopMeanVariance(seen, nil)
		}
		if variance > 0 {
			precision[j] = 1 / variance
		}
		for _, stretch := range stretches {
			for _, gap := range interpolate(column[stretch.Start:stretch.End], mean) {
				for i := gap.Start; i < gap.End && gap.Len() > shortGap; i++ {
					long[stretch.Start+i] = append(long[stretch.Start+i], j)
				}
			}
		}
		s.Readings.SetCol(j, column)
	}
	donors := slices.DeleteFunc(training, func(i int) bool { return long[i] != nil })
	if len(donors) >= 10*lookalikes {
		parallel.Each(n, func(i int) {
			if len(long[i]) > 0 && len(long[i]) < cols {
				s.borrow(i, long[i], donors, precision)
			}
		})
	}
	return missing
}

// interpolate fills the NaNs with straight lines, level at the ends, or with
// fallback if nothing is known. It returns the gaps.
func interpolate(values []float64, fallback float64) (gaps []linalg.Span) {
	for start := 0; start < len(values); start++ {
		end := start
		for end < len(values) && math.IsNaN(values[end]) {
			end++
		}
		if end == start {
			continue
		}
		before, after := fallback, fallback
		if end < len(values) {
			before, after = values[end], values[end]
		}
		if start > 0 {
			before = values[start-1]
			if end == len(values) {
				after = before
			}
		}
		for i := start; i < end; i++ {
			values[i] = before + (after-before)*float64(i-start+1)/float64(end-start+1)
		}
		gaps, start = append(gaps, linalg.Span{Start: start, End: end}), end
	}
	return gaps
}

func (s *Series) borrow(row int, lacking, donors []int, precision []float64) {
	weights, sample := slices.Clone(precision), s.Readings.RawRowView(row)
	for _, j := range lacking {
		weights[j], sample[j] = 0, 0
	}
	distances := make([]float64, min(len(donors), maxDonors))
	donor := func(k int) []float64 { return s.Readings.RawRowView(donors[k*len(donors)/len(distances)]) }
	for k := range distances {
		for j, v := range donor(k) {
			distances[k] += weights[j] * (v - sample[j]) * (v - sample[j])
		}
	}
	for range lookalikes {
		k := floats.MinIdx(distances)
		distances[k] = math.Inf(1)
		for _, j := range lacking {
			sample[j] += donor(k)[j] / lookalikes
		}
	}
}
