package linalg

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// precise is the tolerance at which eigenpairs are as good as a dense solver's.
const precise = 1e-10

func random(seed uint64, rows, cols int) *mat.Dense {
	r := rand.New(rand.NewPCG(seed, 0))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 { return r.NormFloat64() }, m)
	return m
}

func TestTilesMatchTheirPlainTwin(t *testing.T) {
	for _, cols := range []int{8, 16, 24, 32} {
		for _, depth := range []int{1, 2, 37} {
			a, b := random(1, 6, 41).RawMatrix().Data, random(2, depth, 35).RawMatrix().Data
			got, want := random(3, 6, 33).RawMatrix().Data, random(3, 6, 33).RawMatrix().Data
			tiles(depth, cols, a[1:], 41, 1, b[3:], 35, got[1:], 33)
			tilesPlain(depth, cols, a[1:], 41, 1, b[3:], 35, want[1:], 33)
			if !floats.EqualApprox(got, want, 1e-13) {
				t.Errorf("%d columns at depth %d differ", cols, depth)
			}
		}
	}
}

func TestProductsMatchGonum(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {5, 3, 7}, {6, 128, 8}, {13, 1, 40}, {200, 131, 101}, {50, 1100, 45}, {97, 300, 1}, {7, 35, 2}, {103, 64, 3}, {4, 33, 4}, {2, 140, 80}, {3, 9, 32}, {4, 1100, 50}} {
		rows, depth, cols := shape[0], shape[1], shape[2]
		for _, a := range []mat.Matrix{Columns(random(1, rows, depth+2), 1, depth+1), random(2, depth, rows).T()} {
			var want mat.Dense
			for _, b := range []mat.Matrix{random(3, depth, cols), random(4, cols, depth).T()} {
				want.Mul(a, b)
				if !mat.EqualApprox(Mul(a, b), &want, 1e-11) {
					t.Errorf("Mul of %v, %T by %T", shape, a, b)
				}
			}
			want.Reset()
			want.Mul(a, a.T())
			if !mat.EqualApprox(Gram(a.T()), &want, 1e-11) {
				t.Errorf("Gram of %v, %T", shape, a)
			}
		}
	}
}

func TestProductsDoNotDependOnTheCores(t *testing.T) {
	a := random(1, 2000, 40)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := Gram(a)
	runtime.GOMAXPROCS(5)
	if !mat.Equal(one, Gram(a)) {
		t.Error("the product changed with the number of cores")
	}
}

func TestLeadingEigenFindsRepeatedAndIgnoresNegativeValues(t *testing.T) {
	const n = 120
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(random(1, n, n))
	qr.QTo(&q)
	for _, tail := range []float64{0, 1} {
		spectrum := make([]float64, n)
		floats.Span(spectrum, tail, -tail)
		copy(spectrum, []float64{5, 5, 2, -30})
		a := Mul(Mul(&q, mat.NewDiagDense(n, spectrum)), q.T())
		values, vectors, err := LeadingEigen(a, 3, precise)
		if err != nil || !floats.EqualApprox(values, spectrum[:3], 1e-9) {
			t.Fatalf("got %v, %v", values, err)
		}
		if !mat.EqualApprox(Mul(a, vectors), Mul(vectors, mat.NewDiagDense(3, values)), 1e-8) {
			t.Error("not eigenvectors")
		}
	}
}

func TestLeadingEigenSaysWhenItDoesNotConverge(t *testing.T) {
	// The eigenvalues 1 - (i/n)^4 crowd together at the top, which a Krylov method resolves only slowly.
	const n = 200
	a := mat.NewDense(n, n, nil)
	for i := range n {
		a.Set(i, i, 1-math.Pow(float64(i)/n, 4))
	}
	if _, _, err := LeadingEigen(a, 1, 1e-12); !errors.Is(err, ErrNotConverged) {
		t.Errorf("a tolerance out of reach gave %v", err)
	}
	if values, _, err := LeadingEigen(a, 1, 1e-3); err != nil || math.Abs(values[0]-1) > 1e-3 {
		t.Errorf("a tolerance within reach gave %v, %v", values, err)
	}
}

func TestSpacingIsTheMedianGap(t *testing.T) {
	if got := Spacing(mat.NewDense(5, 1, []float64{0, 1, 3, 7, 15})); got != 2 {
		t.Errorf("the gaps 1, 1, 2, 4 and 8 gave %g", got)
	}
}

func TestPCAMatchesTheSingularValueDecomposition(t *testing.T) {
	for _, shape := range [][2]int{{600, 70}, {30, 600}} {
		x := random(1, shape[0], shape[1])
		x.Apply(func(_, j int, v float64) float64 { return 1e4 + v/float64(1+j) }, x)
		var want stat.PC
		var axes mat.Dense
		want.PrincipalComponents(x, nil)
		want.VectorsTo(&axes)
		fixSigns(&axes)
		got, err := FitPCA(x, 4, precise)
		if err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(got.Variance, want.VarsTo(nil)[:4], 1e-9) || !mat.EqualApprox(got.Axes, Columns(&axes, 0, 4), 1e-7) {
			t.Errorf("%v: components differ", shape)
		}
		if v := stat.Variance(mat.Col(nil, 1, got.Project(x)), nil); math.Abs(v-got.Variance[1]) > 1e-9 {
			t.Errorf("%v: scores have variance %g, want %g", shape, v, got.Variance[1])
		}
	}
}

func TestPCAOfLowRank(t *testing.T) {
	x := Mul(random(1, 90, 2), random(2, 2, 80))
	p, err := FitPCA(x, 5, precise)
	if err != nil || len(p.Variance) != 2 || !mat.EqualApprox(Mul(p.Project(x), p.Axes.T()), Subtract(x, p.Mean), 1e-9) {
		t.Errorf("rank 2 gave %v, %v", p, err)
	}
	x.Apply(func(_, _ int, _ float64) float64 { return 0.1 }, x)
	if _, err := FitPCA(x, 2, precise); !errors.Is(err, ErrConstant) {
		t.Errorf("constant rows gave %v", err)
	}
}

func TestNearestMatchesSorting(t *testing.T) {
	points, queries := random(1, 150, 3), random(2, 110, 3)
	found := Nearest(points, queries, 7)
	for q := range 110 {
		all, order := make([]float64, 150), make([]int, 150)
		for j := range all {
			all[j] = floats.Distance(queries.RawRowView(q), points.RawRowView(j), 2)
		}
		floats.Argsort(all, order)
		if index, distance := found.Of(q); !slices.Equal(index, order[:7]) || !floats.EqualApprox(distance, all[:7], 1e-12) {
			t.Fatalf("query %d: got %v, want %v", q, index, order[:7])
		}
	}
}

func TestFarthestPicksTheFarthest(t *testing.T) {
	x := random(1, 200, 2)
	picked := Farthest(x, 20)
	for k := 1; k < 20; k++ {
		if want := floats.MaxIdx(Nearest(Rows(x, picked[:k]), x, 1).Distance); picked[k] != want {
			t.Fatalf("pick %d is %d, want %d", k, picked[k], want)
		}
	}
	if got := Farthest(mat.NewDense(4, 1, []float64{1, 1, 5, 5}), 3); len(got) != 2 {
		t.Errorf("two distinct rows gave %v", got)
	}
}

func TestSmoothStaysWithinEpisodes(t *testing.T) {
	x := mat.NewDense(5, 1, []float64{0, 1, 7, 7, 7})
	w := math.Exp(-0.5)
	want := mat.NewDense(5, 1, []float64{w / (1 + w), 1 / (1 + w), 7, 7, 7})
	if got := Smooth(x, []int{3, 3, 1, 1, 1}, 1); !mat.EqualApprox(got, want, 1e-14) {
		t.Errorf("got %v", got.RawMatrix().Data)
	}
}

func TestDecayMatchesItsPlainTwin(t *testing.T) {
	for _, n := range []int{2, 4, 7, 10001} {
		got := floats.Span(make([]float64, n), 0, 1000)
		want := slices.Clone(got)
		Decay(got, 0.37)
		decayPlain(want, 0.37)
		if !floats.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a/b-1) < 1e-15 }) {
			t.Errorf("%d values differ", n)
		}
	}
}

func TestInverseCholeskyWhitens(t *testing.T) {
	for _, n := range []int{1, 24, 25, 101} {
		a := Gram(random(1, n+5, n))
		w, err := InverseCholesky(a, 0.5)
		if err != nil {
			t.Fatal(err)
		}
		a.Add(a, mat.NewDiagDense(n, slices.Repeat([]float64{0.5}, n)))
		if !mat.EqualApprox(Mul(Mul(w, a), w.T()), Identity(n), 1e-11) {
			t.Errorf("size %d is not whitened", n)
		}
		x := random(2, 9, n)
		if !mat.EqualApprox(MulUpper(x, mat.DenseCopyOf(w.T())), Mul(x, w.T()), 1e-13) {
			t.Errorf("size %d: the factor is not triangular", n)
		}
		if _, err := InverseCholesky(a, -1e3); !errors.Is(err, ErrNotPositive) {
			t.Errorf("size %d: a negative matrix gave %v", n, err)
		}
	}
}

func TestShortenEqualsItsPlainTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 7))
	onward := make([]Lengths, 9)
	for i := range len(onward) * Lanes {
		onward[i/Lanes][i%Lanes] = []float64{random.Float64(), math.Inf(1)}[random.IntN(2)]
	}
	for trial := range 200 {
		edges := make([]Edge, trial%7)
		for i := range edges {
			edges[i] = Edge{random.IntN(len(onward)+2) - 1, random.Float64()}
		}
		got, want := onward[0], onward[0]
		for range 2 { // the second time, nothing falls
			if fell := Shorten(&got, edges, onward); fell != shortenPlain(&want, edges, onward) || got != want {
				t.Fatalf("along %v, the lengths are %v, not %v (fell: %t)", edges, got, want, fell)
			}
		}
	}
}

func TestPickerMatchesAStableSort(t *testing.T) {
	random, pick := rand.New(rand.NewPCG(8, 8)), new(picker)
	for range 300 {
		row, levels := make([]float64, 60), 1+random.IntN(40) // with ties, or all equal
		order := random.Perm(len(row))
		for j := range row {
			row[j] = math.Pow(float64(random.IntN(levels)), 5) - 1e-15
		}
		k := 1 + random.IntN(len(row))
		index := make([]int, k)
		pick.smallest(row, order[:k], index, make([]float64, k))
		slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(row[a], row[b]), a-b) })
		if !slices.Equal(index, order[:k]) {
			t.Fatalf("the least of %v are at %v, not %v", row, order[:k], index)
		}
	}
}
