package pddl

import (
	"context"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
)

// cellSide is small enough for a cell's pixels to have similar histories.
const (
	cellSide   = 3
	cellPixels = cellSide * cellSide
)

// A cell is a square of pixels, cut short at the frame's edge, whose centre is (x, y).
type cell struct {
	left, top, right, bottom, x, y int
	centre                         uint32
}

// cells tile a frame, in raster order.
type cells struct {
	all     []cell
	columns int
}

func newCells(size frame.Size) cells {
	grid := cells{columns: (size.Width + cellSide - 1) / cellSide}
	for top := 0; top < size.Height; top += cellSide {
		for left := 0; left < size.Width; left += cellSide {
			right, bottom := min(size.Width, left+cellSide), min(size.Height, top+cellSide)
			x, y := (left+right)/2, (top+bottom)/2
			grid.all = append(grid.all, cell{left, top, right, bottom, x, y, uint32(y*size.Width + x)})
		}
	}
	return grid
}

// A spread lists a cell's pixels, the centre first, with the distances of their
// histories from the centre's. The radius is the largest of those.
type spread struct {
	radius  int64
	count   int
	members [cellPixels]member
}

type member struct {
	pixel    uint32
	toCentre int64
}

// spread measures the cells in one side of the pairs.
func (g cells) spread(ctx context.Context, p *history.Pairs) ([]spread, error) {
	spreads := make([]spread, len(g.all))
	return spreads, parallel.Batches(ctx, len(g.all), p.Batch(), func(l *history.Lists, first, end int) {
		l.Reset()
		for _, cell := range g.all[first:end] {
			for y := cell.top; y < cell.bottom; y++ {
				for x := cell.left; x < cell.right; x++ {
					if x != cell.x || y != cell.y {
						l.Sources = append(l.Sources, uint32(y*p.Width+x))
					}
				}
			}
			l.End(int(cell.centre))
		}
		l.Measure(p, history.OnePixel)
		for c := first; c < end; c++ {
			s := &spreads[c]
			s.count, s.members[0].pixel = 1, g.all[c].centre
			for k, last := l.Span(c - first); k < last; k++ {
				distance := int64(l.Costs[k].Distance())
				s.members[s.count] = member{l.Sources[k], distance}
				s.count, s.radius = s.count+1, max(s.radius, distance)
			}
		}
	})
}
