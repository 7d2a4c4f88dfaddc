package robotlog

import (
	"fmt"
	"math"
	"sort"
)

// Bins maps a continuous command to a letter of the alphabet, either by Edges
// or by the nearest of Centres.
type Bins struct {
	// Names has an entry per bin. A bin that the log never used is named here
	// but is not among the header's Commands.
	Names []string `json:"names"`
	// Edges ascend and divide one value: bin i is Edges[i-1] <= v < Edges[i].
	Edges []float64 `json:"edges,omitempty"`
	// Centres are compared by Euclidean distance, with value d divided by Scales[d].
	Centres [][]float64 `json:"centres,omitempty"`
	Scales  []float64   `json:"scales,omitempty"`
}

// Dimensions is the number of values in a command.
func (b *Bins) Dimensions() int {
	if len(b.Centres) > 0 {
		return len(b.Scales)
	}
	return 1
}

// Name returns the name of the bin that values fall in.
func (b *Bins) Name(values []float64) (string, error) {
	if len(values) != b.Dimensions() {
		return "", fmt.Errorf("a command has %d values, not %d", b.Dimensions(), len(values))
	}
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return "", fmt.Errorf("a command cannot be %v", v)
		}
	}
	return b.Names[b.Index(values)], nil
}

// Index returns the bin of values, which are finite and Dimensions in number.
func (b *Bins) Index(values []float64) int {
	if len(b.Centres) == 0 {
		return sort.Search(len(b.Edges), func(i int) bool { return values[0] < b.Edges[i] })
	}
	nearest, least := 0, math.Inf(1)
	for i, centre := range b.Centres {
		distance := SquaredDistance(values, centre, b.Scales)
		if distance < least {
			nearest, least = i, distance
		}
	}
	return nearest
}

// SquaredDistance compares two commands, with value d divided by scales[d].
func SquaredDistance(a, b, scales []float64) float64 {
	sum := 0.0
	for d, v := range a {
		step := (v - b[d]) / scales[d]
		sum += step * step
	}
	return sum
}
