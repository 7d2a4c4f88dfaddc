package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/store/series"
)

// Baselines that exist only in comparisons.
const (
	// Mean guesses the training samples' mean truth throughout.
	Mean = "mean"
	// KernelRidge regresses on the labelled samples, and ignores all others.
	KernelRidge = "kernel-ridge"
)

// A Score is a method's estimate of the truth, and its error.
type Score struct {
	Method string
	// Error is the estimate's RMS distance from the truth over the truth's RMS
	// spread, on the held-out samples or, without any, on all.
	Error    float64
	Settings string
	Estimate *mat.Dense
}

// A Judge scores embeddings of one series. Whatever it fits, it fits to training samples.
type Judge struct {
	// Exhaustive is manifold.Tune's.
	Exhaustive bool

	series *series.Series
	data   training
	// known and scored are the training rows and the scored rows that have a truth.
	known, scored []int
	truth         *mat.Dense // at known
	// all holds the prepared readings of every sample, once a baseline needs them.
	all *mat.Dense
}

// minKnown is the fewest training samples with a truth that an alignment is trusted on.
const minKnown = 12

// NewJudge fails unless enough of the series' truth is known, and it varies.
func NewJudge(s *series.Series) (*Judge, error) {
	if s.Truth == nil {
		return nil, errors.New("the series has no truth to score against: name its columns with truth")
	}
	j := &Judge{series: s, data: trainingOf(s)}
	rows := s.Known(j.data.rows)
	if j.scored = rows; len(j.data.rows) < len(s.Samples) {
		j.scored = s.Known(s.Rows(true))
	}
	if len(rows) < minKnown || len(j.scored) < 2 {
		return nil, fmt.Errorf("the truth is known at only %d samples, which is too few to score against", min(len(rows), len(j.scored)))
	}
	j.known = rows
	if j.truth = linalg.Rows(s.Truth, rows); baselines.Spread(linalg.Rows(s.Truth, j.scored)) == 0 {
		return nil, errors.New("the truth is the same at every scored sample, so errors cannot be measured against its spread")
	}
	return j, nil
}

// relativeError is the RMS distance between rows, over the RMS spread of truth.
func relativeError(estimate, truth *mat.Dense) float64 {
	n, _ := truth.Dims()
	return math.Sqrt(linalg.SquaredDistance(estimate.RawMatrix().Data, truth.RawMatrix().Data)/float64(n)) / baselines.Spread(truth)
}

func (j *Judge) score(method, settings string, estimate *mat.Dense) Score {
	return Score{method, relativeError(linalg.Rows(estimate, j.scored), linalg.Rows(j.series.Truth, j.scored)), settings, estimate}
}

// aligned scores coordinates after the affine map that best fits the training truth.
func (j *Judge) aligned(method, settings string, coordinates *mat.Dense) (Score, error) {
	align, err := kernel.LinearRidge(linalg.Rows(coordinates, j.known), j.truth, 0)
	if err != nil {
		return Score{}, fmt.Errorf("aligning %s with the truth: %w", method, err)
	}
	return j.score(method, settings, align.Apply(coordinates)), nil
}

// direct returns e's coordinates in the order of the truth's columns if its labels
// have their names, so that they need no alignment. Otherwise it returns nil.
func (j *Judge) direct(e *Embedding) *mat.Dense {
	estimate := mat.NewDense(len(j.series.Samples), len(j.series.TruthNames), nil)
	for to, name := range j.series.TruthNames {
		from := slices.IndexFunc(e.Names, func(label string) bool { return naming.Key(label) == naming.Key(name) })
		if from < 0 {
			return nil
		}
		estimate.SetCol(to, mat.Col(nil, from, e.Coordinates))
	}
	return estimate
}

// Score scores an embedding of the series.
func (j *Judge) Score(e *Embedding) (Score, error) {
	if estimate := j.direct(e); estimate != nil {
		return j.score(e.Method, e.Settings, estimate), nil
	}
	return j.aligned(e.Method, e.Settings, e.Coordinates)
}

// Baseline scores a method at the settings that give it the best score. That
// flatters it on purpose: on short series, settings chosen on the training samples
// can do far worse, and would flatter its rival instead. It gets the scaling and
// dimension of the rival, and that one's smoothing among others.
func (j *Judge) Baseline(ctx context.Context, method string, rival Description) (Score, error) {
	s := j.series
	if method == Mean {
		estimate := mat.NewDense(len(s.Samples), len(s.TruthNames), nil)
		linalg.AddToRows(estimate, linalg.Mean(j.truth))
		return j.score(method, "", estimate), nil
	}
	if j.all == nil {
		factors := rival.Scale.factors(s.Layout, j.data)
		j.data.readings = scaled(j.data.readings, factors)
		pca, data, err := j.data.reduced(max(Defaults().Components, rival.Dim))
		if err != nil {
			return Score{}, err
		}
		j.data, j.all = data, project(pca, scaled(s.Readings, factors))
	}
	if method == KernelRidge {
		return j.kernelRidge(rival)
	}
	start := baselines.Settings{Method: baselines.Method(method), Dim: rival.Dim, Smoothing: rival.Smoothing}
	score := func(model *baselines.Model) (Score, error) {
		coordinates := mat.NewDense(len(s.Samples), rival.Dim, nil)
		setRows(coordinates, j.data.rows, model.Embedding)
		if held := s.Rows(true); held != nil {
			setRows(coordinates, held, model.Apply(linalg.Rows(j.all, held), series.Pick(s.Stretches(), held)))
		}
		return j.aligned(method, model.Settings.String(), coordinates)
	}
	best, err := baselines.Tune(ctx, j.data.readings, j.data.stretches, start, j.Exhaustive, func(model *baselines.Model) float64 {
		trial, err := score(model)
		if err != nil {
			return math.Inf(1)
		}
		return trial.Error
	})
	if err != nil {
		return Score{}, err
	}
	return score(best)
}

func setRows(dst *mat.Dense, rows []int, src *mat.Dense) {
	for i, row := range rows {
		dst.SetRow(row, src.RawRowView(i))
	}
}

// kernelRidge learns the truth at the rival's labelled samples, on a grid of
// smoothings, Gaussian widths and ridges.
func (j *Judge) kernelRidge(rival Description) (Score, error) {
	labelled := j.series.Known(rival.Labelled)
	if len(labelled) < 2 {
		return Score{}, errors.New("it needs labelled samples whose truth is known")
	}
	values, truth := linalg.Rows(j.series.Truth, labelled), linalg.Rows(j.series.Truth, j.scored)
	best := Score{Error: math.Inf(1)}
	for _, smoothing := range baselines.Smoothings(rival.Smoothing) {
		all := linalg.Smooth(j.all, j.series.Stretches(), smoothing)
		inputs, scored := linalg.Rows(all, labelled), linalg.Rows(all, j.scored)
		spread, before := baselines.Spread(linalg.Rows(all, j.data.rows)), best.Error
		for _, width := range floats.LogSpan(make([]float64, 9), 0.25, 16) {
			for _, ridge := range []float64{1e-8, 1e-4, 1e-2, 0.3} {
				f, err := kernel.Ridge(kernel.Gaussian{Width: width * spread}, inputs, values, ridge)
				if err == nil && relativeError(f.Apply(scored), truth) < best.Error {
					best = j.score(KernelRidge, fmt.Sprintf("smoothing %.3g, width %.3g, ridge %g", smoothing, width, ridge), f.Apply(all))
				}
			}
		}
		if best.Error == before && smoothing > max(rival.Smoothing, 2) {
			break
		}
	}
	if best.Estimate == nil {
		return Score{}, errors.New("the labelled samples are all alike")
	}
	return best, nil
}
