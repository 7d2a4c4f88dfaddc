package warping

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Labels gives known values, such as annotated positions, to a few samples.
type Labels struct {
	Samples []int      // rows of the fitted series, from 0
	Values  *mat.Dense // a row for each of them, with any number of columns
}

// LabelMethod names a way to spread labels over the series.
type LabelMethod string

const (
	// Drift fits an affine function of the embedding, plus a correction that moves
	// plausibly and, if that predicts left-out labels better, a low polynomial of it.
	Drift LabelMethod = "drift"
	// Quadratic is the slides' method: the function that agrees with the labels
	// and moves most plausibly, with no use of the embedding.
	Quadratic LabelMethod = "quadratic"
)

// Advise returns the n samples that are most useful to label, best first: they
// spread evenly over the embedding. It returns fewer if fewer are distinct.
func (r *Result) Advise(n int) []int { return linalg.Farthest(r.Embedding, n) }

// Label returns a model whose outputs are in the labels' own units and columns.
// The empty method is Drift.
func (r *Result) Label(labels Labels, method LabelMethod) (*Model, error) {
	method = cmp.Or(method, Drift)
	const (
		ridge            = 1e-3 // beside a kernel of 1, so that the labels are all but interpolated
		polynomialWeight = 3    // so that the second choice explains labels by polynomials first
	)
	trends := 1
	if method == Drift {
		trends += r.Model.Dim()
	} else if method != Quadratic {
		return nil, fmt.Errorf("the label method must be drift or quadratic, not %q", method)
	}
	if err := labels.Check(r.Report.Samples, trends); err != nil {
		return nil, err
	}
	f, count := r.search.best, len(labels.Samples)
	trend := mat.NewDense(count, trends, nil)
	for i, sample := range labels.Samples {
		trend.Set(i, 0, 1)
		copy(trend.RawRowView(i)[1:], r.Embedding.RawRowView(sample))
	}
	// Penalising Tr(W' Omega W) is ridge regression on directions in which Omega is the identity.
	whiten, err := linalg.InverseCholesky(f.omega, 0)
	if err != nil {
		return nil, err
	}
	at := linalg.Rows(f.space.features, labels.Samples)
	plausible := unitScale(mat.DenseCopyOf(whiten.T()), at)
	choices := []*mat.Dense{plausible}
	if method == Drift && count > trends+1 {
		polynomials, err := f.polynomials()
		if err != nil {
			return nil, err
		}
		choices = append(choices, new(mat.Dense))
		polynomials.Scale(polynomialWeight, unitScale(polynomials, at))
		choices[1].Augment(plausible, polynomials)
	}
	var w, slope *mat.Dense
	least := math.Inf(1)
	for _, directions := range choices {
		features := linalg.Mul(at, directions)
		// Solving for each label alone gives the leave-one-out errors as well.
		dual, trendOf, err := kernel.SolveWithTrend(linalg.Gram(features.T()), trend, linalg.Identity(count), ridge)
		if err != nil {
			return nil, fmt.Errorf("the labelled samples are too much alike; label some that lie apart (%w)", err)
		}
		c, missed := linalg.Mul(dual, labels.Values), 0.0
		for i := range count {
			missed += floats.Norm(c.RawRowView(i), 2) / dual.At(i, i)
		}
		if w == nil || missed < least {
			w = linalg.Mul(directions, linalg.Mul(features.T(), c))
			slope, least = linalg.Mul(trendOf, labels.Values), missed
		}
	}
	if method == Drift {
		linalg.AddMul(w, f.w, linalg.RowSpan(slope, linalg.Span{Start: 1, End: trends}))
	}
	model := *r.Model
	model.coefficients, model.offset = f.space.expand(w)
	floats.Add(model.offset, slope.RawRowView(0))
	return &model, nil
}

// unitScale scales directions in place so that their kernel averages 1 at the labelled samples.
func unitScale(directions, at *mat.Dense) *mat.Dense {
	directions.Scale(math.Sqrt(float64(at.RawMatrix().Rows))/mat.Norm(linalg.Mul(at, directions), 2), directions)
	return directions
}

// polynomials returns weights for the products of two or three whitened coordinates.
// Labels such as a hand's pixel are smooth in the coordinates, but not affine.
func (t *trial) polynomials() (*mat.Dense, error) {
	const maxCubicDim = 4 // beyond it there are too many products of three
	x := linalg.Mul(t.space.metered, t.w)
	n, dim := x.Dims()
	whiten, err := linalg.InverseCholesky(linalg.Gram(x), 0)
	if err != nil {
		return nil, err
	}
	x = linalg.Mul(x, whiten.T())
	x.Scale(math.Sqrt(float64(n)), x)
	var products []float64
	for i := range n {
		row := x.RawRowView(i)
		for _, a := range row {
			for _, b := range row {
				products = append(products, a*b)
				for c := 0; c < dim && dim <= maxCubicDim; c++ {
					products = append(products, a*b*row[c]/5) // which vary far more than products of two
				}
			}
		}
	}
	return t.space.regress(mat.NewDense(n, len(products)/n, products))
}

// maxLabels bounds the number of labelled samples.
const maxLabels = 3000

// Check refuses labels that are fewer than needed, or that do not suit a series of that many samples.
func (l Labels) Check(samples, needed int) error {
	if len(l.Samples) < max(needed, 2) || len(l.Samples) > maxLabels {
		return fmt.Errorf("from %d to %d samples must be labelled, not %d", max(needed, 2), maxLabels, len(l.Samples))
	}
	if l.Values == nil || l.Values.RawMatrix().Rows != len(l.Samples) {
		return fmt.Errorf("each of the %d labelled samples needs one row of values", len(l.Samples))
	}
	for _, sample := range l.Samples {
		if sample < 0 || sample >= samples {
			return fmt.Errorf("sample %d is labelled, but samples run from 0 to %d", sample, samples-1)
		}
	}
	return checkFinite(l.Values, "label")
}
