// Package square has the inner loop of optical flow: comparing two small squares of pixels.
// Its AVX2 kernel and its plain twin round in the same way, so they give identical results.
package square

// Side is a square's width and height.
const Side = 8

// Sums are taken over a square, of r = source − target and of the slopes x and y, which span two pixels.
type Sums struct{ R, RR, RX, RY float32 }

// Compare reads three images whose rows are pitch apart, each from its start. The source is interpolated at (fx, fy)
// pixels from there. The slopes are those of shape, which starts one row above its square.
func Compare(source, target, shape []float32, pitch int, fx, fy float32) (sums Sums) {
	_, _, _ = source[Side*pitch+Side], target[(Side-1)*pitch+Side-1], shape[(Side+1)*pitch+Side-1]
	if pitch < Side {
		panic("square: the rows are shorter than a square")
	}
	if !accelerated {
		return comparePlain(source, target, shape, pitch, fx, fy)
	}
	compareVector(&sums, &source[0], &target[0], &shape[pitch], pitch, fx, fy)
	return sums
}

// The conversions forbid fused multiplications, which round differently.
func comparePlain(source, target, shape []float32, pitch int, fx, fy float32) Sums {
	var columns [Side]Sums
	for x := range columns {
		var s Sums
		above := source[x] + float32(fx*(source[x+1]-source[x]))
		for i := x + pitch; i <= x+Side*pitch; i += pitch {
			below := source[i] + float32(fx*(source[i+1]-source[i]))
			r := above + float32(fy*(below-above)) - target[i-pitch]
			across, down := shape[i+1]-shape[i-1], shape[i+pitch]-shape[i-pitch]
			s, above = s.plus(Sums{r, float32(r * r), float32(r * across), float32(r * down)}), below
		}
		columns[x] = s
	}
	four := func(c []Sums) Sums { return c[0].plus(c[1]).plus(c[2].plus(c[3])) }
	return four(columns[:4]).plus(four(columns[4:]))
}

func (s Sums) plus(t Sums) Sums { return Sums{s.R + t.R, s.RR + t.RR, s.RX + t.RX, s.RY + t.RY} }
