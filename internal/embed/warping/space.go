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
	metered  *mat.Dense // the rows on which confusion is measured
	spread   *mat.Dense // the features' scatter matrix within episodes
	between  *mat.Dense // and between them, or nil
}

// newSpace builds the functions for a kernel width. Only the exact basis needs the patches.
func (d *dataset) newSpace(smoothed *view, width float64, p *patches) (*space, error) {
	b := basis{kind: d.Kernel, width: width * smoothed.spacing, degree: d.Degree, centres: smoothed.landmarks}
	_, cols := smoothed.points.Dims()
	if d.Basis == Exact {
		b.centres, b.tangents = linalg.Rows(smoothed.points, p.anchors), mat.NewDense(len(p.anchors)*p.dim, cols, p.tangents)
	} else if d.Kernel == Linear {
		b.centres = linalg.Identity(cols)
	}
	gram := b.values(b.centres)
	if b.tangents != nil {
		var both mat.Dense
		both.Stack(gram, b.slopes())
		gram = &both
	}
	const jitter = 1e-8 // wide kernels are dependent to within rounding
	whiten, err := linalg.InverseCholesky(gram, jitter*mat.Trace(gram)/float64(b.size()))
	if err != nil {
		return nil, err
	}
	s := &space{basis: b, mixing: mat.DenseCopyOf(whiten.T())}
	s.features = linalg.MapBlocks(smoothed.points.RawMatrix().Rows, b.size(), func(dst *mat.Dense, rows linalg.Span) {
		dst.Copy(linalg.MulUpper(b.values(linalg.RowSpan(smoothed.points, rows)), s.mixing))
	})
	s.mean = linalg.Mean(s.features)
	linalg.AddToRows(s.features, floats.ScaleTo(make([]float64, len(s.mean)), -1, s.mean))
	s.metered = linalg.Rows(s.features, d.meter.samples)
	s.spread = linalg.Gram(s.features)
	if len(d.episodes) > 1 && d.Prior.Kind != prior.Independent {
		s.separateEpisodes(d.episodes)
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

// regress returns the weights that come nearest to the targets, up to a constant, on the metered rows.
func (s *space) regress(targets *mat.Dense) (*mat.Dense, error) {
	fit, err := kernel.LinearRidge(s.metered, targets, 1e-9*math.Pow(mat.Norm(s.metered, 2), 2))
	if err != nil {
		return nil, err
	}
	return fit.Weights, nil
}

// expand rewrites weights on the features as coefficients of the basis and an offset.
func (s *space) expand(w *mat.Dense) (*mat.Dense, []float64) {
	return linalg.Mul(s.mixing, w), kernel.Centred(w, s.mean).Offset
}
