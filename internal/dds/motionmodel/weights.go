package motionmodel

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// fitWeights finds by least squares what to add to the warped layer, as shares of the others' differences from it.
// A penalty on the change from knot to knot fills in the hazes that were rare.
func fitWeights(spots []spot, reach int) (weights [knots][layers]float64, err error) {
	const others, unknowns = layers - 1, knots * (layers - 1)
	const steady, ridge = 0.05, 1e-3 // as shares of the mean evidence
	// Between two knots, a row holds the differences times each knot's share, and then what they should add up to.
	var rows [knots - 1][]float64
	if reach > 0 && !slices.ContainsFunc(spots, func(s spot) bool { return s.reach > 0 }) {
		reach = 0
	}
	for i := range spots {
		s := &spots[i]
		knot, share := knotOf(s.haze)
		for channel := 0; channel < 3 && s.reach == reach; channel++ {
			var row [2*others + 1]float64
			for j := range others {
				difference := float64(s.layers[j+1][channel] - s.layers[warped][channel])
				row[j], row[others+j] = (1-share)*difference, share*difference
			}
			row[2*others] = float64(s.observed[channel] - s.layers[warped][channel])
			floats.Scale(s.scale, row[:])
			rows[knot] = append(rows[knot], row[:]...)
		}
	}
	normal, right := mat.NewDense(unknowns, unknowns, nil), mat.NewDense(unknowns, 1, nil)
	add := func(m *mat.Dense, i, j int, value float64) { m.Set(i, j, m.At(i, j)+value) }
	var energy [others]float64
	for knot, values := range rows {
		if len(values) == 0 {
			continue
		}
		gram := linalg.Gram(mat.NewDense(len(values)/(2*others+1), 2*others+1, values))
		for a := range 2 * others {
			for b := range 2 * others {
				add(normal, knot*others+a, knot*others+b, gram.At(a, b))
			}
			add(right, knot*others+a, 0, gram.At(a, 2*others))
			energy[a%others] += gram.At(a, a)
		}
	}
	for i := range unknowns - others {
		tie := steady * energy[i%others] / knots
		add(normal, i, i, tie)
		add(normal, i+others, i+others, tie)
		add(normal, i, i+others, -tie)
		add(normal, i+others, i, -tie)
	}
	solution, err := linalg.Solve(normal, 1e-3+ridge*mat.Trace(normal)/unknowns, right)
	if err != nil {
		return weights, err
	}
	for knot := range weights {
		weights[knot][warped] = 1
		for j := range others {
			weights[knot][j+1] = solution.At(knot*others+j, 0)
			weights[knot][warped] -= weights[knot][j+1]
		}
	}
	return weights, nil
}
