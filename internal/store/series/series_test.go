package series

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/frame"
)

// circling goes round a circle every 50.3 samples.
func circling(n int) *Series {
	s := &Series{Samples: make([]Sample, n), Readings: mat.NewDense(n, 3, nil)}
	s.Columns = []string{"a", "b", "c"}
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / 50.3)
		s.Samples[i].Number = i
		s.Readings.SetRow(i, []float64{sin, cos, sin * cos})
	}
	return s
}

func TestSplit(t *testing.T) {
	for holdout, want := range map[Holdout][]int{
		{}:                       nil,
		{Share: 0.25}:            {9, 10, 11},
		{Share: 0.5, Blocks: 3}:  {3, 4, 5, 9, 10, 11},
		{Share: 0.25, Blocks: 1}: {3, 7, 11},
	} {
		s := circling(12)
		if err := s.Split(holdout); err != nil || !slices.Equal(s.Rows(true), want) {
			t.Errorf("%+v holds out %v (error: %v), not %v", holdout, s.Rows(true), err, want)
		}
	}
	if circling(12).Split(Holdout{Share: 0.2, Blocks: 12}) == nil {
		t.Error("a holdout that keeps nothing was accepted")
	}
}

func TestFillInterpolatesWithinStretches(t *testing.T) {
	nan := math.NaN()
	s := circling(8)
	s.Readings.SetCol(0, []float64{nan, 1, nan, nan, 4, nan, nan, 100})
	s.Samples[6].HeldOut, s.Samples[7].HeldOut = true, true
	want := []float64{1, 1, 2, 3, 4, 4, 100, 100}
	if missing, got := s.Fill(), mat.Col(nil, 0, s.Readings); missing != 5 || !slices.Equal(got, want) {
		t.Errorf("filled %d to give %v, not 5 to give %v", missing, got, want)
	}
}

func TestFillBorrowsAcrossLongGaps(t *testing.T) {
	s, want := circling(600), circling(600)
	for i := 100; i < 200; i++ {
		s.Readings.Set(i, 2, math.NaN())
	}
	if s.Fill(); !mat.EqualApprox(s.Readings, want.Readings, 0.03) {
		t.Error("a sensor that was silent for two turns was not recovered from the others")
	}
}

func TestFileRoundTrip(t *testing.T) {
	table, frames := circling(70), circling(70)
	table.TruthNames, table.Truth = []string{"x"}, mat.DenseCopyOf(table.Readings.ColView(1))
	table.Samples[69] = Sample{Number: 69, Episode: 1, Time: 2.5, HeldOut: true}
	frames.Layout = Layout{Size: frame.Size{Width: 1, Height: 1}, Channels: 3}
	frames.Readings.Apply(func(_, _ int, v float64) float64 { return float64(float32(v)) }, frames.Readings)
	for _, want := range []*Series{table, frames} {
		path := filepath.Join(t.TempDir(), "series.parquet")
		if err := want.Write(path); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v did not survive (error: %v)", want.Header, err)
		}
	}
}
