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

// A candidate is an embedding of all rows, learned from the first few, with settings for its decoder.
type candidate struct {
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
	final, err := l.embed(ctx, len(l.frames), best.chart.warping.Dim())
	if err != nil {
		return nil, err
	}
	final.framesPerCentre, final.ridge, final.record = best.framesPerCentre, best.ridge, best.record
	fit := &Fit{Report: final.report, Frames: len(l.frames), Pairs: make([]int, len(l.blank.Commands)), learner: l, validated: best}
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
// commands, since most come in opposite pairs, and adds or removes coordinates while that clearly helps.
func (l *learner) choose(ctx context.Context, dim int) (candidate, error) {
	const clearly = 0.98 // a smaller gain may be chance
	most := min(maxAutoDim, len(l.blank.reduce.Variance))
	first := cmp.Or(dim, min((len(l.blank.Commands)+1)/2, 3, most))
	best, err := l.validate(ctx, first)
	if err != nil || dim != 0 {
		return best, err
	}
	for _, direction := range []int{1, -1} {
		for d := first + direction; d >= 1 && d <= most && best.chart.warping.Dim() == d-direction; d += direction {
			// A number of coordinates that cannot be fitted is only a candidate lost.
			if c, err := l.validate(ctx, d); err == nil && c.meanHeldBackRMSE < clearly*best.meanHeldBackRMSE {
				best = c
			}
		}
	}
	return best, ctx.Err()
}

// validate learns from the rows before the cut, with the decoder that best predicts the others.
func (l *learner) validate(ctx context.Context, dim int) (candidate, error) {
	c, err := l.embed(ctx, l.cut, dim)
	if err != nil {
		return c, err
	}
	best := candidate{meanHeldBackRMSE: math.Inf(1)}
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

// embed fits a chart to the first rows.
func (l *learner) embed(ctx context.Context, rows, dim int) (candidate, error) {
	options := warping.Options{Dim: dim, Prior: prior.Spec{Kind: prior.Commands}, Smoothing: new(0.0), Loops: warping.Ignore}
	result, err := warping.Fit(ctx, l.series(l.components, rows, l.blank.Commands), options)
	if err != nil {
		return candidate{}, fmt.Errorf("embedding the frames: %w", err)
	}
	var moves []float64
	sums, counts := mat.NewDense(len(l.blank.Commands), dim, nil), make([]float64, len(l.blank.Commands))
	for i, c := range l.commands[:rows-1] {
		if c != noCommand {
			move := floats.SubTo(make([]float64, dim), result.Embedding.RawRowView(i+1), result.Embedding.RawRowView(i))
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
	c := candidate{rows: rows, chart: &chart{result.Model, whiten, linalg.Mul(sums, whiten.T())}, report: result.Report}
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
