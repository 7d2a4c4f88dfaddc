package relax

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// factor is the Cholesky factor of one sample's d by d matrix M_k. gonum's
// routines cost more to call than this costs to compute.
type factor struct {
	d     int
	lower []float64 // with the reciprocals on the diagonal
}

func newFactor(d int) factor { return factor{d, make([]float64, d*d)} }

// of factors the M_k of a block of d rows, and returns log det(M_k)/2, which is
// minus infinity if M_k is singular.
func (f factor) of(r Relaxation, block []float64) float64 {
	d, cols := f.d, len(block)/f.d
	if r == Trace {
		root := math.Sqrt(dot(block, block) / float64(d))
		clear(f.lower)
		for i := range d {
			f.lower[i*d+i] = 1 / root
		}
		return float64(d) * math.Log(root)
	}
	product := 1.0
	for i := range d {
		row := f.lower[i*d:][:d]
		for j := 0; j <= i; j++ {
			entry := dot(block[i*cols:][:cols], block[j*cols:][:cols]) - dot(row[:j], f.lower[j*d:][:j])
			if j < i {
				row[j] = entry * f.lower[j*d+j]
				continue
			}
			if !(entry > 0) {
				return math.Inf(-1)
			}
			root := math.Sqrt(entry)
			row[i], product = 1/root, product*root
		}
	}
	return math.Log(product)
}

// solveLower multiplies a block of d rows by the factor's inverse, in place.
func (f factor) solveLower(block []float64) {
	cols := len(block) / f.d
	for i := range f.d {
		row := block[i*cols:][:cols]
		for j := range i {
			floats.AddScaled(row, -f.lower[i*f.d+j], block[j*cols:][:cols])
		}
		floats.Scale(f.lower[i*f.d+i], row)
	}
}

// solveUpper multiplies by the inverse of the factor's transpose.
func (f factor) solveUpper(block []float64) {
	cols := len(block) / f.d
	for i := f.d - 1; i >= 0; i-- {
		row := block[i*cols:][:cols]
		for j := i + 1; j < f.d; j++ {
			floats.AddScaled(row, -f.lower[j*f.d+i], block[j*cols:][:cols])
		}
		floats.Scale(f.lower[i*f.d+i], row)
	}
}

func dot(a, b []float64) float64 {
	sum := 0.0
	b = b[:len(a)]
	for i, v := range a {
		sum += v * b[i]
	}
	return sum
}
