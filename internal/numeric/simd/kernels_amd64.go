package simd

import "golang.org/x/sys/cpu"

func assembly() (supported []kernels) {
	if !cpu.X86.HasAVX2 {
		return nil
	}
	// VBMI2 marks the generations whose clocks do not fall under AVX-512.
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 {
		supported = append(supported, kernels{"AVX-512", distancesAVX512, blendAVX512, slopesAVX512, blendedDistancesAVX512, filterAVX512, productsAVX512, transposeAVX2})
	}
	return append(supported, kernels{"AVX2", distancesAVX2, blendAVX2, slopesAVX2, blendedDistancesAVX2, filterAVX2, productsAVX2, transposeAVX2})
}

//go:noescape
func distancesAVX2(grid *Grid, target, sources []byte, stride int) Cost

//go:noescape
func blendAVX2(dst, a, b []byte, weight int)

//go:noescape
func slopesAVX2(dst Slopes, a, b []byte)

//go:noescape
func blendedDistancesAVX2(grid *Grid, target, sources []byte, slopes Slopes) Cost

//go:noescape
func filterAVX2(dst []int16, src []byte, taps []Tap)

//go:noescape
func productsAVX2(x, y, value, gain, target []int16, limit int, sums *Lanes)

//go:noescape
func transposeAVX2(dst []byte, offsets []int32, src []byte, pitch int)

//go:noescape
func distancesAVX512(grid *Grid, target, sources []byte, stride int) Cost

//go:noescape
func blendAVX512(dst, a, b []byte, weight int)

//go:noescape
func slopesAVX512(dst Slopes, a, b []byte)

//go:noescape
func blendedDistancesAVX512(grid *Grid, target, sources []byte, slopes Slopes) Cost

//go:noescape
func filterAVX512(dst []int16, src []byte, taps []Tap)

//go:noescape
func productsAVX512(x, y, value, gain, target []int16, limit int, sums *Lanes)
