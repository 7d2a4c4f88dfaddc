package pooled

import "slices"

// fit replaces the field by the smoothest one that the evidence at its cells
// supports: a polynomial, plus whatever finer detail stands out from the noise.
// The evidence is about changes to the present field, and is used up.
func (f *field) fit(cells []evidence) {
	for i := range cells {
		cells[i].account(f.values[i].times(-1))
	}
	trend, ok := fitPolynomial(f.grid, cells)
	if !ok {
		return
	}
	f.values = trend
	for i := range cells {
		cells[i].account(trend[i])
	}
	for _, factor := range [...]int{16, 8, 4, 4, 2} {
		f.addDetail(f.coarser(factor), cells)
	}
}

// significance is how many times the noise's energy the pull's must be to count as detail.
const significance = 2.5

// addDetail adds the Wiener estimate of the remaining displacement at the scale of a coarser grid.
func (f *field) addDetail(coarse grid, cells []evidence) {
	columns, rows := make([]between, f.columns), make([]between, f.rows)
	for c := range columns {
		x, _ := f.centre(c)
		columns[c] = coarse.locateX(x).clamped()
	}
	for r := range rows {
		_, y := f.centre(r * f.columns)
		rows[r] = coarse.locateY(y).clamped()
	}
	nodes, line := make([]evidence, coarse.cells()), make([]evidence, coarse.columns)
	for r, y := range rows {
		clear(line)
		for c, x := range columns {
			line[x.low].add(&cells[r*f.columns+c], 1-x.share)
			line[x.high].add(&cells[r*f.columns+c], x.share)
		}
		for c := range line {
			nodes[y.low*coarse.columns+c].add(&line[c], 1-y.share)
			nodes[y.high*coarse.columns+c].add(&line[c], y.share)
		}
	}
	detail := wiener(coarse, nodes)
	if !slices.ContainsFunc(detail.values, func(v vector) bool { return v != vector{} }) {
		return
	}
	for r, y := range rows {
		for c, x := range columns {
			change, i := detail.blend(x, y), r*f.columns+c
			f.values[i] = f.values[i].plus(change)
			cells[i].account(change)
		}
	}
}

func (b between) clamped() between { return between{b.low, b.high, min(max(b.share, 0), 1)} }

// energy sums what is needed to tell signal from noise in some evidence. With
// displacements of variance σ² and noise of covariance κ·information,
//
//	E pull = σ²·squared + κ·information,  E noise = κ·information.
type energy struct{ pull, noise, information, squared float64 }

func (s *energy) add(e *evidence) {
	h := e.information
	s.pull += e.pull.dot(e.pull)
	s.noise += e.noise.dot(e.noise)
	s.information += h.trace()
	s.squared = s.squared + h.xx*h.xx + 2*h.xy*h.xy + h.yy*h.yy
}

// wiener shrinks each node's displacement by the signal-to-noise ratio around it.
func wiener(g grid, nodes []evidence) *field {
	var all energy
	for i := range nodes {
		all.add(&nodes[i])
	}
	detail, kappa := newField(g), all.noise/all.information
	for i, node := range nodes {
		var near energy
		for other := range g.around(i) {
			near.add(&nodes[other])
		}
		noise := max(kappa*near.information, near.noise)
		if variance := (near.pull - significance*noise) / near.squared; variance > 0 {
			// The second term holds back nodes that have far less evidence than their neighbours.
			detail.values[i] = node.information.solve(node.pull, noise/near.information/variance+near.information/400)
		}
	}
	return detail
}
