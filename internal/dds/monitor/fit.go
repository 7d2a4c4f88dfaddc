package monitor

import (
	"math"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// samples are the pixels on which a step is fitted: some twenty fall on an object that fills 2% of the frame.
	samples = 1200
	// roughSamples are enough to tell which of the sizes that are tried first is nearest.
	roughSamples = 300
	// Sizes are tried from a step backwards to a double one and beyond, and the best is refined to within 0.004.
	leastSize, mostSize, sizeSpacing, halvings = -1.5, 2.5, 0.25, 5
	// mostGain bounds the change in exposure, so that a covered lens does not pass for one.
	mostGain = 1.5
	// evidence is how many independent observations the samples count as. Neighbours share the errors of the map
	// and of interpolation. Ten times fewer miss halved steps of a pixel or two; far more raise false alarms in a clear sky.
	evidence = 100
	// leastRoughness, in grey levels, is well above a camera's noise, so that the noise in a blank view, which no
	// model predicts, is a small mismatch. leastError is the rounding that even a perfect prediction leaves.
	leastRoughness, leastError = 8, 0.5
)

// A fitter slides a frame along a predicted motion, to see how far it really went.
type fitter struct {
	pixels []int
	before *predict.Picture
	// These have a texel for each of pixels. The certainty of after is the sample's weight.
	predicted, after, still, motion, moved []texel.Texel
	at                                     model.Packed
	afters, weight                         float64 // the weighted sum of after's squares, and the sum of the weights
}

func newFitter(size frame.Size, wrapX bool, samples int) *fitter {
	pixels := stats.Stratify(stats.Indices(size.Pixels()), samples)
	buffer := func() []texel.Texel { return make([]texel.Texel, len(pixels)) }
	f := &fitter{pixels: pixels, predicted: buffer(), after: buffer(), still: buffer(), motion: buffer(), moved: buffer()}
	f.at = model.Packed{Size: size, WrapX: wrapX, Texels: buffer()}
	for j, i := range pixels {
		f.still[j] = texel.Texel{float32(i % size.Width), float32(i / size.Width)}
	}
	return f
}

// see samples a step, which has no motion until follow gives one.
func (f *fitter) see(before, predicted, after *predict.Picture) {
	f.before = before
	clear(f.motion)
	f.afters, f.weight = 0, 0
	for j, i := range f.pixels {
		f.predicted[j], f.after[j] = predicted.Pixels[i], after.Pixels[i]
		a := &f.after[j]
		a[texel.Certainty] *= predicted.Pixels[i][texel.Certainty]
		f.afters += float64(a[texel.Certainty] * (a[0]*a[0] + a[1]*a[1] + a[2]*a[2]))
		f.weight += float64(a[texel.Certainty])
	}
}

// follow takes the predicted map, and returns its weighted mean displacement in pixels.
func (f *fitter) follow(phi model.Packed) float64 {
	var sum, weight float64
	for j, i := range f.pixels {
		dx, dy := phi.Texels[i][0]-f.still[j][0], phi.Texels[i][1]-f.still[j][1]
		f.motion[j] = texel.Texel{dx, dy}
		w := float64(f.after[j][texel.Certainty])
		sum, weight = sum+w*math.Sqrt(float64(dx*dx+dy*dy)), weight+w
	}
	return sum / weight
}

// move samples the first frame at a multiple of the motion, plus a shift. The result is valid until the next call.
func (f *fitter) move(size, right, down float32) []texel.Texel {
	at := f.at.Texels
	still, motion := f.still[:len(at)], f.motion[:len(at)]
	for j := range at {
		at[j][0] = still[j][0] + size*motion[j][0] + right
		at[j][1] = still[j][1] + size*motion[j][1] + down
	}
	f.at.Warp(f.moved, f.before.Pixels)
	return f.moved
}

// A match is the weighted mean of a channel's squared error, after multiplying by the best gain.
type match struct{ cost, gain float64 }

func (f *fitter) compare(guess []texel.Texel) match {
	var guesses, products float64
	after := f.after[:len(guess)]
	for j := range guess {
		g, a := &guess[j], &after[j]
		w := a[texel.Certainty]
		guesses += float64(w * (g[0]*g[0] + g[1]*g[1] + g[2]*g[2]))
		products += float64(w * (g[0]*a[0] + g[1]*a[1] + g[2]*a[2]))
	}
	gain := 1.0
	if guesses > 0 {
		gain = min(max(products/guesses, 1/mostGain), mostGain)
	}
	return match{max(0, f.afters-2*gain*products+gain*gain*guesses) / (3 * f.weight), gain}
}

// sweep returns the best of all sizes that are sizeSpacing apart.
func (f *fitter) sweep() (size float64) {
	least := math.Inf(1)
	for candidate := leastSize; candidate <= mostSize; candidate += sizeSpacing {
		if m := f.compare(f.move(float32(candidate), 0, 0)); m.cost < least {
			size, least = candidate, m.cost
		}
	}
	return size
}

// size finds the multiple of the motion that matches best, near 1 or a rough one.
// Its standard error is that of least squares, with the cost taken as a parabola through the best size and size 1.
// A nearly blank view gives a large one, and a blank view no size.
func (f *fitter) size(rough float64) (size, standardError float64, best match) {
	commanded := f.compare(f.move(1, 0, 0))
	size, best = 1, commanded
	try := func(candidate float64) {
		if m := f.compare(f.move(float32(candidate), 0, 0)); m.cost < best.cost {
			size, best = candidate, m
		}
	}
	if rough != 1 {
		try(rough)
	}
	reach := sizeSpacing
	for range halvings {
		centre := size
		reach /= 2
		try(centre - reach)
		try(centre + reach)
	}
	distance, other := math.Abs(size-1), commanded
	if distance < sizeSpacing/2 { // too near to show the curvature
		distance, other = sizeSpacing, f.compare(f.move(float32(size+sizeSpacing), 0, 0))
	}
	if !(other.cost > best.cost) {
		return math.NaN(), math.NaN(), best
	}
	return size, distance * math.Sqrt(best.cost/(evidence*(other.cost-best.cost))), best
}

// mismatch is a match's error over the root-mean-square change that a shift of one pixel makes to the prediction.
func (f *fitter) mismatch(m match) float64 {
	copy(f.predicted, f.move(1, 0, 0))
	var squares, weight float64
	for _, shift := range [][2]float32{{1, 0}, {0, 1}} {
		for j, shifted := range f.move(1, shift[0], shift[1]) {
			w := f.after[j][texel.Certainty]
			squares, weight = squares+float64(w*squaredDistance(&shifted, &f.predicted[j])), weight+float64(w)
		}
	}
	return math.Sqrt((m.cost + leastError*leastError) / (squares/(3*weight) + leastRoughness*leastRoughness))
}
