package warping

import (
	"cmp"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/invalid"
)

// Solver names a way to maximise the likelihood.
type Solver string

const (
	// Determinant solves the convex determinant relaxation, then polishes its leading directions.
	Determinant Solver = "determinant"
	// MaxDet solves the slides' trace relaxation by an interior-point method.
	MaxDet Solver = "maxdet"
	// Spectral takes the eigenvectors that vary most for the least cost under the prior.
	Spectral Solver = "spectral"
)

// Basis names the functions from which the map is built.
type Basis string

const (
	// Landmarks uses the kernel at a few hundred well-spread samples.
	Landmarks Basis = "landmarks"
	// Exact uses the kernel and its derivatives along the tangents at every sample.
	Exact Basis = "exact"
)

// KernelKind names a kernel.
type KernelKind string

// The kernels of package kernel.
const (
	Gaussian   KernelKind = "gaussian"
	Polynomial KernelKind = "polynomial"
	Linear     KernelKind = "linear"
)

// Loops says what to do when the samples close a loop that one chart cannot cover.
type Loops string

const (
	// Widen embeds in one more dimension.
	Widen Loops = "widen"
	// Refuse returns ErrLoop.
	Refuse Loops = "refuse"
	// Ignore does not look for loops.
	Ignore Loops = "ignore"
)

// Options are the settings of a fit. Each field's zero value selects its
// default, which Defaults spells out.
type Options struct {
	Dim        int        `toml:"dim" doc:"Number of hidden coordinates."`
	Prior      prior.Spec `toml:"prior" doc:"How the hidden coordinates are expected to move."`
	Solver     Solver     `toml:"solver" choices:"determinant,maxdet,spectral" doc:"determinant: the tight convex relaxation, polished. maxdet: the slides' relaxation, by an interior-point method. spectral: the eigenvector approximation."`
	Basis      Basis      `toml:"basis" choices:"landmarks,exact" doc:"landmarks: the kernel at well-spread samples. exact: the kernel and its gradient at every sample, for short series."`
	Kernel     KernelKind `toml:"kernel" choices:"gaussian,polynomial,linear" doc:"The kernel whose functions map readings to hidden coordinates."`
	Width      float64    `toml:"width" doc:"Width of the Gaussian kernel, in spacings between landmarks. 0 selects it automatically."`
	Ridge      float64    `toml:"ridge" doc:"Weight of the map's norm, as a share of the mean cost of a basis function under the prior. 0 selects it automatically."`
	Degree     int        `toml:"degree" doc:"Degree of the polynomial kernel."`
	Landmarks  int        `toml:"landmarks" doc:"Largest number of landmarks. 0 chooses it from the series."`
	Components int        `toml:"components" doc:"Readings with more columns are first reduced to this many principal components."`
	Neighbours int        `toml:"neighbours" doc:"Samples from which each tangent is estimated. 0 chooses it from the noise."`
	Smoothing  *float64   `toml:"smoothing" doc:"Deviation, in samples, of a Gaussian blur in time within episodes. Unset: chosen from the noise. 0 maps every sample on its own."`
	Loops      Loops      `toml:"loops" choices:"widen,refuse,ignore" doc:"What to do when the samples close a loop, such as a full turn: embed in one more dimension, stop with a message, or not look."`
}

// Defaults returns the default settings.
func Defaults() Options { return Options{}.withDefaults() }

func (o Options) withDefaults() Options {
	o.Dim = cmp.Or(o.Dim, 2)
	o.Prior.Kind = cmp.Or(o.Prior.Kind, prior.Smooth)
	o.Solver = cmp.Or(o.Solver, Determinant)
	o.Basis = cmp.Or(o.Basis, Landmarks)
	o.Kernel = cmp.Or(o.Kernel, Gaussian)
	o.Degree = cmp.Or(o.Degree, 3)
	o.Components = cmp.Or(o.Components, 50)
	o.Loops = cmp.Or(o.Loops, Widen)
	return o
}

// Limits on the settings.
const (
	MaxDim        = 16
	MaxLandmarks  = 2000
	maxComponents = 1000
	maxNeighbours = 2000
	maxSmoothing  = 1000
)

// Check returns an *invalid.Error for the first setting that no series could be fitted with.
func (o Options) Check() error {
	o = o.withDefaults()
	if err := o.Prior.Check(); err != nil {
		return invalid.Setting("prior", "%v", err)
	}
	switch outputs := o.Prior.Outputs(); {
	case o.Dim < 1 || o.Dim > MaxDim:
		return invalid.Setting("dim", "must be from 1 to %d, not %d", MaxDim, o.Dim)
	case outputs != 1 && outputs != o.Dim:
		return invalid.Setting("prior", "c must have one row, or one for each of the %d hidden coordinates, not %d", o.Dim, outputs)
	case o.Solver != Determinant && o.Solver != MaxDet && o.Solver != Spectral:
		return invalid.Setting("solver", "must be determinant, maxdet or spectral, not %q", o.Solver)
	case outputs > 1 && o.Solver != Determinant:
		return invalid.Setting("solver", "must be determinant for a system that couples the hidden coordinates")
	case o.Basis != Landmarks && o.Basis != Exact:
		return invalid.Setting("basis", "must be landmarks or exact, not %q", o.Basis)
	case o.Kernel != Gaussian && o.Kernel != Polynomial && o.Kernel != Linear:
		return invalid.Setting("kernel", "must be gaussian, polynomial or linear, not %q", o.Kernel)
	case !(o.Width == 0 || o.Width >= 0.1 && o.Width <= 1000):
		return invalid.Setting("width", "must be from 0.1 to 1000, or 0 for automatic, not %g", o.Width)
	case !(o.Ridge == 0 || o.Ridge >= 1e-12 && o.Ridge <= 1e6):
		return invalid.Setting("ridge", "must be from 1e-12 to 1e6, or 0 for automatic, not %g", o.Ridge)
	case o.Degree < 1 || o.Degree > 12:
		return invalid.Setting("degree", "must be from 1 to 12, not %d", o.Degree)
	case o.Landmarks != 0 && (o.Landmarks < o.Dim+2 || o.Landmarks > MaxLandmarks):
		return invalid.Setting("landmarks", "must be from %d to %d, or 0 for automatic, not %d", o.Dim+2, MaxLandmarks, o.Landmarks)
	case o.Components < o.Dim || o.Components > maxComponents:
		return invalid.Setting("components", "must be from %d to %d, not %d", o.Dim, maxComponents, o.Components)
	case o.Neighbours != 0 && (o.Neighbours <= o.Dim || o.Neighbours > maxNeighbours):
		return invalid.Setting("neighbours", "must be from %d to %d, or 0 for automatic, not %d", o.Dim+1, maxNeighbours, o.Neighbours)
	case o.Smoothing != nil && !(*o.Smoothing >= 0 && *o.Smoothing <= maxSmoothing):
		return invalid.Setting("smoothing", "must be from 0 to %d, not %g", maxSmoothing, *o.Smoothing)
	case o.Loops != Widen && o.Loops != Refuse && o.Loops != Ignore:
		return invalid.Setting("loops", "must be widen, refuse or ignore, not %q", o.Loops)
	}
	return nil
}
