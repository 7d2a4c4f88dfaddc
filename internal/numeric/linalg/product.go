// Package linalg is the dense numerical work that the embedding methods share:
// matrix products, leading eigenpairs, principal components, nearest neighbours
// and smoothing in time. It works on gonum's matrices, a sample to a row, and
// uses all cores. How work is split depends on shapes alone, so results do not
// depend on the number of cores.
//
// Full eigendecompositions are gonum's; the rest is written here for speed. At the
// sizes of a usual fit, this package's benchmarks on one AMD EPYC core find that
// gonum takes 3 to 7 times the CPU time for products, 1.5 times for InverseCholesky,
// and about 20 times for LeadingEigen and FitPCA, since it finds every eigenvector.
package linalg

import (
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/parallel"
)

const (
	depthBlock = 128 // with colBlock, sizes a packed panel for the first-level cache
	colBlock   = 32
	rowBlock   = 16 * tileRows
	// A product of fewer multiplications is over before another core wakes.
	parallelWork = 1 << 21
)

// strided addresses element (i, j) as data[i*row+j*col].
type strided struct {
	data     []float64
	row, col int
}

func (s strided) from(i, j int) strided { return strided{s.data[i*s.row+j*s.col:], s.row, s.col} }

func stridesOf(m mat.Matrix) strided {
	if t, ok := m.(mat.Transpose); ok {
		s := stridesOf(t.Matrix)
		return strided{s.data, s.col, s.row}
	}
	dense, ok := m.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(m)
	}
	raw := dense.RawMatrix()
	return strided{raw.Data, raw.Stride, 1}
}

// Mul returns a b. A *mat.Dense or its T() is read in place.
func Mul(a, b mat.Matrix) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := mat.NewDense(rows, cols, nil)
	AddMul(c, a, b)
	return c
}

// AddMul adds a b to c, which must not overlap them.
func AddMul(c *mat.Dense, a, b mat.Matrix) { addMul(c, a, b, false) }

// Gram returns a'a. Gram(a.T()) is a a'.
func Gram(a mat.Matrix) *mat.Dense { return MulSymmetric(a.T(), a) }

// AddGram adds a'a to the symmetric matrix c.
func AddGram(c *mat.Dense, a mat.Matrix) {
	addMul(c, a.T(), a, true)
	mirrorUpper(c)
}

// MulSymmetric returns a b, which must be symmetric, in half the time of Mul.
func MulSymmetric(a, b mat.Matrix) *mat.Dense {
	n, _ := a.Dims()
	c := mat.NewDense(n, n, nil)
	addMul(c, a, b, true)
	mirrorUpper(c)
	return c
}

func mirrorUpper(c *mat.Dense) {
	raw := c.RawMatrix()
	for i := range raw.Rows {
		for j := range i {
			raw.Data[i*raw.Stride+j] = raw.Data[j*raw.Stride+i]
		}
	}
}

// addMul adds a b to c; with upper set, it may skip entries below the diagonal.
func addMul(c *mat.Dense, a, b mat.Matrix, upper bool) {
	rows, depth := a.Dims()
	inner, cols := b.Dims()
	if r, k := c.Dims(); r != rows || k != cols || inner != depth {
		panic(mat.ErrShape)
	}
	p := product{stridesOf(a), stridesOf(b), stridesOf(c), cols, depth, upper}
	switch {
	case rows*cols*depth < parallelWork:
		p.addRows(0, rows)
	case rows <= rowBlock && depth >= 8*depthBlock:
		p.addByDepth(rows)
	default:
		ForBlocks(rows, rowBlock, func(s Span) { p.addRows(s.Start, s.End) })
	}
}

type product struct {
	a, b, c     strided
	cols, depth int
	upper       bool
}

// addByDepth splits a product with few rows along its inner dimension.
func (p product) addByDepth(rows int) {
	const parts = 8
	partial := make([]float64, parts*rows*p.cols)
	parallel.Each(parts, func(i int) {
		lo, hi := i*p.depth/parts, (i+1)*p.depth/parts
		c := strided{partial[i*rows*p.cols:], p.cols, 1}
		product{p.a.from(0, lo), p.b.from(lo, 0), c, p.cols, hi - lo, p.upper}.addRows(0, rows)
	})
	for i := range parts * rows {
		floats.Add(p.c.from(i%rows, 0).data[:p.cols], partial[i*p.cols:][:p.cols])
	}
}

type panels struct {
	a [rowBlock * depthBlock]float64
	b [depthBlock * colBlock]float64
	c [tileRows * colBlock]float64
	// edge holds a last tile of a that has too few rows. What is left in the others only fills rows of c that are dropped.
	edge [tileRows * depthBlock]float64
}

var panelPool = sync.Pool{New: func() any { return new(panels) }}

// addRows computes rows lo to hi of the product.
func (p product) addRows(lo, hi int) {
	if p.cols <= thinnest && p.a.col == 1 && hi-lo >= dotRows && p.depth >= colBlock {
		p.addByDots(lo, hi)
		return
	}
	buf := panelPool.Get().(*panels)
	defer panelPool.Put(buf)
	for top := lo; top < hi; top += rowBlock {
		rows, left := min(rowBlock, hi-top), 0
		if p.upper {
			left = top
		}
		for k := 0; k < p.depth; k += depthBlock {
			depth := min(depthBlock, p.depth-k)
			a := p.a.from(top, k)
			if a.col != 1 && p.cols > colBlock { // it is read many times, so gather its scattered rows
				a = pack(buf.a[:], strided{a.data, a.col, a.row}, depth, rows, rows)
				a.row, a.col = a.col, a.row
			}
			for j := left; j < p.cols; j += colBlock {
				addPanel(buf, rows, min(colBlock, p.cols-j), depth, a, p.b.from(k, j), p.c.from(top, j))
			}
		}
	}
}

func addPanel(buf *panels, rows, cols, depth int, a, b, c strided) {
	padded := (cols + tileCols - 1) / tileCols * tileCols
	if b.col != 1 || padded != cols || b.row > colBlock && rows > 2*tileRows {
		b = pack(buf.b[:], b, depth, cols, padded)
	}
	for i := addPairs(rows, cols, depth, a, b, c); i < rows; i += tileRows {
		n, tile := min(tileRows, rows-i), a.from(i, 0)
		if n == tileRows && padded == cols {
			tiles(depth, cols, tile.data, tile.row, tile.col, b.data, b.row, c.from(i, 0).data, c.row)
			continue
		}
		if n < tileRows {
			tile = pack(buf.edge[:], tile, n, depth, depth)
		}
		clear(buf.c[:tileRows*padded])
		tiles(depth, padded, tile.data, tile.row, tile.col, b.data, b.row, buf.c[:], padded)
		for r := range n {
			sums := c.from(i+r, 0).data[:cols]
			for j, v := range buf.c[r*padded:][:cols] {
				sums[j] += v
			}
		}
	}
}

// pack copies a block into consecutive rows of the given width, padded with zeros.
func pack(dst []float64, src strided, rows, cols, width int) strided {
	if width > cols {
		clear(dst[:rows*width])
	}
	if src.col == 1 {
		for i := range rows {
			copy(dst[i*width:][:cols], src.data[i*src.row:])
		}
		return strided{dst, width, 1}
	}
	for j := range cols {
		column := src.data[j*src.col:]
		for i := range rows {
			dst[i*width+j] = column[i*src.row]
		}
	}
	return strided{dst, width, 1}
}
