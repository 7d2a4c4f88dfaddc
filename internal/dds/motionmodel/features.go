package motionmodel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// pacedEntries is how much of the last code multiplies the command, as speed multiplies steering.
const pacedEntries = 3

// A design says what a regression reads besides the command.
type design struct {
	Recent bool `json:"recent"`
	// States index the model's.
	States []int `json:"states"`
	// persists says that the fit leans towards repeating the last code, and not towards the mean: see persistence.
	persists bool
}

func (d design) with(entry int) design {
	d.States = append(slices.Clip(d.States), entry)
	return d
}

// A regression predicts the next flow's code, and the error of that flow.
type regression struct {
	design
	// Weights has a row for each entry of the code, and a column for each feature.
	Weights [][]float64 `json:"weights"`
	Errors  errorModel  `json:"errors"`
}

// features begin with the last flow's code, if the design reads recent motion: see persistence.
func (m *Model) features(d design, in input, before past) []float64 {
	var features []float64
	if d.Recent {
		for _, earlier := range before {
			for k, c := range earlier.code {
				features = append(features, c/m.unit(k))
			}
			features = append(features, earlier.command...)
		}
	}
	features = append(append(features, 1), in.command...)
	timesCommand := func(factor float64) {
		for _, u := range in.command {
			features = append(features, factor*u)
		}
	}
	if !m.ByName {
		for _, u := range in.command {
			features = append(features, u*math.Abs(u)/2) // for dead zones and saturation
		}
	}
	for _, entry := range d.States {
		var linear, quadratic float64
		if in.state != nil {
			linear = m.States[entry].standard(in.state[entry], 0)
			quadratic = (linear*linear - 1) / 2
		}
		features = append(features, linear, quadratic)
		timesCommand(linear)
		timesCommand(quadratic)
	}
	for k := 0; d.Recent && k < min(pacedEntries, len(m.Axes)); k++ {
		timesCommand(math.Tanh(before[0].code[k] / m.Deviations[k] / 2)) // bounded, or a long plan could feed on itself
	}
	return features
}

// unit only half standardises an entry of the code, so that the ridge bears harder on the lesser entries.
func (m *Model) unit(entry int) float64 { return math.Sqrt(m.Deviations[entry] * m.Deviations[0]) }

// persistence returns the weight of feature k in entry k under which the last code repeats. The ridge pulls towards
// these weights, so that with few pairs a moving robot is expected to go on as it was.
func (m *Model) persistence(d design) (weights []float64) {
	for k := 0; d.persists && k < len(m.Axes); k++ {
		weights = append(weights, m.unit(k))
	}
	return weights
}

func (r *regression) code(features []float64) []float64 {
	code := make([]float64, len(r.Weights))
	for k, weights := range r.Weights {
		code[k] = floats.Dot(weights, features)
	}
	return code
}
