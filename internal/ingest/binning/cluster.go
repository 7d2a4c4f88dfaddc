package binning

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// mostPoints bounds the commands that clustering looks at.
const mostPoints = 4000

// Cluster finds up to count centres among the commands by k-means, with value d
// divided by scales[d]. None of them is rare.
func Cluster(commands [][]float64, scales []float64, count int) [][]float64 {
	var points [][]float64
	for i := 0; i < len(commands); i += len(commands)/mostPoints + 1 {
		points = append(points, slices.Clone(commands[i]))
	}
	clipOutliers(points)
	random := rand.New(rand.NewPCG(1, 2))
	var best [][]float64
	least := math.Inf(1)
	for range 5 {
		bins := &robotlog.Bins{Centres: seed(points, scales, count, random), Scales: scales}
		if cost := settle(bins, points); cost < least || best == nil {
			best, least = bins.Centres, cost
		}
	}
	slices.SortFunc(best, slices.Compare)
	return WithoutRare(best, scales, commands)
}

// clipOutliers keeps a few extreme values from claiming a centre of their own.
func clipOutliers(points [][]float64) {
	for d := range points[0] {
		column := lists.Map(points, func(p []float64) float64 { return p[d] })
		slices.Sort(column)
		tail := len(points) / 100
		for _, p := range points {
			p[d] = min(max(p[d], column[tail]), column[len(column)-1-tail])
		}
	}
}

// seed picks first centres as k-means++ does: each by its squared distance from those before.
func seed(points [][]float64, scales []float64, count int, random *rand.Rand) [][]float64 {
	centres := [][]float64{slices.Clone(points[random.IntN(len(points))])}
	nearest := slices.Repeat([]float64{math.Inf(1)}, len(points))
	for len(centres) < count {
		total := 0.0
		for i, p := range points {
			nearest[i] = min(nearest[i], robotlog.SquaredDistance(p, centres[len(centres)-1], scales))
			total += nearest[i]
		}
		if !(total > 0) {
			break
		}
		i, left := 0, random.Float64()*total
		for ; i+1 < len(points) && left >= nearest[i]; i++ {
			left -= nearest[i]
		}
		centres = append(centres, slices.Clone(points[i]))
	}
	return centres
}

// settle runs Lloyd's iteration and returns the sum of squared distances.
func settle(bins *robotlog.Bins, points [][]float64) float64 {
	cost := math.Inf(1)
	for range 50 {
		sums, counts, before := make([][]float64, len(bins.Centres)), make([]float64, len(bins.Centres)), cost
		cost = 0
		for _, p := range points {
			c := bins.Index(p)
			if sums[c] == nil {
				sums[c] = make([]float64, len(p))
			}
			floats.Add(sums[c], p)
			counts[c]++
			cost += robotlog.SquaredDistance(p, bins.Centres[c], bins.Scales)
		}
		for c, sum := range sums {
			for d := range sum {
				bins.Centres[c][d] = sum[d] / counts[c]
			}
		}
		if cost >= before*(1-1e-4) {
			break
		}
	}
	return cost
}

// WithoutRare removes centres, the rarest first, until each is nearest to LeastPairs of the commands.
func WithoutRare(centres [][]float64, scales []float64, commands [][]float64) [][]float64 {
	bins := &robotlog.Bins{Centres: slices.Clone(centres), Scales: scales}
	for c := rarest(bins, commands); c >= 0; c = rarest(bins, commands) {
		bins.Centres = slices.Delete(bins.Centres, c, c+1)
	}
	return bins.Centres
}

// rarest returns the emptiest bin if it has too few commands and is not the only one, else -1.
func rarest(bins *robotlog.Bins, commands [][]float64) int {
	counts := make([]int, max(len(bins.Centres), len(bins.Edges)+1))
	for _, command := range commands {
		counts[bins.Index(command)]++
	}
	if fewest := slices.Min(counts); len(counts) > 1 && fewest < LeastPairs(len(commands)) {
		return slices.Index(counts, fewest)
	}
	return -1
}

// Edges divides commands of one value into up to count bins, at round numbers midway between clusters.
func Edges(commands [][]float64, count int) []float64 {
	centres := Cluster(commands, []float64{1}, count)
	var edges []float64
	for i := 1; i < len(centres); i++ {
		low, high := centres[i-1][0], centres[i][0]
		edges = append(edges, Rounded((low+high)/2, (high-low)/4, 1))
	}
	// Rounding may have thinned a bin.
	for {
		c := rarest(&robotlog.Bins{Edges: edges}, commands)
		if c < 0 {
			return edges
		}
		c = min(c, len(edges)-1)
		edges = slices.Delete(edges, c, c+1)
	}
}

// Spreads returns each value's standard deviation, or 1 where it is constant.
func Spreads(commands [][]float64) []float64 {
	spreads := make([]float64, len(commands[0]))
	for d := range spreads {
		column := lists.Map(commands, func(command []float64) float64 { return command[d] - commands[0][d] })
		spreads[d] = stat.PopStdDev(column, nil)
		if !(spreads[d] > 0) || math.IsInf(spreads[d], 0) {
			spreads[d] = 1
		}
	}
	return spreads
}
