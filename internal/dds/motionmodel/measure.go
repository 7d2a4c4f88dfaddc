package motionmodel

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// Flows are measured in at most so many stretches of so many pairs, which bounds time and memory.
	maxStretches, stretchPairs = 40, 40
	// A code has room for a camera's six ways to move and a little more, but needs some pairs for each entry.
	maxEntries, pairsPerEntry = 8, 10
	// axisPairs are enough to find the code's axes.
	axisPairs = 300
)

// lattices returns the sizes of a tracker's fields, and of the model's flows.
func lattices(size frame.Size) (measured, own frame.Size) {
	return flow.Lattice(size), flow.Half(flow.Lattice(size))
}

// A meter is a tracker that also gives its fields in the model's terms.
type meter struct {
	*flow.Tracker
	halve *flow.Resampler
	cells []texel.Texel
}

func newMeter(size frame.Size) *meter {
	measured, own := lattices(size)
	return &meter{flow.NewTracker(size), flow.NewResampler(measured, own), make([]texel.Texel, own.Pixels())}
}

// coarsen returns a field as a flow, and how far each of its entries can be trusted.
func (m *meter) coarsen(field flow.Field) (shifts, trust []float64) {
	const least = 1e-3 // so that blank frames still have a code
	m.halve.Resample(m.cells, field.Cells)
	shifts, trust = make([]float64, 0, 2*len(m.cells)), make([]float64, 0, 2*len(m.cells))
	for _, cell := range m.cells {
		weight := least + float64(cell[flow.Precision])
		shifts, trust = append(shifts, float64(cell[0]), float64(cell[1])), append(trust, weight, weight)
	}
	return shifts, trust
}

// A stretch is some of the training pairs in order, with their flows and trusts once those are measured.
type stretch struct {
	pairs         []int
	flows, trusts [][]float64
}

func stretchesOf(pairs []int) (all []*stretch) {
	for chunk := range slices.Chunk(pairs, stretchPairs) {
		all = append(all, &stretch{pairs: chunk})
	}
	return stats.Thin(all, maxStretches)
}

func (s *stretch) track(frames *reader, m *meter) error {
	unseen := 0
	for _, k := range s.pairs[len(s.flows):] {
		for unseen = max(unseen, k); unseen <= k+1; unseen++ {
			picture, err := frames.read(unseen)
			if err != nil {
				return err
			}
			m.See(picture)
		}
		shifts, trust := m.coarsen(m.Flow())
		s.flows, s.trusts = append(s.flows, shifts), append(s.trusts, trust)
	}
	return nil
}

// measure tracks the stretches, finds the axes of their flows, and makes a sample of each pair.
func (l *learner) measure(ctx context.Context, stretches []*stretch) error {
	type scratch struct {
		*reader
		*meter
	}
	newScratch := func() scratch { return scratch{newReader(l.log), newMeter(l.log.Size)} }
	err := parallel.ForWith(ctx, len(stretches), newScratch, func(s scratch, i int) error {
		return stretches[i].track(s.reader, s.meter)
	})
	if err != nil {
		return err
	}
	var pairs []int
	var flows, trusts [][]float64
	for _, s := range stretches {
		pairs, flows, trusts = append(pairs, s.pairs...), append(flows, s.flows...), append(trusts, s.trusts...)
	}
	if err := l.findAxes(stats.Stratify(flows, axisPairs), stats.Stratify(trusts, axisPairs)); err != nil {
		return err
	}
	l.samples = make([]sample, len(pairs))
	err = parallel.For(ctx, len(pairs), func(i int) error {
		measured, err := l.measured(nil, flows[i], trusts[i])
		l.samples[i] = sample{frame: pairs[i], fold: i * folds / len(pairs), move: measured}
		return err
	})
	for i := 1; i < len(pairs); i++ {
		if last := l.samples[i-1]; last.frame == pairs[i]-1 {
			l.samples[i].before = last.before.then(last.move)
		}
	}
	return err
}

// findAxes takes the principal components of flows, in which each cell counts by how far it is usually trusted.
func (l *learner) findAxes(flows, trusts [][]float64) error {
	const tolerance = 1e-3 // any axes near the leading ones serve as well
	scales := make([]float64, len(flows[0]))
	for _, trust := range trusts {
		floats.Add(scales, trust)
	}
	for i, sum := range scales {
		scales[i] = math.Sqrt(sum / float64(len(trusts)))
	}
	scaled := mat.NewDense(len(flows), len(scales), nil)
	for i, shifts := range flows {
		floats.MulTo(scaled.RawRowView(i), shifts, scales)
	}
	pca, err := linalg.FitPCA(scaled, min(maxEntries, len(flows)/pairsPerEntry), tolerance)
	if err != nil {
		return err
	}
	l.Mean, l.Axes, l.Deviations = pca.Mean, columnsOf(pca.Axes), nil
	floats.Div(l.Mean, scales)
	for k, axis := range l.Axes {
		floats.Div(axis, scales)
		l.Deviations = append(l.Deviations, math.Sqrt(pca.Variance[k]))
	}
	return nil
}

// A reader reads a log's frames into one picture.
type reader struct {
	log      *robotlog.Log
	raw      frame.Image
	readings []texel.Reading
	picture  *predict.Picture
}

func newReader(log *robotlog.Log) *reader {
	readings := make([]texel.Reading, log.Size.Pixels())
	return &reader{log, frame.New(log.Size, log.Channels), readings, predict.NewPicture(log.Size)}
}

func (r *reader) read(k int) (*predict.Picture, error) {
	err := r.log.Frame(k, r.raw.Pix)
	predict.Read(r.readings, r.raw, false)
	texel.Widen(r.picture.Pixels, r.readings)
	return r.picture, err
}
