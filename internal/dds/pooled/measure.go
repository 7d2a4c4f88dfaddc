package pooled

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/simd"
)

// A measurement is one layer's evidence in each cell, with the variance of the residuals there.
type measurement struct {
	cells    []evidence
	variance []float64
	pixels   []float64
}

const (
	// Residuals are clamped at huber times their root mean square in the last
	// step, so that a few pairs that moved otherwise have little say.
	huber = 3.5
	// leastVariance is that of rounding to grey levels.
	leastVariance = unit * unit / 12.0
)

// measure sums the Gauss-Newton systems of the pixels in each cell: of all of
// them, or else of one in four. The gradient is the target's, whose noise is
// independent of the residual's, so noise does not bias the step.
func (s *scene) measure(ctx context.Context, gains [][]int16, last []measurement, everyPixel bool) ([]measurement, error) {
	result := make([]measurement, len(s.layers))
	for l := range result {
		n := s.grid.cells()
		result[l] = measurement{make([]evidence, n), make([]float64, n), make([]float64, n)}
	}
	type pixel struct {
		stencil
		layer, cell, limit int
		sums               [2]simd.Products
	}
	type scratch struct {
		sampler
		pixels []pixel
	}
	// A piece of work is whole rows of cells, so that no two pieces add to one cell.
	rowsAtOnce := max(1, s.Batch()*s.grid.rows/s.Pixels())
	err := parallel.Batches(ctx, s.grid.rows, rowsAtOnce, func(work *scratch, first, end int) {
		work.pixels = work.pixels[:0]
		for y := range s.Height {
			if row := s.grid.cellOf(0, y) / s.grid.columns; row < first || row >= end || !everyPixel && y%2 == 1 {
				continue
			}
			for x := range s.Width {
				if !everyPixel && (x+y/2)%2 == 1 {
					continue
				}
				layer, cell := int(s.labels[y*s.Width+x]), s.grid.cellOf(x, y)
				work.pixels = append(work.pixels, pixel{layer: layer, cell: cell, limit: simd.MaxFactor})
				p := &work.pixels[len(work.pixels)-1]
				sourceX, sourceY := s.source(x, y)
				if !p.place(s.Pairs, x, y, sourceX, sourceY) || !s.withinLayer(&p.stencil, layer) {
					work.pixels = work.pixels[:len(work.pixels)-1]
				} else if last != nil && last[layer].pixels[cell] > 0 {
					p.limit = min(p.limit, int(huber*math.Sqrt(last[layer].variance[cell]+leastVariance)))
				}
			}
		}
		s.Visit(func(number int, b *history.Block) {
			for i := range work.pixels {
				p := &work.pixels[i]
				halves := work.products(b, &p.stencil, gains[number], p.limit)
				p.sums = [2]simd.Products{p.sums[0].Plus(halves[0]), p.sums[1].Plus(halves[1])}
			}
		})
		for i := range work.pixels {
			p := &work.pixels[i]
			result[p.layer].add(p.cell, p.sums, s.Values())
		}
	})
	return result, err
}

func (m *measurement) add(cell int, halves [2]simd.Products, values int) {
	a, b := halves[0], halves[1]
	sum := a.Plus(b)
	m.cells[cell].add(&evidence{
		information: symmetric{float64(sum.XX), float64(sum.XY), float64(sum.YY)},
		pull:        vector{-float64(sum.XR), -float64(sum.YR)},
		noise:       vector{float64(a.XR - b.XR), float64(a.YR - b.YR)},
	}, 1)
	m.pixels[cell]++
	m.variance[cell] += (float64(sum.RR)/float64(values) - m.variance[cell]) / m.pixels[cell]
}

// withinLayer reports whether a stencil's corners all lie in one layer. The
// source is judged by the target's labels, which is exact for a layer at rest.
func (s *scene) withinLayer(at *stencil, layer int) bool {
	if len(s.layers) == 1 {
		return true
	}
	for _, tap := range [...]simd.Tap{at.target[0], at.target[2], at.target[6], at.target[8], at.source[0], at.source[3], at.source[12], at.source[15]} {
		if int(s.labels[tap.Pixel]) != layer {
			return false
		}
	}
	return true
}
