package embedding

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// A preparation makes the distances between a series' samples mean something.
type preparation struct {
	roots   bool      // square roots come first, which give all counts the same noise
	factors []float64 // for each column, or nil
}

// prepare finds the preparation that the description asks for. It fills in Scale by what was done.
func (d *Description) prepare(layout series.Layout, data training) preparation {
	p := preparation{roots: d.Roots}
	if d.Drifting != nil {
		drifting := lists.Map(d.Drifting, naming.Key)
		p.factors = slices.Repeat([]float64{1}, layout.Width())
		for j, name := range layout.Columns {
			if slices.Contains(drifting, naming.Key(name)) {
				p.factors[j] = 0
			}
		}
	}
	data.readings = p.apply(data.readings)
	factors := d.Scale.factors(layout, data)
	d.Scale = None
	if factors != nil {
		p.factors, d.Scale = factors, Standard // a column that is left out is constant by now, and keeps its 0
	}
	return p
}

func (p preparation) apply(x *mat.Dense) *mat.Dense {
	if !p.roots && p.factors == nil {
		return x
	}
	x = mat.DenseCopyOf(x)
	if p.roots {
		x.Apply(func(_, _ int, v float64) float64 { return math.Copysign(math.Sqrt(math.Abs(v)), v) }, x)
	}
	for i := 0; i < x.RawMatrix().Rows && p.factors != nil; i++ {
		floats.Mul(x.RawRowView(i), p.factors)
	}
	return x
}

// undo returns a prepared value of a column that counts to its own units.
func (p preparation) undo(v float64, column int) float64 {
	if p.factors != nil {
		v /= p.factors[column]
	}
	if p.roots {
		v *= math.Abs(v)
	}
	return v
}

// areCounts reports whether a table holds counts of rare events: whole numbers, many of them 0 and none below.
func areCounts(layout series.Layout, readings *mat.Dense) bool {
	const zeroShare, wholeShare = 1.0 / 3, 0.9 // missing counts were filled in with fractions
	if layout.Channels > 0 || mat.Min(readings) < 0 {
		return false
	}
	n, cols := readings.Dims()
	zeros, ones, whole := 0, 0, 0
	for i := range n {
		row := readings.RawRowView(i)
		zeros += floats.Count(func(v float64) bool { return v == 0 }, row)
		ones += floats.Count(func(v float64) bool { return v == 1 }, row)
		whole += floats.Count(func(v float64) bool { return v == math.Trunc(v) }, row)
	}
	// Among rare events, a count is often 1. A converter's levels, or pixels on black, seldom are.
	const oneShare = 0.1
	all := float64(n * cols)
	return float64(zeros) >= zeroShare*all && float64(whole) >= wholeShare*all && float64(ones) > oneShare*(all-float64(zeros))
}

// drifting names the columns that only rise or only fall, as a battery or a warming sensor does, while most others come
// and go. Such a column is the slowest of all, so it would pass for a coordinate. If it does follow the state, the
// others still tell the same.
func drifting(layout series.Layout, data training, dim int) []string {
	n, cols := data.readings.Dims()
	if layout.Channels > 0 || cols > pixelColumns {
		return nil
	}
	episodes := linalg.Episodes(n, data.episodes)
	found := lists.Where(stats.Indices(cols), func(j int) bool { return drifts(mat.Col(nil, j, data.readings), episodes) })
	if 3*len(found) > cols || cols-len(found) <= dim {
		return nil
	}
	return series.Pick(layout.Columns, found)
}

// drifts reports whether a column goes one way through the whole series, or the same way through each episode.
func drifts(values []float64, episodes []linalg.Span) bool {
	const (
		parts  = 16   // whose means average out noise and the dips under load
		oneWay = 0.85 // net change over distance travelled; a random walk of that many steps has about 0.25
		steady = 0.5  // share of the variance that those means hold
	)
	follows := func(spans []linalg.Span) bool {
		var net, travelled, between, total float64
		for _, span := range spans {
			stretch := values[span.Start:span.End]
			if len(stretch) < 2*parts {
				continue
			}
			means := make([]float64, parts)
			for k := range means {
				means[k] = stat.Mean(stretch[k*len(stretch)/parts:(k+1)*len(stretch)/parts], nil)
			}
			net += means[parts-1] - means[0]
			travelled += floats.Distance(means[1:], means[:parts-1], 1)
			between += stat.PopVariance(means, nil)
			total += stat.PopVariance(stretch, nil)
		}
		return math.Abs(net) > oneWay*travelled && between > steady*total
	}
	return slices.Min(values) < slices.Max(values) && (follows([]linalg.Span{{End: len(values)}}) || follows(episodes))
}
