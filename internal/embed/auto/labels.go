package auto

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// Label returns a model whose outputs are in the labels' own units and columns. It is a Gaussian process on both the
// chart and the readings, so that labels can show what the chart has lost. A dozen labels cannot choose its
// hyperparameters, so it averages over them by their evidence.
func (r *Result) Label(labels warping.Labels) (*warping.Model, error) {
	if r.warped != nil {
		model, err := r.warped.Label(labels, warping.Drift)
		if err != nil {
			return nil, err
		}
		return model.Within(model.AtPoints(r.path.points, r.path.episode)), nil
	}
	if err := labels.Check(r.Report.Samples, r.Report.Dim+1); err != nil {
		return nil, err
	}
	mean := linalg.Mean(labels.Values)
	values := linalg.Subtract(labels.Values, mean)
	duals, err := averagedDuals(r.kernels(labels.Samples, labels.Samples), values)
	if err != nil {
		return nil, err
	}
	rows := r.path.distilled()
	targets := mat.NewDense(len(rows), len(mean), nil)
	for i, k := range r.kernels(rows, labels.Samples) {
		linalg.AddMul(targets, k, duals[i])
	}
	linalg.AddToRows(targets, mean)
	f, err := r.path.distil(r.Report.Smoothing, targets)
	if err != nil {
		return nil, err
	}
	model, _ := r.bounded(f)
	return model, nil
}

// labelWidths are in RMS spreads.
var labelWidths = []float64{1, 3}

// kernels returns the matrices between two lists of rows: a linear kernel and a Gaussian of each width, first on the
// chart and then on the readings, and last a constant.
func (r *Result) kernels(a, b []int) (matrices []*mat.Dense) {
	chartA, readingsA := r.views(a)
	chartB, readingsB := r.views(b)
	for _, pair := range [][2]*mat.Dense{{chartA, chartB}, {readingsA, readingsB}} {
		matrices = append(matrices, kernel.Linear{}.Matrix(pair[0], pair[1]))
		for _, width := range labelWidths {
			matrices = append(matrices, kernel.Gaussian{Width: width}.Matrix(pair[0], pair[1]))
		}
	}
	return append(matrices, mat.NewDense(len(a), len(b), slices.Repeat([]float64{1}, len(a)*len(b))))
}

// A hypothesis is a covariance for the labels: a weighted sum of the kernels, plus noise.
type hypothesis struct {
	weights         []float64
	noise, evidence float64
}

// hypotheses lists every way to give each kernel no weight or all of it, at each level of noise. The constant always
// has its own.
func hypotheses(kernels int) (all []hypothesis) {
	for subset := 1; subset < 1<<(kernels-1); subset++ {
		weights := make([]float64, kernels)
		for k := range weights {
			weights[k] = float64(subset >> k & 1)
		}
		floats.Scale(1/floats.Sum(weights), weights)
		weights[kernels-1] = 1
		for _, noise := range []float64{1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3} {
			all = append(all, hypothesis{weights: weights, noise: noise})
		}
	}
	return all
}

// whitener returns the inverse Cholesky factor of the covariance among the listed labels.
func (h hypothesis) whitener(kernels []*mat.Dense, among []int) (*mat.Dense, error) {
	covariance := mat.NewDense(len(among), len(among), nil)
	covariance.Apply(func(i, j int, _ float64) float64 {
		sum := 0.0
		for k, weight := range h.weights {
			sum += weight * kernels[k].At(among[i], among[j])
		}
		return sum
	}, covariance)
	return linalg.InverseCholesky(covariance, h.noise)
}

// averagedDuals returns each kernel's coefficients in the mean prediction of the likeliest hypotheses.
func averagedDuals(kernels []*mat.Dense, values *mat.Dense) ([]*mat.Dense, error) {
	const (
		judgedLabels = 60   // each hypothesis costs the cube of this
		effort       = 3000 // hypotheses averaged, times labels: many labels leave little doubt anyway
	)
	n, cols := values.Dims()
	judged := stats.Stratify(stats.Indices(n), judgedLabels)
	var ranked []hypothesis
	for _, h := range hypotheses(len(kernels)) {
		whiten, err := h.whitener(kernels, judged)
		if err != nil {
			continue
		}
		// The labels' scale has its best value. Their columns seldom vary apart, so they count as one.
		misfit := sumOfSquares(linalg.Mul(whiten, linalg.Rows(values, judged))) + math.SmallestNonzeroFloat64
		h.evidence = -0.5 * (float64(len(judged)-1)*math.Log(misfit) + logDet(whiten))
		ranked = append(ranked, h)
	}
	if len(ranked) == 0 {
		return nil, errors.New("the labelled samples are too much alike; label some that lie apart")
	}
	slices.SortStableFunc(ranked, func(a, b hypothesis) int { return cmp.Compare(b.evidence, a.evidence) })
	ranked = ranked[:min(len(ranked), max(effort/n, 1))]
	total := 0.0
	for _, h := range ranked {
		total += math.Exp(h.evidence - ranked[0].evidence)
	}
	duals := make([]*mat.Dense, len(kernels))
	for k := range duals {
		duals[k] = mat.NewDense(n, cols, nil)
	}
	for _, h := range ranked {
		whiten, err := h.whitener(kernels, stats.Indices(n))
		if err != nil {
			return nil, err
		}
		dual := linalg.Mul(whiten.T(), linalg.Mul(whiten, values)).RawMatrix().Data
		for k, weight := range h.weights {
			floats.AddScaled(duals[k].RawMatrix().Data, weight*math.Exp(h.evidence-ranked[0].evidence)/total, dual)
		}
	}
	return duals, nil
}
