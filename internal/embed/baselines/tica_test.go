package baselines

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/stats"
)

func TestTICAFindsTheSlowSourceUnderALoudOne(t *testing.T) {
	const n = 600
	x, slow := mat.NewDense(n, 2, nil), make([]float64, n)
	for i := range n {
		slow[i] = math.Sin(float64(i) / 20)
		fast := 2 * math.Sin(1.1*float64(i))
		x.SetRow(i, []float64{fast + slow[i], fast - slow[i]})
	}
	for method, limits := range map[Method][2]float64{PCA: {0, 0.1}, TICA: {0.999, 1.001}, KernelTICA: {0.95, 1}} {
		m, err := Fit(t.Context(), NewSamples(x, nil), Settings{Method: method, Dim: 1, Landmarks: 40})
		if err != nil {
			t.Fatal(err)
		}
		got := math.Abs(stat.Correlation(mat.Col(nil, 0, m.Apply(NewSamples(x, nil))), slow, nil))
		if got < limits[0] || got > limits[1] {
			t.Errorf("%s correlates with the slow source by %g", method, got)
		}
	}
}

func TestAMeshMeasuresAlongACurve(t *testing.T) {
	const n, step = 300, 0.015 // radians of the unit circle
	x := mat.NewDense(n, 2, nil)
	for i := range n {
		x.SetRow(i, []float64{math.Cos(step * float64(i)), math.Sin(step * float64(i))})
	}
	g, err := NewMesh(x, nil, stats.Stratify(stats.Indices(n), 100), 4).Geodesics(t.Context(), 4, 5)
	if err != nil {
		t.Fatal(err)
	}
	for i := range n {
		for j, landmark := range g.landmarks {
			if arc := step * math.Abs(float64(i-landmark)); math.Abs(g.Distances.At(i, j)-arc) > 0.005 {
				t.Fatalf("from %d to %d is %g, not %g", i, landmark, g.Distances.At(i, j), arc)
			}
		}
	}
}
