package warping

import (
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Prepared is a series that has been checked, reduced and measured: what any method needs that ends in a Model.
type Prepared struct {
	// Points are the readings' principal components, with a total variance of 1 and glitches mended.
	Points *mat.Dense
	// Distinct lists rows that differ from one another, spread over the whole series.
	Distinct []int
	// Noise is as in Report. Smoothing is the options', or else the blur that the noise suggests.
	Noise, Smoothing float64

	dataset *dataset
}

// Prepare does the part of Fit that comes before any setting is tried.
func Prepare(s Series, o Options) (*Prepared, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	d, err := newDataset(s, o.withDefaults())
	if err != nil {
		return nil, err
	}
	return &Prepared{d.points, d.pool, d.noise, d.smoothing, d}, nil
}

// Report says what is known of the series without warping it, for a map that blurs it by that much.
func (p *Prepared) Report(smoothing float64) Report {
	r := Report{Samples: p.Points.RawMatrix().Rows, Dim: p.dataset.Dim, Noise: p.Noise, Setting: Setting{Smoothing: smoothing}}
	p.dataset.explainReadings(&r)
	return r
}

// A Map is the function f(p) = Offset + p Linear + sum of Coefficients[i] exp(-|p - Centres[i]|² / 2 Width²), of
// points that were first blurred by Smoothing.
type Map struct {
	Smoothing, Width              float64
	Centres, Coefficients, Linear *mat.Dense
	Offset                        []float64
}

// Model returns the model that makes points of any readings in the same way, and then applies f.
func (p *Prepared) Model(f Map) *Model {
	return &Model{
		reduce: p.dataset.reduce, glitch: p.dataset.glitch, smoothing: f.Smoothing,
		basis:        basis{kind: Gaussian, width: f.Width, centres: f.Centres},
		coefficients: f.Coefficients, linear: f.Linear, offset: f.Offset,
	}
}

// Refit returns the embedding of every sample under the map that the same settings give when only the samples that
// are kept count.
func (r *Result) Refit(keep func(sample int) bool) (*mat.Dense, error) {
	s, t := r.search, *r.search.best
	weight := make([]float64, r.Report.Samples)
	for i := range weight {
		if keep(i) {
			weight[i] = 1
		}
	}
	slopes := lists.Where(stats.Indices(len(t.patches.anchors)*s.Dim), func(row int) bool {
		return keep(t.patches.anchors[row/s.Dim])
	})
	if len(slopes) == 0 {
		return nil, relax.ErrSingular
	}
	t.slopes = linalg.Rows(t.slopes, slopes)
	if err := s.pose(&t, weight); err != nil {
		return nil, err
	}
	p := t.problem
	var answer relax.Solution
	var err error
	if s.loop {
		answer, _, err = s.slowest(&t, s.Dim+1)
	} else {
		answer, err = s.polish(p, p.Normalise(p.Encode(t.omega, t.w)), roughSteps, roughGain)
	}
	if err != nil {
		return nil, err
	}
	return linalg.Mul(t.space.features, p.Coefficients(answer.V)), nil
}
