package gp

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// MaxFeatures bounds the size of a Basis.
const MaxFeatures = 64

// A Basis is the features of a kernel that some data can determine.
type Basis struct {
	Kernel  Kernel  `json:"kernel"`
	Anchors []Point `json:"anchors"`
	// Feature j is Mixing[j] times the kernel at the anchors.
	Mixing [][]float64 `json:"mixing"`
	// Known[j] is the share of the prior variance of feature j's weight that the data removed.
	Known []float64 `json:"known"`
}

// Len is the number of features.
func (b *Basis) Len() int { return len(b.Mixing) }

// Features returns ψ(p).
func (b *Basis) Features(p Point) []float64 {
	similar, features := make([]float64, len(b.Anchors)), make([]float64, b.Len())
	for a, anchor := range b.Anchors {
		similar[a] = b.Kernel.At(p, anchor)
	}
	for j, row := range b.Mixing {
		features[j] = floats.Dot(row, similar)
	}
	return features
}

// Variance is the posterior variance at p, whose features are given, of a process of unit amplitude. Far from the
// data it returns to the prior's k(p, p).
func (b *Basis) Variance(p Point, features []float64) float64 {
	variance := b.Kernel.At(p, p)
	for j, feature := range features {
		variance -= b.Known[j] * feature * feature
	}
	return max(variance, 0)
}

// Check refuses a basis, read from a file, whose parts do not fit together or do not take points of the given shape.
func (b *Basis) Check(values, states int) error {
	k := &b.Kernel
	if len(k.Scales) != values || len(k.Rates) != states || slices.Contains(k.Scales, 0) || k.Bend > 0 && k.BendLength <= 0 ||
		b.Len() == 0 || len(b.Known) != b.Len() || !allOfLength(b.Anchors, values+states) || !allOfLength(b.Mixing, len(b.Anchors)) {
		return errors.New("the parts of its kernel do not agree")
	}
	return nil
}

// allOfLength reports whether every row has n entries.
func allOfLength[Row ~[]E, E any](rows []Row, n int) bool {
	return !slices.ContainsFunc(rows, func(row Row) bool { return len(row) != n })
}

// newBasis turns the features of a factorisation so that the weighted data leave their weights independent, and keeps
// those of which the data say anything.
func newBasis(k Kernel, points []Point, trust []float64, noise float64) (*Basis, error) {
	rows, pivots := k.factor(points, noise*factorTolerance, maxRank)
	strengths, turn, err := linalg.Eigen(linalg.Gram(weighted(rows, trust)))
	if err != nil {
		return nil, err
	}
	kept := 1
	for kept < min(len(strengths), MaxFeatures) && strengths[kept] > noise/20 {
		kept++
	}
	b := &Basis{Kernel: k}
	lower := mat.NewTriDense(len(pivots), mat.Lower, nil)
	for a, pivot := range pivots {
		b.Anchors = append(b.Anchors, points[pivot])
		for j := range a + 1 {
			lower.SetTri(a, j, rows[pivot][j])
		}
	}
	var mixing mat.Dense
	if err := lower.SolveTo(&mixing, true, linalg.Columns(turn, 0, kept)); err != nil {
		return nil, err
	}
	for j, strength := range strengths[:kept] {
		b.Mixing, b.Known = append(b.Mixing, mat.Col(nil, j, &mixing)), append(b.Known, strength/(strength+noise))
	}
	return b, nil
}

// weighted stacks the rows, each times its factor.
func weighted(rows [][]float64, factors []float64) *mat.Dense {
	m := mat.NewDense(len(rows), len(rows[0]), nil)
	for i, row := range rows {
		floats.ScaleTo(m.RawRowView(i), factors[i], row)
	}
	return m
}
