package statemodel

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/store/robotlog"
)

// A fitter improves a process by comparing every pair's second frame with the first, moved as the process says.
type fitter struct {
	log     *robotlog.Log
	lattice lattice
	process *process
	pairs   []int
	point   func(k int) []float64
}

// batchPairs is how many pairs' evidence is held at once.
const batchPairs = 128

// scan passes the pairs' features and evidence at one size to visit, a batch at a time and in order.
func (f *fitter) scan(ctx context.Context, size frame.Size, visit func(features [][]float64, nodes [][]evidence)) error {
	type worker struct {
		pairReader
		*view
	}
	features, nodes := make([][]float64, batchPairs), make([][]evidence, batchPairs)
	for batch := range slices.Chunk(f.pairs, batchPairs) {
		newWorker := func() worker { return worker{newPairReader(f.log), newView(f.log, size, f.lattice)} }
		err := parallel.ForWith(ctx, len(batch), newWorker, func(w worker, i int) error {
			if err := w.pairReader.read(batch[i]); err != nil {
				return err
			}
			w.show(w.pairReader.before, w.pairReader.after)
			features[i] = f.process.Basis.Features(f.point(batch[i]))
			nodes[i] = append(nodes[i][:0], w.compare(f.process.flow(features[i]))...)
			return nil
		})
		if err != nil {
			return err
		}
		visit(features[:len(batch)], nodes[:len(batch)])
	}
	return nil
}

// stiffness is the prior's cost of bending beside 1 for leaving the rough fit, so that a node with no evidence follows
// its neighbours within about four cells.
const stiffness = 200

// refine takes one Gauss-Newton step on all the weights. They are tethered to rest as strongly as the rough
// regression found right: an average pair at an average node has 1/noise times the prior's precision.
func (f *fitter) refine(ctx context.Context, size frame.Size, rest []float64, noise float64) error {
	m, n := f.process.Basis.Len(), f.lattice.nodes()
	// A row for each node and entry of its 2×2 matrix, and a column for each product of two features.
	curvature, force := mat.NewDense(3*n, m*(m+1)/2, nil), mat.NewDense(2*n, m, nil)
	information := 1e-6
	err := f.scan(ctx, size, func(features [][]float64, nodes [][]evidence) {
		count := len(features)
		single, products := mat.NewDense(count, m, slices.Concat(features...)), make([]float64, 0, count*m*(m+1)/2)
		matrices, pulls := make([]float64, 0, count*3*n), make([]float64, 0, count*2*n)
		for i, psi := range features {
			for a := range psi {
				for b := range a + 1 {
					products = append(products, psi[a]*psi[b])
				}
			}
			for _, e := range nodes[i] {
				matrices, pulls = append(matrices, float64(e.xx), float64(e.xy), float64(e.yy)), append(pulls, float64(e.x), float64(e.y))
				information += e.information() / float64(n*len(f.pairs))
			}
		}
		linalg.AddMul(curvature, mat.NewDense(count, 3*n, matrices).T(), mat.NewDense(count, m*(m+1)/2, products))
		linalg.AddMul(force, mat.NewDense(count, 2*n, pulls).T(), single)
	})
	if err != nil {
		return err
	}
	p := prior{f.lattice.bending(), stiffness * noise * information, noise * information, rest}
	whiteners := make([][]float64, n)
	err = parallel.For(ctx, n, func(node int) (err error) {
		whiteners[node], err = p.whitener(node, unpack(curvature, node, m))
		return err
	})
	if err == nil {
		p.descend(f.process.Weights, force.RawMatrix().Data, whiteners)
	}
	return err
}

// unpack returns the lower triangle of a node's block: the weights of dx, then those of dy. Its diagonal is raised a
// little, since evidence is summed in single precision and a straight edge's matrix may round to indefinite.
func unpack(curvature *mat.Dense, node, m int) *mat.Dense {
	const raised = 1 + 1e-4
	block := mat.NewDense(2*m, 2*m, nil)
	for a := range m {
		row := func(entry int) []float64 { return curvature.RawRowView(3*node + entry)[a*(a+1)/2:][:a+1] }
		floats.ScaleTo(block.RawRowView(a)[:a+1], raised, row(0))
		floats.ScaleTo(block.RawRowView(m + a)[m:][:a+1], raised, row(2))
		copy(block.RawRowView(m+a), row(1))
		for b, value := range row(1) {
			block.Set(m+b, a, value)
		}
	}
	return block
}

// measureScatter records, around each of the process's regions, the differences that its flows leave.
func (f *fitter) measureScatter(ctx context.Context, size frame.Size) error {
	regions := f.process.Regions
	return f.scan(ctx, size, func(features [][]float64, nodes [][]evidence) {
		for i, psi := range features {
			nearest := &regions[floats.MaxIdx(f.process.closeness(psi))]
			for node, e := range nodes[i] {
				nearest.Squares[node] += float64(e.squares)
				nearest.Information[node] += e.information()
			}
		}
	})
}
