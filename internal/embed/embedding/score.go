package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping/kernel"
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

// A Scorer scores embeddings of one series. Whatever it fits, it fits to training samples.
type Scorer struct {
	// Exhaustive is passed to baselines.Tune.
	Exhaustive bool

	series *series.Series
	data   training
	// known and scored are the training rows and the scored rows that have a truth.
	known, scored []int
	truth         *mat.Dense // at known
	// all holds the prepared readings of every sample, once a baseline needs them.
	all *mat.Dense
	// fitted and held are its two sides, which all baselines share. The second may be nil.
	fitted, held *baselines.Samples
}

// minKnown is the fewest training samples with a truth that an alignment is trusted on.
const minKnown = 12

// NewScorer fails unless enough of the series' truth is known, and it varies.
func NewScorer(s *series.Series) (*Scorer, error) {
	if s.Truth == nil {
		return nil, errors.New("the series has no truth to score against: name its columns with truth")
	}
	sc := &Scorer{series: s, data: trainingOf(s)}
	sc.known = s.Known(sc.data.rows)
	sc.scored = sc.known
	if len(sc.data.rows) < len(s.Samples) {
		sc.scored = s.Known(s.Rows(true))
	}
	if len(sc.known) < minKnown || len(sc.scored) < 2 {
		return nil, fmt.Errorf("the truth is known at only %d samples, which is too few to score against",
			min(len(sc.known), len(sc.scored)))
	}
	sc.truth = linalg.Rows(s.Truth, sc.known)
	if baselines.Spread(linalg.Rows(s.Truth, sc.scored)) == 0 {
		return nil, errors.New("the truth is the same at every scored sample, so errors cannot be measured against its spread")
	}
	return sc, nil
}

// relativeError is the RMS distance between rows, over the RMS spread of truth.
func relativeError(estimate, truth *mat.Dense) float64 {
	squares := linalg.SquaredDistance(estimate.RawMatrix().Data, truth.RawMatrix().Data)
	return math.Sqrt(squares/float64(truth.RawMatrix().Rows)) / baselines.Spread(truth)
}

func (sc *Scorer) score(method, settings string, estimate *mat.Dense) Score {
	return Score{method, relativeError(linalg.Rows(estimate, sc.scored), linalg.Rows(sc.series.Truth, sc.scored)), settings, estimate}
}

// aligned scores coordinates after the affine map that best fits the training truth.
func (sc *Scorer) aligned(method, settings string, coordinates *mat.Dense) (Score, error) {
	align, err := kernel.LinearRidge(linalg.Rows(coordinates, sc.known), sc.truth, 0)
	if err != nil {
		return Score{}, fmt.Errorf("aligning %s with the truth: %w", method, err)
	}
	return sc.score(method, settings, align.Apply(coordinates)), nil
}

// Score scores an embedding of the series. If its labels have the names of the truth's columns, it needs no alignment.
func (sc *Scorer) Score(e *Embedding) (Score, error) {
	if estimate, err := columnsNamed(e.Coordinates, e.Names, sc.series.TruthNames); err == nil {
		return sc.score(e.Method, e.Settings, estimate), nil
	}
	return sc.aligned(e.Method, e.Settings, e.Coordinates)
}

// Baseline scores a method at the settings that give it the best score. That
// flatters it on purpose: on short series, settings chosen on the training samples
// can do far worse, and would flatter its rival instead. It gets the preparation and
// dimension of the rival, and that one's smoothing among others.
func (sc *Scorer) Baseline(ctx context.Context, method string, rival Description) (Score, error) {
	s := sc.series
	if method == Mean {
		estimate := mat.NewDense(len(s.Samples), len(s.TruthNames), nil)
		linalg.AddToRows(estimate, linalg.Mean(sc.truth))
		return sc.score(method, "", estimate), nil
	}
	if method == Automatic || method == Warping {
		return sc.untuned(ctx, method, rival)
	}
	held := s.Rows(true)
	if sc.all == nil {
		preparation := rival.prepare(s.Layout, sc.data)
		sc.data.readings = preparation.apply(sc.data.readings)
		pca, data, err := sc.data.reduced(max(Defaults().Components, rival.Dim))
		if err != nil {
			return Score{}, err
		}
		sc.data, sc.all = data, project(pca, preparation.apply(s.Readings))
		sc.fitted = data.samples()
		if held != nil {
			sc.held = baselines.NewSamples(linalg.Rows(sc.all, held), series.Pick(s.Stretches(), held))
		}
	}
	if method == KernelRidge {
		return sc.kernelRidge(rival)
	}
	start := baselines.Settings{Method: baselines.Method(method), Dim: rival.Dim, Smoothing: rival.Smoothing}
	score := func(model *baselines.Model) (Score, error) {
		judge := sc.confinedTo(model)
		coordinates := mat.NewDense(len(s.Samples), rival.Dim, nil)
		setRows(coordinates, judge.data.rows, model.Embedding)
		if held != nil {
			setRows(coordinates, held, model.Apply(sc.held))
		}
		return judge.aligned(method, model.Settings.String(), coordinates)
	}
	best, err := baselines.Tune(ctx, sc.fitted, start, sc.Exhaustive, func(model *baselines.Model) float64 {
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

// confinedTo returns a scorer that has only the training samples which a model has placed. If too few of them have a
// truth, the model places the rest instead.
func (sc *Scorer) confinedTo(model *baselines.Model) *Scorer {
	const enough = 1000 // to rank settings
	confined := *sc
	confined.data.rows = series.Pick(sc.data.rows, model.Rows)
	confined.known = sc.series.Known(confined.data.rows)
	if len(confined.known) < enough {
		model.Complete(sc.fitted)
		return sc
	}
	confined.truth = linalg.Rows(sc.series.Truth, confined.known)
	if sc.held == nil {
		confined.scored = confined.known
	}
	return &confined
}

// untuned scores a method that chooses its own settings, without sight of the truth.
func (sc *Scorer) untuned(ctx context.Context, method string, rival Description) (Score, error) {
	o := Defaults()
	o.Method, o.Dim = method, rival.Dim
	o.Components = max(o.Components, o.Dim)
	fit, err := Fit(ctx, sc.series, o, nil)
	if err != nil {
		return Score{}, err
	}
	return sc.Score(&fit.Embedding)
}

func setRows(dst *mat.Dense, rows []int, src *mat.Dense) {
	for i, row := range rows {
		dst.SetRow(row, src.RawRowView(i))
	}
}

// kernelRidge learns the truth at the rival's labelled samples, on a grid of
// smoothings, Gaussian widths and ridges.
func (sc *Scorer) kernelRidge(rival Description) (Score, error) {
	labelled := sc.series.Known(rival.Labelled)
	if len(labelled) < 2 {
		return Score{}, errors.New("it needs labelled samples whose truth is known")
	}
	values, truth := linalg.Rows(sc.series.Truth, labelled), linalg.Rows(sc.series.Truth, sc.scored)
	best := Score{Error: math.Inf(1)}
	for _, smoothing := range baselines.Smoothings(rival.Smoothing) {
		all := linalg.Smooth(sc.all, sc.series.Stretches(), smoothing)
		inputs, scored := linalg.Rows(all, labelled), linalg.Rows(all, sc.scored)
		spread, before := baselines.Spread(linalg.Rows(all, sc.data.rows)), best.Error
		for _, width := range floats.LogSpan(make([]float64, 9), 0.25, 16) {
			for _, ridge := range []float64{1e-8, 1e-4, 1e-2, 0.3} {
				f, err := kernel.Ridge(kernel.Gaussian{Width: width * spread}, inputs, values, ridge)
				if err == nil && relativeError(f.Apply(scored), truth) < best.Error {
					best = sc.score(KernelRidge, fmt.Sprintf("smoothing %.3g, width %.3g, ridge %g", smoothing, width, ridge), f.Apply(all))
				}
			}
		}
		if best.Error == before && smoothing > max(rival.Smoothing, 2) { // wider blurs are unlikely to do better
			break
		}
	}
	if best.Estimate == nil {
		return Score{}, errors.New("the labelled samples are all alike")
	}
	return best, nil
}
