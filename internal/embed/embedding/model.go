package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/baselines"
	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/series"
)

// A Model embeds series like the one that it was fitted to.
type Model struct {
	header      modelHeader
	preparation preparation
	support     *support // nil in a version 1 fit
	// One of these is set.
	warping  *warping.Model
	baseline *baseline
}

// A baseline is stored as its settings and training samples, from which it is
// fitted again: its distances and kernel values would be far larger.
type baseline struct {
	reduction *linalg.PCA
	training  training
	fitted    *baselines.Model
}

type modelHeader struct {
	series.Layout
	Description
	// Interval is the usual time between the samples that were fitted, in seconds, or 0 if that is unknown.
	Interval float64             `json:"interval,omitempty"`
	Reach    float64             `json:"reach,omitempty"`
	Warping  *warping.Header     `json:"warping,omitempty"`
	Baseline *baselines.Settings `json:"baseline,omitempty"`
}

// Version 2 adds the interval, the support, square roots, and the linear part and bounds of a map. All may be absent.
var modelFormat = parquetfile.Format[modelHeader]{Name: "fit", Version: 2}

// Apply embeds every sample of a series. Columns are matched by name. It refuses a series that lies almost
// wholly outside the readings that were fitted.
func (m *Model) Apply(ctx context.Context, s *series.Series) (*Embedding, error) {
	readings, err := m.inputs(s)
	if err != nil {
		return nil, err
	}
	readings = m.preparation.apply(readings)
	e, err := m.embed(ctx, readings, s.Stretches(), m.Rate(s))
	if err == nil && float64(e.CountUnfamiliar()) > mostUnfamiliar*float64(len(s.Samples)) {
		return nil, m.support.refusal(readings, m.preparation, m.header.Layout)
	}
	return e, err
}

// Rate is how many times as often a series is sampled as the one that was fitted. It is 1 unless both have times.
func (m *Model) Rate(s *series.Series) float64 {
	const jitter = 0.05 // clocks that differ by less were meant to be the same
	interval := s.Interval(stats.Indices(len(s.Samples)))
	if interval == 0 || m.header.Interval == 0 || math.Abs(m.header.Interval/interval-1) < jitter {
		return 1
	}
	return m.header.Interval / interval
}

// embed takes prepared readings.
func (m *Model) embed(ctx context.Context, readings *mat.Dense, stretches []int, rate float64) (e *Embedding, err error) {
	e = &Embedding{Description: m.header.Description}
	e.Smoothing *= rate
	if m.support != nil {
		e.Certainty = m.support.certainty(readings)
	}
	if m.warping != nil {
		e.Coordinates, err = m.warping.AtRate(rate).Apply(warping.Series{Readings: readings, Episode: stretches})
		return e, err
	}
	b := m.baseline
	if b.fitted == nil {
		if b.fitted, err = baselines.Fit(ctx, b.training.samples(), *m.header.Baseline); err != nil {
			return nil, err
		}
	}
	adapted := *b.fitted
	adapted.Settings.Smoothing *= rate
	e.Coordinates = adapted.Apply(baselines.NewSamples(project(b.reduction, readings), stretches))
	return e, nil
}

func (m *Model) inputs(s *series.Series) (*mat.Dense, error) {
	want := m.header.Layout
	switch {
	case want.Channels != s.Channels:
		kinds := []string{"a table", "grey frames", "", "colour frames"}
		return nil, fmt.Errorf("the fit was made from %s, but this series is %s", kinds[want.Channels&3], kinds[s.Channels&3])
	case want.Size != s.Size:
		return nil, fmt.Errorf("the fit was made from frames of %v, not %v: give --size %v", want.Size, s.Size, want.Size)
	case slices.Equal(want.Columns, s.Columns):
		return s.Readings, nil
	}
	return columnsNamed(s.Readings, s.Columns, want.Columns)
}

// columnsNamed returns the wanted columns of x, whose own columns have the given names.
func columnsNamed(x *mat.Dense, names, wanted []string) (*mat.Dense, error) {
	place := map[string]int{}
	for j, name := range names {
		place[naming.Key(name)] = j
	}
	picked := mat.NewDense(x.RawMatrix().Rows, len(wanted), nil)
	for j, name := range wanted {
		from, ok := place[naming.Key(name)]
		if !ok {
			return nil, fmt.Errorf("the fit needs the column %q, which is not among this series' readings; %s",
				name, naming.Hint(name, names))
		}
		picked.SetCol(j, mat.Col(nil, from, x))
	}
	return picked, nil
}

// Save stores the model as Parquet: a row for each row of its matrices.
func (m *Model) Save(path string) error {
	header := m.header
	var rows []warping.Row
	if m.warping != nil {
		header.Warping = new(warping.Header)
		*header.Warping, rows = m.warping.Encode()
	} else {
		b := m.baseline
		stretches := make([]float64, len(b.training.stretches))
		for i, number := range b.training.stretches {
			stretches[i] = float64(number)
		}
		rows = append(warping.MatrixRows("samples", b.training.readings), warping.Row{Matrix: "episodes", Values: stretches})
		if b.reduction != nil {
			rows = append(rows, warping.Row{Matrix: "mean", Values: b.reduction.Mean})
			rows = append(rows, warping.MatrixRows("axes", b.reduction.Axes)...)
		}
	}
	if m.preparation.factors != nil {
		rows = append(rows, warping.Row{Matrix: "scale", Values: m.preparation.factors})
	}
	if m.support != nil {
		header.Reach = m.support.reach
		rows = append(rows, warping.MatrixRows("exemplars", m.support.exemplars)...)
	}
	return writeMatrices(path, modelFormat, header, rows)
}

// Load reads what Save wrote.
func Load(path string) (*Model, error) {
	header, rows, err := readMatrices(path, modelFormat)
	if err != nil {
		return nil, err
	}
	m := &Model{header: header}
	if err := m.decode(rows); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return m, nil
}

var errSizes = errors.New("the sizes of its matrices do not agree")

func (m *Model) decode(rows []warping.Row) (err error) {
	vector := func(name string) []float64 {
		if i := slices.IndexFunc(rows, func(r warping.Row) bool { return r.Matrix == name }); i >= 0 {
			return rows[i].Values
		}
		return nil
	}
	width := m.header.Width()
	m.preparation = preparation{m.header.Roots, vector("scale")}
	if factors := m.preparation.factors; factors != nil && len(factors) != width {
		return errSizes
	}
	if m.header.Reach > 0 {
		m.support = &support{reach: m.header.Reach}
		if m.support.exemplars, err = warping.Matrix(rows, "exemplars"); err != nil {
			return err
		} else if m.support.exemplars.RawMatrix().Cols != min(width, comparedColumns) {
			return errSizes
		}
	}
	if m.header.Warping != nil {
		m.warping, err = warping.Decode(*m.header.Warping, rows)
		if err == nil && m.warping.Inputs() != width {
			return errSizes
		}
		return err
	} else if m.header.Baseline == nil || m.header.Baseline.Dim < 1 {
		return errors.New("it names no method")
	}
	b := new(baseline)
	if b.training.readings, err = warping.Matrix(rows, "samples"); err != nil {
		return err
	}
	for _, number := range vector("episodes") {
		b.training.stretches = append(b.training.stretches, int(number))
	}
	if mean := vector("mean"); mean != nil {
		axes, err := warping.Matrix(rows, "axes")
		if err != nil {
			return err
		} else if len(mean) != width || axes.RawMatrix().Rows != width {
			return errSizes
		}
		width = axes.RawMatrix().Cols
		b.reduction = &linalg.PCA{Mean: mean, Axes: axes}
	}
	if n, cols := b.training.readings.Dims(); n != len(b.training.stretches) || cols != width {
		return errSizes
	}
	m.baseline = b
	return nil
}
