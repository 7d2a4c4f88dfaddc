// Package auto finds hidden coordinates with no more freedom than a series supports. Diffeomorphic Warping is the
// most accurate method where the path covers the manifold many times over, and among the worst elsewhere. So its map
// is kept only as far as half of the series confirms it, and otherwise gives way to the consensus of simpler charts.
package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
)

// Options are the settings of a fit.
type Options struct {
	warping.Options
	// Counts says that the readings are the square roots of small counts, such as spikes.
	Counts bool
	// ChartsOnly leaves warping untried, for a caller that judges it by a test of its own.
	ChartsOnly bool
}

// A Result is a finished fit.
type Result struct {
	Model     *warping.Model
	Embedding *mat.Dense
	// Report is warping's own if its map was kept. Otherwise it has only Samples, Dim, Smoothing, Noise and the notes.
	Report warping.Report
	// Charts names the methods whose coordinates were used, best first.
	Charts []string

	options  Options
	prepared *warping.Prepared
	path     path
	warped   *warping.Result // if its map was kept
}

// A path is a prepared series, or a part of one.
type path struct {
	points           *mat.Dense
	episode          []int
	distinct         []int
	noise, smoothing float64
}

// Warping is the name in Result.Charts of Diffeomorphic Warping.
const Warping = "warping"

// Fit learns the map from a series' readings to its hidden coordinates.
func Fit(ctx context.Context, s warping.Series, o Options) (*Result, error) {
	prepared, err := warping.Prepare(s, o.Options)
	if err != nil {
		return nil, err
	}
	o.Dim = cmp.Or(o.Dim, warping.Defaults().Dim)
	r := &Result{options: o, prepared: prepared}
	r.path = path{prepared.Points, s.Episode, prepared.Distinct, prepared.Noise, prepared.Smoothing}
	if s.Episode == nil {
		r.path.episode = make([]int, s.Readings.RawMatrix().Rows)
	}
	warped, trust, err := r.tryWarping(ctx)
	if err != nil {
		return nil, err
	}
	if trust == 1 {
		r.warped, r.Charts, r.Report = warped, []string{Warping}, warped.Report
		r.Model, r.Embedding = warped.Model.Within(warped.Embedding), warped.Embedding
		return r, nil
	}
	kept, err := r.path.bestCharts(ctx, o)
	if err != nil {
		return nil, err
	}
	if warped != nil && r.path.newJudge().evidence(warped.Embedding) > kept[0].evidence-level {
		trust = 1
	}
	if trust > 0 {
		weight := trust * outweighs * float64(len(kept))
		kept = append(kept, chart{Warping, warped.Report.Smoothing, warped.Embedding, weight, 0})
	}
	f, err := r.path.consensus(kept, o.Dim)
	if err != nil {
		return nil, err
	}
	for _, c := range kept {
		if !slices.Contains(r.Charts, c.method) {
			r.Charts = append(r.Charts, c.method)
		}
	}
	r.Model, r.Embedding = r.bounded(f)
	r.Report = prepared.Report(f.Smoothing)
	return r, nil
}

// bounded returns the model of a map and its embedding, which no later output can stray far from.
func (r *Result) bounded(f warping.Map) (*warping.Model, *mat.Dense) {
	model := r.prepared.Model(f)
	x := model.AtPoints(r.path.points, r.path.episode)
	return model.Within(x), x
}

const (
	// Above this share of noise, warping finds no tangents to go by.
	tooNoisyToWarp = 0.25
	// A path that roams has a crossing above 0.5, and one that follows lanes or laps below 0.4.
	crisscross = 0.45
	// Warping's map is kept if half of the samples give the same to within confirmed, and is given no weight beyond
	// refuted. The simulators' halves come within 0.2, and those of recordings with few passes no nearer than 0.7.
	confirmed, refuted = 0.3, 0.65
	// An unconfirmed map that explains the readings as well as the best chart, to within level, is trusted to lead the
	// consensus: it weighs that many times as much as the charts together.
	level, outweighs = 0.02, 2
)

// tryWarping returns warping's fit, and the weight from 0 to 1 that it has earned.
func (r *Result) tryWarping(ctx context.Context) (warped *warping.Result, trust float64, err error) {
	if r.path.noise > tooNoisyToWarp || r.options.Counts || r.options.ChartsOnly {
		return nil, 0, nil
	}
	warped, err = r.prepared.Fit(ctx)
	if errors.Is(err, warping.ErrLoop) {
		return nil, 0, err
	} else if err != nil || !warped.Report.Explains {
		return nil, 0, ctx.Err() // the charts may still succeed
	}
	if !warped.Report.Loop && r.path.crossing(warped.Embedding) < crisscross {
		return nil, 0, nil // on a fixed route, both halves make the same mistake
	}
	// The better half counts: a flexible map runs wild wherever a half happens not to go.
	least, side := 1.0, r.path.sides()
	for half := 0; half < 2 && least > confirmed; half++ {
		if x, err := warped.Refit(func(sample int) bool { return side[sample] == half }); err == nil {
			least = min(least, disagreement(x, warped.Embedding))
		}
	}
	if warped.Report.Loop && least > confirmed {
		return nil, 0, nil // it has one coordinate more than the charts
	}
	return warped, min(max((refuted-least)/(refuted-confirmed), 0), 1), nil
}

// sides divides the samples into two halves, 0 and 1. They take turns in stretches of equal distance travelled, so that
// both see the early and the late part, and neither is all pauses.
func (p path) sides() []int {
	const stretches = 8
	points := linalg.Smooth(p.points, p.episode, p.smoothing)
	travelled := make([]float64, len(p.episode))
	for i := 1; i < len(travelled); i++ {
		travelled[i] = travelled[i-1]
		if p.episode[i] == p.episode[i-1] {
			travelled[i] += math.Sqrt(linalg.SquaredDistance(points.RawRowView(i), points.RawRowView(i-1)))
		}
	}
	total := travelled[len(travelled)-1] + math.SmallestNonzeroFloat64
	return lists.Map(travelled, func(distance float64) int { return min(int(stretches*distance/total), stretches-1) % 2 })
}

// half returns the samples on one side, with a new episode wherever some were left out.
func (p path) half(side []int, which int) (path, error) {
	part := path{noise: p.noise, smoothing: p.smoothing}
	var rows []int
	episode := 0
	for row := range side {
		if row > 0 && (side[row] != side[row-1] || p.episode[row] != p.episode[row-1]) {
			episode++
		}
		if side[row] != which {
			continue
		}
		if _, found := slices.BinarySearch(p.distinct, row); found {
			part.distinct = append(part.distinct, len(rows))
		}
		rows, part.episode = append(rows, row), append(part.episode, episode)
	}
	if len(part.distinct) < fewestNeighbours {
		return path{}, fmt.Errorf("half of the series has only %d distinct samples", len(part.distinct))
	}
	part.points = linalg.Rows(p.points, rows)
	return part, nil
}

// Disagreement charts each half of the series on its own, and applies both maps to all of it. It returns the error of
// each as an estimate of the other: 0 if they are the same up to an affine map, and 1 if they are unrelated.
// It is NaN if warping's map was kept, which has passed a test of its own, or if a half is too short to chart.
func (r *Result) Disagreement(ctx context.Context) float64 {
	if r.warped != nil {
		return math.NaN()
	}
	var answers [2]*mat.Dense
	side := r.path.sides()
	for which := range answers {
		f, err := r.chartHalf(ctx, side, which)
		if err != nil {
			return math.NaN()
		}
		answers[which] = r.prepared.Model(f).AtPoints(r.path.points, r.path.episode)
	}
	return disagreement(answers[0], answers[1])
}

func (r *Result) chartHalf(ctx context.Context, side []int, which int) (warping.Map, error) {
	half, err := r.path.half(side, which)
	if err != nil {
		return warping.Map{}, err
	}
	kept, err := half.bestCharts(ctx, r.options)
	if err != nil {
		return warping.Map{}, err
	}
	return half.consensus(kept, r.options.Dim)
}
