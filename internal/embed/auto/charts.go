package auto

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
)

// A chart is one method's coordinates for every sample.
type chart struct {
	method           string
	smoothing        float64
	coordinates      *mat.Dense
	weight, evidence float64
}

const (
	// The charts' errors differ, so several together beat the best alone. Those far behind it only do harm.
	mostCharts, behind = 6, 0.1

	harmlessBlur = 0.005 // share of the variance that a blur may take from the motion

	meshNodes         = 800 // shortest paths cost time with the square of this
	geodesicLandmarks = 20  // for each coordinate
	kernelLandmarks   = 100
	fewestNeighbours  = 6 // fewer follow single passes of the path
	// Later principal components hold mostly noise. The choice of neighbours suffers from it soonest.
	signalComponents, nearComponents = 20, 12
	// TICA's ridges, as shares of the mean variance. Geodesic distances have kinks, which a larger one passes over.
	linearRidge, kernelRidge, geodesicRidge = 0.01, 0.003, 0.1
)

var (
	// kernelWidths are in RMS spreads of the readings.
	kernelWidths = []float64{0.7, 1.4}
	// A graph joins each node to one in so many of the others: from tight curves to much noise.
	neighbourShares = []int{150, 40, 12, 6}
)

var errNoChart = errors.New("the readings do not vary in that many independent directions: lower dim")

// bestCharts returns the candidates that explain the readings best, in that order.
func (p path) bestCharts(ctx context.Context, o Options) ([]chart, error) {
	var found []chart
	for _, blur := range p.blurs(o) {
		found = append(found, p.charts(ctx, blur, o)...)
	}
	judge := p.newJudge()
	parallel.Each(len(found), func(i int) { found[i].evidence = judge.evidence(found[i].coordinates) })
	found = slices.DeleteFunc(found, func(c chart) bool { return math.IsInf(c.evidence, -1) })
	if len(found) == 0 || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), errNoChart)
	}
	slices.SortStableFunc(found, func(a, b chart) int { return cmp.Compare(b.evidence, a.evidence) })
	least := found[0].evidence - behind
	return slices.DeleteFunc(found[:min(mostCharts, len(found))], func(c chart) bool { return c.evidence < least }), nil
}

// blurs returns the smoothing that suits white noise, and a wider one, since real noise lasts longer. That one
// is left out if it would blur the motion itself.
func (p path) blurs(o Options) []float64 {
	if o.Smoothing != nil || p.noise > warping.Unordered {
		return []float64{p.smoothing}
	}
	const widest = 4 // times the first, for a series that is nearly all noise
	wide := max(p.smoothing*min(max(1/(1-p.noise), 2), widest), 2)
	if p.exceedsNoise(linalg.Smooth(p.points, p.episode, wide), p.points, harmlessBlur) {
		return []float64{p.smoothing}
	}
	return []float64{p.smoothing, wide}
}

// exceedsNoise reports whether two versions of the points differ by more than twice their noise, plus that share of
// their variance, which is 1.
func (p path) exceedsNoise(a, b *mat.Dense, share float64) bool {
	return squaredDistance(a, b)/float64(a.RawMatrix().Rows) > 2*p.noise+share
}

// charts returns the candidates at one blur. A method that fails on these points is only a candidate lost.
func (p path) charts(ctx context.Context, smoothing float64, o Options) (found []chart) {
	add := func(method string, x *mat.Dense) {
		if x.RawMatrix().Cols == o.Dim {
			found = append(found, chart{method: method, smoothing: smoothing, coordinates: x, weight: 1})
		}
	}
	points, lag := linalg.Smooth(p.points, p.episode, smoothing), baselines.LagFor(smoothing)
	fit := func(name string, s baselines.Settings) {
		s.Dim, s.Lag = o.Dim, lag
		if model, err := baselines.Fit(ctx, baselines.NewSamples(leading(points, max(signalComponents, o.Dim)), p.episode), s); err == nil {
			add(name, model.Embedding)
		}
	}
	landmarks := kernelLandmarks
	if o.Counts {
		landmarks *= 2 // there is time for them, since no other chart is tried
	}
	for _, width := range kernelWidths {
		fit("kernel TICA", baselines.Settings{
			Method: baselines.KernelTICA, Ridge: kernelRidge, Width: width, Landmarks: landmarks,
		})
	}
	if o.Counts && found != nil {
		return found // distances between counts follow the overall rate, and only time tells the state from it
	}
	fit("PCA", baselines.Settings{Method: baselines.PCA})
	fit("TICA", baselines.Settings{Method: baselines.TICA, Ridge: linearRidge})

	nodes := stats.Stratify(p.distinct, meshNodes)
	neighbours := func(share int) int { return max(len(nodes)/share, fewestNeighbours) }
	near := leading(points, max(nearComponents, 2*o.Dim))
	mesh := baselines.NewMesh(near, p.episode, nodes, neighbours(slices.Min(neighbourShares)))
	for _, share := range neighbourShares {
		geodesics, err := mesh.Geodesics(ctx, neighbours(share), geodesicLandmarks*o.Dim)
		if err != nil {
			continue
		}
		if x, err := geodesics.Unrolled(o.Dim); err == nil {
			add("Isomap", x)
		}
		if slowest, err := baselines.Slowest(geodesics.Distances, p.episode, lag, geodesicRidge, o.Dim); err == nil {
			add("geodesic TICA", slowest.Apply(geodesics.Distances))
		}
	}
	return found
}

// consensus returns a map onto the directions that the charts share: the principal components of them all,
// straightened and whitened.
func (p path) consensus(charts []chart, dim int) (warping.Map, error) {
	var parts []*mat.Dense
	var blurs, weights []float64
	for _, c := range charts {
		x, err := whitened(c.coordinates)
		if err != nil {
			return warping.Map{}, errNoChart
		}
		x.Scale(math.Sqrt(c.weight), x)
		parts, blurs, weights = append(parts, x), append(blurs, c.smoothing), append(weights, c.weight)
	}
	joined := sideBySide(parts...)
	const tolerance = 1e-8
	pca, err := linalg.FitPCA(joined, dim, tolerance)
	if err != nil {
		return warping.Map{}, err
	}
	shared, err := whitened(pca.Project(joined))
	if err != nil {
		return warping.Map{}, errNoChart
	}
	if shared, err = whitened(p.straighten(shared)); err != nil {
		return warping.Map{}, errNoChart
	}
	return p.distil(stat.Mean(blurs, weights), linalg.Rows(shared, p.distilled()))
}
