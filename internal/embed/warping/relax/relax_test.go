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
			inner, err := p.InteriorPoint(t.Context(), r, 1e-7)
			if err != nil {
				t.Fatal(err)
			}
			descended, value, err := p.Descend(r, random(3, functions, functions), 2000, 1e-13)
			if err != nil {
				t.Fatal(err)
			}
			for _, v := range []*mat.Dense{inner, descended} {
				if c, err := p.Certify(r, v); err != nil || c.Ratio > 1+1e-5 || math.Abs(c.Value-value) > 1e-4 {
					t.Errorf("d = %d, relaxation %d: %+v, %v, against %g", dim, r, c, err, value)
				}
			}
		}
	}
}

func TestEveryPointBoundsTheOptimum(t *testing.T) {
	for _, blocks := range []int{1, 2} {
		p, _ := problem(t, 2, blocks)
		_, least, err := p.Descend(Determinant, random(3, p.size(), p.size()), 2000, 1e-13)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(10) {
			for _, r := range []Relaxation{Determinant, Trace} {
				if c, err := p.Certify(r, random(seed, p.size(), 5)); err != nil || c.Bound > least || c.Ratio < 1.1 {
					t.Errorf("%d blocks, seed %d: %+v, %v, against %g", blocks, seed, c, err, least)
				}
			}
		}
	}
}

func TestSpectralSolvesTheGeneralisedEigenproblem(t *testing.T) {
	p, omega := problem(t, 2, 1)
	spread := linalg.Gram(random(4, 30, functions))
	v, values, err := p.Spectral(spread, 3)
	if err != nil {
		t.Fatal(err)
	}
	w := p.Coefficients(v)
	if !mat.EqualApprox(linalg.Mul(spread, w), linalg.Mul(linalg.Mul(omega, w), mat.NewDiagDense(3, values)), 1e-8) || floats.MaxIdx(values) != 0 {
		t.Errorf("not eigenvectors, with values %v", values)
	}
}
