package relax

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

const functions, samples = 9, 25

func random(seed uint64, rows, cols int) *mat.Dense {
	r := rand.New(rand.NewPCG(seed, 0))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m
}

func problem(t *testing.T, dim, blocks int) (*Problem, *mat.Dense) {
	t.Helper()
	omega := linalg.Gram(random(1, 2*functions*blocks, functions*blocks))
	p, err := New(omega, random(2, samples*dim, functions), dim)
	if err != nil {
		t.Fatal(err)
	}
	return p, omega
}

func TestValueIsTheObjective(t *testing.T) {
	const dim = 3
	for _, blocks := range []int{1, dim} {
		p, omega := problem(t, dim, blocks)
		w := random(3, functions, dim)
		stacked := w
		if blocks > 1 {
			stacked = mat.NewDense(functions*dim, 1, flat(mat.DenseCopyOf(w.T())))
		}
		want := mat.Trace(linalg.Mul(stacked.T(), linalg.Mul(omega, stacked))) / 2
		for k := range samples {
			want -= math.Log(math.Abs(mat.Det(linalg.Mul(p.slopes.Slice(k*dim, (k+1)*dim, 0, functions), w))))
		}
		v := p.Encode(omega, w)
		if got := p.Value(Determinant, v); math.Abs(got-want) > 1e-8 || !mat.EqualApprox(p.Coefficients(v), w, 1e-10) {
			t.Errorf("%d blocks: got %g, want %g", blocks, got, want)
		}
		if p.Value(Trace, v) >= want {
			t.Errorf("%d blocks: the trace relaxation is no lower bound", blocks)
		}
	}
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const h = 1e-6
	for _, shape := range [][2]int{{1, 1}, {2, 1}, {3, 1}, {2, 2}} {
		p, _ := problem(t, shape[0], shape[1])
		for _, r := range []Relaxation{Determinant, Trace} {
			v := random(3, p.size(), 4)
			images := p.images(v)
			p.volume(r, images, images)
			for i, got := range flat(p.gradient(v, images)) {
				flat(v)[i] += h
				above := p.Value(r, v)
				flat(v)[i] -= 2 * h
				below := p.Value(r, v)
				flat(v)[i] += h
				if want := (above - below) / (2 * h); math.Abs(got-want) > 1e-5 {
					t.Fatalf("%v, relaxation %d, entry %d: got %g, want %g", shape, r, i, got, want)
				}
			}
		}
	}
}

func TestSolversAgreeAndPassTheKKTTest(t *testing.T) {
	for dim := 1; dim <= 3; dim++ {
		p, _ := problem(t, dim, 1)
		for _, r := range []Relaxation{Determinant, Trace} {
			descended, err := p.Descend(r, random(3, functions, functions), 2000, 1e-13)
			if err != nil {
				t.Fatal(err)
			}
			// The barrier method solves only the trace relaxation, so the other is solved again from another start.
			other, err := p.Descend(r, random(4, functions, functions), 2000, 1e-13)
			if r == Trace {
				other, err = p.InteriorPoint(t.Context(), 50, 1e-7)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range []Solution{other, descended} {
				c, err := p.Certify(r, s.V)
				if err != nil || !s.Converged || c.Ratio > 1+1e-5 || math.Abs(c.Value-descended.Value) > 1e-4 {
					t.Errorf("d = %d, relaxation %d: %+v, %v, against %g", dim, r, c, err, descended.Value)
				}
			}
		}
	}
}

func TestSolversSayWhenTheyRunOutOfSteps(t *testing.T) {
	p, _ := problem(t, 2, 1)
	if s, err := p.Descend(Determinant, random(3, functions, functions), 3, 1e-13); err != nil || s.Converged {
		t.Errorf("three steps of descent gave %v, %v", s.Converged, err)
	}
	if s, err := p.DescendUnfolded(random(3, functions, 2), 3, 1e-13); err != nil || s.Converged {
		t.Errorf("three short steps gave %v, %v", s.Converged, err)
	}
	if s, err := p.InteriorPoint(t.Context(), 1, 1e-7); err != nil || s.Converged {
		t.Errorf("one Newton step for each barrier gave %v, %v", s.Converged, err)
	}
}

func TestCrowdedEigenvaluesStillGiveATrueBound(t *testing.T) {
	const n = 200
	p, err := New(linalg.Identity(n), linalg.Identity(n), 1)
	if err != nil {
		t.Fatal(err)
	}
	// With unit slopes, the KKT test's eigenvalues are 1/v_i^2, once the mean of v_i^2 is 1.
	v := mat.NewDense(n, 1, nil)
	for i := range n {
		v.Set(i, 0, math.Sqrt(1/(1.01-math.Pow(float64(i)/n, 4))))
	}
	want := math.Pow(mat.Norm(v, 2)/v.At(0, 0), 2) / n
	if c, err := p.Certify(Determinant, v); err != nil || math.Abs(c.Ratio/want-1) > 1e-11 {
		t.Errorf("got %+v, %v, want the ratio %v", c, err, want)
	}
}

func TestEveryPointBoundsTheOptimum(t *testing.T) {
	for _, blocks := range []int{1, 2} {
		p, _ := problem(t, 2, blocks)
		least, err := p.Descend(Determinant, random(3, p.size(), p.size()), 2000, 1e-13)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(10) {
			for _, r := range []Relaxation{Determinant, Trace} {
				if c, err := p.Certify(r, random(seed, p.size(), 5)); err != nil || c.Bound > least.Value || c.Ratio < 1.1 {
					t.Errorf("%d blocks, seed %d: %+v, %v, against %g", blocks, seed, c, err, least.Value)
				}
			}
		}
	}
}

func TestSpectralSolvesTheGeneralisedEigenproblem(t *testing.T) {
	p, omega := problem(t, 2, 1)
	spread := linalg.Gram(random(4, 30, functions))
	s, err := p.Spectral(spread, 3)
	if err != nil {
		t.Fatal(err)
	}
	w, values := p.Coefficients(s.V), make([]float64, 3)
	for j := range values {
		values[j] = mat.Inner(w.ColView(j), spread, w.ColView(j)) / mat.Inner(w.ColView(j), omega, w.ColView(j))
	}
	if !mat.EqualApprox(linalg.Mul(spread, w), linalg.Mul(linalg.Mul(omega, w), mat.NewDiagDense(3, values)), 1e-8) || floats.MaxIdx(values) != 0 || !s.Converged {
		t.Errorf("not eigenvectors, with values %v", values)
	}
}
