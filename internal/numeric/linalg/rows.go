package linalg

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/parallel"
)

// Span is the rows from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len is the number of rows in the span.
func (s Span) Len() int { return s.End - s.Start }

// Episodes splits n rows wherever the episode number changes. With nil episode
// numbers they are one episode.
func Episodes(n int, episode []int) []Span {
	var spans []Span
	start := 0
	for i := 1; i <= n; i++ {
		if i == n || episode != nil && episode[i] != episode[i-1] {
			spans = append(spans, Span{start, i})
			start = i
		}
	}
	return spans
}

// ForBlocks calls do in parallel on consecutive spans of size rows that cover n.
func ForBlocks(n, size int, do func(Span)) {
	parallel.Each((n+size-1)/size, func(i int) { do(Span{i * size, min((i+1)*size, n)}) })
}

// RowSpan returns a view of some consecutive rows of x.
func RowSpan(x *mat.Dense, s Span) *mat.Dense {
	return x.Slice(s.Start, s.End, 0, x.RawMatrix().Cols).(*mat.Dense)
}

// Columns returns a view of the columns of x from lo up to hi.
func Columns(x *mat.Dense, lo, hi int) *mat.Dense {
	return x.Slice(0, x.RawMatrix().Rows, lo, hi).(*mat.Dense)
}

// Rows returns a copy of the listed rows of x. The list must not be empty.
func Rows(x *mat.Dense, index []int) *mat.Dense {
	picked := mat.NewDense(len(index), x.RawMatrix().Cols, nil)
	for i, row := range index {
		picked.SetRow(i, x.RawRowView(row))
	}
	return picked
}

// Mean returns the mean row of x. A constant column's mean is exact.
func Mean(x *mat.Dense) []float64 {
	n, cols := x.Dims()
	mean, first := make([]float64, cols), x.RawRowView(0)
	for i := range n {
		for j, v := range x.RawRowView(i) {
			mean[j] += v - first[j]
		}
	}
	return floats.AddScaledTo(mean, first, 1/float64(n), mean)
}

// Subtract returns x with row taken from each of its rows.
func Subtract(x *mat.Dense, row []float64) *mat.Dense {
	n, cols := x.Dims()
	out := mat.NewDense(n, cols, nil)
	for i := range n {
		floats.SubTo(out.RawRowView(i), x.RawRowView(i), row)
	}
	return out
}

// MapBlocks returns an n by cols matrix, which fill writes in parallel, a block of rows at a time. What fill needs on
// the way, such as kernel values, is then never held for all rows at once.
func MapBlocks(n, cols int, fill func(dst *mat.Dense, rows Span)) *mat.Dense {
	out := mat.NewDense(n, cols, nil)
	ForBlocks(n, rowBlock, func(s Span) { fill(RowSpan(out, s), s) })
	return out
}

// AddToRows adds row to each row of x.
func AddToRows(x *mat.Dense, row []float64) {
	for i := range x.RawMatrix().Rows {
		floats.Add(x.RawRowView(i), row)
	}
}
