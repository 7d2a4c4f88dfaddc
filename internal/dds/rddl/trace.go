package rddl

import (
	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/numeric/simd"
)

// A Candidate is a position in the source frame, in pixels, with its cost as a
// mean absolute difference from 0 to 1.
type Candidate struct{ X, Y, Cost float64 }

// A Search is one cycle of RDDL at one pixel. Its area is Grid spacings wide.
type Search struct {
	CentreX, CentreY, SpacingX, SpacingY float64
	// Candidates are those in view, in raster order.
	Candidates []Candidate
	Best       Candidate
}

// TracePixel runs RDDL for the pixel at (x, y), and returns every cycle's search.
func (o Learner) TracePixel(p *history.Pairs, x, y int) []Search {
	var r refinement
	at := func(x, y int, cost uint64) Candidate {
		return Candidate{float64(x) / simd.Subpixels, float64(y) / simd.Subpixels, r.MeanDifference(cost)}
	}
	r.start(p.Width, y*p.Width+x, y*p.Width+x+1)
	var searches []Search
	for j, c := range o.plan(p) {
		before := r.estimates[0]
		r.refine(c)
		after, centre := r.estimates[0], at(before.x, before.y, 0)
		search := Search{CentreX: centre.X, CentreY: centre.Y, Best: at(after.x, after.y, after.cost)}
		search.SpacingX, search.SpacingY = o.Spacing(p.Size, j)
		for k, cost := range r.costs {
			column, row := after.columns.first+k%after.columns.len(), after.rows.first+k/after.columns.len()
			search.Candidates = append(search.Candidates, at(before.x+c.offsetsX[column], before.y+c.offsetsY[row], cost))
		}
		searches = append(searches, search)
	}
	return searches
}
