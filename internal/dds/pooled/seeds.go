package pooled

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
)

// Seeds are whole-pixel matches, one for each cell of a coarse grid.
type seeds struct {
	grid
	*match.Matcher
	pairs   *history.Pairs
	matches []match.Match
	// tolerance is how many pixels neighbouring seeds on one smooth surface may differ by.
	tolerance float64
}

func findSeeds(ctx context.Context, p *history.Pairs, reach match.Reach, fine grid) (*seeds, error) {
	g := fine.coarser(2)
	pitch := max(g.pitchX(), g.pitchY())
	s := &seeds{g, match.New(p, reach, match.ToSearch), p, match.Grid(p.Size, g.columns, g.rows), 1 + pitch/4}
	if err := s.Search(ctx, s.matches, max(1, min(int(pitch), max(reach.X, reach.Y)/7))); err != nil {
		return nil, err
	}
	// A seed that the coarse search matched wrongly recovers by trying its neighbours' matches.
	for range 2 {
		before := slices.Clone(s.matches)
		err := s.Improve(ctx, s.matches, func(i int, try func(dx, dy int)) {
			for other := range g.around(i) {
				if before[other].DX != before[i].DX || before[other].DY != before[i].DY {
					try(before[other].DX, before[other].DY)
				}
			}
		})
		if err != nil {
			return nil, err
		}
		if err := s.Descend(ctx, s.matches, 1); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *seeds) displacement(i int) vector {
	return vector{float64(s.matches[i].DX), float64(s.matches[i].DY)}
}

func (s *seeds) agree(a, b vector) bool {
	return max(math.Abs(a.x-b.x), math.Abs(a.y-b.y)) <= s.tolerance
}

// confirmedBy marks the seeds whose sources the other direction leads back from.
func (s *seeds) confirmedBy(inverse *seeds) []bool {
	confirmed := make([]bool, len(s.matches))
	for i, m := range s.matches {
		x, _ := s.pairs.Column(m.X + m.DX)
		confirmed[i] = m.Cost != match.Impossible && s.agree(s.displacement(i), inverse.displacement(s.cellOf(x, m.Y+m.DY)).times(-1))
	}
	return confirmed
}

// patches returns the connected sets of confirmed seeds that move alike, largest first.
func (s *seeds) patches(confirmed []bool) [][]int {
	patches := s.regions(confirmed, func(a, b int) bool { return s.agree(s.displacement(a), s.displacement(b)) })
	slices.SortStableFunc(patches, func(a, b []int) int { return len(b) - len(a) })
	return patches
}

// fit returns the smooth field through some of the seeds, outliers aside.
func (s *seeds) fit(g grid, members []int) *field {
	f, cells := newField(g), make([]evidence, g.cells())
	for round := range 3 {
		clear(cells)
		for _, i := range members {
			cell := g.cellOf(s.matches[i].X, s.matches[i].Y)
			miss, weight := s.displacement(i).minus(f.values[cell]), 1.0
			if round > 0 {
				weight = 1 / (1 + 4*miss.dot(miss)/(s.tolerance*s.tolerance))
			}
			// Seeds have no halves to compare, so their noise is drawn: a hash gives the signs.
			hash := uint32(i) * 0x9E3779B1
			hash = (hash ^ hash>>15) * 0x85EBCA6B
			noise := vector{float64(hash>>31) - 0.5, float64(hash>>30&1) - 0.5}.times(s.tolerance)
			cells[cell].add(&evidence{symmetric{1, 0, 1}, miss, noise}, weight)
		}
		f.fit(cells)
	}
	return f
}
