package linalg

import "gonum.org/v1/gonum/floats"

// A product with only a few rows or columns would fill little of a tile, so these kernels take them two at a time.
const (
	thinnest = 4
	pairCols = 16
	dotRows  = 4
)

// addByDots computes rows lo to hi of a product with few columns, for an a whose rows are contiguous.
func (p product) addByDots(lo, hi int) {
	columns := make([]float64, (p.cols+1)/2*2*p.depth)
	pack(columns, strided{p.b.data, p.b.col, p.b.row}, p.cols, p.depth, p.depth)
	for i := lo; i < hi; i += dotRows {
		top := min(i, hi-dotRows) // the last block overlaps the one before
		for j := 0; j < p.cols; j += 2 {
			sums := dots(p.depth, p.a.from(top, 0), columns[j*p.depth:])
			for r := i - top; r < dotRows; r++ {
				for k := range min(2, p.cols-j) {
					p.c.data[(top+r)*p.c.row+j+k] += sums[r][k]
				}
			}
		}
	}
}

// dotsPlain returns the products of dotRows rows of a with the two vectors that lie end to end in b.
func dotsPlain(depth int, a strided, b []float64) (sums [dotRows][2]float64) {
	for r := range sums {
		row := a.from(r, 0).data[:depth]
		sums[r] = [2]float64{floats.Dot(row, b[:depth]), floats.Dot(row, b[depth:][:depth])}
	}
	return sums
}
