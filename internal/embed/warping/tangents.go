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
	anchors    []int // the sample at the centre of each patch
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
		for k := block.Start; k < block.End; k++ {
			members, _ := near.Of(k)
			thickness[k] = fitPlane(linalg.Rows(points, members), dim,
				weights[k*dim*size:][:dim*size], tangents[k*dim*cols:][:dim*cols])
		}
	})
	p := &patches{dim: dim, neighbours: neighbours, size: size}
	var kept []float64
	for k, anchor := range anchors {
		if !math.IsInf(thickness[k], 1) {
			kept = append(kept, thickness[k])
			p.anchors = append(p.anchors, anchor)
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
	return linalg.MapBlocks(len(p.anchors)*p.dim, features.RawMatrix().Cols, func(dst *mat.Dense, block linalg.Span) {
		for row := block.Start; row < block.End; row++ {
			for i, member := range p.members[row/p.dim*p.size:][:p.size] {
				floats.AddScaled(dst.RawRowView(row-block.Start), p.weights[row*p.size+i], features.RawRowView(member))
			}
		}
	})
}

// fitPlane fills in one patch's weights and tangents, and returns its thickness, which is infinite if the members
// span fewer than dim directions. Subspace iteration finds them several times faster than a full eigendecomposition.
func fitPlane(members *mat.Dense, dim int, weights, tangents []float64) float64 {
	const iterations = 6 // with no test of convergence: they fall short only where the tangents are ill defined
	size, cols := members.Dims()
	mean, lengths := make([]float64, cols), make([]float64, dim+1)
	for i := range size {
		floats.Add(mean, members.RawRowView(i))
	}
	floats.Scale(1/float64(size), mean)
	centred := linalg.Subtract(members, mean)
	gram := linalg.Gram(centred.T())
	positions := mat.NewDense(dim+1, size, nil) // of the members along each of dim + 1 directions
	// Any start will do that is not tied to the order of the members.
	positions.Apply(func(a, i int, _ float64) float64 { return stats.Golden((i+1)*(i+a+2)*(a+1)) - 0.5 }, positions)
	for range iterations {
		positions = linalg.Mul(positions, gram)
		orthonormalRows(positions, lengths)
	}
	for a := range dim {
		if !(lengths[a] > 1e-12*lengths[0] && lengths[a] > 1e-24) {
			return math.Inf(1)
		}
	}
	thickness := lengths[dim] / lengths[dim-1]
	directions := linalg.Mul(positions, centred)
	orthonormalRows(directions, lengths)
	copy(tangents, directions.RawMatrix().Data)
	for a := range dim {
		floats.ScaleTo(weights[a*size:][:size], 1/lengths[a], positions.RawRowView(a))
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
		lengths[a] = math.Sqrt(floats.Dot(row, row))
		if lengths[a] > 0 {
			floats.Scale(1/lengths[a], row)
		}
	}
}
