package warping

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/numeric/linalg"
)

// space is a basis made orthonormal in the kernel's norm and centred on a series.
type space struct {
	basis    basis
	mixing   *mat.Dense // features = basis values * mixing - mean
	mean     []float64
	features *mat.Dense // a row per sample
	judged   *mat.Dense // the rows that the judge looks at
	spread   *mat.Dense // the features' scatter matrix within episodes
	between  *mat.Dense // and between them, or nil
}

// newSpace builds the functions for a kernel width. Only the exact basis needs the patches.
func (v *survey) newSpace(seen *view, width float64, p *patches) (*space, error) {
	b := basis{kind: v.Kernel, width: width * seen.spacing, degree: v.Degree, centres: seen.landmarks}
	_, cols := seen.points.Dims()
	if v.Basis == Exact {
		b.centres, b.tangents = linalg.Rows(seen.points, p.anchors), mat.NewDense(len(p.anchors)*p.dim, cols, p.tangents)
	} else if v.Kernel == Linear {
		b.centres = linalg.Identity(cols)
	}
	gram := b.values(b.centres)
	if b.tangents != nil {
		var both mat.Dense
		both.Stack(gram, b.slopes())
		gram = &both
	}
	whiten, err := linalg.InverseCholesky(gram, 1e-8*mat.Trace(gram)/float64(b.size()))
	if err != nil {
		return nil, err
	}
	s := &space{basis: b, mixing: mat.DenseCopyOf(whiten.T())}
	s.features = b.mapValues(seen.points, b.size(), func(values *mat.Dense) *mat.Dense { return linalg.MulUpper(values, s.mixing) })
	s.mean = linalg.Mean(s.features)
	linalg.AddToRows(s.features, floats.ScaleTo(make([]float64, len(s.mean)), -1, s.mean))
	s.judged = linalg.Rows(s.features, v.judge.samples)
	s.spread = linalg.Gram(s.features)
	if len(v.episodes) > 1 && v.Prior.Kind != prior.Independent {
		s.separateEpisodes(v.episodes)
	}
	return s, nil
}

// separateEpisodes moves the spread of the episodes' means from spread to
// between. A function that is constant on each episode costs nothing under the
// prior, so a fit could otherwise return the episode's number.
func (s *space) separateEpisodes(episodes []linalg.Span) {
	means := mat.NewDense(len(episodes), len(s.mean), nil)
	for i, e := range episodes {
		floats.ScaleTo(means.RawRowView(i), math.Sqrt(float64(e.Len())), linalg.Mean(linalg.RowSpan(s.features, e)))
	}
	s.between = linalg.Gram(means)
	s.spread.Sub(s.spread, s.between)
}

// slopes returns the G_k: true derivatives for the exact basis, and otherwise
// secants over the patches, which average the noise out.
func (s *space) slopes(p *patches) *mat.Dense {
	if s.basis.tangents != nil {
		return linalg.Mul(s.basis.slopes(), s.mixing)
	}
	return p.slopes(s.features)
}

// regress returns the weights that come nearest to the targets, up to a constant, on the judged rows.
func (s *space) regress(targets *mat.Dense) (*mat.Dense, error) {
	fit, err := kernel.LinearRidge(s.judged, targets, 1e-9*math.Pow(mat.Norm(s.judged, 2), 2))
	if err != nil {
		return nil, err
	}
	return fit.Weights, nil
}

// expand rewrites weights on the features as coefficients of the basis and an offset.
func (s *space) expand(w *mat.Dense) (*mat.Dense, []float64) {
	offset := linalg.Mul(mat.NewDense(1, len(s.mean), s.mean), w).RawRowView(0)
	floats.Scale(-1, offset)
	return linalg.Mul(s.mixing, w), offset
}
