package score

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/diffeolab/internal/numeric/texel"
)

func TestSparsificationEqualsSorting(t *testing.T) {
	random, pixels := rand.New(rand.NewPCG(3, 4)), make([]texel.Texel, 4000)
	for i := range pixels {
		z := random.Float32()
		miss := (5 + 100*(1-z)) * random.Float32()
		pixels[i] = texel.Texel{miss, miss, miss, z}
	}
	var s Sparsification
	black := slices.Repeat([]texel.Reading{{0, 0, 0, 1}}, len(pixels))
	s.Add(pixels[:1000], black)
	s.Add(pixels[1000:], black)
	s.Add([]texel.Texel{{255, 255, 255, 1}}, []texel.Reading{{}}) // an invalid reading
	for ranking, order := range map[*Ranking]func(a, b texel.Texel) int{
		&s.ByCertainty: func(a, b texel.Texel) int { return cmp.Compare(b[texel.Certainty], a[texel.Certainty]) },
		&s.ByError:     func(a, b texel.Texel) int { return cmp.Compare(a[0], b[0]) },
	} {
		slices.SortFunc(pixels, order)
		for _, removed := range []float64{0, 0.25, 0.75} {
			kept, sum := pixels[:int((1-removed)*float64(len(pixels)))], 0.0
			for _, p := range kept {
				sum += float64(p[0] * p[0])
			}
			if got, want := ranking.RMSE(removed), math.Sqrt(sum/float64(len(kept)))/255; math.Abs(got/want-1) > 0.005 {
				t.Errorf("with %v removed the RMSE is %v, want %v", removed, got, want)
			}
		}
	}
}
