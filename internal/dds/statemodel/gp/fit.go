package gp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

const (
	maxRank = 96
	// factorTolerance is the share of the noise's variance below which the kernel need not be represented.
	factorTolerance = 0.01
	// folds are consecutive stretches of the data. Neighbours in time share whatever the state leaves out, so folds
	// drawn at random would reward a kernel for memorising that.
	folds = 8
	// A change of setting must lower the error by this share, and dropping a term may raise it by as much.
	worthwhile = 0.003
	maxSweeps  = 4
)

// A Regression is a fitted process: output o at p is the features of p times column o of Weights.
type Regression struct {
	Basis   *Basis
	Weights *mat.Dense
	// Amplitude scales the kernel to the outputs' variance, and Noise is the variance about the fit in its units.
	Amplitude, Noise float64
	// Error is the mean, over samples left out in turn, of their root-mean-square error.
	Error float64
}

// Fit regresses outputs on points, which are in time order and begin with the given number of command values. It
// chooses the kernel and the noise by cross-validation, and discounts samples that lie far from the fit.
func Fit(ctx context.Context, points []Point, values int, outputs [][]float64) (*Regression, error) {
	s := newSearch(points, values, outputs)
	errs := s.crossValidate()
	for range maxSweeps {
		before := slices.Clone(s.rungs)
		s.discountOutliers(errs)
		errs = s.crossValidate()
		for setting := range s.ladders {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			errs = s.tune(setting, errs)
		}
		if slices.Equal(before, s.rungs) {
			break
		}
	}
	return s.regress(errs)
}

// The settings of a search. Those of the state's entries follow.
const (
	noiseSetting = iota
	constantSetting
	bendSetting
	bendLengthSetting
	firstRateSetting
)

// A search moves one setting at a time along a ladder of values. The first rung is the simplest model.
type search struct {
	points          []Point
	outputs         [][]float64
	scales, spreads []float64
	trust           []float64 // the root of each sample's weight
	ladders         [][]float64
	rungs           []int
}

func newSearch(points []Point, values int, outputs [][]float64) *search {
	s := &search{
		points: points, outputs: outputs, trust: slices.Repeat([]float64{1}, len(points)),
		ladders: [][]float64{{10, 1, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6}, {0, 0.01, 1}, {0, 0.001, 0.01, 0.1, 1}, {2, 1, 0.5}},
		rungs:   []int{3, 2, 0, 1},
	}
	var length float64 // mean square of a command once each value is at most 1
	for d := range points[0] {
		column := make([]float64, len(points))
		for i, p := range points {
			column[i] = p[d]
		}
		switch {
		case d < values:
			s.scales = append(s.scales, floats.Norm(column, math.Inf(1)))
			if s.scales[d] > 0 {
				length += math.Pow(floats.Norm(column, 2)/s.scales[d], 2) / float64(len(points))
			}
		case floats.Min(column) == floats.Max(column):
			s.spreads = append(s.spreads, math.Inf(1))
		default:
			s.spreads = append(s.spreads, stat.PopStdDev(column, nil))
		}
	}
	for d := range s.scales {
		s.scales[d] = cmp.Or(s.scales[d]*math.Sqrt(length), 1)
	}
	if length == 0 { // the commands tell nothing, so only the constant is left
		s.ladders[constantSetting], s.ladders[bendSetting], s.rungs[constantSetting] = []float64{1}, []float64{0}, 0
	}
	for range s.spreads {
		// Rates are per standard deviation. Many entries start slower, so that together they are as fast as one.
		s.ladders = append(s.ladders, []float64{0, 1.0 / 32, 1.0 / 16, 0.125, 0.25, 0.5, 1, 2, 4})
		s.rungs = append(s.rungs, max(1, 5-int(math.Log2(float64(len(s.spreads)))/2)))
	}
	return s
}

func (s *search) value(setting int) float64 { return s.ladders[setting][s.rungs[setting]] }

func (s *search) kernel() Kernel {
	k := Kernel{Scales: s.scales, Constant: s.value(constantSetting), Bend: s.value(bendSetting), BendLength: s.value(bendLengthSetting)}
	for d, spread := range s.spreads {
		k.Rates = append(k.Rates, s.value(firstRateSetting+d)/spread)
	}
	return k
}

// tune moves a setting to its best rung nearby, given the errors at its present one, and returns the errors there.
func (s *search) tune(setting int, errs []float64) []float64 {
	if setting == bendLengthSetting && s.value(bendSetting) == 0 {
		return errs
	}
	try := func(rung int, gain float64) bool {
		present := s.rungs[setting]
		if rung < 0 || rung >= len(s.ladders[setting]) || rung == present {
			return false
		}
		s.rungs[setting] = rung
		tried := s.crossValidate()
		better := floats.Sum(tried) < (1-gain)*floats.Sum(errs)
		if better && (setting != noiseSetting || rung < present || s.plausible(tried)) {
			errs = tried
			return true
		}
		s.rungs[setting] = present
		return false
	}
	if s.rungs[setting] == 0 { // the nearest rungs may be too faint to show what a term is worth
		try(len(s.ladders[setting])*2/3, worthwhile)
	}
	for _, direction := range []int{-1, 1} {
		for try(s.rungs[setting]+direction, worthwhile) {
		}
	}
	if s.ladders[setting][0] == 0 {
		try(0, -worthwhile)
	}
	return errs
}

// plausible reports whether the noise, given the errors, implies a prior within reach of the outputs' own size. A vast
// prior with long length scales fits as well as a modest one, but is certain of nothing between the samples.
func (s *search) plausible(errs []float64) bool {
	const reach = 10
	var squares float64
	for _, output := range s.outputs {
		squares += floats.Dot(output, output) / float64(len(output)*len(s.outputs))
	}
	median := stats.Median(errs)
	return median*median/s.value(noiseSetting) <= reach*squares
}

// crossValidate returns each sample's root-mean-square error when its fold is left out.
func (s *search) crossValidate() []float64 {
	k, noise, n := s.kernel(), s.value(noiseSetting), len(s.points)
	rows, _ := k.factor(s.points, noise*factorTolerance, maxRank)
	x, y := weighted(rows, s.trust), weighted(s.outputs, s.trust)
	gram, moments := linalg.Gram(x), linalg.Mul(x.T(), y)
	errs := slices.Repeat([]float64{math.Inf(1)}, n)
	for f, parts := 0, min(folds, n); f < parts; f++ {
		fold := linalg.Span{Start: f * n / parts, End: (f + 1) * n / parts}
		foldX, foldY := linalg.RowSpan(x, fold), linalg.RowSpan(y, fold)
		var restGram, restMoments mat.Dense
		restGram.Sub(gram, linalg.Gram(foldX))
		restMoments.Sub(moments, linalg.Mul(foldX.T(), foldY))
		whiten, err := linalg.InverseCholesky(&restGram, noise)
		if err != nil {
			continue
		}
		predicted := linalg.Mul(linalg.Mul(foldX, whiten.T()), linalg.Mul(whiten, &restMoments))
		for i := range fold.Len() {
			squares := linalg.SquaredDistance(predicted.RawRowView(i), foldY.RawRowView(i))
			errs[fold.Start+i] = math.Sqrt(squares/float64(len(s.outputs[0]))) / s.trust[fold.Start+i]
		}
	}
	return errs
}

// discountOutliers gives samples Cauchy weights. The scale is set by the upper quartile of the errors, so that a
// command that is merely harder than the others keeps its weight.
func (s *search) discountOutliers(errs []float64) {
	scale := 2 * slices.Sorted(slices.Values(errs))[len(errs)*3/4]
	for i, e := range errs {
		if scale > 0 && !math.IsInf(e, 0) {
			s.trust[i] = 1 / math.Hypot(1, e/scale)
		}
	}
}

// regress fits all the samples at the chosen settings.
func (s *search) regress(errs []float64) (*Regression, error) {
	noise := s.value(noiseSetting)
	basis, err := newBasis(s.kernel(), s.points, s.trust, noise)
	if err != nil {
		return nil, err
	}
	rows := make([][]float64, len(s.points))
	for i, p := range s.points {
		rows[i] = basis.Features(p)
	}
	r := &Regression{Basis: basis, Noise: noise, Error: stat.Mean(errs, nil)}
	r.Weights = linalg.Mul(weighted(rows, s.trust).T(), weighted(s.outputs, s.trust))
	for j, known := range basis.Known {
		row := r.Weights.RawRowView(j)
		floats.Scale((1-known)/noise, row)
		// The amplitude of greatest evidence: the weights' squares over the number that the data determine.
		r.Amplitude += floats.Dot(row, row) / float64(len(row)) / floats.Sum(basis.Known)
	}
	return r, nil
}
