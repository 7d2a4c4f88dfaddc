package pooled

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

const (
	maxLayers = 6
	// leastSeeds is the size of the smallest patch that may be a layer.
	leastSeeds = 6
	// A patch is a new layer if every other layer costs distinct times as much on it,
	// and it costs at most plausible times as much as the first layer does on its own.
	distinct, plausible = 2.0, 2.5
)

// A layer gathers the seeds of one smooth motion.
type layer struct {
	*field
	members []int
	// fitted is how many of the members the field was fitted to.
	fitted int
}

func (f *field) nearestPixel(x, y int) (dx, dy int) {
	d := f.at(float64(x), float64(y))
	return int(math.Round(d.x)), int(math.Round(d.y))
}

// findLayers groups the confirmed seeds into layers, and gives each pixel to one of them.
func findLayers(ctx context.Context, p *history.Pairs, g grid, s *seeds, confirmed []bool) (*scene, error) {
	result := &scene{Pairs: p, grid: g, labels: make([]uint8, p.Pixels())}
	patches := s.patches(confirmed)
	if len(patches) == 0 {
		result.layers = []*field{newField(g)}
		return result, nil
	}
	layers := []layer{{s.fit(g, patches[0]), patches[0], len(patches[0])}}
	usual := medianCost(s.subset(patches[0]))
	for _, patch := range patches[1:] {
		own := s.subset(patch)
		best, least := 0, math.Inf(1)
		for l := range layers {
			// A layer is only roughly fitted yet, so it may be a pixel out.
			there, err := s.Costs(ctx, own, layers[l].nearestPixel)
			if err != nil {
				return nil, err
			}
			if err := s.Descend(ctx, there, 1); err != nil {
				return nil, err
			}
			if cost := medianCost(there); cost < least {
				best, least = l, cost
			}
		}
		switch cost := medianCost(own); {
		case least <= distinct*cost && len(patch) >= leastSeeds:
			layers[best].members = append(layers[best].members, patch...)
		case len(patch) >= leastSeeds && cost <= plausible*usual && len(layers) < maxLayers:
			layers = append(layers, layer{s.fit(g, patch), patch, len(patch)})
		}
	}
	for {
		var members [][]match.Match
		result.layers = nil
		for l, each := range layers {
			if len(each.members) > each.fitted {
				layers[l].field, layers[l].fitted = s.fit(g, each.members), len(each.members)
			}
			result.layers, members = append(result.layers, layers[l].field), append(members, s.subset(each.members))
		}
		if len(layers) == 1 {
			clear(result.labels)
			return result, nil
		}
		costs, err := result.label(ctx, members)
		if err != nil {
			return nil, err
		}
		weakest, rival := result.needlessLayer(costs)
		if weakest < 0 {
			return result, nil
		}
		layers[rival].members = slices.Concat(layers[rival].members, layers[weakest].members)
		layers = slices.Delete(layers, weakest, weakest+1)
	}
}

// needlessLayer returns a layer whose pixels a rival explains almost as well, or -1. Such a layer is the rival's own
// surface, where its field was still rough or the motion varies from pair to pair.
func (s *scene) needlessLayer(costs [][]match.Match) (weakest, rival int) {
	const clearly = 1.5 // below distinct, since a whole region has duller pixels than the seeds
	weakest, least := -1, clearly
	for l := 1; l < len(costs); l++ {
		for other := range l {
			ratios := []float64{0}
			for i, label := range s.labels {
				if int(label) == l && costs[l][i].Cost != match.Impossible && costs[other][i].Cost != match.Impossible {
					ratios = append(ratios, float64(costs[other][i].Cost+1)/float64(costs[l][i].Cost+1))
				}
			}
			if ratio := stats.Median(ratios); ratio < least {
				weakest, rival, least = l, other, ratio
			}
		}
	}
	return weakest, rival
}

func (s *seeds) subset(members []int) []match.Match {
	subset := make([]match.Match, len(members))
	for k, i := range members {
		subset[k] = s.matches[i]
	}
	return subset
}

func medianCost(matches []match.Match) float64 {
	costs := make([]float64, len(matches))
	for i, m := range matches {
		costs[i] = float64(m.Cost)
	}
	return stats.Median(costs)
}

// label gives each pixel to the layer that explains it best. A pixel that none
// explains has come from out of sight, which the fastest layer accounts for.
// It returns each layer's cost at each pixel.
func (s *scene) label(ctx context.Context, members [][]match.Match) (costs [][]match.Match, err error) {
	clear(s.labels)
	matcher := match.New(s.Pairs, match.Reach{X: s.Width, Y: s.Height}, match.ToChoose)
	pixels := match.Grid(s.Size, s.Width, s.Height)
	least, fastest := slices.Repeat([]float64{math.Inf(1)}, len(pixels)), make([]int, len(pixels))
	for l, f := range s.layers {
		there, err := matcher.Costs(ctx, pixels, f.nearestPixel)
		if err != nil {
			return nil, err
		}
		costs = append(costs, there)
		own := make([]match.Match, len(members[l]))
		for k, seed := range members[l] {
			own[k] = there[seed.Y*s.Width+seed.X]
		}
		usual := medianCost(own)
		for i, m := range there {
			dx, dy := f.nearestPixel(m.X, m.Y)
			if cost := float64(m.Cost); cost <= plausible*usual && cost < least[i] {
				s.labels[i], least[i] = uint8(l), cost
			} else if speed := dx*dx + dy*dy; math.IsInf(least[i], 1) && speed > fastest[i] {
				s.labels[i], fastest[i] = uint8(l), speed
			}
		}
	}
	s.labels = s.majority()
	s.keepSeededRegions(members)
	return costs, nil
}

// keepSeededRegions leaves each layer only the regions around its own seeds, and gives every other pixel to the nearest
// such region. Far from its seeds a layer's field is a guess, which wins stray pixels by chance.
func (s *scene) keepSeededRegions(members [][]match.Match) {
	pixels, isSeed := grid{s.Size, s.WrapX, s.Width, s.Height}, make([]bool, len(s.labels))
	for l, seeds := range members {
		for _, seed := range seeds {
			i := seed.Y*s.Width + seed.X
			isSeed[i] = s.labels[i] == uint8(l)
		}
	}
	var kept []int
	sameLayer := func(a, b int) bool { return s.labels[a] == s.labels[b] }
	for _, region := range pixels.regions(slices.Repeat([]bool{true}, len(s.labels)), sameLayer) {
		if len(lists.Where(region, func(i int) bool { return isSeed[i] })) >= leastSeeds/2 {
			kept = append(kept, region...)
		}
	}
	settled := make([]bool, len(s.labels))
	for _, i := range kept {
		settled[i] = true
	}
	for k := 0; k < len(kept); k++ {
		for other := range pixels.around(kept[k]) {
			if !settled[other] {
				s.labels[other], settled[other] = s.labels[kept[k]], true
				kept = append(kept, other)
			}
		}
	}
}

// majority returns the commonest label among each pixel and its neighbours.
func (s *scene) majority() []uint8 {
	pixels, smoothed := grid{s.Size, s.WrapX, s.Width, s.Height}, slices.Clone(s.labels)
	for i := range smoothed {
		var votes [maxLayers]int
		for other := range pixels.around(i) {
			votes[s.labels[other]]++
		}
		for l, count := range votes {
			if count > votes[smoothed[i]] {
				smoothed[i] = uint8(l)
			}
		}
	}
	return smoothed
}
