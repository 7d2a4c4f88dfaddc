package statemodel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// track estimates each pair's own flow on a coarse lattice. These flows choose the kernel and start the fit; they
// are too rough to be the answer.
func track(ctx context.Context, log *robotlog.Log, pairs []int, l lattice) ([][]float64, error) {
	const finest = 80 * 60
	type tracker struct {
		pairReader
		views []*view
	}
	newTracker := func() tracker {
		t := tracker{pairReader: newPairReader(log)}
		for _, size := range pyramid(log.Size) {
			if size.Pixels() <= finest {
				t.views = append(t.views, newView(log, size, l))
			}
		}
		return t
	}
	flows, bending := make([][]float64, len(pairs)), l.bending()
	return flows, parallel.ForWith(ctx, len(pairs), newTracker, func(t tracker, i int) error {
		if err := t.read(pairs[i]); err != nil {
			return err
		}
		for level, v := range t.views {
			v.show(t.before, t.after)
			stiffnesses := []float64{0.3, 0.3}
			if level == 0 { // nearly affine at first, so that a few wrong matches cannot bend it
				dx, dy := v.bestShift()
				flows[i], stiffnesses = slices.Repeat([]float64{dx, dy}, l.nodes()), []float64{10, 10, 3, 1}
			}
			for _, stiffness := range stiffnesses {
				if err := follow(flows[i], v.compare(flows[i]), bending, stiffness); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// follow improves one pair's flow. The stiffness is relative to the information at an average node.
func follow(flow []float64, nodes []evidence, bending [][]coupling, stiffness float64) (err error) {
	const damping = 0.01
	information := 1e-6
	for i := range nodes {
		information += nodes[i].information() / float64(len(nodes))
	}
	p := prior{bending, stiffness * information, damping * information, slices.Clone(flow)}
	force, whiteners := make([]float64, len(flow)), make([][]float64, len(nodes))
	for i, e := range nodes {
		force[2*i], force[2*i+1] = float64(e.x), float64(e.y)
		block := mat.NewDense(2, 2, []float64{float64(e.xx), float64(e.xy), float64(e.xy), float64(e.yy)})
		if whiteners[i], err = p.whitener(i, block); err != nil {
			return err
		}
	}
	p.descend(flow, force, whiteners)
	return nil
}

// bestShift tries every whole-pixel shift up to a quarter of the view, and returns the best in the log's pixels.
// Unlike package motion's quick search, it must be right for each pair, and honours masks and the seam.
func (v *view) bestShift() (dx, dy float64) {
	reachX, reachY := v.size.Width/4, v.size.Height/4
	scaleX, scaleY := v.scale()
	least := math.Inf(1)
	for y := -reachY; y <= reachY; y++ {
		for x := -reachX; x <= reachX; x++ {
			// A long shift must match clearly better than a short one.
			length := float64(x*x+y*y) / float64(1+reachX*reachX+reachY*reachY)
			if cost := (v.mismatch(x, y) + 0.01) * (1 + 2*length); cost < least {
				least, dx, dy = cost, float64(x)/float64(scaleX), float64(y)/float64(scaleY)
			}
		}
	}
	return dx, dy
}

// mismatch is about 1 minus the frames' correlation under a shift. Unlike a plain difference, it gains nothing by
// pushing all the texture out of the overlap.
func (v *view) mismatch(dx, dy int) float64 {
	width, height := v.size.Width, v.size.Height
	var n, sumA, sumB, squares, products float64
	for y := max(0, -dy); y < min(height, height-dy); y++ {
		for x := range width {
			source := x + dx
			if v.log.WrapX {
				source = (source + width) % width
			} else if source < 0 || source >= width {
				continue
			}
			if p, q := &v.before[(y+dy)*(width+1)+source], &v.after[y*width+x]; p[texel.Certainty]*q[texel.Certainty] > 0 {
				a, b := float64(p[0]+p[1]+p[2]), float64(q[0]+q[1]+q[2])
				n, sumA, sumB, squares, products = n+1, sumA+a, sumB+b, squares+a*a+b*b, products+a*b
			}
		}
	}
	return 1 - 2*(n*products-sumA*sumB)/(n*squares-sumA*sumA-sumB*sumB+1)
}
