package grid

import "example.com/diffeolab/internal/numeric/simd"

// A Candidate is a position in the source frame, in pixels, with its cost as a
// mean absolute difference from 0 to 1.
type Candidate struct{ X, Y, Cost float64 }

// A Step is what one cycle did at one pixel.
type Step struct {
	CentreX, CentreY float64
	// Candidates are those in view, in raster order.
	Candidates []Candidate
	Best       Candidate
}

// Trace is Search for the pixel at (x, y) alone.
func Trace(cycles []Cycle, x, y int) []Step {
	var r refinement
	at := func(x, y int, distance uint64) Candidate {
		return Candidate{float64(x) / simd.Subpixels, float64(y) / simd.Subpixels, r.Pairs.MeanDifference(distance)}
	}
	width := cycles[0].Pairs.Width
	r.start(width, y*width+x, y*width+x+1)
	var steps []Step
	for _, c := range cycles {
		before := r.estimates[0]
		r.refine(&c)
		after, centre := r.estimates[0], at(before.x, before.y, 0)
		step := Step{CentreX: centre.X, CentreY: centre.Y, Best: at(after.x, after.y, after.distance)}
		for row := after.rows.first; row < after.rows.end; row++ {
			for column := after.columns.first; column < after.columns.end; column++ {
				cost := after.costs[row*len(c.offsetsX)+column]
				step.Candidates = append(step.Candidates, at(before.x+c.offsetsX[column], before.y+c.offsetsY[row], cost.Distance()))
			}
		}
		steps = append(steps, step)
	}
	return steps
}
