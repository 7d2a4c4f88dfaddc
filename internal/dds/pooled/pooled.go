// Package pooled learns a diffeomorphism by pooling evidence over all pairs and
// over neighbouring pixels. It is not in the paper, whose learners treat each
// pixel alone.
//
//  1. Patches on a coarse grid are matched to the whole pixel (seeds.go).
//  2. The matches are grouped into layers that move smoothly (layers.go), so that
//     a real edge, such as a gripper's, stays sharp.
//  3. Gauss-Newton steps refine each layer. Every pixel's 2×2 system is summed
//     over all pairs (measure.go), and the systems are solved together, keeping
//     only the detail on which two halves of the pairs agree (smooth.go).
//  4. Any fold is smoothed away (field.go).
package pooled

import (
	"context"
	"math"

	"example.com/diffeolab/internal/dds/history"
	"example.com/diffeolab/internal/dds/match"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/numeric/parallel"
)

// Learn returns φ and φ⁻¹, looking for motion within reach. The two directions
// vet each other's seeds, and are fitted apart from then on.
func Learn(ctx context.Context, p *history.Pairs, reach match.Reach) (motion model.Motion, err error) {
	scenes, err := sketch(ctx, p, reach)
	if err != nil {
		return motion, err
	}
	if equalised := scenes[0].equalised(); equalised != nil {
		if scenes, err = sketch(ctx, equalised, reach); err != nil {
			return motion, err
		}
		scenes[0].Pairs, scenes[1].Pairs = p, p.Swapped()
	}
	err = parallel.For(ctx, len(scenes), func(i int) error {
		err := scenes[i].refine(ctx)
		if err == nil {
			*motion.Map(model.Directions[i]) = scenes[i].finish()
		}
		return err
	})
	return motion, err
}

// sketch finds both directions' layers, to about a pixel.
func sketch(ctx context.Context, p *history.Pairs, reach match.Reach) (scenes [2]*scene, err error) {
	views, g := [2]*history.Pairs{p, p.Swapped()}, newGrid(p)
	var found [2]*seeds
	for i, view := range views {
		if found[i], err = findSeeds(ctx, view, reach, g); err != nil {
			return scenes, err
		}
	}
	err = parallel.For(ctx, len(views), func(i int) (err error) {
		scenes[i], err = findLayers(ctx, views[i], g, found[i], found[i].confirmedBy(found[1-i]))
		return err
	})
	return scenes, err
}

// A scene is one direction's motion, as layers.
type scene struct {
	*history.Pairs
	grid   grid
	layers []*field
	// labels gives each pixel's layer.
	labels []uint8
}

// source returns φ at a pixel.
func (s *scene) source(x, y int) (float64, float64) {
	d := s.layers[s.labels[y*s.Width+x]].at(float64(x), float64(y))
	return float64(x) + d.x, float64(y) + d.y
}

func (s *scene) finish() model.Map {
	for _, layer := range s.layers {
		layer.unfold()
	}
	phi := model.Identity(s.Size, s.WrapX)
	var lists history.Lists
	for i := range s.Pixels() {
		x, y := s.source(i%s.Width, i/s.Width)
		phi.X[i], phi.Y[i] = float32(x), float32(y)
		x, y = phi.Nearest(x, y)
		nearest, _ := s.Pixel(int(math.Round(x)), int(math.Round(y)))
		lists.Sources = append(lists.Sources, nearest)
		lists.End(i)
	}
	lists.Measure(s.Pairs, history.OnePixel)
	for i, cost := range lists.Costs {
		phi.Residual[i] = float32(s.MeanDifference(cost.Distance()))
	}
	return phi
}
