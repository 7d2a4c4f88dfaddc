// Package baselines holds the methods that Diffeomorphic Warping is compared
// with: PCA, TICA, their kernel forms, Isomap and ST-Isomap, each with its extension
// to unseen samples, and the search for their best settings. Samples are rows.
package baselines

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/numeric/linalg"
)

// Method names a baseline.
type Method string

// The baselines.
const (
	PCA        Method = "pca"
	KPCA       Method = "kpca"
	TICA       Method = "tica"
	KernelTICA Method = "ktica"
	Isomap     Method = "isomap"
	STIsomap   Method = "st-isomap"
)

const (
	// ExactSamples is the longest series whose every sample is a landmark, which makes the methods exact.
	ExactSamples = 2500
	// DefaultLandmarks is their number for a longer series.
	DefaultLandmarks = 500
	// DefaultNodes bounds the neighbour graph, whose search takes quadratic time.
	DefaultNodes = 20000
	// Kernel TICA solves a dense eigenproblem of this size, and overfits with more.
	ticaLandmarks = 200
	// defaultRidge keeps TICA from directions that are slow only because they hardly vary.
	defaultRidge = 0.01
	// defaultNeighbours is enough to connect most graphs, and too few to cut across most folds.
	defaultNeighbours = 12
	// tolerance puts coordinates within about 1e-6 of a dense solver's.
	tolerance = 1e-8
)

// Settings configure a fit. Zero stands for the default.
type Settings struct {
	Method Method `json:"method"`
	Dim    int    `json:"dim"`
	// Smoothing is the sigma, in samples, of a blur in time that comes first.
	Smoothing float64 `json:"smoothing,omitempty"`
	// Landmarks is the number of samples whose kernel matrix is decomposed.
	Landmarks int `json:"landmarks,omitempty"`
	// Width is the sigma of the Gaussian kernel, in units of the samples' RMS
	// distance from their mean.
	Width float64 `json:"width,omitempty"`
	// TICA compares samples Lag apart, and adds Ridge times the mean variance to each variance.
	Lag   int     `json:"lag,omitempty"`
	Ridge float64 `json:"ridge,omitempty"`
	// Nodes is the most samples in the graph. The others are embedded as unseen ones are.
	Nodes int `json:"nodes,omitempty"`
	// Neighbours is the number of edges that each sample adds to the graph.
	Neighbours int `json:"neighbours,omitempty"`
	// ST-Isomap compares samples together with Window others on either side, and
	// divides distances by Common between common temporal neighbours and by
	// Adjacent between consecutive samples.
	Window   int     `json:"window,omitempty"`
	Common   float64 `json:"common,omitempty"`
	Adjacent float64 `json:"adjacent,omitempty"`
}

// A Model embeds samples.
type Model struct {
	// Settings has its defaults filled in.
	Settings Settings
	// Pieces is the number of parts of the neighbour graph that had to be joined.
	Pieces int
	// Embedding holds the coordinates of the samples that were fitted.
	Embedding *mat.Dense
	// Rows lists those samples if they are not all. That is so only for the loss of a search, and until Complete.
	Rows []int

	extend func(unseen *Samples, smoothing float64) *mat.Dense
}

// Fit embeds the samples.
func Fit(ctx context.Context, samples *Samples, s Settings) (*Model, error) {
	m, err := fitSome(ctx, samples, s)
	if err != nil {
		return nil, err
	}
	m.Complete(samples)
	return m, nil
}

// Complete places those of the fitted samples that Rows leaves out.
func (m *Model) Complete(fitted *Samples) {
	if m.Rows != nil {
		m.Embedding, m.Rows = m.Apply(fitted), nil
	}
}

// fitSome is Fit, except that it may set Rows.
func fitSome(ctx context.Context, samples *Samples, s Settings) (*Model, error) {
	n := samples.count()
	if n < s.Dim+2 {
		return nil, fmt.Errorf("%d samples are too few for %d dimensions", n, s.Dim)
	}
	m := &Model{Settings: s.withDefaults(n), Pieces: 1}
	x := samples.blurred(s.Smoothing)
	if Spread(x) == 0 {
		return nil, linalg.ErrConstant
	}
	var err error
	switch s.Method {
	case PCA:
		err = m.fitPCA(x)
	case KPCA:
		err = m.fitKernelPCA(x)
	case TICA, KernelTICA:
		err = m.fitTICA(x, samples.episode)
	case Isomap, STIsomap:
		err = m.fitIsomap(ctx, samples)
	default:
		err = fmt.Errorf("unknown method %q", s.Method)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Apply embeds unseen samples.
func (m *Model) Apply(unseen *Samples) *mat.Dense { return m.extend(unseen, m.Settings.Smoothing) }

// extendBy is for a method that places each blurred sample on its own.
func (m *Model) extendBy(place func(x *mat.Dense) *mat.Dense) {
	m.extend = func(unseen *Samples, smoothing float64) *mat.Dense { return place(unseen.blurred(smoothing)) }
}

func (s Settings) withDefaults(samples int) Settings {
	if s.Method == KernelTICA {
		s.Landmarks = cmp.Or(s.Landmarks, ticaLandmarks)
	}
	if s.Method == TICA || s.Method == KernelTICA {
		s.Lag, s.Ridge = cmp.Or(s.Lag, LagFor(s.Smoothing)), cmp.Or(s.Ridge, defaultRidge)
	}
	if samples > ExactSamples {
		s.Landmarks = cmp.Or(s.Landmarks, DefaultLandmarks)
	}
	if s.Method == Isomap || s.Method == STIsomap {
		s.Nodes = min(max(cmp.Or(s.Nodes, DefaultNodes), s.Dim+2), samples)
		samples = s.Nodes
	}
	s.Landmarks = min(max(cmp.Or(s.Landmarks, samples), s.Dim+2), samples)
	s.Width = cmp.Or(s.Width, 1)
	s.Neighbours = min(cmp.Or(s.Neighbours, defaultNeighbours), samples-1)
	s.Common, s.Adjacent = max(s.Common, 1), max(s.Adjacent, 1)
	return s
}

// LagFor returns a lag over which noise that was blurred so much has lost about half of its correlation.
func LagFor(smoothing float64) int { return max(1, int(math.Round(1.5*smoothing))) }

// String lists the settings that the method uses, by their keys in an experiment.
func (s Settings) String() string {
	text := fmt.Sprintf("smoothing %.3g", s.Smoothing)
	switch s.Method {
	case KPCA:
		text += fmt.Sprintf(", width %.3g, landmarks %d", s.Width, s.Landmarks)
	case TICA:
		text += fmt.Sprintf(", lag %d, ridge %g", s.Lag, s.Ridge)
	case KernelTICA:
		text += fmt.Sprintf(", width %.3g, lag %d, ridge %g, landmarks %d", s.Width, s.Lag, s.Ridge, s.Landmarks)
	case Isomap:
		text += fmt.Sprintf(", neighbours %d, nodes %d, landmarks %d", s.Neighbours, s.Nodes, s.Landmarks)
	case STIsomap:
		text += fmt.Sprintf(", neighbours %d, window %d, common %g, adjacent %g, nodes %d, landmarks %d",
			s.Neighbours, s.Window, s.Common, s.Adjacent, s.Nodes, s.Landmarks)
	}
	return text
}

func (m *Model) fitPCA(x *mat.Dense) error {
	pca, err := linalg.FitPCA(x, m.Settings.Dim, tolerance)
	if err != nil {
		return err
	}
	if len(pca.Variance) < m.Settings.Dim {
		return tooFlat(len(pca.Variance), m.Settings.Dim)
	}
	m.Embedding = pca.Project(x)
	m.extendBy(pca.Project)
	return nil
}

func tooFlat(rank, dim int) error {
	return fmt.Errorf("%d dimensions were asked for, but the samples span only %d", dim, rank)
}

// Spread returns the RMS distance of the rows of x from their mean.
func Spread(x *mat.Dense) float64 {
	n, _ := x.Dims()
	mean, sum := linalg.Mean(x), 0.0
	for i := range n {
		sum += linalg.SquaredDistance(x.RawRowView(i), mean)
	}
	return math.Sqrt(sum / float64(n))
}

// A projection maps a sample's kernel values at the landmarks to coordinates.
// Its weights are eigenvectors over the roots of their eigenvalues.
type projection struct{ *kernel.Affine }

// decompose centres the landmarks' kernel matrix in place, and returns the
// projection onto its leading eigenvectors and the landmarks' own coordinates.
func decompose(gram *mat.Dense, dim int) (projection, *mat.Dense, error) {
	mean := linalg.Mean(gram)
	grand := floats.Sum(mean) / float64(len(mean))
	for i := range mean {
		row := gram.RawRowView(i)
		floats.Sub(row, mean)
		floats.AddConst(grand-mean[i], row)
	}
	values, vectors, err := linalg.LeadingEigen(gram, dim, tolerance)
	if err != nil {
		return projection{}, nil, err
	}
	for rank, v := range values {
		if v <= 1e-12*math.Abs(values[0]) { // rounding error
			return projection{}, nil, tooFlat(rank, dim)
		}
	}
	// Centring the eigenvectors, which changes only their rounding errors, spares
	// centring each new row of kernel values.
	vectors = linalg.Subtract(vectors, linalg.Mean(vectors))
	weights := new(mat.Dense)
	weights.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(values[j]) }, vectors)
	vectors.Apply(func(_, j int, v float64) float64 { return v * math.Sqrt(values[j]) }, vectors)
	return projection{kernel.Centred(weights, mean)}, vectors, nil
}

// apply returns the coordinates of n samples, whose kernel values fill supplies
// a block at a time.
func (p projection) apply(n int, fill func(values *mat.Dense, rows linalg.Span)) *mat.Dense {
	landmarks, dim := p.Weights.Dims()
	return linalg.MapBlocks(n, dim, func(dst *mat.Dense, s linalg.Span) {
		values := mat.NewDense(s.Len(), landmarks, nil)
		fill(values, s)
		dst.Copy(p.Apply(values))
	})
}
