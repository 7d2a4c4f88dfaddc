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

// whitener returns the lower triangular W for which W′W is the inverse of a node's block of the normal equations, given
// the lower triangle of the data's part of it. W's rows lie end to end, each as far as the diagonal.
func (p prior) whitener(node int, data *mat.Dense) ([]float64, error) {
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
	n, _ := whiten.Dims()
	packed := make([]float64, 0, n*(n+1)/2)
	for i := range n {
		packed = append(packed, whiten.RawRowView(i)[:i+1]...)
	}
	return packed, nil
}

// ease sets dst to W′W force. It takes two rows of W at a time, of which there is an even number.
func ease(dst, whitener, force []float64) {
	for i := 0; i < len(dst); i += 2 {
		first, second := whitener[:i+1], whitener[i+1:][:i+2]
		whitener = whitener[2*i+3:]
		s, t := 0.0, second[i+1]*force[i+1]
		for k, f := range force[:i+1] {
			s, t = s+first[k]*f, t+second[k]*f
		}
		dst[i], dst[i+1] = 0, t*second[i+1]
		for k := range dst[:i+1] {
			dst[k] += s*first[k] + t*second[k]
		}
	}
}

// addBending adds scale·R field to dst, with or without R's diagonal. Each node has an even number of values.
func (p prior) addBending(dst []float64, scale float64, field []float64, diagonal bool) {
	width := len(field) / len(p.bending)
	for node, row := range p.bending {
		for k := 0; k < width; k += 2 {
			var s, t float64
			for _, c := range row {
				if diagonal || c.node != node {
					pair := field[c.node*width+k:][:2]
					s, t = s+c.weight*pair[0], t+c.weight*pair[1]
				}
			}
			dst[node*width+k] += scale * s
			dst[node*width+k+1] += scale * t
		}
	}
}

// descend takes one Gauss-Newton step on field. The data pull on it with force, which is overwritten, and each node
// has its whitener. The step is found by conjugate gradients with the nodes' blocks as the preconditioner. Each
// iteration lowers the cost, so a step that maxIterations cuts short is still a valid, shorter one.
func (p prior) descend(field, force []float64, whiteners [][]float64) {
	const maxIterations, reduction = 60, 1e-5
	width := len(field) / len(whiteners)
	at := func(v []float64, node int) []float64 { return v[node*width:][:width] }
	p.addBending(force, -p.stiffness, field, true)
	floats.AddScaled(force, -p.tether, field)
	floats.AddScaled(force, p.tether, p.rest)

	vector := func() []float64 { return make([]float64, len(field)) }
	eased, direction, blocksTimesDirection, response := vector(), vector(), vector(), vector()
	var first, previous float64
	for iteration := range maxIterations {
		for node, whitener := range whiteners {
			ease(at(eased, node), whitener, at(force, node))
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
		p.addBending(response, p.stiffness, direction, false)
		length := energy / floats.Dot(direction, response)
		floats.AddScaled(field, length, direction)
		floats.AddScaled(force, -length, response)
	}
}
