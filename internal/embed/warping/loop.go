package warping

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
)

// findLoop returns a trial from which to embed a loop, or nil if there is none.
// A loop is samples that have dim directions at each place, that no
// setting laid out one-to-one, and that one more coordinate separates. A series
// with more than dim directions fails the first test, and a flat one with a hole
// the second.
func (s *search) findLoop() *trial {
	// Other kernels may fail to unroll a flat series, and a loop is found by how samples move around it.
	if s.Loops == Ignore || s.Kernel != Gaussian || s.Prior.Kind == prior.Independent || s.noise > Unordered || s.Prior.Outputs() > 1 {
		return nil
	}
	if s.leastConfusion < doubtful {
		return nil
	}
	// A narrow kernel can follow the loop, and a long time scale tells its first harmonic from the rest.
	t := s.attempt(s.setting(4, 2, flexibleRidge), s.best)
	if t == nil || t.patches.thickness > thin {
		return nil
	}
	if _, confusion, err := s.slowest(t, s.Dim+1); err != nil || confusion > s.leastConfusion/2 {
		return nil
	}
	return t
}

// slowest picks the given number of spectral directions, passing over harmonics
// of those already picked. On a loop it finds the cosine and sine of the angle.
// The likelihood would not: it is content with any closed curve of even speed.
func (d *dataset) slowest(t *trial, outputs int) (spectral relax.Solution, confusion float64, err error) {
	spectral, err = t.problem.Spectral(t.space.spread, outputs+extraColumns)
	if err != nil {
		return spectral, 0, err
	}
	series := linalg.Mul(t.space.metered, t.problem.Coefficients(spectral.V))
	_, available := series.Dims()
	picked := []int{0}
	for len(picked) < outputs {
		best := -1
		for next := range available {
			if slices.Contains(picked, next) {
				continue
			}
			// A faster direction must be clearly better to displace a slower one.
			c := d.meter.confusion(pickColumns(series, append(picked, next)))
			if best < 0 || c < 0.7*confusion-clearlyOneToOne {
				best, confusion = next, c
			}
		}
		if best < 0 {
			return spectral, 0, ErrLoop
		}
		picked = append(picked, best)
	}
	spectral.V = t.problem.Normalise(pickColumns(spectral.V, picked))
	return spectral, confusion, nil
}

func pickColumns(x *mat.Dense, columns []int) *mat.Dense {
	return mat.DenseCopyOf(linalg.Rows(mat.DenseCopyOf(x.T()), columns).T())
}
