// Package texel has the inner loops of prediction: warping an uncertain image and comparing it with a frame.
// Each has AVX2 and NEON kernels, and a plain twin that rounds in the same way, so all give identical results.
package texel

import "math"

// A Texel is three values, such as a colour or a position, and their certainty.
type Texel [4]float32

// A Reading is an observed red, green and blue, and 1 if they are valid or else 0.
type Reading [4]uint8

// Certainty indexes the last entry of a Texel or a Reading.
const Certainty = 3

// Sure is the certainty from which a pixel counts as predicted.
const Sure = 0.5

// Warp sets dst[i] to the bilinear sample of the image src at (at[i][0], at[i][1]), with borders replicated, and
// multiplies its certainty by that of at[i]. Rows of src are width long, and neither side may exceed 16384.
func Warp(dst, src []Texel, width int, at []Texel) {
	height, done := len(src)/width, 0
	at = at[:len(dst)]
	if accelerated && width > 1 && height > 1 && len(dst) > 1 {
		done = len(dst) &^ 1
		bounds := warpBounds{
			last:   Texel{float32(width - 1), float32(height - 1)},
			corner: [4]int32{int32(width - 2), int32(height - 2)},
			stride: [8]int16{4: 1, 5: int16(width)},
		}
		// In one loop, the loads would wait on the long chain that finds their addresses.
		for first := 0; first < done; first += block {
			n := min(block, done-first)
			locateVector(&dst[first], &at[first], n, &bounds)
			sampleVector(&dst[first], &src[0], n, width)
		}
	}
	warpPlain(dst[done:], src, width, at[done:])
}

// warpBounds holds the constants of locateVector.
type warpBounds struct {
	last   Texel    // the largest position
	corner [4]int32 // the largest top-left corner
	stride [8]int16
}

func warpPlain(dst, src []Texel, width int, at []Texel) {
	height := len(src) / width
	right, below := min(1, width-1), min(1, height-1)*width
	for i := range dst {
		x, fx := Cell(at[i][0], width)
		y, fy := Cell(at[i][1], height)
		j := y*width + x
		dst[i] = Blend(&src[j], &src[j+right], &src[j+below], &src[j+below+right], fx, fy)
		dst[i][Certainty] *= at[i][Certainty]
	}
}

// Cell clamps a coordinate to n pixels, and splits it into the first of two neighbours and the second's weight.
func Cell(x float32, n int) (first int, weight float32) {
	if !(x > 0) {
		return 0, 0
	}
	x = min(x, float32(n-1))
	first = min(int(x), max(n-2, 0))
	return first, x - float32(first)
}

// Wrap brings x between 0 and width by whole turns.
func Wrap(x float32, width int) float32 {
	return x - float32(width)*float32(math.Floor(float64(x)/float64(width)))
}

// Blend interpolates between four neighbours. The conversions forbid fused multiplications, which round differently.
func Blend(topLeft, topRight, bottomLeft, bottomRight *Texel, fx, fy float32) (t Texel) {
	for c := range t {
		top := topLeft[c] + float32(fx*(topRight[c]-topLeft[c]))
		bottom := bottomLeft[c] + float32(fx*(bottomRight[c]-bottomLeft[c]))
		t[c] = top + float32(fy*(bottom-top))
	}
	return t
}

// A Sum holds Σ w·d², where d² is a pixel's squared difference summed over its three values, and Σ w.
type Sum struct{ Squares, Weight float64 }

// Sums compares a prediction with a frame under several weights w, all of which are 0 at invalid readings.
type Sums struct {
	Plain     Sum     // w = 1
	Weighted  Sum     // w = the prediction's certainty
	Judged    Sum     // w = 1 where the judge is Sure
	Predicted float64 // the number of pixels of which the prediction is Sure
}

// block is how many pixels a kernel takes at once: few enough to stay in the L1 cache, and to sum in single precision.
const block = 512

// partial holds Plain, Weighted, Judged and Predicted for even and odd pixels: three squares and a weight each.
type partial [4][2]Texel

// Compare sums the differences between a prediction and a frame. Only the certainty of judge is read.
func Compare(predicted []Texel, observed []Reading, judge []Texel) (sums Sums) {
	observed, judge = observed[:len(predicted)], judge[:len(predicted)]
	for first := 0; first < len(predicted); first += block {
		var p partial
		done, end := first, min(first+block, len(predicted))
		if n := (end - first) &^ 1; accelerated && n > 0 {
			compareVector(&p, &predicted[first], &observed[first], &judge[first], n)
			done += n
		}
		comparePlain(&p, predicted[done:end], observed[done:end], judge[done:end])
		for parity := range 2 {
			sums.Plain.add(&p[0][parity])
			sums.Weighted.add(&p[1][parity])
			sums.Judged.add(&p[2][parity])
			sums.Predicted += float64(p[3][parity][Certainty])
		}
	}
	return sums
}

func (s *Sum) add(t *Texel) {
	s.Squares += float64(t[0]) + float64(t[1]) + float64(t[2])
	s.Weight += float64(t[Certainty])
}

func comparePlain(p *partial, predicted []Texel, observed []Reading, judge []Texel) {
	for i := range predicted {
		valid, certainty := float32(observed[i][Certainty]), predicted[i][Certainty]
		for c := range 4 {
			square := valid
			if c != Certainty {
				d := predicted[i][c] - float32(observed[i][c])
				square = float32(float32(d*d) * valid)
			}
			p[0][i&1][c] += square
			p[1][i&1][c] += float32(square * certainty)
			if judge[i][Certainty] >= Sure {
				p[2][i&1][c] += square
			}
		}
		if certainty >= Sure {
			p[3][i&1][Certainty] += valid
		}
	}
}

// Widen converts readings to texels.
func Widen(dst []Texel, src []Reading) {
	src, done := src[:len(dst)], 0
	if accelerated && len(dst) > 1 {
		done = len(dst) &^ 1
		widenVector(&dst[0], &src[0], done)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = Texel{float32(src[i][0]), float32(src[i][1]), float32(src[i][2]), float32(src[i][3])}
	}
}
