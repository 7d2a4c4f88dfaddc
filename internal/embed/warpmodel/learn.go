package warpmodel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/embed/auto"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// Horizon is how many steps ahead a model is tried on held-back frames.
	Horizon = 20
	// FitShare is the share of the frames that are not held back.
	FitShare = 0.8

	minPairs      = 50  // any fewer leave under ten to hold back
	components    = 50  // as many as warping keeps by default
	readingPixels = 500 // enough to tell views apart, and few enough for quick PCA
	maxCentres    = 500 // the model stores a picture for each
	maxAutoDim    = 6   // the degrees of freedom of a rigid body
)

// A Fit is a learned model, and what was found on the way.
type Fit struct {
	Model *Model
	// Report is that of the embedding.
	Report warping.Report
	// Charts names the methods that auto combined, if they predicted better than warping's own map.
	Charts []string
	// Frames is the number learned from, and Pairs the number of each of the model's commands.
	Frames int
	Pairs  []int
	// HeldBack lists the pairs, from the last fifth of those frames, on which settings were chosen.
	HeldBack []int

	learner   *learner
	validated candidate
}

// Explained is the share of the held-back frames' variance that was predicted one step ahead.
func (f *Fit) Explained() float64 { return 1 - f.Model.Record.Errors[0]/(f.Model.Record.Variance+1e-9) }

// ValidationModel returns the model as it was before it saw the HeldBack pairs.
func (f *Fit) ValidationModel() (*Model, error) { return f.learner.finish(f.validated) }

type learner struct {
	*sequence
	blank      Model
	components *mat.Dense
	cut        int // the first row that is held back
}

// A recipe says how to embed the frames.
type recipe struct {
	dim int
	// charted asks for auto's charts, which need fewer passes over the scene than warping does.
	charted bool
	// setting is warping's, which it searches for where this is zero.
	setting warping.Setting
}

// A candidate is an embedding of all rows, learned from the first few, with settings for its decoder.
type candidate struct {
	recipe
	charts           []string
	rows             int
	chart            *chart
	report           warping.Report
	x                *mat.Dense
	framesPerCentre  int
	ridge            float64
	record           record
	meanHeldBackRMSE float64
}

// Learn fits a model to the pairs listed for each of the commands. If dim is 0 it chooses the number of hidden
// coordinates. Settings are chosen by predicting the last fifth of these frames from the rest, and the model is then
// fitted to all of them. The header gives what it has in common with other kinds.
func Learn(ctx context.Context, log *robotlog.Log, commands []string, pairs [][]int, dim int, header model.Header) (*Fit, error) {
	l, err := newLearner(ctx, log, commands, pairs, header)
	if err != nil {
		return nil, err
	}
	best, err := l.choose(ctx, dim)
	if err != nil {
		return nil, err
	}
	// The last frames may go where the others did not, so warping searches for its setting again.
	final, err := l.embed(ctx, len(l.frames), recipe{dim: best.dim, charted: best.charted})
	if err != nil {
		return nil, err
	}
	final.framesPerCentre, final.ridge, final.record = best.framesPerCentre, best.ridge, best.record
	fit := &Fit{Report: final.report, Charts: final.charts, Frames: len(l.frames), Pairs: make([]int, len(l.blank.Commands)), learner: l, validated: best}
	for i, c := range l.commands {
		if c == noCommand {
			continue
		}
		fit.Pairs[c]++
		if i >= l.cut {
			fit.HeldBack = append(fit.HeldBack, l.frames[i])
		}
	}
	fit.Model, err = l.finish(final)
	return fit, err
}

func newLearner(ctx context.Context, log *robotlog.Log, commands []string, pairs [][]int, header model.Header) (*learner, error) {
	header.Kind, header.Measure, header.Size, header.WrapX = Kind, "held-back", log.Size, log.WrapX
	p := parameters{Channels: log.Channels, DecodeSize: within(log.Size, MaxDecodePixels)}
	p.ReadingSize = within(p.DecodeSize, readingPixels)
	var used [][]int
	for c, ks := range pairs {
		if len(ks) > 0 {
			p.Commands = append(p.Commands, commands[c])
			used = append(used, ks)
		}
	}
	if n := len(slices.Concat(used...)); n < minPairs {
		return nil, fmt.Errorf("warping needs at least %d pairs of frames to learn from, and has %d", minPairs, n)
	}
	l := &learner{sequence: newSequence(used), blank: Model{header: header, parameters: p}}
	l.cut = int(FitShare * float64(len(l.frames)))
	err := l.load(ctx, log, p.DecodeSize)
	if err != nil {
		return nil, err
	}
	readings := l.readings(p.DecodeSize, p.ReadingSize, p.Channels)
	if l.blank.reduce, err = linalg.FitPCA(readings, components, 1e-3); err != nil {
		return nil, fmt.Errorf("embedding the frames: %w", err)
	}
	l.components = l.blank.reduce.Project(readings)
	return l, nil
}

// choose returns the candidate that best predicts the held-back frames. It starts from a coordinate for each two
// commands, since most come in opposite pairs. It takes charts for warping, and then adds or removes coordinates,
// where that clearly helps.
func (l *learner) choose(ctx context.Context, dim int) (candidate, error) {
	const clearly = 0.98 // a smaller gain may be chance
	most := min(maxAutoDim, len(l.blank.reduce.Variance))
	first := cmp.Or(dim, min((len(l.blank.Commands)+1)/2, 3, most))
	best, err := l.embed(ctx, l.cut, recipe{dim: first})
	if err != nil {
		return best, err
	}
	if best, err = l.tune(best); err != nil {
		return best, err
	}
	try := func(r recipe) {
		const hopeless = 1.25 // times the best error, with the best's decoder: its own would not make up for that
		c, err := l.embed(ctx, l.cut, r)
		c.framesPerCentre, c.ridge = best.framesPerCentre, best.ridge
		if err != nil || l.measure(&c) != nil || c.meanHeldBackRMSE > hopeless*best.meanHeldBackRMSE {
			return // a recipe that cannot be fitted is only a candidate lost
		}
		if c, err = l.tune(c); err == nil && c.meanHeldBackRMSE < clearly*best.meanHeldBackRMSE {
			best = c
		}
	}
	try(recipe{dim: first, charted: true})
	for _, direction := range []int{1, -1} {
		for d := first + direction; dim == 0 && d >= 1 && d <= most && best.dim == d-direction; d += direction {
			try(recipe{d, best.charted, best.setting})
		}
	}
	return best, ctx.Err()
}

// tune gives a candidate the decoder that best predicts the rows after the cut.
func (l *learner) tune(c candidate) (best candidate, err error) {
	best.meanHeldBackRMSE = math.Inf(1)
	try := func(framesPerCentre int, ridge float64) (better bool) {
		c.framesPerCentre, c.ridge = framesPerCentre, ridge
		err = cmp.Or(err, l.measure(&c))
		if err == nil && c.meanHeldBackRMSE < best.meanHeldBackRMSE {
			best, better = c, true
		}
		return better
	}
	// Thin the centres while that helps, and then try a tenth of the ridge, or else ten times as much.
	framesPerCentre := max(3, l.cut/maxCentres)
	for try(framesPerCentre, 0.3) && framesPerCentre < l.cut {
		framesPerCentre *= 3
	}
	if err == nil && !try(best.framesPerCentre, 0.03) {
		try(best.framesPerCentre, 3)
	}
	return best, err
}

// follow fits the map to the first rows. It returns their embedding, and a candidate that lacks its steps and decoder.
func (l *learner) follow(ctx context.Context, rows int, r recipe) (candidate, *mat.Dense, error) {
	c, series := candidate{recipe: r, rows: rows}, l.series(l.components, rows, l.blank.Commands)
	options := warping.Options{Dim: r.dim, Smoothing: new(0.0), Loops: warping.Ignore}
	if r.charted {
		result, err := auto.Fit(ctx, series, auto.Options{Options: options, ChartsOnly: true})
		if err != nil {
			return c, nil, err
		}
		c.chart, c.report, c.charts = &chart{warping: result.Model}, result.Report, result.Charts
		c.report.Gap = math.NaN()
		return c, result.Embedding, nil
	}
	options.Prior = prior.Spec{Kind: prior.Commands}
	options.Width, options.Ridge, options.Neighbours = r.setting.Width, r.setting.Ridge, r.setting.Neighbours
	result, err := warping.Fit(ctx, series, options)
	if err != nil {
		return c, nil, err
	}
	c.chart, c.report, c.setting = &chart{warping: result.Model}, result.Report, result.Report.Setting
	return c, result.Embedding, nil
}

// embed fits a chart to the first rows, with each command's step.
func (l *learner) embed(ctx context.Context, rows int, r recipe) (candidate, error) {
	c, x, err := l.follow(ctx, rows, r)
	if err != nil {
		return c, fmt.Errorf("embedding the frames: %w", err)
	}
	dim := r.dim
	var moves []float64
	sums, counts := mat.NewDense(len(l.blank.Commands), dim, nil), make([]float64, len(l.blank.Commands))
	for i, c := range l.commands[:rows-1] {
		if c != noCommand {
			move := floats.SubTo(make([]float64, dim), x.RawRowView(i+1), x.RawRowView(i))
			floats.Add(sums.RawRowView(c), move)
			moves = append(moves, move...)
			counts[c]++
		}
	}
	covariance := linalg.Gram(mat.NewDense(len(moves)/dim, dim, moves))
	covariance.Scale(1/floats.Sum(counts), covariance)
	whiten, err := linalg.InverseCholesky(covariance, 1e-9*mat.Trace(covariance))
	if err != nil {
		return candidate{}, fmt.Errorf("the embedding does not move from frame to frame: %w", err)
	}
	for c, count := range counts {
		floats.Scale(1/max(count, 1), sums.RawRowView(c))
	}
	c.chart.whiten, c.chart.steps = whiten, linalg.Mul(sums, whiten.T())
	c.x, err = c.chart.embed(l.components)
	return c, err
}

func (c *candidate) decoder() *decoder {
	return newDecoder(linalg.RowSpan(c.x, linalg.Span{End: c.rows}), min(max(1, c.rows/c.framesPerCentre), maxCentres))
}

// measure fills in a candidate's record from the probes of the held-back rows.
func (l *learner) measure(c *candidate) error {
	const maxStarts = 150 // enough to rank candidates
	d := c.decoder()
	prototypes, err := d.fit(c.x, l.probed[:c.rows], c.ridge)
	if err != nil {
		return err
	}
	values := make([]float32, len(l.probed[0]))
	var own []float64
	var squares, counts [Horizon]float64
	for start := l.cut; start < len(l.frames); start += 1 + (len(l.frames)-l.cut)/maxStarts {
		position := slices.Clone(c.x.RawRowView(start))
		d.weights(position).mix(values, prototypes)
		own = append(own, meanSquare(values, l.probed[start]))
		for h := 0; h < Horizon && l.commands[start+h] != noCommand; h++ {
			floats.Add(position, c.chart.steps.RawRowView(l.commands[start+h]))
			d.weights(position).mix(values, prototypes)
			squares[h] += meanSquare(values, l.probed[start+h+1])
			counts[h]++
		}
	}
	slices.Sort(own)
	c.record = record{Typical: stats.Median(own), Familiar: own[len(own)*9/10], Variance: l.variance()}
	c.meanHeldBackRMSE = 0
	for h := 0; h == 0 || h < Horizon && counts[h] > 0; h++ {
		c.record.Errors = append(c.record.Errors, squares[h]/max(counts[h], 1))
		c.meanHeldBackRMSE += math.Sqrt(c.record.Errors[h])
	}
	c.meanHeldBackRMSE /= float64(len(c.record.Errors))
	return nil
}

// variance is the error on the held-back rows of the others' mean.
func (l *learner) variance() (variance float64) {
	mean := make([]float32, len(l.probed[0]))
	for _, probed := range l.probed[:l.cut] {
		for j, v := range probed {
			mean[j] += float32(v) / float32(l.cut)
		}
	}
	for _, probed := range l.probed[l.cut:] {
		variance += meanSquare(mean, probed) / float64(len(l.probed)-l.cut)
	}
	return variance
}

func meanSquare(values []float32, observed []uint8) float64 {
	var sum float32
	for i, v := range values {
		sum += (v - float32(observed[i])) * (v - float32(observed[i]))
	}
	return float64(sum) / float64(len(values))
}

// finish fits a candidate's decoder to whole pictures.
func (l *learner) finish(c candidate) (_ *Model, err error) {
	m := l.blank
	m.chart, m.decoder, m.Record = c.chart, c.decoder(), c.record
	m.prototypes, err = m.decoder.fit(c.x, l.pictures[:c.rows], c.ridge)
	return &m, err
}
