package model

import "example.com/diffeolab/internal/numeric/texel"

// Apart returns the distance in pixels between where m and other take pixel i.
func (m *Map) Apart(other *Map, i int) float64 {
	return m.Distance(float64(m.X[i]-other.X[i]), float64(m.Y[i]-other.Y[i]))
}

// MeanDistance is the mean distance in pixels between m and truth, over the
// region where truth is certain. It is NaN when there is no such region.
func (m *Map) MeanDistance(truth *Map) float64 {
	sum, count := 0.0, 0.0
	for i, certainty := range truth.Certainty {
		if certainty >= Sure {
			sum += m.Apart(truth, i)
			count++
		}
	}
	return sum / count
}

// Sure is the certainty from which a pixel counts as predictable.
const Sure = texel.Sure

// SureShare returns the share of pixels that the map is sure of.
func (m *Map) SureShare() float64 {
	return m.share(func(i int) bool { return m.Certainty[i] >= Sure })
}

// MeanMotion returns the mean length of φ(s) − s, in pixels.
func (m *Map) MeanMotion() float64 {
	sum := 0.0
	for i := range m.X {
		sum += m.Distance(m.Displacement(i))
	}
	return sum / float64(len(m.X))
}

// FoldedShare returns the share of pixels at which the map Folds.
func (m *Map) FoldedShare() float64 { return m.share(m.Folds) }

// Mean returns the mean of one of a map's fields.
func Mean(field []float32) float64 {
	sum := 0.0
	for _, value := range field {
		sum += float64(value)
	}
	return sum / float64(len(field))
}

func (m *Map) share(holds func(i int) bool) float64 {
	count := 0.0
	for i := range m.Certainty {
		if holds(i) {
			count++
		}
	}
	return count / float64(len(m.Certainty))
}
