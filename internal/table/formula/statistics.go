package formula

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/diffeolab/internal/numeric/stats"
)

// HalfInterval returns half the width of the 95% confidence interval of the
// mean, t(0.975, n − 1) s/√n. It is NaN for fewer than two values.
func HalfInterval(x []float64) float64 {
	n := float64(len(x))
	if n < 2 {
		return math.NaN()
	}
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdDev(x, nil) / math.Sqrt(n)
}

// FitLine returns the least-squares line y = intercept + slope x. Both are NaN
// unless x has two different values.
func FitLine(x, y []float64) (intercept, slope float64) {
	if len(x) == 0 || slices.Min(x) == slices.Max(x) {
		return math.NaN(), math.NaN()
	}
	return stat.LinearRegression(x, y, nil, false)
}

func logs(x []float64) []float64 {
	out := make([]float64, len(x))
	for i, v := range x {
		out[i] = math.Log(v)
	}
	return out
}

// Ranks gives the smallest value rank 1. Equal values share a rank.
func Ranks(x []float64) []int {
	sorted := slices.Sorted(slices.Values(x))
	ranks := make([]int, len(x))
	for i, v := range x {
		smaller, _ := slices.BinarySearch(sorted, v)
		ranks[i] = smaller + 1
	}
	return ranks
}

// Pareto reports for each point whether no other is as low in both x and y, and
// lower in one.
func Pareto(x, y []float64) []bool {
	order := stats.Indices(len(x))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(x[i], x[j]), cmp.Compare(y[i], y[j])) })
	front, best := make([]bool, len(x)), -1
	for _, i := range order {
		if best < 0 || y[i] < y[best] || x[i] == x[best] && y[i] == y[best] {
			front[i], best = true, i
		}
	}
	return front
}
