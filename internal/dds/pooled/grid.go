package pooled

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
)

// A grid divides a frame into equal cells, which are numbered in raster order.
type grid struct {
	size          frame.Size
	wrapX         bool
	columns, rows int
}

// newGrid returns the grid on which fields are held. Its size does not grow
// with the frame's, so neither does the cost of smoothing.
func newGrid(p *history.Pairs) grid {
	const cells = 80 * 60
	pitch := max(2, math.Sqrt(float64(p.Pixels())/cells))
	count := func(side int) int { return max(1, int(math.Round(float64(side)/pitch))) }
	return grid{p.Size, p.WrapX, count(p.Width), count(p.Height)}
}

// coarser returns a grid whose cells are about factor times as wide.
func (g grid) coarser(factor int) grid {
	return grid{g.size, g.wrapX, (g.columns + factor - 1) / factor, (g.rows + factor - 1) / factor}
}

func (g grid) cells() int      { return g.columns * g.rows }
func (g grid) pitchX() float64 { return float64(g.size.Width) / float64(g.columns) }
func (g grid) pitchY() float64 { return float64(g.size.Height) / float64(g.rows) }

func (g grid) centre(cell int) (x, y float64) {
	return (float64(cell%g.columns)+0.5)*g.pitchX() - 0.5, (float64(cell/g.columns)+0.5)*g.pitchY() - 0.5
}

// cellOf returns the cell that holds a pixel.
func (g grid) cellOf(x, y int) int {
	return (2*y+1)*g.rows/(2*g.size.Height)*g.columns + (2*x+1)*g.columns/(2*g.size.Width)
}

// neighbour returns the cell some columns and rows away, and whether there is one.
func (g grid) neighbour(cell, right, down int) (int, bool) {
	column, row := cell%g.columns+right, cell/g.columns+down
	if g.wrapX {
		column = (column%g.columns + g.columns) % g.columns
	}
	return row*g.columns + column, uint(column) < uint(g.columns) && uint(row) < uint(g.rows)
}

// around yields the cell and its neighbours, up to eight.
func (g grid) around(cell int) func(yield func(int) bool) {
	return func(yield func(int) bool) {
		for k := range 9 {
			if other, ok := g.neighbour(cell, k%3-1, k/3-1); ok && !yield(other) {
				return
			}
		}
	}
}

// A between places a coordinate between the centres of two columns, or rows.
// Beyond the outermost centres, share is below 0 or above 1.
type between struct {
	low, high int
	share     float64
}

func locate(coordinate, pitch float64, count int, wrap bool) between {
	position := (coordinate+0.5)/pitch - 0.5
	low := int(math.Floor(position))
	if wrap {
		return between{(low + count) % count, (low + 1) % count, position - float64(low)}
	}
	low = max(0, min(low, count-2))
	return between{low, min(low+1, count-1), position - float64(low)}
}

func (g grid) locateX(x float64) between { return locate(x, g.pitchX(), g.columns, g.wrapX) }
func (g grid) locateY(y float64) between { return locate(y, g.pitchY(), g.rows, false) }

// regions divides some of the cells into the sets that are connected by joined neighbours.
func (g grid) regions(among []bool, joined func(a, b int) bool) (regions [][]int) {
	open := slices.Clone(among)
	for start := range open {
		if !open[start] {
			continue
		}
		region := []int{start}
		open[start] = false
		for k := 0; k < len(region); k++ {
			for other := range g.around(region[k]) {
				if open[other] && joined(region[k], other) {
					region, open[other] = append(region, other), false
				}
			}
		}
		regions = append(regions, region)
	}
	return regions
}
