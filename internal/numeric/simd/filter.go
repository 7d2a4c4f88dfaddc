package simd

// A Tap is one term of a filter: the history of a pixel, and its weight.
type Tap struct {
	Pixel uint32
	// Weight is in units of 1/TapScale. It must not be -32768.
	Weight int16
}

// TapScale is the weight that copies bytes unscaled.
const TapScale = 256

// Filter sets dst to the weighted sum of the taps' histories in src, each as
// long as dst. Every term is rounded, and the sum must fit in an int16.
func Filter(dst []int16, src []byte, taps []Tap) {
	var last uint32
	for _, tap := range taps {
		last = max(last, tap.Pixel)
	}
	require(aligned(len(dst)) && len(taps) > 0 && (int(last)+1)*len(dst) <= len(src))
	active.filter(dst, src, taps)
}

func filterPlain(dst []int16, src []byte, taps []Tap) {
	clear(dst)
	for _, tap := range taps {
		for k, value := range src[int(tap.Pixel)*len(dst):][:len(dst)] {
			dst[k] += scale(int16(value)<<7, tap.Weight)
		}
	}
}

// GainScale is the gain that would leave a value unchanged.
const GainScale = 1 << 15

// scale returns value*gain/GainScale, rounded.
func scale(value, gain int16) int16 { return int16((int32(value)*int32(gain) + GainScale/2) >> 15) }

// Products are the sums of the products of three series x, y and r.
type Products struct{ XX, XY, YY, XR, YR, RR int64 }

// Plus returns the sums over both sets of values.
func (p Products) Plus(q Products) Products {
	return Products{p.XX + q.XX, p.XY + q.XY, p.YY + q.YY, p.XR + q.XR, p.YR + q.YR, p.RR + q.RR}
}

// These limits keep SumProducts' 32-bit lanes from overflowing.
const (
	MaxFactor = 2047 // the largest magnitude of x, y and limit
	MaxLength = 1024
)

// Lanes is scratch space for the partial sums of each of the six Products.
// Even lanes belong to the first half and odd lanes to the second.
type Lanes [6][16]int32

// SumProducts sums the products of x, y and the residual
//
//	r = value*gain/GainScale − target, clamped to ±limit
//
// in two halves: element k belongs to half k/2 mod 2.
func (lanes *Lanes) SumProducts(x, y, value, gain, target []int16, limit int) (halves [2]Products) {
	lanes.fill(x, y, value, gain, target, limit)
	for h := range halves {
		sum := func(l *[16]int32) int64 {
			half := l[h:][:15]
			return int64(half[0]) + int64(half[2]) + int64(half[4]) + int64(half[6]) + int64(half[8]) + int64(half[10]) + int64(half[12]) + int64(half[14])
		}
		halves[h] = Products{sum(&lanes[0]), sum(&lanes[1]), sum(&lanes[2]), sum(&lanes[3]), sum(&lanes[4]), sum(&lanes[5])}
	}
	return halves
}

// SumSquares returns the sum of the squares of SumProducts' residuals.
func (lanes *Lanes) SumSquares(value, gain, target []int16, limit int) int64 {
	lanes.fill(target, target, value, gain, target, limit)
	var sum int64
	for _, lane := range &lanes[5] {
		sum += int64(lane)
	}
	return sum
}

func (lanes *Lanes) fill(x, y, value, gain, target []int16, limit int) {
	n := len(x)
	require(aligned(n) && n <= MaxLength && min(len(y), len(value), len(gain), len(target)) >= n && limit >= 0 && limit <= MaxFactor)
	active.products(x, y, value, gain, target, limit, lanes)
}

func productsPlain(xs, ys, value, gain, target []int16, limit int, sums *Lanes) {
	*sums = Lanes{}
	for k := range xs {
		x, y := int32(xs[k]), int32(ys[k])
		r := min(max(int32(scale(value[k], gain[k])-target[k]), -int32(limit)), int32(limit))
		for i, product := range [...]int32{x * x, x * y, y * y, x * r, y * r, r * r} {
			sums[i][k/2%16] += product
		}
	}
}
