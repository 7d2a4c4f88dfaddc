package linalg

import "math"

// decayConstants is read by decay4, in this order. Adding 1.5 * 2^52 rounds to a
// whole number, which is then found in the low bits; ln 2 comes in two parts.
var decayConstants = [...]float64{
	minExponent, math.Log2E, 3 << 51, 6.93147180369123816490e-01, 1.90821492927058770002e-10,
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320,
	1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// decay4 is decayPlain for a multiple of four values, with factor = -rate. It
// writes the exponent as n ln 2 + r, and sums the Taylor series in r.
//
//go:noescape
func decay4(values []float64, factor float64, constants *float64)

// decayVectors does as many of the values as fill vectors, and returns that number.
func decayVectors(values []float64, rate float64) int {
	n := len(values) &^ 3
	if !hasAVX2 || n == 0 {
		return 0
	}
	decay4(values[:n], -rate, &decayConstants[0])
	return n
}
