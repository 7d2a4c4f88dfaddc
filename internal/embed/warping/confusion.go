package warping

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// A confusionMeter tells how far an embedding is from being one-to-one. The likelihood
// cannot: a map that folds the manifold onto itself has fine Jacobians.
type confusionMeter struct {
	samples []int // of the series, in order
	probes  []int // places in samples
	// group numbers each sample's set of episodes whose readings meet. Groups, such
	// as takes under different lighting, may rightly lie on top of each other.
	group    []int
	readings *mat.Dense // centred on each group
	variance float64
	apart    int // in time: nearer samples are alike in any smooth embedding, and prove nothing
}

func newConfusionMeter(points *mat.Dense, episodes []linalg.Span, pool []int, smoothing float64) *confusionMeter {
	const samples, probes = 1000, 400 // enough to rank trials, and quick beside solving one
	m := &confusionMeter{samples: stats.Stratify(pool, samples)}
	m.apart = min(max(5, int(3*smoothing)), m.duration()/8) // a blur reaches about three deviations
	m.probes = stats.Stratify(stats.Indices(len(m.samples)), probes)
	m.readings = linalg.Rows(points, m.samples)
	m.findGroups(episodes)
	m.readings = m.centred(m.readings)
	m.variance = math.Pow(mat.Norm(m.readings, 2), 2)/float64(len(m.samples)) + math.SmallestNonzeroFloat64
	return m
}

func (m *confusionMeter) duration() int { return m.samples[len(m.samples)-1] - m.samples[0] }

// findGroups joins the episodes of any two samples that are near neighbours.
func (m *confusionMeter) findGroups(episodes []linalg.Span) {
	const neighbours = 20
	m.group = make([]int, len(m.samples))
	if len(episodes) == 1 {
		return
	}
	for i, sample := range m.samples {
		m.group[i], _ = slices.BinarySearchFunc(episodes, sample, func(e linalg.Span, sample int) int { return e.End - 1 - sample })
	}
	for at, other := range linalg.Nearest(m.readings, m.readings, neighbours).Index {
		if kept, merged := m.group[at/min(neighbours, len(m.samples))], m.group[other]; kept != merged {
			for i := range m.group {
				if m.group[i] == merged {
					m.group[i] = kept
				}
			}
		}
	}
}

// centred returns x, which has a row for each of the meter's samples, less each group's mean.
func (m *confusionMeter) centred(x *mat.Dense) *mat.Dense {
	members := map[int][]int{}
	for i, group := range m.group {
		members[group] = append(members[group], i)
	}
	out := mat.DenseCopyOf(x)
	for _, rows := range members {
		mean := linalg.Mean(linalg.Rows(x, rows))
		for _, i := range rows {
			floats.Sub(out.RawRowView(i), mean)
		}
	}
	return out
}

// confusion is the mean squared difference between the readings of samples that
// are neighbours in x but not in time, over that between any two on a group. It is
// near 0 for a one-to-one embedding and near 1 for one unrelated to the readings.
// x has a row for each of the meter's samples; its affine frame does not matter.
func (m *confusionMeter) confusion(x *mat.Dense) float64 {
	const neighbours = 3
	x = m.centred(x)
	whiten, err := linalg.InverseCholesky(linalg.Gram(x), 0)
	if err != nil {
		return 1
	}
	n, dim := x.Dims()
	placed := mat.NewDense(n, dim+1, nil)
	linalg.AddMul(linalg.Columns(placed, 0, dim), x, whiten.T())
	for i, group := range m.group {
		placed.Set(i, dim, 2*float64(group)) // no two whitened rows are this far apart
	}
	near := linalg.Nearest(placed, linalg.Rows(placed, m.probes), neighbours+2*m.apart*n/m.duration()+2)
	sum, pairs := 0.0, 0
	for q, probe := range m.probes {
		index, _ := near.Of(q)
		left := neighbours
		for _, other := range index {
			lag := m.samples[other] - m.samples[probe]
			if left > 0 && max(lag, -lag) > m.apart && m.group[other] == m.group[probe] {
				sum += linalg.SquaredDistance(m.readings.RawRowView(probe), m.readings.RawRowView(other))
				pairs++
				left--
			}
		}
	}
	return sum / float64(max(pairs, 1)) / (2 * m.variance)
}
