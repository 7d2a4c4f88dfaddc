package warping

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// patches are the neighbourhoods of the samples at which determinants are taken.
type patches struct {
	dim        int
	neighbours int   // the samples that a patch spans
	size       int   // those of them that it uses
	anchors    []int // the sample at the heart of each patch
	members    []int // size samples for each patch
	// weights has dim rows for each patch. Summing a function over the members
	// with one of them gives its least-squares slope along that tangent.
	weights  []float64
	tangents []float64 // dim orthonormal rows for each patch
	// thickness is the median, over patches, of the variance along the next
	// direction over that along the last tangent. Noise and curvature raise it.
	thickness float64
}

// maxPatch bounds the work per patch: a wider one is drawn from a thinned series.
const maxPatch = 80

// findPatches estimates the tangents at the anchors from their nearest neighbours
// among the pool of distinct samples. It leaves out patches with fewer than dim
// directions, and returns nil if those are the majority.
func findPatches(points *mat.Dense, pool, anchors []int, dim, neighbours int) *patches {
	neighbours = min(neighbours, len(pool))
	thinned := stats.Stratify(pool, len(pool)*min(neighbours, maxPatch)/neighbours)
	near := linalg.Nearest(linalg.Rows(points, thinned), linalg.Rows(points, anchors), min(neighbours, maxPatch))
	_, cols := points.Dims()
	size := near.K
	for i, j := range near.Index {
		near.Index[i] = thinned[j]
	}
	weights, tangents := make([]float64, len(anchors)*dim*size), make([]float64, len(anchors)*dim*cols)
	thickness := make([]float64, len(anchors))
	linalg.ForBlocks(len(anchors), 64, func(block linalg.Span) {
		plane := newPlaneFit(size, cols, dim)
		for k := block.Start; k < block.End; k++ {
			members, _ := near.Of(k)
			thickness[k] = plane.fit(points, members, weights[k*dim*size:][:dim*size], tangents[k*dim*cols:][:dim*cols])
		}
	})
	p := &patches{dim: dim, neighbours: neighbours, size: size}
	var kept []float64
	for k, anchor := range anchors {
		if !math.IsInf(thickness[k], 1) {
			kept, p.anchors = append(kept, thickness[k]), append(p.anchors, anchor)
			p.members = append(p.members, near.Index[k*size:][:size]...)
			p.weights = append(p.weights, weights[k*dim*size:][:dim*size]...)
			p.tangents = append(p.tangents, tangents[k*dim*cols:][:dim*cols]...)
		}
	}
	if 2*len(kept) < len(anchors) {
		return nil
	}
	p.thickness = stats.Median(kept)
	return p
}

// slopes returns the secant slopes of each feature along each patch's tangents.
func (p *patches) slopes(features *mat.Dense) *mat.Dense {
	out := mat.NewDense(len(p.anchors)*p.dim, features.RawMatrix().Cols, nil)
	linalg.ForBlocks(len(p.anchors)*p.dim, 256, func(block linalg.Span) {
		for row := block.Start; row < block.End; row++ {
			for i, member := range p.members[row/p.dim*p.size:][:p.size] {
				floats.AddScaled(out.RawRowView(row), p.weights[row*p.size+i], features.RawRowView(member))
			}
		}
	})
	return out
}

// planeFit finds the leading directions of a few points by subspace iteration,
// several times faster than a full eigendecomposition of each patch.
type planeFit struct {
	dim                   int
	centred               *mat.Dense
	directions, positions *mat.Dense // a row for each of dim + 1 directions
	mean, lengths         []float64
}

func newPlaneFit(size, cols, dim int) *planeFit {
	return &planeFit{dim, mat.NewDense(size, cols, nil), mat.NewDense(dim+1, cols, nil), mat.NewDense(dim+1, size, nil),
		make([]float64, cols), make([]float64, dim+1)}
}

// fit fills in one patch's weights and tangents, and returns its thickness,
// which is infinite if the members span fewer than dim directions.
func (f *planeFit) fit(points *mat.Dense, members []int, weights, tangents []float64) float64 {
	const iterations = 6
	clear(f.mean)
	for _, m := range members {
		floats.Add(f.mean, points.RawRowView(m))
	}
	floats.Scale(1/float64(len(members)), f.mean)
	for i, m := range members {
		floats.SubTo(f.centred.RawRowView(i), points.RawRowView(m), f.mean)
	}
	gram := linalg.Gram(f.centred.T())
	// Any start will do that is not tied to the order of the members.
	f.positions.Apply(func(a, i int, _ float64) float64 { return stats.Golden((i+1)*(i+a+2)*(a+1)) - 0.5 }, f.positions)
	for range iterations {
		f.positions = linalg.Mul(f.positions, gram)
		orthonormalRows(f.positions, f.lengths)
	}
	for a := range f.dim {
		if !(f.lengths[a] > 1e-12*f.lengths[0] && f.lengths[a] > 1e-24) {
			return math.Inf(1)
		}
	}
	thickness := f.lengths[f.dim] / f.lengths[f.dim-1]
	f.directions = linalg.Mul(f.positions, f.centred)
	orthonormalRows(f.directions, f.lengths)
	copy(tangents, f.directions.RawMatrix().Data)
	for a := range f.dim {
		floats.ScaleTo(weights[a*len(members):][:len(members)], 1/f.lengths[a], f.positions.RawRowView(a))
	}
	return thickness
}

// orthonormalRows is Gram-Schmidt. Lengths receives what was new in each row; a
// row with nothing new becomes zero.
func orthonormalRows(m *mat.Dense, lengths []float64) {
	for a := range lengths {
		row := m.RawRowView(a)
		for b := range a {
			floats.AddScaled(row, -floats.Dot(row, m.RawRowView(b)), m.RawRowView(b))
		}
		if lengths[a] = math.Sqrt(floats.Dot(row, row)); lengths[a] > 0 {
			floats.Scale(1/lengths[a], row)
		}
	}
}
