package prior

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

func one(n int) []linalg.Span { return []linalg.Span{{End: n}} }

func filterOf(t *testing.T, s Spec, episodes []linalg.Span, commands ...string) *Filter {
	t.Helper()
	f, err := s.Filter(episodes, commands)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func inverse(t *testing.T, a mat.Matrix) *mat.Dense {
	t.Helper()
	var out mat.Dense
	if err := out.Inverse(a); err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestSmoothPriorIsTheDifferencePenalty(t *testing.T) {
	const n, tau = 60, 1.7
	for order := 1; order <= 4; order++ {
		delta := linalg.Identity(n)
		for k := 1; k <= order; k++ {
			var next mat.Dense
			next.Sub(delta.Slice(1, n-k+1, 0, n), delta.Slice(0, n-k, 0, n))
			delta = &next
		}
		want := linalg.Gram(delta)
		want.Scale(math.Pow(tau, float64(2*order)), want)
		want.Add(want, linalg.Identity(n))
		want.Sub(linalg.Identity(n), inverse(t, want))
		f := filterOf(t, Spec{Order: order, TimeScale: tau}, one(n))
		if !mat.EqualApprox(f.Gram(linalg.Identity(n), nil), want, 1e-8) || !mat.EqualApprox(linalg.Gram(f.Whiten(linalg.Identity(n))), want, 1e-8) {
			t.Errorf("order %d has the wrong precision", order)
		}
		// The differences of x have this covariance, and unit Jacobian.
		covariance := linalg.Gram(delta.T())
		floats.AddScaled(covariance.RawMatrix().Data, math.Pow(tau, float64(-2*order)), linalg.Identity(n-order).RawMatrix().Data)
		if logDet, _ := mat.LogDet(covariance); f.Innovations != n-order || math.Abs(f.LogScale+logDet/2) > 1e-6 {
			t.Errorf("order %d: %d innovations with log scale %g, want %g", order, f.Innovations, f.LogScale, -logDet/2)
		}
	}
}

var coupled = Spec{
	Kind:             System,
	A:                [][]float64{{0.9, 0.3, 0}, {-0.3, 0.9, 0.1}, {0, 0, 1}},
	C:                [][]float64{{1, 0, 0.5}, {0.2, 1, 0}},
	ProcessNoise:     [][]float64{{0.2, 0.1, 0}, {0.1, 0.3, 0}, {0, 0, 0}},
	ObservationNoise: [][]float64{{0.5, 0.2}, {0.2, 0.4}},
}

// densePrecision writes the stacked outputs as start s[0] + noise, and integrates s[0] out.
func densePrecision(t *testing.T, s Spec, n int) *mat.Dense {
	sys, err := s.system()
	if err != nil {
		t.Fatal(err)
	}
	p, states := sys.c.Dims()
	reach := func(steps int) *mat.Dense {
		var power mat.Dense
		power.Pow(sys.a, steps)
		return linalg.Mul(sys.c, &power)
	}
	start, covariance := mat.NewDense(p*n, states, nil), mat.NewDense(p*n, p*n, nil)
	for i := range n {
		for j := range n {
			block := mat.NewDense(p, p, nil)
			if i == j {
				block.Copy(sys.observation)
			}
			for k := 1; k <= min(i, j); k++ {
				linalg.AddMul(block, linalg.Mul(reach(i-k), sys.process), reach(j-k).T())
			}
			for a := range p {
				start.SetRow(a*n+i, reach(i).RawRowView(a))
				for b := range p {
					covariance.Set(a*n+i, b*n+j, block.At(a, b))
				}
			}
		}
	}
	precision := inverse(t, covariance)
	pull := linalg.Mul(precision, start)
	precision.Sub(precision, linalg.Mul(linalg.Mul(pull, inverse(t, linalg.Mul(start.T(), pull))), pull.T()))
	return precision
}

func TestSystemsMatchTheirDenseGaussian(t *testing.T) {
	const n = 14
	slides := Spec{
		Kind: System, A: [][]float64{{1, 0.5, 0}, {0, 1, 0.5}, {0, 0, 1}}, C: [][]float64{{1, 0, 0}},
		ProcessNoise: [][]float64{{0, 0, 0}, {0, 0, 0}, {0, 0, 0.25}}, ObservationNoise: [][]float64{{1}},
	}
	for name, pair := range map[string][2]Spec{"coupled": {coupled, coupled}, "slides": {slides, slides}, "acceleration": {{Kind: Acceleration, TimeScale: 2}, slides}} {
		if got := filterOf(t, pair[0], one(n)).Gram(linalg.Identity(n), nil); !mat.EqualApprox(got, densePrecision(t, pair[1], n), 1e-8) {
			t.Errorf("%s has the wrong precision", name)
		}
	}
}

func TestSamplesWhitenToUnitVariance(t *testing.T) {
	const n = 4000
	for _, s := range []Spec{{}, {Kind: Independent}, {Kind: Acceleration, TimeScale: 5}, coupled} {
		x, err := s.Sample(n, 1)
		if err != nil {
			t.Fatal(err)
		}
		f := filterOf(t, s, one(n))
		if variance := math.Pow(mat.Norm(f.Whiten(x), 2), 2) / float64(f.Innovations); math.Abs(variance-1) > 0.07 {
			t.Errorf("%q innovations have variance %g", s.Kind, variance)
		}
	}
}

func TestNoPriorSpansABreak(t *testing.T) {
	const n = 20
	commands := strings.Split(strings.Repeat("a", n), "")
	for _, s := range []Spec{{}, {Kind: Acceleration}, {Kind: Independent}} {
		both := filterOf(t, s, []linalg.Span{{End: 8}, {Start: 8, End: n}}, commands...).Gram(linalg.Identity(n), nil)
		if mat.Norm(both.Slice(0, 8, 8, n), 2) != 0 || !mat.EqualApprox(both.Slice(8, n, 8, n), filterOf(t, s, one(12)).Gram(linalg.Identity(12), nil), 1e-12) {
			t.Errorf("%q joins the episodes", s.Kind)
		}
	}
}

func TestCommandsExplainTheirMeanStep(t *testing.T) {
	x := mat.NewDense(7, 1, []float64{0, 1, 4, 100, 50, 52, 45})
	f := filterOf(t, Spec{Kind: Commands}, []linalg.Span{{End: 4}, {Start: 4, End: 7}}, "up", "up", "", "up", "up", "down", "up")
	if got := f.Whiten(x).RawMatrix().Data; !floats.EqualApprox(got, []float64{0, -1, 1, 0, 0, 0, 0}, 1e-12) || f.Innovations != 2 {
		t.Errorf("got %v and %d innovations", got, f.Innovations)
	}
}

func TestWeightsScaleEachSamplesShare(t *testing.T) {
	const n = 700
	random := rand.New(rand.NewPCG(1, 2))
	x, weight := mat.NewDense(n, 1, nil), make([]float64, n)
	for i := range n {
		x.Set(i, 0, random.NormFloat64())
		weight[i] = random.Float64()
	}
	f, want := filterOf(t, Spec{}, one(n)), 0.0
	for i, e := range f.Whiten(x).RawMatrix().Data {
		want += weight[i] * e * e
	}
	if got := f.Gram(x, weight).At(0, 0); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %g, want %g", got, want)
	}
}

func TestImpossiblePriorsAreNamed(t *testing.T) {
	unit := [][]float64{{1}}
	for want, s := range map[string]Spec{
		"is not smooth":          {Kind: "brownian"},
		"time_scale must":        {TimeScale: math.NaN()},
		"has no time_scale":      {Kind: Commands, TimeScale: 2},
		`need kind = "system"`:   {A: unit},
		"needs a, c and":         {Kind: System, A: unit},
		"c must have 1 rows of":  {Kind: System, A: unit, C: [][]float64{{1, 2}}, ProcessNoise: unit},
		"positive semidefinite":  {Kind: System, A: unit, C: unit, ProcessNoise: [][]float64{{-1}}},
		"no density":             {Kind: System, A: unit, C: unit, ProcessNoise: [][]float64{{0}}},
		"a series with commands": {Kind: Commands},
	} {
		err := s.Check()
		if err == nil {
			_, err = s.Filter(one(10), nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
