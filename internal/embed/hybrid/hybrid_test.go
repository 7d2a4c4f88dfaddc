package hybrid

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/diffeolab/internal/numeric/texel"
)

func TestRuleHasTheLeastMeanError(t *testing.T) {
	const pixels, frames = 200, 12
	random := rand.New(rand.NewPCG(1, 2))
	var moved, decoded [frames][pixels]texel.Texel
	observed, trials := slices.Repeat([]texel.Reading{{100, 100, 100, 1}}, pixels), make([]trial, frames)
	for f := range trials {
		novelty := float32(f%3) / 2
		for i := range pixels {
			certainty := float32(i % 2)
			moved[f][i][texel.Certainty] = certainty
			for c := range 3 {
				shared := 100 + 2*float32(random.NormFloat64())
				moved[f][i][c] = shared + (30-24*certainty)*float32(random.NormFloat64())
				decoded[f][i][c] = shared + (5+20*novelty)*float32(random.NormFloat64())
			}
		}
		trials[f] = trial{float64(novelty), compare(moved[f][:], decoded[f][:], observed)}
	}
	cost := func(r rule) (sum float64) {
		for f, trial := range trials {
			shares, squares := r.shares(trial.novelty, 0), 0.0
			for i, a := range moved[f] {
				for c := range 3 {
					w := shares[classOf(a[texel.Certainty])]
					squares += math.Pow(w*float64(a[c])+(1-w)*float64(decoded[f][i][c])-100, 2)
				}
			}
			sum += math.Sqrt(squares)
		}
		return sum
	}
	best := fitRule(trials)
	for range 40 {
		other := best
		for _, set := range []*[classes]float64{&other.Familiar, &other.Novel} {
			for class := range set {
				set[class] = min(max(set[class]+0.02*random.NormFloat64(), 0), 1)
			}
		}
		if cost(other) < cost(best)*(1-1e-6) {
			t.Fatalf("%v is better than %v", other, best)
		}
	}
	if low, high := best.Familiar[classOf(0.3)], best.Familiar[classOf(0.6)]; low != 0 || high != 1 {
		t.Errorf("classes that were never seen get %v and %v", low, high)
	}
	for class, w := range best.shares(0, 1) {
		if w != 1 {
			t.Errorf("in a strange scene, class %d gives the maps only %v", class, w)
		}
	}
}
