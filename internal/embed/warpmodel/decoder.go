package warpmodel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// A decoder is ridge regression from hidden coordinates to pictures, on normalised Gaussians at some centres. Only
// the nearest few count, so decoding mixes that many pictures however many centres there are.
type decoder struct {
	centres *mat.Dense
	width   float64
}

const (
	mixed   = 16  // centres that count; farther ones have next to no weight
	overlap = 0.8 // a Gaussian's width in spacings: neighbours blend without blurring the picture much
)

// newDecoder spreads up to count centres over the rows of x.
func newDecoder(x *mat.Dense, count int) *decoder {
	d := &decoder{linalg.Rows(x, linalg.Farthest(x, count)), 1}
	if d.size() > 1 {
		d.width = max(overlap*linalg.Spacing(d.centres), 1e-9)
	}
	return d
}

func (d *decoder) size() int { return d.centres.RawMatrix().Rows }

// A mixture is a share of each of some prototypes. The shares sum to 1.
type mixture struct {
	centres []int
	shares  []float64
	// remoteness is the distance to the nearest centre, in widths. Among the centres it is below 1.
	remoteness float64
}

func (d *decoder) weights(x []float64) mixture {
	m := mixture{centres: make([]int, 0, mixed+1), shares: make([]float64, 0, mixed+1)}
	for c := range d.size() {
		squared := linalg.SquaredDistance(x, d.centres.RawRowView(c))
		if len(m.shares) < mixed || squared < m.shares[mixed-1] {
			at, _ := slices.BinarySearch(m.shares, squared)
			kept := min(len(m.shares)+1, mixed)
			m.centres, m.shares = slices.Insert(m.centres, at, c)[:kept], slices.Insert(m.shares, at, squared)[:kept]
		}
	}
	nearest := m.shares[0]
	m.remoteness = math.Sqrt(nearest) / d.width
	for i, squared := range m.shares {
		m.shares[i] = math.Exp((nearest - squared) / (2 * d.width * d.width))
	}
	floats.Scale(1/floats.Sum(m.shares), m.shares)
	return m
}

func (m mixture) mix(out []float32, prototypes [][]float32) {
	clear(out)
	for i, c := range m.centres {
		blas32.Implementation().Saxpy(len(out), float32(m.shares[i]), prototypes[c], 1, out, 1)
	}
}

// fit returns the prototypes that best give picture i at row i of x. The ridge pulls each towards the mean of the
// pictures around its centre.
func (d *decoder) fit(x *mat.Dense, pictures [][]uint8, ridge float64) ([][]float32, error) {
	m := d.size()
	mixtures, gram, mass := make([]mixture, len(pictures)), mat.NewDense(m, m, nil), slices.Repeat([]float64{1e-12}, m)
	for i := range mixtures {
		mixtures[i] = d.weights(x.RawRowView(i))
		for a, row := range mixtures[i].centres {
			mass[row] += mixtures[i].shares[a]
			for b, column := range mixtures[i].centres {
				gram.RawRowView(row)[column] += mixtures[i].shares[a] * mixtures[i].shares[b]
			}
		}
	}
	whiten, err := linalg.InverseCholesky(gram, ridge)
	if err != nil {
		return nil, err
	}
	inverse, prototypes := linalg.Gram(whiten), make([][]float32, m)
	for c := range prototypes {
		prototypes[c] = make([]float32, len(pictures[0]))
	}
	linalg.ForBlocks(len(pictures[0]), 128, func(values linalg.Span) {
		sums, picture := mat.NewDense(m, values.Len(), nil), make([]float64, values.Len())
		for i, mixture := range mixtures {
			widen(picture, pictures[i][values.Start:values.End])
			for a, c := range mixture.centres {
				floats.AddScaled(sums.RawRowView(c), mixture.shares[a]*(1+ridge/mass[c]), picture)
			}
		}
		solved := linalg.Mul(inverse, sums)
		for c, prototype := range prototypes {
			for j, v := range solved.RawRowView(c) {
				prototype[values.Start+j] = float32(v)
			}
		}
	})
	return prototypes, nil
}
