package history

import (
	"math"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/pages"
	"example.com/diffeolab/internal/numeric/simd"
)

// LowPassBytes is the most memory that LowPassed takes, unless a single block is larger.
const LowPassBytes = residentBytes / 2

// taps is the number of samples along each side of a cell. Their 25 values stand for a cell of any size.
const taps = 5

// LowPassed returns a view in which each pixel is the mean over a cell of the given size around it.
// It has as many of the first blocks as fit in LowPassBytes.
func (p *Pairs) LowPassed(width, height float64) *Pairs {
	view, bytes := *p, 0
	view.Blocks, view.Count, view.onClose, view.bulky = nil, 0, nil, false
	for i, block := range p.Blocks {
		bytes += 2 * len(block.Sources)
		if i > 0 && bytes > LowPassBytes {
			break
		}
		block.Sources = p.cellMeans(block.Sources, block.Stride, tapOffsets(width), tapOffsets(height))
		block.Targets = p.cellMeans(block.Targets, block.Stride, tapOffsets(width), tapOffsets(height))
		view.Blocks = append(view.Blocks, block)
		view.Count += block.Count
	}
	return &view
}

func tapOffsets(side float64) (offsets [taps]int) {
	for k := range offsets {
		offsets[k] = int(math.Round(float64(k-taps/2) * side / taps))
	}
	return offsets
}

// cellMeans repeats the frame's outermost pixels beyond its edges, unless it wraps.
func (p *Pairs) cellMeans(histories []byte, stride int, across, down [taps]int) []byte {
	pitch, margin := p.Width*stride, across[taps-1]
	means := pages.Large(len(histories))
	const rowsAtOnce = 16 // which share a buffer
	linalg.ForBlocks(p.Height, rowsAtOnce, func(rows linalg.Span) {
		padded := make([]byte, pitch+2*margin*stride)
		from := func(x int) []byte { return padded[(margin+x)*stride:] }
		for y := rows.Start; y < rows.End; y++ {
			average(from(0)[:pitch], func(k int) []byte { return histories[min(max(y+down[k], 0), p.Height-1)*pitch:] })
			for i := range margin {
				for _, x := range [2]int{-1 - i, p.Width + i} {
					column, inView := p.Column(x)
					if !inView {
						column = min(max(x, 0), p.Width-1)
					}
					copy(from(x)[:stride], from(column))
				}
			}
			average(means[y*pitch:][:pitch], func(k int) []byte { return from(across[k]) })
		}
	})
	if p.bulky {
		pages.Release(histories)
	}
	return means
}

// average sets dst to the mean of the taps, by a running mean that rounds at each.
func average(dst []byte, tap func(k int) []byte) {
	mean := tap(0)
	for k := 1; k < taps; k++ {
		simd.Blend(dst, mean, tap(k), (simd.Subpixels+k/2)/(k+1))
		mean = dst
	}
}
