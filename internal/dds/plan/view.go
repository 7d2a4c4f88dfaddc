package plan

import (
	"math"

	"example.com/diffeolab/internal/dds/plan/moves"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/texel"
)

// bands are the two Gaussians, by their sigmas, whose difference makes each scale of a View, from coarse to fine.
var bands = [3][2]float64{{2, 6}, {1.2, 4}, {0.6, 2}}

// leastContrast, in grey levels, keeps the noise of blank regions from being amplified.
const leastContrast = 3.0

// valuesRoom holds the pixels of any set. As a power of two, it spares a scan its bounds checks.
const valuesRoom = 8192

// A View is a frame prepared for matching. It is band-passed and divided by its local contrast, so that neither
// exposure nor a few bright edges decide a match.
type View struct {
	// scales holds each pixel's value, its two slopes, and 1 if the pixel may be compared.
	scales [len(bands)][]texel.Texel
	values [len(bands)][valuesRoom]float32 // the same values alone, for scanning
}

// View prepares a frame of any size.
func (p *Planner) View(im frame.Image) *View {
	grey, view := p.set.Grey(im), new(View)
	for scale, sigmas := range bands {
		detail, step := p.set.Blur(grey, sigmas[0], 1, moves.Mirrored), int(sigmas[0])+1
		squares := p.set.Blur(detail, math.Sqrt(sigmas[1]*sigmas[1]-sigmas[0]*sigmas[0]), step, moves.Sloping)
		for i, surround := range squares {
			detail[i] -= surround
			squares[i] = detail[i] * detail[i]
		}
		for i, variance := range p.set.Blur(squares, sigmas[1], step, moves.Mirrored) {
			detail[i] /= float32(math.Sqrt(float64(variance) + leastContrast*leastContrast))
		}
		copy(view.values[scale][:], detail)
		view.scales[scale] = p.withSlopes(detail)
	}
	return view
}

// alike returns the scales of the start and of the goal that show the same details under a map. Each scale is
// about 1.7 times as fine as the last, so the frame that is zoomed out by half of that uses the next.
func alike(scale int, shape moves.Similarity) (ofStart, ofGoal int) {
	const ratio = 1.7
	coarser := min(scale, len(bands)-2)
	switch area := moves.Square(shape.Turn); {
	case area < 1/ratio:
		return coarser + 1, coarser
	case area > ratio:
		return coarser, coarser + 1
	}
	return scale, scale
}

// withSlopes leaves the outermost pixels at zero, so that whatever is read beyond the frame has no weight.
func (p *Planner) withSlopes(values []float32) []texel.Texel {
	texels, width := make([]texel.Texel, len(values)), p.set.Width
	for row := width; row < len(values)-width; row += width {
		for i := row + 1; i < row+width-1; i++ {
			if p.set.Trusted[i] {
				texels[i] = texel.Texel{values[i], (values[i+1] - values[i-1]) / 2, (values[i+width] - values[i-width]) / 2, 1}
			}
		}
	}
	return texels
}
