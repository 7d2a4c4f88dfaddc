package warping

import (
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

// A survey is what a fit learns about its series before it tries any setting.
type survey struct {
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
	judge     *judge
}

const (
	defaultLandmarks = 300
	curveLandmarks   = 60 // any more would lie closer than the noise
	maxPool          = 8000
	// maxFeatures bounds samples times landmarks: 2.4 GB for one set of features.
	maxFeatures = 300_000_000
	// maxAxisSamples bounds the samples from which images' principal axes are found.
	maxAxisSamples = 1000
	// MaxExactFunctions bounds the exact expansion, which has dim + 1 functions per sample.
	MaxExactFunctions = 3000
	// unordered is the noise share above which a series shows no order in time.
	unordered = 0.98
)

// MinSamples is the fewest distinct samples from which dim coordinates can be fitted.
func MinSamples(dim int) int { return 10 * (dim + 1) }

func newSurvey(s Series, o Options) (*survey, error) {
	v := &survey{Options: o, episode: s.Episode, episodes: s.episodes(), commands: s.Commands}
	distinct := distinctRows(s.Readings)
	switch n, cols := s.Readings.Dims(); {
	case cols < o.Dim:
		return nil, fmt.Errorf("%d hidden coordinates cannot be found in %d columns of readings: lower dim", o.Dim, cols)
	case len(distinct) == 1 && n > 1:
		return nil, errors.New("the readings never change, so there is nothing to embed")
	case len(distinct) < MinSamples(o.Dim):
		return nil, fmt.Errorf("%d hidden coordinates need at least %d distinct samples, and the series has %d", o.Dim, MinSamples(o.Dim), len(distinct))
	case n*max(o.Landmarks, defaultLandmarks) > maxFeatures:
		return nil, fmt.Errorf("a fit takes at most %d samples, and the series has %d: fit a part of it, and apply the model to the rest", maxFeatures/max(o.Landmarks, defaultLandmarks), n)
	case o.Basis == Exact && len(distinct)*(o.Dim+1) > MaxExactFunctions:
		return nil, fmt.Errorf(`the exact basis takes at most %d samples in %d dimensions, and the series has %d: use basis = "landmarks"`, MaxExactFunctions/(o.Dim+1), o.Dim, len(distinct))
	}
	if err := v.reduceReadings(s.Readings, distinct); err != nil {
		return nil, err
	}
	if o.Prior.Kind != prior.Independent && (o.Smoothing == nil || *o.Smoothing > 0) {
		v.glitch = glitchSize(v.points, v.episodes)
		v.mended = mendGlitches(v.points, v.episodes, v.glitch)
	}
	v.noise, v.smoothing = measureNoise(v.points, v.episodes)
	if o.Smoothing != nil {
		v.smoothing = *o.Smoothing
	} else if !o.Prior.HasTimeScale() || v.noise > unordered {
		v.smoothing = 0 // other priors say for themselves how samples follow one another
	}
	v.pool = stats.Stratify(distinct, maxPool)
	v.anchors = stats.Stratify(v.pool, v.anchorCount(len(distinct)))
	v.judge = newJudge(linalg.Smooth(v.points, v.episode, v.smoothing), v.episodes, v.pool, v.smoothing)
	return v, nil
}

// anchorCount is how many samples stand for all in the sum of determinants,
// which varies slowly along a series.
func (v *survey) anchorCount(distinct int) int {
	switch {
	case v.Basis == Exact:
		return distinct
	case v.Solver == MaxDet: // its Newton steps are cubic in this
		return 500
	}
	return min(max(distinct/4, 500, v.Landmarks), 4000)
}

// distinctRows returns the first of each set of equal rows.
func distinctRows(x *mat.Dense) []int {
	n, cols := x.Dims()
	hashes := make([]xxh3.Uint128, n)
	linalg.ForBlocks(n, 256, func(block linalg.Span) {
		bytes := make([]byte, 8*cols)
		for i := block.Start; i < block.End; i++ {
			for j, value := range x.RawRowView(i) {
				binary.LittleEndian.PutUint64(bytes[8*j:], math.Float64bits(value))
			}
			hashes[i] = xxh3.Hash128(bytes)
		}
	})
	seen := make(map[xxh3.Uint128]bool, n)
	var first []int
	for i, hash := range hashes {
		if !seen[hash] {
			seen[hash], first = true, append(first, i)
		}
	}
	return first
}

func (v *survey) reduceReadings(readings *mat.Dense, distinct []int) (err error) {
	sample := readings
	if n, cols := readings.Dims(); min(n, cols) > max(maxAxisSamples, 2*v.Components) {
		sample = linalg.Rows(readings, stats.Stratify(distinct, max(maxAxisSamples, 2*v.Components)))
	}
	// Only the span of the axes matters, and the last of them hold little but noise.
	if v.reduce, err = linalg.FitPCA(sample, v.Components, 1e-2); err != nil {
		return err
	}
	if rank := len(v.reduce.Variance); rank < v.Dim {
		return fmt.Errorf("the readings vary in only %d independent directions, too few for %d hidden coordinates: lower dim", rank, v.Dim)
	}
	v.reduce.Axes.Scale(1/math.Sqrt(floats.Sum(v.reduce.Variance)), v.reduce.Axes)
	v.points = v.reduce.Project(readings)
	return nil
}

// A view is the series at one smoothing, with its landmarks.
type view struct {
	points    *mat.Dense
	landmarks *mat.Dense
	spacing   float64 // the median distance from a landmark to the next
}

func (v *survey) newView(smoothing float64) (*view, error) {
	points := linalg.Smooth(v.points, v.episode, smoothing)
	pool, wanted := linalg.Rows(points, v.pool), v.Landmarks
	if v.Dim == 1 {
		setDefault(&wanted, min(curveLandmarks, len(v.pool)/3))
	}
	setDefault(&wanted, min(defaultLandmarks, len(v.pool)/3))
	picked := linalg.Farthest(pool, wanted)
	if len(picked) < v.Dim+2 {
		return nil, errors.New("smoothing leaves too few distinct samples: lower it")
	}
	landmarks := linalg.Rows(pool, picked)
	near, gaps := linalg.Nearest(landmarks, landmarks, 2), make([]float64, len(picked))
	for i := range gaps {
		gaps[i] = near.Distance[2*i+1]
	}
	return &view{points, landmarks, stats.Median(gaps)}, nil
}

// filter lays the prior over the series, at the given time scale if it has one.
func (v *survey) filter(timeScale float64) (*prior.Filter, error) {
	spec := v.Prior
	spec.TimeScale = timeScale
	f, err := spec.Filter(v.episodes, v.commands)
	if err == nil && f.Innovations < MinSamples(v.Dim)/2*f.Outputs() {
		err = fmt.Errorf("the series' %d episodes hold only %d steps that the prior can judge: it needs longer episodes", len(v.episodes), f.Innovations/f.Outputs())
	}
	return f, err
}
