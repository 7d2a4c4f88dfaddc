package rangefinder

import "math"

// NoReturn finds, in a sample of scans, where the values start that a sensor
// writes when nothing returns, such as a SICK LMS's 81.83 or 51.15 m. They pile
// up at the very top of the readings, as no real surface's do. It is +Inf if there is no pile.
func NoReturn(readings []float32) float32 {
	const (
		// A sensor's several codes lie within the top half percent, and are compared with the next five.
		pileFrom, slopeFrom = 0.995, 0.95
		// Even the far end of a smooth wall has more readings on the slope than in the pile.
		leastPile, leastRatio = 10, 3
	)
	var top float32
	for _, r := range readings {
		if r > top && r <= math.MaxFloat32 {
			top = r
		}
	}
	pile, slope, below := 0, 0, 0
	for _, r := range readings {
		switch {
		case r > top || !(r > 0):
		case r >= pileFrom*top:
			pile++
		case r >= slopeFrom*top:
			slope++
		default:
			below++
		}
	}
	if pile >= leastPile && pile > leastRatio*slope && below > 0 {
		return pileFrom * top
	}
	return float32(math.Inf(1))
}
