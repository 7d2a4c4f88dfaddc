package simd

// A Probe pairs the history of a target pixel with that of a source pixel.
type Probe struct{ Target, Source uint32 }

// AddDistances adds to costs[i] the L1 distance between the length bytes that
// start at targets[probes[i].Target*stride] and at sources[probes[i].Source*stride].
func AddDistances(costs []uint64, targets, sources []byte, probes []Probe, stride, length int) {
	if len(probes) == 0 {
		return
	}
	var last Probe
	for _, p := range probes {
		last = Probe{max(last.Target, p.Target), max(last.Source, p.Source)}
	}
	require(aligned(length) && stride >= 0 && len(costs) >= len(probes) &&
		int(last.Target)*stride+length <= len(targets) && int(last.Source)*stride+length <= len(sources))
	active.distances(costs, targets, sources, probes, stride, length)
}

func distancesPlain(costs []uint64, targets, sources []byte, probes []Probe, stride, length int) {
	for i, p := range probes {
		target, source := targets[int(p.Target)*stride:][:length], sources[int(p.Source)*stride:][:length]
		sum := 0
		for k, value := range target {
			sum += distance(value, source[k])
		}
		costs[i] += uint64(sum)
	}
}

func distance(a, b byte) int {
	d := int(a) - int(b)
	return max(d, -d)
}

// Subpixels is the number of positions between one pixel and the next.
const Subpixels = 64

// Blend sets dst to the bytes that lie weight/Subpixels of the way from a to b.
func Blend(dst, a, b []byte, weight int) {
	require(aligned(len(dst)) && len(a) >= len(dst) && len(b) >= len(dst) && weight >= 0 && weight <= Subpixels)
	active.blend(dst, a, b, weight)
}

func blendPlain(dst, a, b []byte, weight int) {
	for k := range dst {
		dst[k] = mix(a[k], b[k], weight)
	}
}

func mix(a, b byte, weight int) byte {
	return byte((int(a)*(Subpixels-weight) + int(b)*weight + Subpixels/2) / Subpixels)
}

// AddBlendedDistances takes row to be the histories of neighbouring pixels,
// each as long as target. It adds to costs[i] the L1 distance between target
// and the row at positions[i]/Subpixels, blended as by Blend. The row must
// reach one pixel beyond the whole part of every position.
func AddBlendedDistances(costs []uint64, target, row []byte, positions []int32) {
	if len(positions) == 0 {
		return
	}
	var last uint32
	for _, p := range positions {
		last = max(last, uint32(p))
	}
	require(aligned(len(target)) && len(costs) >= len(positions) && int(last/Subpixels+2)*len(target) <= len(row))
	active.blendedDistances(costs, target, row, positions)
}

func blendedDistancesPlain(costs []uint64, target, row []byte, positions []int32) {
	for i, p := range positions {
		left := row[int(p/Subpixels)*len(target):]
		right := left[len(target):]
		sum := 0
		for k, value := range target {
			sum += distance(value, mix(left[k], right[k], int(p%Subpixels)))
		}
		costs[i] += uint64(sum)
	}
}
