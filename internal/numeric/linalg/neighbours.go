package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/stats"
)

// SquaredDistance returns |a - b|^2.
func SquaredDistance(a, b []float64) float64 {
	sum := 0.0
	b = b[:len(a)]
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}

// Points is a set of rows made ready for measuring distances to them.
type Points struct {
	centre []float64 // taken off first, or |a|^2 + |b|^2 - 2 a.b would cancel badly
	scaled *mat.Dense
	norm   []float64
}

// NewPoints prepares the rows of x.
func NewPoints(x *mat.Dense) *Points {
	p := &Points{centre: Mean(x), norm: make([]float64, x.RawMatrix().Rows)}
	centred := Subtract(x, p.centre)
	for i := range p.norm {
		p.norm[i] = floats.Dot(centred.RawRowView(i), centred.RawRowView(i))
	}
	p.scaled = mat.DenseCopyOf(centred.T())
	p.scaled.Scale(-2, p.scaled)
	return p
}

// SquaredDistancesTo sets dst[i][j] to the squared distance from query i to point j. Rounding may leave a distance of
// zero slightly negative.
func (p *Points) SquaredDistancesTo(dst, queries *mat.Dense) {
	centred := Subtract(queries, p.centre)
	for i := range queries.RawMatrix().Rows {
		copy(dst.RawRowView(i), p.norm)
		floats.AddConst(floats.Dot(centred.RawRowView(i), centred.RawRowView(i)), dst.RawRowView(i))
	}
	AddMul(dst, centred, p.scaled)
}

// Neighbours lists the K points nearest to each query, nearest first.
type Neighbours struct {
	K        int
	Index    []int
	Distance []float64
}

// Of returns the neighbours of a query and their distances.
func (n Neighbours) Of(query int) ([]int, []float64) {
	return n.Index[query*n.K:][:n.K], n.Distance[query*n.K:][:n.K]
}

// Nearest finds, by comparing all pairs, the k rows of points that are nearest
// to each row of queries, or all of them if there are fewer. A query that is
// one of the points is among its own neighbours. All values must be finite.
func Nearest(points, queries *mat.Dense, k int) Neighbours {
	n, _ := queries.Dims()
	total, _ := points.Dims()
	k = min(k, total)
	found := Neighbours{k, make([]int, n*k), make([]float64, n*k)}
	prepared, first := NewPoints(points), stats.Indices(k)
	ForBlocks(n, rowBlock, func(block Span) {
		const step = 2 * tileRows
		buffer, pick := mat.NewDense(step, total, nil), new(picker)
		for at := block.Start; at < block.End; at += step {
			s := Span{at, min(at+step, block.End)}
			prepared.SquaredDistancesTo(RowSpan(buffer, Span{0, s.Len()}), RowSpan(queries, s))
			for q := s.Start; q < s.End; q++ {
				row, guess := buffer.RawRowView(q-at), first
				if q > block.Start { // in a series, the last query's neighbours are nearly right
					guess, _ = found.Of(q - 1)
				}
				index, distance := found.Of(q)
				pick.smallest(row, guess, index, distance)
				for i, j := range index {
					distance[i] = math.Sqrt(SquaredDistance(queries.RawRowView(q), points.RawRowView(j)))
				}
			}
		}
	})
	return found
}

// Spacing returns the median distance from a row of x to the nearest other row. x must have at least two.
func Spacing(x *mat.Dense) float64 {
	near := Nearest(x, x, 2)
	return stats.Median(mat.Col(nil, 1, mat.NewDense(x.RawMatrix().Rows, 2, near.Distance)))
}

// Farthest picks up to k rows of x by farthest-point sampling: first the row
// farthest from the mean, then always the row farthest from those picked. It
// stops early when only repeats of picked rows are left.
func Farthest(x *mat.Dense, k int) []int {
	n, _ := x.Dims()
	distance, mean := make([]float64, n), Mean(x)
	for i := range distance {
		distance[i] = SquaredDistance(x.RawRowView(i), mean)
	}
	next := floats.MaxIdx(distance)
	nearest := make([]int, n) // each row's nearest pick, as a place in picked
	var picked []int
	var apart []float64
	for len(picked) < k && (picked == nil || distance[next] > 0) {
		point := x.RawRowView(next)
		apart = apart[:0]
		for _, p := range picked {
			apart = append(apart, SquaredDistance(x.RawRowView(p), point))
		}
		for i := range distance {
			// By the triangle inequality, most rows cannot be nearer to the new pick.
			if picked != nil && apart[nearest[i]] >= 4*distance[i] {
				continue
			}
			if d := SquaredDistance(x.RawRowView(i), point); picked == nil || d < distance[i] {
				distance[i], nearest[i] = d, len(picked)
			}
		}
		picked = append(picked, next)
		next = floats.MaxIdx(distance)
	}
	return picked
}
