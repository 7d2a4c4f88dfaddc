// Package gp is Gaussian-process regression on a command u and a state q, with many outputs that share one kernel.
//
// The kernel is replaced by a few dozen features ψ for which k(x, x′) ≈ ψ(x)·ψ(x′). The process is then a linear
// model with a unit Gaussian prior on its weights, which any amount of data can be summed into.
package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Point is the values of a command followed by those of a state.
type Point []float64

// quadratic is the prior variance of a command's second-order effect, beside 1 for its first-order effect.
const quadratic = 0.01

// Kernel is the covariance
//
//	k = (Constant + v·v′ + 0.01 (v·v′)² + Bend exp(−|v − v′|² / 2 BendLength²)) · exp(−Σ (Rates[d] (q[d] − q′[d]))² / 2)
//
// where v is the command divided by Scales. Motion is nearly proportional to the command, in a way that varies
// smoothly with the state.
type Kernel struct {
	Scales     []float64 `json:"scales"`
	Constant   float64   `json:"constant"`
	Bend       float64   `json:"bend"`
	BendLength float64   `json:"bend_length"`
	// Rates are the reciprocals of the state's length scales; 0 means that an entry does not matter.
	Rates []float64 `json:"rates"`
}

// Dimensions is the length of a Point.
func (k *Kernel) Dimensions() int { return len(k.Scales) + len(k.Rates) }

// At returns k(a, b).
func (k *Kernel) At(a, b Point) float64 {
	var dot, apart, moved float64
	for d, scale := range k.Scales {
		u, v := a[d]/scale, b[d]/scale
		dot, apart = dot+u*v, apart+(u-v)*(u-v)
	}
	for d, rate := range k.Rates {
		change := rate * (a[len(k.Scales)+d] - b[len(k.Scales)+d])
		moved += change * change
	}
	command := k.Constant + dot + quadratic*dot*dot
	if k.Bend > 0 {
		command += k.Bend * math.Exp(-apart/(2*k.BendLength*k.BendLength))
	}
	return command * math.Exp(-moved/2)
}

// factor is a Cholesky factorisation of the points' covariance that takes the least explained point next, and stops
// once no point has more than tolerance of its variance left, or at maxRank. Row i of the result, which has a column
// per pivot, is point i's features.
func (k *Kernel) factor(points []Point, tolerance float64, maxRank int) (rows [][]float64, pivots []int) {
	left, store := make([]float64, len(points)), make([]float64, len(points)*maxRank)
	rows = make([][]float64, len(points))
	for i, p := range points {
		left[i], rows[i] = k.At(p, p), store[i*maxRank:i*maxRank:(i+1)*maxRank]
	}
	for len(pivots) < maxRank {
		pivot := floats.MaxIdx(left)
		if len(pivots) > 0 && left[pivot] <= tolerance {
			break
		}
		root, earlier := math.Sqrt(left[pivot]), rows[pivot]
		for i, p := range points {
			value := (k.At(p, points[pivot]) - floats.Dot(rows[i], earlier)) / root
			rows[i], left[i] = append(rows[i], value), left[i]-value*value
		}
		pivots = append(pivots, pivot)
	}
	return rows, pivots
}
