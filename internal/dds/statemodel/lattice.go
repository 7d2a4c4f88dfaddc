package statemodel

import (
	"math"

	"example.com/diffeolab/internal/frame"
)

// A lattice is nodes spread evenly from edge to edge of a frame of any size. A field holds values at the nodes, row
// by row, and is bilinear between them. A flow is a field of two values: the displacement φ(s) − s in the log's pixels.
type lattice struct {
	Columns int  `json:"columns"`
	Rows    int  `json:"rows"`
	WrapX   bool `json:"wrap_x"`
}

// newLattice divides a frame into about the given number of square cells, no narrower than four pixels.
func newLattice(size frame.Size, wrapX bool, cells int) lattice {
	side := max(4, math.Sqrt(float64(size.Pixels())/float64(cells)))
	across := func(pixels int) int { return 1 + min(max(1, int(math.Round(float64(pixels)/side))), cells) }
	return lattice{across(size.Width), across(size.Height), wrapX}
}

func (l lattice) nodes() int { return l.Columns * l.Rows }

// A between places a position along one axis between two nodes.
type between struct {
	first, second int
	share         float32 // of the second
}

// place locates a position that runs from 0 to 1 along an axis of so many nodes.
func place(position float64, nodes int, wraps bool) between {
	cells := nodes - 1
	if wraps {
		cells = nodes
	}
	first := min(int(position*float64(cells)), cells-1)
	return between{first, (first + 1) % nodes, float32(position*float64(cells) - float64(first))}
}

// A sampler reads a lattice's fields at the points of a grid.
type sampler struct {
	lattice
	across, down []between
}

// atPixels returns the sampler of a frame's pixel centres.
func (l lattice) atPixels(size frame.Size) sampler {
	s := sampler{l, make([]between, size.Width), make([]between, size.Height)}
	for x := range s.across {
		s.across[x] = place((float64(x)+0.5)/float64(size.Width), l.Columns, l.WrapX)
	}
	for y := range s.down {
		s.down[y] = place((float64(y)+0.5)/float64(size.Height), l.Rows, false)
	}
	return s
}

// atNodes returns the sampler of another lattice's nodes.
func (l lattice) atNodes(other lattice) sampler {
	s, cells := sampler{l, make([]between, other.Columns), make([]between, other.Rows)}, other.Columns-1
	if other.WrapX {
		cells++
	}
	for x := range s.across {
		s.across[x] = place(float64(x)/float64(cells), l.Columns, l.WrapX)
	}
	for y := range s.down {
		s.down[y] = place(float64(y)/float64(other.Rows-1), l.Rows, false)
	}
	return s
}

// row writes row y of one of a field's values into out, and uses line, which has an entry per column of nodes.
func (s sampler) row(out, line []float32, field []float64, value, y int) {
	values, down := len(field)/s.nodes(), s.down[y]
	for c := range line {
		top, bottom := float32(field[(down.first*s.Columns+c)*values+value]), float32(field[(down.second*s.Columns+c)*values+value])
		line[c] = top + down.share*(bottom-top)
	}
	for x, at := range s.across {
		out[x] = line[at.first] + at.share*(line[at.second]-line[at.first])
	}
}

// fill writes all rows of one of a field's values into out.
func (s sampler) fill(out []float32, field []float64, value int) {
	line := make([]float32, s.Columns)
	for y := range s.down {
		s.row(out[y*len(s.across):], line, field, value, y)
	}
}

// A coupling is one entry of a sparse matrix's row.
type coupling struct {
	node   int
	weight float64
}

// bending returns the matrix R for which f′Rf is a field's thin-plate energy: the sum of its squared second
// differences. An affine field has none.
func (l lattice) bending() [][]coupling {
	n := l.nodes()
	dense := make([]float64, n*n)
	type tap struct {
		dx, dy int
		weight float64
	}
	for _, stencil := range [][]tap{
		{{0, 0, 1}, {1, 0, -2}, {2, 0, 1}},
		{{0, 0, 1}, {0, 1, -2}, {0, 2, 1}},
		{{0, 0, math.Sqrt2}, {1, 0, -math.Sqrt2}, {0, 1, -math.Sqrt2}, {1, 1, math.Sqrt2}},
	} {
		for node := range n {
			x, y, last := node%l.Columns, node/l.Columns, stencil[len(stencil)-1]
			if y+last.dy >= l.Rows || x+last.dx >= l.Columns && !l.WrapX {
				continue
			}
			at := func(t tap) int { return (y+t.dy)*l.Columns + (x+t.dx)%l.Columns }
			for _, a := range stencil {
				for _, b := range stencil {
					dense[at(a)*n+at(b)] += a.weight * b.weight
				}
			}
		}
	}
	rows := make([][]coupling, n)
	for i, weight := range dense {
		if weight != 0 {
			rows[i/n] = append(rows[i/n], coupling{i % n, weight})
		}
	}
	return rows
}
