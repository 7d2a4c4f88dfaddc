package baselines

import (
	"cmp"
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

func fit(t *testing.T, x *mat.Dense, episode []int, s Settings) *Model {
	t.Helper()
	m, err := Fit(t.Context(), NewSamples(x, episode), s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func scikitLearn(t *testing.T) *mat.Dense {
	text, err := os.ReadFile("testdata/reference.csv")
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	all := mat.NewDense(len(records), len(records[0]), nil)
	all.Apply(func(i, j int, _ float64) float64 {
		v, err := strconv.ParseFloat(records[i][j], 64)
		if err != nil {
			t.Fatal(err)
		}
		return v
	}, all)
	return all
}

func TestAgreesWithScikitLearn(t *testing.T) {
	all := scikitLearn(t)
	x := linalg.Columns(all, 0, 3)
	for i, method := range []Method{PCA, KPCA, Isomap} {
		m := fit(t, linalg.RowSpan(x, linalg.Span{End: 150}), nil, Settings{Method: method, Dim: 2, Width: 0.8, Neighbours: 7})
		var got mat.Dense
		got.Stack(m.Embedding, m.Apply(NewSamples(linalg.RowSpan(x, linalg.Span{Start: 150, End: 180}), nil)))
		want := linalg.Columns(all, 3+2*i, 5+2*i)
		for j := range 2 {
			sign := math.Copysign(1, mat.Dot(got.ColView(j), want.ColView(j)))
			for row := range 180 {
				if math.Abs(sign*got.At(row, j)-want.At(row, j)) > 1e-6 {
					t.Fatalf("%s: row %d, column %d is %g, not %g", method, row, j, sign*got.At(row, j), want.At(row, j))
				}
			}
		}
	}
}

func TestShortestPathsEqualFloydWarshall(t *testing.T) {
	const n = 150
	random := rand.New(rand.NewPCG(5, 5))
	listed, want := make([][]edge, n), mat.NewDense(n, n, slices.Repeat([]float64{math.Inf(1)}, n*n))
	for k := range 4 * n {
		a, b, length := k%n, random.IntN(n), float64(random.IntN(9)) // with ties and zeros
		listed[a] = append(listed[a], edge{To: b, Length: length})
		want.Set(a, b, min(want.At(a, b), length))
		want.Set(b, a, want.At(a, b))
		want.Set(a, a, 0)
	}
	for via := range n {
		want.Apply(func(i, j int, d float64) float64 { return min(d, want.At(i, via)+want.At(via, j)) }, want)
	}
	for _, count := range []int{n, 100} {
		sources := stats.Stratify(stats.Indices(n), count)
		found, err := undirected(listed).shortestPaths(t.Context(), sources)
		got := mat.NewDense(n, count, nil)
		found.via(got, standingAt(stats.Indices(n)))
		if err != nil || !mat.Equal(got.T(), linalg.Rows(want, sources)) {
			t.Errorf("distances from %d sources differ (error: %v)", count, err)
		}
	}
}

// arc returns samples along three quarters of a unit circle, and their angles.
func arc(n int) (*mat.Dense, []float64) {
	x, angles := mat.NewDense(n, 2, nil), make([]float64, n)
	for i := range angles {
		angles[i] = 1.5 * math.Pi * float64(i) / float64(n)
		x.SetRow(i, []float64{math.Cos(angles[i]), math.Sin(angles[i])})
	}
	return x, angles
}

func misfit(embedding *mat.Dense, truth []float64) float64 {
	return 1 - math.Abs(stat.Correlation(mat.Col(nil, 0, embedding), truth, nil))
}

func TestLandmarksUnrollAnArc(t *testing.T) {
	x, angles := arc(ExactSamples + 100)
	for _, method := range []Method{Isomap, STIsomap} {
		m := fit(t, x, nil, Settings{Method: method, Dim: 1, Nodes: 1000, Landmarks: 20, Window: 1})
		if a, b := misfit(m.Embedding, angles), misfit(m.Apply(NewSamples(x, nil)), angles); a > 1e-6 || b > 1e-6 {
			t.Errorf("%s misfits by %g, and by %g out of sample", method, a, b)
		}
	}
}

func TestPiecesAreJoinedAtTheirNearestPoints(t *testing.T) {
	line := []float64{50, 51, 52, 0, 1, 2, 2, 2, 2, 20, 21, 22}
	m := fit(t, mat.NewDense(len(line), 1, line), nil, Settings{Method: Isomap, Dim: 1, Neighbours: 2})
	if m.Pieces < 3 || misfit(m.Embedding, line) > 1e-12 {
		t.Errorf("%d pieces, embedded as %v", m.Pieces, m.Embedding.RawMatrix().Data)
	}
}

func TestSTIsomapShortensOnlyTemporalNeighbours(t *testing.T) {
	// Two episodes pass along parallel lines, 0.1 apart, in steps of 1.
	points, episode := mat.NewDense(20, 2, nil), make([]int, 20)
	for i := range episode {
		episode[i] = i / 10
		points.SetRow(i, []float64{float64(i % 10), 0.1 * float64(i/10)})
	}
	g, _ := newNeighbourhood(NewSamples(points, episode), Settings{Method: STIsomap, Nodes: 20, Neighbours: 5, Common: 2, Adjacent: 5}).graph()
	lengths := map[[2]int]float64{}
	for from, edges := range g {
		for _, e := range edges {
			ends := [2]int{from, e.To}
			lengths[ends] = min(e.Length, cmp.Or(lengths[ends], e.Length))
		}
	}
	for ends, want := range map[[2]int]float64{{4, 5}: 0.1, {4, 14}: 0.05, {4, 15}: math.Hypot(1, 0.1), {9, 10}: 0} {
		if math.Abs(lengths[ends]-want) > 1e-12 {
			t.Errorf("edge %v has length %g, not %g", ends, lengths[ends], want)
		}
	}
}

func TestTuneFindsSmoothingForNoise(t *testing.T) {
	x, angles := arc(200)
	random := rand.New(rand.NewPCG(2, 2))
	x.Apply(func(_, _ int, v float64) float64 { return v + 0.4*random.NormFloat64() }, x)
	loss := func(m *Model) float64 { return misfit(m.Embedding, angles) }
	start := Settings{Method: Isomap, Dim: 1}
	m, err := Tune(t.Context(), NewSamples(x, nil), start, false, loss)
	if err != nil {
		t.Fatal(err)
	}
	if tuned, plain := loss(m), loss(fit(t, x, nil, start)); m.Settings.Smoothing == 0 || tuned > plain/5 {
		t.Errorf("%v has loss %g, against %g untuned", m.Settings, tuned, plain)
	}
}

func TestAThinnedGraphPlacesItsNodesAndThenTheRest(t *testing.T) {
	x, angles := arc(300)
	samples := NewSamples(x, nil)
	m, err := fitSome(t.Context(), samples, Settings{Method: Isomap, Dim: 1, Nodes: 100, Landmarks: 10})
	if err != nil {
		t.Fatal(err)
	}
	rows, nodes := m.Rows, m.Embedding
	m.Complete(samples)
	if len(rows) != 100 || !mat.EqualApprox(linalg.Rows(m.Embedding, rows), nodes, 1e-9) || misfit(m.Embedding, angles) > 1e-4 {
		t.Errorf("%d nodes are placed otherwise than the samples, which misfit by %g", len(rows), misfit(m.Embedding, angles))
	}
}

func TestSharedSamplesGiveTheSameFits(t *testing.T) {
	x, _ := arc(200)
	random := rand.New(rand.NewPCG(3, 3))
	x.Apply(func(_, _ int, v float64) float64 { return v + 0.1*random.NormFloat64() }, x)
	fitted, unseen := linalg.RowSpan(x, linalg.Span{End: 150}), linalg.RowSpan(x, linalg.Span{Start: 100, End: 200})
	sharedFitted, sharedUnseen := NewSamples(fitted, nil), NewSamples(unseen, nil)
	for range 40 {
		s := Settings{Method: STIsomap, Dim: 1, Landmarks: 10, Common: 2, Smoothing: float64(random.IntN(2)),
			Nodes: 75 * random.IntN(2), Neighbours: 3 + random.IntN(20), Window: random.IntN(2)}
		shared, err := Fit(t.Context(), sharedFitted, s)
		if err != nil {
			t.Fatal(err)
		}
		alone := fit(t, fitted, nil, s)
		if !mat.Equal(shared.Embedding, alone.Embedding) || !mat.Equal(shared.Apply(sharedUnseen), alone.Apply(NewSamples(unseen, nil))) {
			t.Fatalf("earlier fits changed that at %v", s)
		}
	}
}

func TestImpossibleInputsAreNamed(t *testing.T) {
	line := mat.NewDense(5, 2, []float64{0, 7, 1, 7, 2, 7, 3, 7, 4, 7})
	for _, c := range []struct {
		x    *mat.Dense
		s    Settings
		want string
	}{
		{line, Settings{Method: PCA, Dim: 2}, "span only 1"},
		{line, Settings{Method: Isomap, Dim: 2}, "span only 1"},
		{line, Settings{Method: KPCA, Dim: 4}, "too few"},
		{mat.NewDense(9, 2, nil), Settings{Method: KPCA, Dim: 1}, "the same"},
	} {
		if _, err := Fit(t.Context(), NewSamples(c.x, nil), c.s); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.s.Method, err, c.want)
		}
	}
}
