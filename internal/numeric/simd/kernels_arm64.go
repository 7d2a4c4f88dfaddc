package simd

import "golang.org/x/sys/cpu"

func assembly() []kernels {
	if !cpu.ARM64.HasASIMD {
		return nil
	}
	return []kernels{{"NEON", distancesNEON, blendNEON, slopesNEON, blendedDistancesNEON, filterNEON, productsNEON, transposeNEON}}
}

//go:noescape
func distancesNEON(grid *Grid, target, sources []byte, stride int) Cost

//go:noescape
func blendNEON(dst, a, b []byte, weight int)

//go:noescape
func slopesNEON(dst Slopes, a, b []byte)

//go:noescape
func blendedDistancesNEON(grid *Grid, target, sources []byte, slopes Slopes) Cost

//go:noescape
func filterNEON(dst []int16, src []byte, taps []Tap)

//go:noescape
func productsNEON(x, y, value, gain, target []int16, limit int, sums *Lanes)

//go:noescape
func transposeNEON(dst []byte, offsets []int32, src []byte, pitch int)
