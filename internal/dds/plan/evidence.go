package plan

import (
	"math"

	"example.com/diffeolab/internal/numeric/texel"
)

// weigh scores a match by the samples that it brings together, each of which stands for a share of the frame.
// The score is the mean of Fisher's statistics for their values and for their slopes, but for a constant factor.
// The finest scale's slopes are mostly noise in a plain view, so there it keeps those of the scale before.
func (m *match) weigh(found, wanted []texel.Texel, share float64, finest bool) {
	var ab, aa, bb products
	count := 0.0
	for i := range found {
		if a, b := &found[i], &wanted[i]; a[texel.Certainty]*b[texel.Certainty] >= whole {
			ab.add(a, b)
			aa.add(a, a)
			bb.add(b, b)
			count++
		}
	}
	values := float64(ab.values) / math.Sqrt(float64(aa.values*bb.values)+blank)
	if !finest {
		// Hotelling's correlation of vectors, which no turn or zoom changes. It needs agreement in two directions,
		// so that one horizon does not pass for another.
		m.slopes = ab.determinant() / math.Sqrt(max(aa.determinant()*bb.determinant(), 0)+blank*blank)
	}
	m.score = (fisher(values) + fisher(m.slopes)) / 2 * math.Sqrt(share*count)
}

func fisher(r float64) float64 {
	const perfect = 0.99
	return math.Atanh(min(max(r, 0), perfect))
}

// products sums that of two samples' values, and the 2×2 matrix of those of their slopes.
type products struct{ values, xx, xy, yx, yy float32 }

func (p *products) add(a, b *texel.Texel) {
	p.values += a[0] * b[0]
	p.xx += a[1] * b[1]
	p.xy += a[1] * b[2]
	p.yx += a[2] * b[1]
	p.yy += a[2] * b[2]
}

func (p *products) determinant() float64 { return float64(p.xx*p.yy - p.xy*p.yx) }
