package model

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
const Sure = 0.5

// SureShare returns the share of pixels that the map is sure of.
func (m *Map) SureShare() float64 {
	return m.mean(func(i int) float64 { return indicator(m.Certainty[i] >= Sure) })
}

// MeanMotion returns the mean length of φ(s) − s, in pixels.
func (m *Map) MeanMotion() float64 {
	return m.mean(func(i int) float64 { return m.Distance(m.Displacement(i)) })
}

// FoldedShare returns the share of pixels at which the Jacobian, taken towards
// the right and down, has no positive determinant.
func (m *Map) FoldedShare() float64 {
	return m.mean(func(i int) float64 {
		right, below := i+1, i+m.Width
		return indicator(right%m.Width != 0 && below < len(m.X) &&
			(m.X[right]-m.X[i])*(m.Y[below]-m.Y[i]) <= (m.Y[right]-m.Y[i])*(m.X[below]-m.X[i]))
	})
}

// Mean returns the mean of one of a map's fields.
func Mean(field []float32) float64 {
	sum := 0.0
	for _, value := range field {
		sum += float64(value)
	}
	return sum / float64(len(field))
}

func (m *Map) mean(at func(i int) float64) float64 {
	sum := 0.0
	for i := range m.X {
		sum += at(i)
	}
	return sum / float64(len(m.X))
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
