package warping

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Setting is the choices that a fit makes for itself, unless its options fix them.
type Setting struct {
	TimeScale  float64 // in samples; 0 if the prior has none
	Width      float64 // in spacings between landmarks; 0 unless the kernel is Gaussian
	Smoothing  float64 // in samples
	Ridge      float64
	Neighbours int
}

// A trial is the problem for one setting, roughly solved.
type trial struct {
	Setting
	view    *view
	patches *patches
	space   *space
	slopes  *mat.Dense
	filter  *prior.Filter
	omega   *mat.Dense // for one coordinate
	problem *relax.Problem

	relaxed   *mat.Dense // a V that solves the determinant relaxation
	w         *mat.Dense // the map's weights on the features
	gap       float64    // per sample, between the two
	confusion float64
}

const (
	// extraColumns gives the relaxation room to pass from a harmonic of one
	// coordinate to a new coordinate.
	extraColumns = 6
	roughSteps   = 40   // trials need only be ranked, so they need not converge
	roughGain    = 1e-4 // per sample
	// tight is a gap too small to be worth another attempt.
	tight = 0.005
)

// cost ranks trials. When the prior and the basis suit the data, the relaxation
// has a solution of rank d, and the gap vanishes; confusion rules out folds.
// Its logarithm makes halving it worth about 0.03 of gap, down to where the map is one-to-one anyway.
func (t *trial) cost() float64 { return t.gap + 0.04*math.Log(t.confusion+0.03) }

// try solves the problem at a setting. It reuses what it can of an earlier trial,
// which may be nil.
func (d *dataset) try(s Setting, earlier *trial) (*trial, error) {
	t := &trial{Setting: s}
	if earlier != nil && s.Smoothing == earlier.Smoothing {
		t.view = earlier.view
		if s.Neighbours == earlier.Neighbours {
			t.patches = earlier.patches
		}
		if s.Width == earlier.Width && (d.Basis != Exact || t.patches != nil) {
			t.space = earlier.space
		}
		if t.space != nil && t.patches != nil {
			t.slopes = earlier.slopes
		}
	}
	if err := d.prepare(t); err != nil {
		return nil, err
	}
	if err := d.pose(t, nil); err != nil {
		return nil, err
	}
	return t, d.solve(t)
}

// prepare builds the parts that a trial still lacks.
func (d *dataset) prepare(t *trial) (err error) {
	if t.filter, err = d.filter(t.TimeScale); err != nil {
		return err
	}
	if t.view == nil {
		if t.view, err = d.newView(t.Smoothing); err != nil {
			return err
		}
	}
	for neighbours := t.Neighbours; t.patches == nil; neighbours *= 3 {
		t.patches = findPatches(t.view.points, d.pool, d.anchors, d.Dim, neighbours)
		if t.patches == nil && neighbours >= len(d.pool) {
			return fmt.Errorf("the readings do not vary in %d independent directions: lower dim", d.Dim)
		}
	}
	if t.space == nil {
		if t.space, err = d.newSpace(t.view, t.Width, t.patches); err != nil {
			return err
		}
	}
	if t.slopes == nil {
		t.slopes = t.space.slopes(t.patches)
	}
	return nil
}

// pose sets up the problem, with a weight on each sample's innovation unless that
// is nil. A prior that couples the coordinates is replaced by its mean over them.
func (d *dataset) pose(t *trial, weight []float64) (err error) {
	t.omega = t.precision(weight)
	if blocks := t.filter.Outputs(); blocks > 1 {
		m := t.space.basis.size()
		mean := mat.NewDense(m, m, nil)
		for b := range blocks {
			mean.Add(mean, t.omega.Slice(b*m, (b+1)*m, b*m, (b+1)*m))
		}
		mean.Scale(1/float64(blocks), mean)
		t.omega = mean
	}
	t.problem, err = relax.New(t.omega, t.slopes, d.Dim)
	return err
}

// precision returns Omega, scaled to the share of the samples at which determinants are taken.
func (t *trial) precision(weight []float64) *mat.Dense {
	omega := t.filter.Gram(t.space.features, weight)
	m, _ := omega.Dims()
	// The second term keeps Omega positive when the prior finds no fault with any function.
	ridge := t.Ridge*mat.Trace(omega)/float64(m) + 1e-15*mat.Trace(t.space.spread)/float64(m)
	if between := t.space.between; between != nil {
		// A faint pull of each episode's mean towards zero settles the offsets that the prior leaves free.
		size := t.space.basis.size()
		pull := 1e-3 * mat.Trace(omega) / float64(m/size) / (mat.Trace(t.space.spread) + mat.Trace(between))
		for i := range m {
			floats.AddScaled(omega.RawRowView(i)[i/size*size:][:size], pull, between.RawRowView(i%size))
		}
	}
	for i := range m {
		omega.Set(i, i, omega.At(i, i)+ridge)
	}
	floats.Scale(float64(len(t.patches.anchors))/float64(t.space.features.RawMatrix().Rows), omega.RawMatrix().Data)
	return omega
}

// solve descends the relaxation, and polishes up to three roundings of it.
func (d *dataset) solve(t *trial) error {
	p := t.problem
	spectral, err := p.Spectral(t.space.spread, d.Dim+extraColumns) // only a start, so it need not converge
	if err != nil {
		return err
	}
	if spectral.V.RawMatrix().Cols < d.Dim {
		return relax.ErrSingular
	}
	relaxed, err := p.Descend(relax.Determinant, spectral.V, roughSteps, roughGain)
	if err != nil {
		return err
	}
	t.relaxed = relaxed.V
	starts, err := d.starts(t, spectral.V)
	if err != nil {
		return err
	}
	for _, start := range starts {
		polished, err := d.polish(p, p.Normalise(start), roughSteps, roughGain)
		if err != nil {
			continue
		}
		rounded := *t
		rounded.w, rounded.gap = p.Coefficients(polished.V), max(polished.Value-relaxed.Value, 0)/float64(p.Samples())
		rounded.confusion = d.meter.confusion(linalg.Mul(t.space.metered, rounded.w))
		if t.w == nil || rounded.cost() < t.cost() {
			*t = rounded
		}
		if t.gap < 4*tight {
			break
		}
	}
	if t.w == nil {
		return relax.ErrSingular
	}
	return nil
}

// starts returns maps from which to polish: the relaxed solution's costliest and
// widest directions, and the spectral approximation.
func (d *dataset) starts(t *trial, spectral *mat.Dense) ([]*mat.Dense, error) {
	p, metered := t.problem, t.space.metered
	if d.Prior.Kind == prior.Independent {
		// This prior cannot tell a folded map from a straight one, and the determinants
		// prefer folds, so the map starts as the principal components and stays unfolded.
		w, err := t.space.regress(linalg.Columns(d.meter.readings, 0, d.Dim))
		if err != nil {
			return nil, err
		}
		return []*mat.Dense{p.Encode(t.omega, w)}, nil
	}
	costliest, err := p.Leading(t.relaxed, d.Dim)
	if err != nil {
		return nil, err
	}
	_, axes, err := linalg.Eigen(linalg.Gram(linalg.Mul(metered, p.Coefficients(t.relaxed))))
	if err != nil {
		return nil, err
	}
	widest := linalg.Mul(t.relaxed, linalg.Columns(axes, 0, d.Dim))
	return []*mat.Dense{costliest, widest, mat.DenseCopyOf(linalg.Columns(spectral, 0, d.Dim))}, nil
}

// polish descends F from a map.
func (d *dataset) polish(p *relax.Problem, start *mat.Dense, steps int, gain float64) (relax.Solution, error) {
	if d.Prior.Kind == prior.Independent {
		return p.DescendUnfolded(start, steps, gain)
	}
	return p.Descend(relax.Determinant, start, steps, gain)
}
