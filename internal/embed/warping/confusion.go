package warping

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// A judge tells how far an embedding is from being one-to-one. The likelihood
// cannot: a map that folds the manifold onto itself has fine Jacobians.
type judge struct {
	samples []int // of the series, in order
	probes  []int // places in samples
	// sheet numbers each sample's set of episodes whose readings meet. Sheets, such
	// as takes under different lighting, may rightly lie on top of each other.
	sheet    []int
	readings *mat.Dense // centred on each sheet
	variance float64
	apart    int // in time: nearer samples are alike in any smooth embedding, and prove nothing
}

func newJudge(points *mat.Dense, episodes []linalg.Span, pool []int, smoothing float64) *judge {
	j := &judge{samples: stats.Stratify(pool, 1000)}
	j.apart = min(max(5, int(3*smoothing)), j.duration()/8)
	j.probes = stats.Stratify(stats.Indices(len(j.samples)), 400)
	j.readings = linalg.Rows(points, j.samples)
	j.findSheets(episodes)
	j.readings = j.centred(j.readings)
	j.variance = math.Pow(mat.Norm(j.readings, 2), 2)/float64(len(j.samples)) + math.SmallestNonzeroFloat64
	return j
}

func (j *judge) duration() int { return j.samples[len(j.samples)-1] - j.samples[0] }

// findSheets joins the episodes of any two samples that are near neighbours.
func (j *judge) findSheets(episodes []linalg.Span) {
	const neighbours = 20
	j.sheet = make([]int, len(j.samples))
	if len(episodes) == 1 {
		return
	}
	for i, sample := range j.samples {
		j.sheet[i], _ = slices.BinarySearchFunc(episodes, sample, func(e linalg.Span, sample int) int { return e.End - 1 - sample })
	}
	for at, other := range linalg.Nearest(j.readings, j.readings, neighbours).Index {
		if kept, merged := j.sheet[at/min(neighbours, len(j.samples))], j.sheet[other]; kept != merged {
			for i := range j.sheet {
				if j.sheet[i] == merged {
					j.sheet[i] = kept
				}
			}
		}
	}
}

// centred returns x, which has a row for each of the judge's samples, less each sheet's mean.
func (j *judge) centred(x *mat.Dense) *mat.Dense {
	members := map[int][]int{}
	for i, sheet := range j.sheet {
		members[sheet] = append(members[sheet], i)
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
// are neighbours in x but not in time, over that between any two on a sheet. It is
// near 0 for a one-to-one embedding and near 1 for one unrelated to the readings.
// x has a row for each of the judge's samples; its affine frame does not matter.
func (j *judge) confusion(x *mat.Dense) float64 {
	const neighbours = 3
	x = j.centred(x)
	whiten, err := linalg.InverseCholesky(linalg.Gram(x), 0)
	if err != nil {
		return 1
	}
	n, dim := x.Dims()
	placed := mat.NewDense(n, dim+1, nil)
	linalg.AddMul(linalg.Columns(placed, 0, dim), x, whiten.T())
	for i, sheet := range j.sheet {
		placed.Set(i, dim, 2*float64(sheet)) // no two whitened rows are this far apart
	}
	near := linalg.Nearest(placed, linalg.Rows(placed, j.probes), neighbours+2*j.apart*n/j.duration()+2)
	sum, pairs := 0.0, 0
	for q, probe := range j.probes {
		index, _ := near.Of(q)
		left := neighbours
		for _, other := range index {
			if lag := j.samples[other] - j.samples[probe]; left > 0 && max(lag, -lag) > j.apart && j.sheet[other] == j.sheet[probe] {
				sum += linalg.SquaredDistance(j.readings.RawRowView(probe), j.readings.RawRowView(other))
				pairs, left = pairs+1, left-1
			}
		}
	}
	return sum / float64(max(pairs, 1)) / (2 * j.variance)
}
