package embedding

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/series"
)

// training is the part of a series that a fit may see.
type training struct {
	rows, stretches, episodes []int
	readings                  *mat.Dense
}

func trainingOf(s *series.Series) training {
	rows := s.Rows(false)
	episodes := lists.Map(rows, func(row int) int { return s.Samples[row].Episode })
	return training{rows, series.Pick(s.Stretches(), rows), episodes, series.PickRows(s.Readings, rows)}
}

func (t training) samples() *baselines.Samples { return baselines.NewSamples(t.readings, t.stretches) }

// reduced keeps at most that many principal components, as warping does. The
// projection is nil if there are no more columns than that.
func (t training) reduced(components int) (*linalg.PCA, training, error) {
	if _, cols := t.readings.Dims(); cols <= components {
		return nil, t, nil
	}
	// The last components hold mostly noise, and need not be told apart.
	const tolerance = 1e-4
	pca, err := linalg.FitPCA(t.readings, components, tolerance)
	if err == nil {
		t.readings = pca.Project(t.readings)
	}
	return pca, t, err
}

func project(pca *linalg.PCA, x *mat.Dense) *mat.Dense {
	if pca == nil {
		return x
	}
	return pca.Project(x)
}

// Scaling says whether columns are brought to a common variance.
type Scaling string

// The scalings.
const (
	Auto     Scaling = "auto"
	None     Scaling = "none"
	Standard Scaling = "standard"
)

const (
	// Sensors of one kind seldom differ in spread by more than mixedUnits.
	mixedUnits = 30
	// A table of more than pixelColumns is taken for pixels, of which some hardly vary.
	pixelColumns = 256
	// A column carries a signal if it correlates this well with its own last value.
	signalCorrelation = 0.5
	// A column of pure noise keeps this weight, which is too little to matter but keeps the readings' rank.
	noiseWeight = 0.02
)

// factors returns what to multiply each column by, or nil. A column of mere
// noise is weighted down, since standardising would make it as loud as the rest.
func (scaling Scaling) factors(layout series.Layout, data training) []float64 {
	n, cols := data.readings.Dims()
	if n < 3 || scaling == None || scaling == Auto && (layout.Channels > 0 || cols > pixelColumns) {
		return nil
	}
	spread, smoothness, column := make([]float64, cols), make([]float64, cols), make([]float64, n)
	for j := range cols {
		mat.Col(column, j, data.readings)
		if slices.Min(column) < slices.Max(column) {
			spread[j] = stat.StdDev(column, nil)
			smoothness[j] = 1 - linalg.SquaredDistance(column[1:], column[:n-1])/float64(2*n)/(spread[j]*spread[j])
		}
	}
	ordered := slices.Max(smoothness) > signalCorrelation
	factors, least := make([]float64, cols), math.Inf(1)
	for j, deviation := range spread {
		if deviation == 0 {
			continue
		}
		factors[j] = 1 / deviation
		if ordered && smoothness[j] <= signalCorrelation {
			factors[j] *= max(smoothness[j]/signalCorrelation, noiseWeight)
		} else {
			least = min(least, deviation)
		}
	}
	if scaling == Auto && slices.Max(spread) <= mixedUnits*least {
		return nil
	}
	return factors
}
