package certainty

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
)

// CalibrateFrom is Calibrate on as many of the pairs (k, k+1), for k in starts, as it has use for.
func CalibrateFrom(ctx context.Context, builder *history.Builder, starts []int, m *model.Motion) error {
	const enoughPairs = 128
	return builder.With(ctx, stats.Thin(starts, enoughPairs), func(p *history.Pairs) error { return Calibrate(ctx, p, m) })
}

// Calibrate sets both directions' certainty on an absolute scale, from the
// pairs that they were learned from. It estimates the probability that a
// pixel's source is in view and where the map says it is. Error is eq. 8's.
//
// It is the product of three tests: φ(s) is in view; φ⁻¹ leads back to s; and
// the contrasts between s and pixels a little way off are, pair by pair, those
// between their sources. The last is a correlation, so neither texture nor
// exposure sets its scale, and it fails when the motion varies between pairs.
func Calibrate(ctx context.Context, p *history.Pairs, m *model.Motion) error {
	arm := max(2, int(math.Round(armShare*math.Sqrt(float64(p.Pixels())))))
	noise := noiseVariance(p)
	for phi, inverse := range m.BothWays {
		agreement, err := agreements(ctx, p, phi, arm, noise)
		if err != nil {
			return err
		}
		regional := regionalMeans(phi.Size, agreement, 3*arm)
		for i, a := range agreement {
			e := phi.RoundTrip(inverse, i)
			phi.Error[i] = float32(e)
			leadsBack := math.Exp2(-square(2 * e / float64(arm))) // one half at half an arm
			phi.Certainty[i] = float32(link(a, pixelOdds) * link(regional[i], regionOdds) * leadsBack)
		}
		p = p.Swapped()
	}
	return nil
}

const (
	// armShare is the distance over which contrasts are taken, as a share of the frame's side.
	armShare = 0.03
	// The agreements that give even odds: of a pixel, and of its surroundings, which vary less by chance.
	pixelOdds, regionOdds = 0.25, 0.45
	// oddsStep is the rise in agreement that multiplies the odds by e.
	oddsStep = 0.06
)

// link turns an agreement into a probability. An unknown one gives none.
func link(agreement, evenOdds float64) float64 {
	if math.IsNaN(agreement) {
		return 0
	}
	return 1 / (1 + math.Exp((evenOdds-agreement)/oddsStep))
}

// regionalMeans returns the mean of the values, NaN aside, within radius of each pixel.
func regionalMeans(size frame.Size, values []float64, radius int) []float64 {
	type total struct{ sum, count float64 }
	pitch := size.Width + 1
	aboveLeft := make([]total, pitch*(size.Height+1))
	for y := range size.Height {
		var row total
		for x, value := range values[y*size.Width:][:size.Width] {
			if !math.IsNaN(value) {
				row = total{row.sum + max(value, 0), row.count + 1}
			}
			above := aboveLeft[y*pitch+x+1]
			aboveLeft[(y+1)*pitch+x+1] = total{above.sum + row.sum, above.count + row.count}
		}
	}
	means := make([]float64, len(values))
	for i := range means {
		x, y := i%size.Width, i/size.Width
		left, right := max(0, x-radius), min(size.Width, x+radius+1)
		top, bottom := max(0, y-radius)*pitch, min(size.Height, y+radius+1)*pitch
		a, b, c, d := aboveLeft[top+left], aboveLeft[top+right], aboveLeft[bottom+left], aboveLeft[bottom+right]
		means[i] = (a.sum - b.sum - c.sum + d.sum) / (a.count - b.count - c.count + d.count)
	}
	return means
}

func square(x float64) float64 { return x * x }
