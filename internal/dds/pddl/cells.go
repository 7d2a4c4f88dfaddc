package pddl

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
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

// spread measures the cells in one side of the pairs. If unbounded, it makes
// them so wide that they rule nothing out.
func (g cells) spread(ctx context.Context, p *history.Pairs, unbounded bool) ([]spread, error) {
	spreads := make([]spread, len(g.all))
	return spreads, parallel.Batches(ctx, len(g.all), p.Batch(), func(r *round, first, end int) {
		r.reserve((end - first) * cellPixels)
		n := 0
		for c := first; c < end; c++ {
			cell := g.all[c]
			spreads[c].count, spreads[c].members[0].pixel = 1, cell.centre
			for y := cell.top; y < cell.bottom; y++ {
				for x := cell.left; x < cell.right; x++ {
					r.links[n], r.probes[n] = link{cell: int32(c)}, simd.Probe{Target: uint32(y*p.Width + x), Source: cell.centre}
					n += one(x != cell.x || y != cell.y)
				}
			}
		}
		r.compute(p, n)
		for k, l := range r.links {
			s, distance := &spreads[l.cell], int64(r.costs[k])
			if unbounded {
				distance = math.MaxInt64 / 4
			}
			s.members[s.count] = member{r.probes[k].Target, distance}
			s.count, s.radius = s.count+1, max(s.radius, distance)
		}
	})
}
