package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// samples draws a command, an angle and an irrelevant state. The outputs are the command turned by the angle.
func samples(n int, noise float64) (points []Point, outputs [][]float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		p := Point{2*random.Float64() - 1, 6*random.Float64() - 3, 100 * random.Float64()}
		points = append(points, p)
		outputs = append(outputs, []float64{p[0]*math.Cos(p[1]) + noise*random.NormFloat64(), p[0]*math.Sin(p[1]) + noise*random.NormFloat64()})
	}
	return points, outputs
}

// exact is the textbook posterior of the first output: k′(K + σ²I)⁻¹y, and k(p, p) − k′(K + σ²I)⁻¹k.
func exact(t *testing.T, k Kernel, noise float64, points []Point, outputs [][]float64, p Point) (mean, variance float64) {
	n := len(points)
	covariance, similar := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		for j := range n {
			covariance.Set(i, j, k.At(points[i], points[j]))
		}
		covariance.Set(i, i, covariance.At(i, i)+noise)
		similar.SetVec(i, k.At(points[i], p))
	}
	var gains mat.VecDense
	if err := gains.SolveVec(covariance, similar); err != nil {
		t.Fatal(err)
	}
	for i := range n {
		mean += gains.AtVec(i) * outputs[i][0]
	}
	return mean, k.At(p, p) - mat.Dot(&gains, similar)
}

func predict(r *Regression, p Point) float64 {
	return floats.Dot(r.Basis.Features(p), mat.Col(nil, 0, r.Weights))
}

func TestFeaturesGiveTheExactPosterior(t *testing.T) {
	points, outputs := samples(80, 0.05)
	s := newSearch(points, 1, outputs)
	errs := s.crossValidate()
	r, err := s.regress(errs)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []Point{{0.3, 1, 50}, {-1, -2.5, 10}, {0.5, 30, 50}} {
		mean, variance := exact(t, s.kernel(), r.Noise, points, outputs, p)
		if got := predict(r, p); math.Abs(got-mean) > 0.01 {
			t.Errorf("the mean at %v is %v, not %v", p, got, mean)
		}
		if got := r.Basis.Variance(p, r.Basis.Features(p)); math.Abs(got-variance) > 0.1*variance {
			t.Errorf("the variance at %v is %v, not %v", p, got, variance)
		}
	}
}

func TestCrossValidationLeavesOutAStretch(t *testing.T) {
	points, outputs := samples(80, 0.05)
	for i := range outputs {
		outputs[i] = outputs[i][:1]
	}
	s := newSearch(points, 1, outputs)
	for i, got := range s.crossValidate()[:10] {
		mean, _ := exact(t, s.kernel(), s.value(noiseSetting), points[10:], outputs[10:], points[i])
		if want := math.Abs(mean - outputs[i][0]); math.Abs(got-want) > 0.005 {
			t.Errorf("sample %d has error %v, not %v", i, got, want)
		}
	}
}

func TestFitIgnoresOutliersAndIrrelevantState(t *testing.T) {
	points, outputs := samples(240, 0.02)
	for i := 0; i < len(outputs); i += 15 {
		outputs[i] = []float64{5, -5}
	}
	r, err := Fit(t.Context(), points, 1, outputs)
	if err != nil {
		t.Fatal(err)
	}
	if rates := r.Basis.Kernel.Rates; rates[0] == 0 || rates[1] != 0 {
		t.Errorf("the rates are %v, but only the first entry matters", rates)
	}
	for _, p := range []Point{{0.3, 1, 50}, {-0.8, -2.5, 10}, {0.6, 0, 90}} {
		if got, want := predict(r, p), p[0]*math.Cos(p[1]); math.Abs(got-want) > 0.03 {
			t.Errorf("at %v the fit is %v, not %v", p, got, want)
		}
	}
}

func TestFitTakesDataThatNeverVary(t *testing.T) {
	for _, n := range []int{1, 2, 30} {
		for _, p := range []Point{{0, 7}, {2, 0}} {
			for _, output := range []float64{0, 3} {
				r, err := Fit(t.Context(), slices.Repeat([]Point{p}, n), 1, slices.Repeat([][]float64{{output}}, n))
				if err != nil {
					t.Fatal(err)
				}
				if got := predict(r, p); !(math.Abs(got-output) < 0.05) || math.IsNaN(r.Amplitude+r.Error) {
					t.Errorf("%d samples of %v at %v give %v, amplitude %v, error %v", n, output, p, got, r.Amplitude, r.Error)
				}
			}
		}
	}
}
