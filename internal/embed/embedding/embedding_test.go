package embedding

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// sheet is a path over a gently bent sheet, with its last quarter held out.
func sheet(t *testing.T) *series.Series {
	const n = 240
	s := &series.Series{Samples: make([]series.Sample, n), Readings: mat.NewDense(n, 4, nil), Truth: mat.NewDense(n, 2, nil)}
	s.Columns, s.TruthNames = []string{"a", "b", "c", "d"}, []string{"x", "y"}
	for i := range n {
		x, y := math.Sin(0.21*float64(i)), math.Sin(0.13*float64(i)+1)
		s.Samples[i].Number = i
		s.Truth.SetRow(i, []float64{x, y})
		s.Readings.SetRow(i, []float64{x + y, x - y, 0.2 * x * x, 7})
	}
	if err := s.Split(series.Holdout{Share: 0.25}); err != nil {
		t.Fatal(err)
	}
	return s
}

func fit(t *testing.T, s *series.Series, method string, labels *Labels) *Result {
	t.Helper()
	o := Defaults()
	o.Method = method
	if method != Automatic {
		o.Landmarks = 40
	}
	if o.IsBaseline() {
		o.Components = 3 // so that the reduction is saved too
	}
	r, err := Fit(t.Context(), s, o, labels)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func scorer(t *testing.T, s *series.Series) *Scorer {
	t.Helper()
	j, err := NewScorer(s)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func errorOf(t *testing.T, s *series.Series, e *Embedding) float64 {
	t.Helper()
	score, err := scorer(t, s).Score(e)
	if err != nil {
		t.Fatal(err)
	}
	return score.Error
}

var training180, held60 = linalg.Span{End: 180}, linalg.Span{Start: 180, End: 240}

func TestFitSeesNeitherTruthNorHeldOutSamples(t *testing.T) {
	for _, method := range []string{Automatic, Warping, "isomap"} {
		s, spoiled := sheet(t), sheet(t)
		spoiled.Truth.Zero()
		held := linalg.RowSpan(spoiled.Readings, held60)
		held.Scale(1000, held)
		if a, b := fit(t, s, method, nil), fit(t, spoiled, method, nil); !mat.Equal(linalg.RowSpan(a.Coordinates, training180), linalg.RowSpan(b.Coordinates, training180)) {
			t.Errorf("%s depends on what it must not see", method)
		}
	}
}

func TestSavedFitMatchesColumnsByName(t *testing.T) {
	s := sheet(t)
	s.Readings.Apply(func(_, j int, v float64) float64 { return v * math.Pow(100, float64(j)) }, s.Readings)
	swapped := *s
	swapped.Columns, swapped.Readings = []string{"D", "C", "B", "A"}, mat.DenseCopyOf(s.Readings)
	for i := range s.Samples {
		slices.Reverse(swapped.Readings.RawRowView(i))
	}
	for _, method := range []string{Automatic, Warping, "pca", "kpca", "tica", "ktica", "st-isomap"} {
		r, path := fit(t, s, method, nil), filepath.Join(t.TempDir(), "fit.parquet")
		if err := r.Model.Save(path); err != nil {
			t.Fatal(err)
		}
		model, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		e, err := model.Apply(t.Context(), &swapped)
		if err != nil || r.Scale != Standard || !mat.EqualApprox(linalg.RowSpan(e.Coordinates, held60), linalg.RowSpan(r.Coordinates, held60), 1e-9) {
			t.Errorf("%s: the saved fit differs (error: %v)", method, err)
		}
		lacking := swapped
		lacking.Columns = []string{"D", "C", "B", "other"}
		if _, err := model.Apply(t.Context(), &lacking); err == nil || !strings.Contains(err.Error(), `"a"`) {
			t.Errorf("%s: a missing column gave %v", method, err)
		}
	}
}

func TestMixedUnitsAreScaled(t *testing.T) {
	s := sheet(t)
	s.Readings.Apply(func(i, j int, v float64) float64 {
		return []float64{v, 1e-4 * v, 1e3 * float64(i*i*7919%101), v}[j] // volts, kilovolts and loud noise
	}, s.Readings)
	if got := errorOf(t, s, &fit(t, s, "pca", nil).Embedding); got > 0.05 {
		t.Errorf("the error is %g", got)
	}
	if fit(t, sheet(t), "pca", nil).Scale != None {
		t.Error("columns in one unit were scaled")
	}
}

func TestErrorIsHeldOutAndRelativeToTheSpread(t *testing.T) {
	s := sheet(t)
	e := &Embedding{Coordinates: linalg.Mul(s.Truth, mat.NewDense(2, 2, []float64{0, 3, -2, 1}))}
	if got := errorOf(t, s, e); got > 1e-9 {
		t.Errorf("an affine image of the truth has error %g", got)
	}
	// The truth moves by 0.5 once training is over, which no alignment may follow.
	truth := linalg.RowSpan(s.Truth, held60)
	linalg.AddToRows(truth, []float64{0.3, 0.4})
	squares := 0.0
	for i := range 60 {
		for k := range 60 {
			squares += linalg.SquaredDistance(truth.RawRowView(i), truth.RawRowView(k))
		}
	}
	s.Truth.Set(3, 0, math.NaN())
	if got, want := errorOf(t, s, e), 0.5/math.Sqrt(squares/(2*60*60)); math.Abs(got-want) > 1e-9 {
		t.Errorf("the error is %g, not %g", got, want)
	}
}

func TestLabelsSetTheUnits(t *testing.T) {
	s := sheet(t)
	r := fit(t, s, Warping, &Labels{Count: 12})
	if got := errorOf(t, s, &r.Embedding); got > 0.1 || len(r.Labelled) != 12 || slices.Max(r.Labelled) >= 180 {
		t.Errorf("labels at %v give the error %g", r.Labelled, got)
	}
	if r.Coordinates.Scale(2, r.Coordinates); errorOf(t, s, &r.Embedding) < 0.8 {
		t.Error("coordinates in the truth's units were aligned before they were scored")
	}
	for method, limits := range map[string][2]float64{Mean: {0.99, 1.1}, KernelRidge: {0, 0.05}, "pca": {0, 0.02}, "isomap": {0, 0.05}, "tica": {0, 0.02}, Automatic: {0, 0.05}} {
		if score, err := scorer(t, s).Baseline(t.Context(), method, r.Description); err != nil || score.Error < limits[0] || score.Error > limits[1] {
			t.Errorf("%s scores %g (error: %v)", method, score.Error, err)
		}
	}
}

// reloaded returns a fit as --model finds it.
func reloaded(t *testing.T, r *Result) *Model {
	t.Helper()
	path := filepath.Join(t.TempDir(), "fit.parquet")
	if err := r.Model.Save(path); err != nil {
		t.Fatal(err)
	}
	model, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestCertaintyFallsOutsideTheFitAndOtherUnitsAreRefused(t *testing.T) {
	s := sheet(t)
	s.Readings.Set(200, 1, 9)
	r := fit(t, s, "pca", nil)
	if r.Certainty[200] != 0 || r.CountUnfamiliar() != 1 || stats.Quantile(r.Certainty[180:], 0.25) < 0.9 {
		t.Errorf("the held-out samples have the certainties %v", r.Certainty[180:])
	}
	s.Readings.Apply(func(_, j int, v float64) float64 { return []float64{v, 1000 * (v + 3), v, v}[j] }, s.Readings)
	_, err := reloaded(t, r).Apply(t.Context(), s)
	if err == nil || !strings.Contains(err.Error(), `"b" is`) || strings.Contains(err.Error(), `"a"`) {
		t.Errorf("other units gave %v", err)
	}
}

func TestSavedSmoothingIsInTime(t *testing.T) {
	s := sheet(t)
	slow := &series.Series{Header: s.Header}
	var kept []int
	for i := range s.Samples {
		s.Samples[i] = series.Sample{Number: i, Time: 0.1 * float64(i)}
		if i%3 == 0 {
			kept, slow.Samples = append(kept, i), append(slow.Samples, s.Samples[i])
		}
	}
	slow.Readings = linalg.Rows(s.Readings, kept)
	for _, method := range []string{Automatic, "pca"} {
		o, smoothing := Defaults(), 3.0
		o.Method, o.Smoothing = method, &smoothing
		r, err := Fit(t.Context(), s, o, nil)
		if err != nil {
			t.Fatal(err)
		}
		e, err := reloaded(t, r).Apply(t.Context(), slow)
		if err != nil {
			t.Fatal(err)
		}
		inner := linalg.Span{Start: 4, End: len(kept) - 4} // at the ends, a blur has samples on one side only
		if moved := relativeError(linalg.RowSpan(e.Coordinates, inner), linalg.Rows(r.Coordinates, kept[inner.Start:inner.End])); moved > 0.03 {
			t.Errorf("%s: a third of the rate moves the coordinates by %g", method, moved)
		}
	}
}

func TestADriftingColumnIsLeftOut(t *testing.T) {
	for name, battery := range map[string]func(i float64) float64{
		"straight":   func(i float64) float64 { return 9 - i/30 },
		"in steps":   func(i float64) float64 { return 9 - math.Floor(i/25) },
		"under load": func(i float64) float64 { return 9*math.Exp(-i/150) + 0.3*math.Sin(i*i) },
	} {
		s := sheet(t)
		for i := range s.Samples {
			s.Readings.Set(i, 3, battery(float64(i)))
		}
		r := fit(t, s, "pca", nil)
		if got := errorOf(t, s, &r.Embedding); got > 0.05 || !slices.Equal(r.Drifting, []string{"d"}) || r.CountUnfamiliar() > 0 {
			t.Errorf("%s: the error is %g without %q", name, got, r.Drifting)
		}
	}
	corridor := sheet(t)
	corridor.Readings.Apply(func(i, j int, v float64) float64 { return v + float64(i*(j-2)) }, corridor.Readings)
	if left := fit(t, corridor, "pca", nil).Drifting; left != nil {
		t.Errorf("%q were left out of a series that only goes one way", left)
	}
}

func TestCountsAreToldFromLevels(t *testing.T) {
	for want, row := range map[bool][]float64{true: {0, 1, 0, 3, 1, 0}, false: {0, 212, 0, 87, 0, 255}} {
		if areCounts(series.Layout{}, mat.NewDense(2, 3, row)) != want {
			t.Errorf("%v: counts is not %v", row, want)
		}
	}
}

func TestWarpingsOwnSettingsSelectIt(t *testing.T) {
	o := Defaults()
	o.Dim = 3
	if o.method() != Automatic {
		t.Errorf("dim selects %s", o.method())
	}
	o.Prior.TimeScale = 2
	if o.method() != Warping {
		t.Errorf("a time scale selects %s", o.method())
	}
}
