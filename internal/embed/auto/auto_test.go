package auto

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/sim/simseries"
)

// ranged is the ranges to five beacons from each point of a path.
func ranged(n int, at func(i float64) (x, y float64)) (readings, truth *mat.Dense) {
	random := rand.New(rand.NewPCG(1, 2))
	readings, truth = mat.NewDense(n, 5, nil), mat.NewDense(n, 2, nil)
	for i := range n {
		x, y := at(float64(i))
		truth.SetRow(i, []float64{x, y})
		for j := range 5 {
			sin, cos := math.Sincos(1.3 * float64(j))
			readings.Set(i, j, math.Hypot(x-2.5*cos, y-2.5*sin)+0.01*random.NormFloat64())
		}
	}
	return readings, truth
}

func mustFit(t *testing.T, readings *mat.Dense) *Result {
	t.Helper()
	r, err := Fit(t.Context(), warping.Series{Readings: readings}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func mustApply(t *testing.T, m *warping.Model, readings *mat.Dense) *mat.Dense {
	t.Helper()
	x, err := m.Apply(warping.Series{Readings: readings})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func TestOnePassIsChartedAndExtrapolated(t *testing.T) {
	readings, truth := ranged(500, func(i float64) (x, y float64) { return math.Sin(i / 12), i/250 - 1 }) // as a mower goes
	r := mustFit(t, linalg.RowSpan(readings, linalg.Span{End: 400}))
	if got := disagreement(mustApply(t, r.Model, readings), truth); got > 0.1 || r.warped != nil {
		t.Errorf("%v have the error %g", r.Charts, got)
	}
	if got := r.Disagreement(t.Context()); !(got < 0.3) {
		t.Errorf("the halves differ by %g", got)
	}
	advised := r.Advise(12)
	model, err := r.Label(warping.Labels{Samples: advised, Values: linalg.Rows(truth, advised)})
	if err != nil {
		t.Fatal(err)
	}
	if got := math.Sqrt(squaredDistance(mustApply(t, model, readings), truth) / sumOfSquares(truth)); got > 0.1 {
		t.Errorf("labels give the error %g", got)
	}
	readings.Scale(1000, readings)
	if wild := mustApply(t, r.Model, readings); max(mat.Max(wild), -mat.Min(wild)) > 10 {
		t.Errorf("far readings give coordinates from %g to %g", mat.Min(wild), mat.Max(wild))
	}
}

func TestLapsAtAnUnevenSpeedAreNotWarped(t *testing.T) {
	readings, truth := ranged(900, func(i float64) (x, y float64) {
		angle := i/12 + 0.6*math.Sin(i/12)
		radius := 0.9 + 0.1*math.Sin(i/95)
		return radius * math.Cos(angle), radius * math.Sin(angle)
	})
	r := mustFit(t, readings)
	if got := disagreement(r.Embedding, truth); got > 0.1 || slices.Contains(r.Charts, Warping) {
		t.Errorf("%v have the error %g", r.Charts, got)
	}
}

func TestAWellCoveredManifoldIsWarped(t *testing.T) {
	s, err := simseries.Simulate(simseries.Options{World: "uneven", Samples: 2000, Seed: 3})
	if err != nil {
		t.Fatal(err)
	}
	r := mustFit(t, s.Readings)
	if got := disagreement(r.Embedding, s.Truth); got > 0.12 || !slices.Equal(r.Charts, []string{Warping}) {
		t.Errorf("%v have the error %g", r.Charts, got)
	}
}

func TestStraighteningUndoesPartOfABend(t *testing.T) {
	s, err := simseries.Simulate(simseries.Options{World: "even", Samples: 1500, Seed: 5})
	if err != nil {
		t.Fatal(err)
	}
	bent, _ := whitened(s.Truth)
	bent.Apply(func(_, _ int, v float64) float64 { return math.Exp(0.4 * v) }, bent)
	bent, _ = whitened(bent)
	p := path{episode: make([]int, 1500), distinct: stats.Indices(1500)}
	if before, after := disagreement(bent, s.Truth), disagreement(p.straighten(bent), s.Truth); after > 0.85*before {
		t.Errorf("the error goes from %g to %g", before, after)
	}
}

func TestHalvesOfAFormlessSeriesDisagree(t *testing.T) {
	random, readings := rand.New(rand.NewPCG(3, 4)), mat.NewDense(400, 20, nil)
	readings.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, readings)
	if got := mustFit(t, linalg.Smooth(readings, nil, 1)).Disagreement(t.Context()); !(got > 0.6) {
		t.Errorf("the halves differ by %g", got)
	}
}

// With every sample an inducing point, the evidence is that of a full Gaussian process.
func TestEvidenceIsTheGaussianLogDensity(t *testing.T) {
	const n = 12
	x, y := mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil)
	for i := range n {
		x.Set(i, 0, float64(i))
		y.Set(i, 0, math.Sin(float64(i)/2)+0.3*math.Sin(float64(i*i)))
	}
	values, want := kernel.Gaussian{Width: 1.5}.Matrix(x, x), math.Inf(-1)
	for ratio := 1e-5; ratio < 11; ratio *= 10 {
		for scale := 0.01; scale < 10; scale *= 1.02 {
			covariance := mat.NewSymDense(n, nil)
			for i := range n {
				for j := range i {
					covariance.SetSym(i, j, scale*values.At(i, j))
				}
				covariance.SetSym(i, i, scale*(1+ratio))
			}
			normal, _ := distmv.NewNormal(make([]float64, n), covariance, nil)
			want = max(want, normal.LogProb(y.RawMatrix().Data)/n)
		}
	}
	want += 0.5 * (1 + math.Log(2*math.Pi*sumOfSquares(y)/n)) // relative to white noise
	if got := (judge{readings: y}).evidenceOf(values, stats.Indices(n)); math.Abs(got-want) > 1e-3 {
		t.Errorf("the evidence is %g, not %g", got, want)
	}
}
