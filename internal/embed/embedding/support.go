package embedding

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// A support is where the prepared readings of a fit lay: within about reach of one of its exemplars.
type support struct {
	exemplars *mat.Dense
	reach     float64
}

const (
	exemplars       = 200  // they are stored with the fit
	comparedColumns = 1280 // a frame of the default size; more would tell no more
	// Unfamiliar is the certainty of a sample that is four times the reach from every exemplar.
	Unfamiliar = 0.01
	// A series is refused if more than this share of its samples are unfamiliar.
	mostUnfamiliar = 0.9
)

func compared(readings *mat.Dense) (x *mat.Dense, columns []int) {
	n, cols := readings.Dims()
	columns = stats.Stratify(stats.Indices(cols), comparedColumns)
	if len(columns) == cols {
		return readings, columns
	}
	x = mat.NewDense(n, len(columns), nil)
	for i := range n {
		x.SetRow(i, series.Pick(readings.RawRowView(i), columns))
	}
	return x, columns
}

// newSupport takes for the reach the distance within which most samples have an exemplar from another time, as a new
// sample of the same kind would.
func newSupport(readings *mat.Dense) *support {
	const (
		probes, covered = 1000, 0.95
		sameTime        = 0.05 // of the series
		leastReach      = 0.05 // of the spread, for a series that repeats itself exactly
	)
	x, _ := compared(readings)
	all := stats.Indices(x.RawMatrix().Rows)
	kept, probed := stats.Stratify(all, exemplars), stats.Stratify(all, probes)
	s := &support{exemplars: linalg.Rows(x, kept)}
	squares := mat.NewDense(len(probed), len(kept), nil)
	linalg.NewPoints(s.exemplars).SquaredDistancesTo(squares, linalg.Rows(x, probed))
	distances := make([]float64, len(probed))
	for i, row := range probed {
		for j, exemplar := range kept {
			if math.Abs(float64(row-exemplar)) <= sameTime*float64(len(all)) {
				squares.Set(i, j, math.Inf(1))
			}
		}
		distances[i] = math.Sqrt(max(floats.Min(squares.RawRowView(i)), 0))
	}
	s.reach = max(stats.Quantile(distances, covered), leastReach*baselines.Spread(x))
	return s
}

// certainty is 1 for each sample within reach, and falls off beyond it as a Gaussian does.
func (s *support) certainty(readings *mat.Dense) []float64 {
	const steps = 1000 // further digits would mean nothing
	x, _ := compared(readings)
	return lists.Map(linalg.Nearest(s.exemplars, x, 1).Distance, func(distance float64) float64 {
		beyond := max(distance/s.reach-1, 0)
		return math.Round(steps*math.Exp(-beyond*beyond/2)) / steps
	})
}

// CountUnfamiliar returns the number of samples whose readings are unlike any that were fitted.
func (e *Embedding) CountUnfamiliar() int {
	return floats.Count(func(certainty float64) bool { return certainty < Unfamiliar }, e.Certainty)
}

// refusal names the columns that lie farthest from the nearest exemplars, with their sizes here and in the fit.
func (s *support) refusal(readings *mat.Dense, p preparation, layout series.Layout) error {
	const (
		problem = "this series is unlike the one that was fitted, so its coordinates would mean nothing"
		named   = 8
		blamed  = 0.01 // of the worst column's squared distance
	)
	if layout.Channels > 0 {
		return fmt.Errorf("%s: check that the camera, the scene and the lighting are the same, or fit it afresh", problem)
	}
	x, columns := compared(readings)
	misses := make([]float64, len(columns))
	for i, nearest := range linalg.Nearest(s.exemplars, x, 1).Index {
		for j, v := range x.RawRowView(i) {
			misses[j] += math.Pow(v-s.exemplars.At(nearest, j), 2)
		}
	}
	worst := lists.Where(stats.Indices(len(columns)), func(j int) bool { return misses[j] >= blamed*floats.Max(misses) })
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(misses[b], misses[a]) })
	span := func(x *mat.Dense, j int) string {
		values := mat.Col(nil, j, x)
		return fmt.Sprintf("%.3g to %.3g", p.undo(floats.Min(values), columns[j]), p.undo(floats.Max(values), columns[j]))
	}
	parts := lists.Map(worst[:min(len(worst), named)], func(j int) string {
		return fmt.Sprintf("%q is %s (fitted: %s)", layout.Columns[columns[j]], span(x, j), span(s.exemplars, j))
	})
	if len(worst) > named {
		parts = append(parts, fmt.Sprintf("and %d more", len(worst)-named))
	}
	return fmt.Errorf("%s: %s; check their units, or fit it afresh", problem, strings.Join(parts, ", "))
}
