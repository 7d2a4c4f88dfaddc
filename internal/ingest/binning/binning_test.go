package binning

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/diffeolab/internal/store/robotlog"
)

func TestNoAutomaticCommandIsRare(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draws := []func() float64{
		random.NormFloat64,
		func() float64 { return math.Tan(math.Pi * random.Float64()) },                // heavy tails
		func() float64 { return max(0, random.NormFloat64()-2) },                      // nearly always zero
		func() float64 { return 1e6 + 1e-3*random.Float64() },                         // far from zero
		func() float64 { return float64(random.IntN(2)) + 1e-9*random.NormFloat64() }, // two tight clumps
	}
	for trial := range 60 {
		n, dimensions := 1+random.IntN(500), 1+trial%2*2
		commands := make([][]float64, n)
		for i := range commands {
			for range dimensions {
				commands[i] = append(commands[i], draws[trial%len(draws)]())
			}
		}
		var bins *robotlog.Bins
		if scales := Spreads(commands); dimensions == 1 {
			bins = FromEdges(Edges(commands, Count(n, 1)))
		} else {
			bins = FromCentres(Cluster(commands, scales, Count(n, 3)), scales, []string{"a.x", "a.y", "a.z"}, 2)
		}
		counts := make([]int, len(bins.Names))
		for _, command := range commands {
			counts[bins.Index(command)]++
		}
		names := slices.Compact(slices.Sorted(slices.Values(bins.Names)))
		if slices.Min(counts) < LeastPairs(n) || !slices.IsSorted(bins.Edges) || len(names) != len(counts) {
			t.Errorf("trial %d: %q have %v of %d pairs", trial, bins.Names, counts, n)
		}
	}
}

func TestEdgesFallBetweenClumps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	commands := [][]float64{{500}} // an outlier claims no bin
	for i := range 600 {
		commands = append(commands, []float64{float64(i%3*10) + 0.1*random.NormFloat64()})
	}
	if bins := FromEdges(Edges(commands, 3)); !slices.Equal(bins.Names, []string{"below 5", "5 to 15", "15 and above"}) {
		t.Errorf("got %q", bins.Names)
	}
}

func TestDistinctForgivesRounding(t *testing.T) {
	var steps, ramp [][]float64
	for i := range 100 {
		at := float64(i) * 0.37
		steps = append(steps, []float64{(at + 0.1) - at, 0}, []float64{0, float64(float32(-0.2))})
		ramp = append(ramp, []float64{at})
	}
	levels := Distinct(steps, 16)
	bins := FromCentres(levels, []float64{1, 1}, []string{"/cmd_vel.linear.x", "/cmd_vel.angular.z"}, 4)
	if !slices.Equal(bins.Names, []string{"angular.z=-0.2", "linear.x=0.1"}) {
		t.Errorf("got %q", bins.Names)
	}
	if Distinct(ramp, 16) != nil || Distinct(ramp[:10], 16) != nil {
		t.Error("a ramp counts as discrete")
	}
}
