package linalg

import "math"

// minExponent keeps products of the results clear of subnormal numbers, which are slow.
const minExponent = -300

// Decay replaces each v, which must not be negative beyond rounding, by exp(-rate v), but no less than exp(-300).
func Decay(values []float64, rate float64) {
	decayPlain(values[decayVectors(values, rate):], rate)
}

func decayPlain(values []float64, rate float64) {
	for i, v := range values {
		values[i] = math.Exp(max(-rate*v, minExponent))
	}
}
