package stats

import (
	"math"
	"slices"
	"testing"
)

func TestOrderStatistics(t *testing.T) {
	values := []float64{4, 1, 3, 2}
	if got := Median(values); got != 3 {
		t.Errorf("the median is %v, want 3", got)
	}
	// The values of numpy.quantile.
	for p, want := range map[float64]float64{0: 1, 0.1: 1.3, 0.5: 2.5, 1: 4} {
		if got := Quantile(values, p); math.Abs(got-want) > 1e-12 {
			t.Errorf("quantile %v is %v, want %v", p, got, want)
		}
	}
	if !slices.Equal(values, []float64{4, 1, 3, 2}) {
		t.Errorf("the values were reordered: %v", values)
	}
}

func TestPicksTakeOneFromEachPart(t *testing.T) {
	const length, parts, period = 1000, 100, 10
	phases := map[int]bool{}
	thinned, stratified := Thin(Indices(length), parts), Stratify(Indices(length), parts)
	for part := range parts {
		if thinned[part] != part*period+period/2 || stratified[part]/period != part {
			t.Fatalf("part %d gave %d and %d", part, thinned[part], stratified[part])
		}
		phases[stratified[part]%period] = true
	}
	if len(phases) != period {
		t.Errorf("Stratify met %d of a period's %d phases", len(phases), period)
	}
}
