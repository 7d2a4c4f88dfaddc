package warping

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

// A dataset is a series, with what a fit measures of it before it tries any setting.
type dataset struct {
	Options
	episode  []int
	episodes []linalg.Span
	commands []string

	reduce    *linalg.PCA
	points    *mat.Dense // the readings, reduced and scaled to unit variance
	glitch    float64    // the size of a glitch, or 0
	mended    int
	noise     float64
	smoothing float64 // as given, or as the noise suggests
	pool      []int   // distinct samples, from which neighbours and landmarks are drawn
	anchors   []int   // those at which determinants are taken
	meter     *confusionMeter
}

const (
	defaultLandmarks = 300  // time grows with their square
	curveLandmarks   = 60   // any more would lie closer than the noise
	maxPool          = 8000 // neighbours are found by comparing all pairs
	// maxFeatures bounds samples times landmarks: 2.4 GB for one set of features.
	maxFeatures = 300_000_000
	// maxAxisSamples bounds the samples from which images' principal axes are found.
	maxAxisSamples = 1000
	// maxExactFunctions bounds the exact expansion, which has dim + 1 functions per sample.
	maxExactFunctions = 3000
	// Unordered is the noise share above which a series shows no order in time.
	Unordered = 0.98
)

// minSamples is the fewest distinct samples from which dim coordinates can be fitted.
func minSamples(dim int) int { return 10 * (dim + 1) }

func newDataset(s Series, o Options) (*dataset, error) {
	d := &dataset{Options: o, episode: s.Episode, episodes: s.episodes(), commands: s.Commands}
	distinct := distinctRows(s.Readings)
	switch n, cols := s.Readings.Dims(); {
	case cols < o.Dim:
		return nil, fmt.Errorf("%d hidden coordinates cannot be found in %d columns of readings: lower dim", o.Dim, cols)
	case len(distinct) == 1 && n > 1:
		return nil, errors.New("the readings never change, so there is nothing to embed")
	case len(distinct) < minSamples(o.Dim):
		return nil, fmt.Errorf("%d hidden coordinates need at least %d distinct samples, and the series has %d",
			o.Dim, minSamples(o.Dim), len(distinct))
	case n*max(o.Landmarks, defaultLandmarks) > maxFeatures:
		return nil, fmt.Errorf("a fit takes at most %d samples, and the series has %d: fit a part of it, and apply the model to the rest",
			maxFeatures/max(o.Landmarks, defaultLandmarks), n)
	case o.Basis == Exact && len(distinct)*(o.Dim+1) > maxExactFunctions:
		return nil, fmt.Errorf(`the exact basis takes at most %d samples in %d dimensions, and the series has %d: use basis = "landmarks"`,
			maxExactFunctions/(o.Dim+1), o.Dim, len(distinct))
	}
	if err := d.reduceReadings(s.Readings, distinct); err != nil {
		return nil, err
	}
	if o.Prior.Kind != prior.Independent && (o.Smoothing == nil || *o.Smoothing > 0) {
		d.glitch = glitchSize(d.points, d.episodes)
		d.mended = mendGlitches(d.points, d.episodes, d.glitch)
	}
	d.noise, d.smoothing = measureNoise(d.points, d.episodes)
	if o.Smoothing != nil {
		d.smoothing = *o.Smoothing
	} else if !o.Prior.HasTimeScale() || d.noise > Unordered {
		d.smoothing = 0 // other priors say for themselves how samples follow one another
	}
	d.pool = stats.Stratify(distinct, maxPool)
	d.anchors = stats.Stratify(d.pool, d.anchorCount(len(distinct)))
	d.meter = newConfusionMeter(linalg.Smooth(d.points, d.episode, d.smoothing), d.episodes, d.pool, d.smoothing)
	return d, nil
}

// anchorCount is how many samples stand for all in the sum of determinants,
// which varies slowly along a series.
func (d *dataset) anchorCount(distinct int) int {
	switch {
	case d.Basis == Exact:
		return distinct
	case d.Solver == MaxDet: // its Newton steps are cubic in this
		return 500
	}
	return min(max(distinct/4, 500, d.Landmarks), 4000)
}

// distinctRows returns the first of each set of equal rows.
func distinctRows(x *mat.Dense) []int {
	n, cols := x.Dims()
	hashes := make([]xxh3.Uint128, n)
	linalg.ForBlocks(n, 256, func(block linalg.Span) {
		bytes := make([]byte, 8*cols)
		for i := block.Start; i < block.End; i++ {
			_, _ = binary.Encode(bytes, binary.LittleEndian, x.RawRowView(i)) // it fits exactly
			hashes[i] = xxh3.Hash128(bytes)
		}
	})
	seen := make(map[xxh3.Uint128]bool, n)
	var first []int
	for i, hash := range hashes {
		if !seen[hash] {
			seen[hash] = true
			first = append(first, i)
		}
	}
	return first
}

func (d *dataset) reduceReadings(readings *mat.Dense, distinct []int) (err error) {
	sample := readings
	if n, cols := readings.Dims(); min(n, cols) > max(maxAxisSamples, 2*d.Components) {
		sample = linalg.Rows(readings, stats.Stratify(distinct, max(maxAxisSamples, 2*d.Components)))
	}
	// Only the span of the axes matters, and the last of them hold little but noise.
	if d.reduce, err = linalg.FitPCA(sample, d.Components, 1e-2); err != nil {
		return err
	}
	if rank := len(d.reduce.Variance); rank < d.Dim {
		return fmt.Errorf("the readings vary in only %d independent directions, too few for %d hidden coordinates: lower dim", rank, d.Dim)
	}
	d.reduce.Axes.Scale(1/math.Sqrt(floats.Sum(d.reduce.Variance)), d.reduce.Axes)
	d.points = d.reduce.Project(readings)
	return nil
}

// A view is the series at one smoothing, with its landmarks.
type view struct {
	points    *mat.Dense
	landmarks *mat.Dense
	spacing   float64 // the median distance from a landmark to the next
}

func (d *dataset) newView(smoothing float64) (*view, error) {
	points := linalg.Smooth(d.points, d.episode, smoothing)
	pool, usual := linalg.Rows(points, d.pool), defaultLandmarks
	if d.Dim == 1 {
		usual = curveLandmarks
	}
	picked := linalg.Farthest(pool, cmp.Or(d.Landmarks, min(usual, len(d.pool)/3)))
	if len(picked) < d.Dim+2 {
		return nil, errors.New("smoothing leaves too few distinct samples: lower it")
	}
	landmarks := linalg.Rows(pool, picked)
	return &view{points, landmarks, linalg.Spacing(landmarks)}, nil
}

// filter lays the prior over the series, at the given time scale if it has one.
func (d *dataset) filter(timeScale float64) (*prior.Filter, error) {
	spec := d.Prior
	spec.TimeScale = timeScale
	f, err := spec.Filter(d.episodes, d.commands)
	if err == nil && f.Innovations < minSamples(d.Dim)/2*f.Outputs() {
		err = fmt.Errorf("the series' %d episodes hold only %d steps that the prior can judge: it needs longer episodes",
			len(d.episodes), f.Innovations/f.Outputs())
	}
	return f, err
}
