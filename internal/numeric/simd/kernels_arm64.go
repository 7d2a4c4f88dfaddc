package simd

import "golang.org/x/sys/cpu"

func assembly() []kernels {
	if !cpu.ARM64.HasASIMD {
		return nil
	}
	return []kernels{{"NEON", distancesNEON, blendNEON, blendedDistancesNEON, filterNEON, productsNEON, transposeNEON}}
}

//go:noescape
func distancesNEON(costs []uint64, targets, sources []byte, probes []Probe, stride, length int)

//go:noescape
func blendNEON(dst, a, b []byte, weight int)

//go:noescape
func blendedDistancesNEON(costs []uint64, target, row []byte, positions []int32)

//go:noescape
func filterNEON(dst []int16, src []byte, taps []Tap)

//go:noescape
func productsNEON(x, y, value, gain, target []int16, limit int, sums *Lanes)

//go:noescape
func transposeNEON(dst []byte, offsets []int32, src []byte, pitch int)
