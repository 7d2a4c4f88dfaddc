package statemodel

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// A prior on a field f costs stiffness·f′Rf + tether·|f − rest|², with R the lattice's bending matrix.
type prior struct {
	bending           [][]coupling
	stiffness, tether float64
	rest              []float64
}

// invertBlock returns the inverse of a node's block of the normal equations, given the data's part of it.
func (p prior) invertBlock(node int, data *mat.Dense) (*mat.Dense, error) {
	ridge := p.tether
	for _, c := range p.bending[node] {
		if c.node == node {
			ridge += p.stiffness * c.weight
		}
	}
	whiten, err := linalg.InverseCholesky(data, ridge)
	if err != nil {
		return nil, err
	}
	return linalg.Gram(whiten), nil
}

// descend takes one Gauss-Newton step on field. The data pull on it with force, which is overwritten, and inverses
// come from invertBlock. The step is found by conjugate gradients with those blocks as the preconditioner. Each
// iteration lowers the cost, so a step that maxIterations cuts short is still a valid, shorter one.
func (p prior) descend(field, force []float64, inverses []*mat.Dense) {
	const maxIterations, reduction = 60, 1e-5
	width := len(field) / len(inverses)
	at := func(v []float64, node int) []float64 { return v[node*width:][:width] }
	for node, row := range p.bending {
		for _, c := range row {
			floats.AddScaled(at(force, node), -p.stiffness*c.weight, at(field, c.node))
		}
	}
	floats.AddScaled(force, -p.tether, field)
	floats.AddScaled(force, p.tether, p.rest)

	vector := func() []float64 { return make([]float64, len(field)) }
	eased, direction, blocksTimesDirection, response := vector(), vector(), vector(), vector()
	var first, previous float64
	for iteration := range maxIterations {
		for node, inverse := range inverses {
			for i := range width {
				eased[node*width+i] = floats.Dot(inverse.RawRowView(i), at(force, node))
			}
		}
		energy, carry := floats.Dot(force, eased), 0.0
		if iteration == 0 {
			first = energy
		} else {
			carry = energy / previous
		}
		if energy <= reduction*first {
			return
		}
		previous = energy
		// The blocks times eased is force, so the blocks themselves are never needed.
		floats.AddScaledTo(direction, eased, carry, direction)
		floats.AddScaledTo(blocksTimesDirection, force, carry, blocksTimesDirection)
		copy(response, blocksTimesDirection)
		for node, row := range p.bending {
			for _, c := range row {
				if c.node != node {
					floats.AddScaled(at(response, node), p.stiffness*c.weight, at(direction, c.node))
				}
			}
		}
		length := energy / floats.Dot(direction, response)
		floats.AddScaled(field, length, direction)
		floats.AddScaled(force, -length, response)
	}
}
