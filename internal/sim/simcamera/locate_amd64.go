package simcamera

import (
	"math"

	"golang.org/x/sys/cpu"
)

// locateMost locates the first rays, eight at a time and rounding as locatePlain does, and counts them.
func (s *sight) locateMost(places []place, rays []ray) int {
	n := len(rays) &^ 7
	if n == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	locateAVX2(s, &places[0], &rays[0], n, &atanTerms[0], tiny, math.Pi)
	return n
}

//go:noescape
func locateAVX2(s *sight, places *place, rays *ray, n int, terms *float32, tiny, pi float32)
