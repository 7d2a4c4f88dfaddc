package motionmodel

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
)

const (
	// folds is the number of unbroken parts of the training pairs, each of which is left out in turn.
	folds = 5
	// worthwhile is the share of the error that an input must remove.
	worthwhile = 0.02
	// convincing is that share for the whole model, whose maps are less exact than pooled's where those suffice.
	// It is also that for an entry of the state, which must help in every fold: of many, some would by chance.
	convincing = 0.05
	// maxStates bounds the state's entries in a regression, whose features grow with each.
	maxStates = 4
)

// ridges are the penalties tried, for each pair.
var ridges = []float64{1e-4, 3e-3, 3e-2, 0.3, 3}

// A trial is a design, fitted and cross-validated.
type trial struct {
	*regression
	// without holds the weights that were fitted without each fold.
	without [folds][][]float64
	// misses has each sample's distance from the code predicted without its fold, or NaN if the design cannot read it.
	misses []float64
}

// leavingOut returns the regression that has not seen a fold.
func (t *trial) leavingOut(fold int) *regression {
	return &regression{t.design, t.without[fold], t.Errors}
}

// compare returns the share of the other's error that a trial removes, and in how many folds it removes none.
func (l *learner) compare(t, other *trial) (gain float64, losses int) {
	var own, others [folds]float64
	for i, s := range l.samples {
		if !math.IsNaN(t.misses[i] + other.misses[i]) {
			own[s.fold] += t.misses[i]
			others[s.fold] += other.misses[i]
		}
	}
	for fold := range folds {
		if own[fold] >= others[fold] {
			losses++
		}
	}
	return 1 - floats.Sum(own[:])/floats.Sum(others[:]), losses
}

// stateGain is compare's gain, or 0 if it is not convincing.
func (l *learner) stateGain(t, other *trial) float64 {
	gain, losses := l.compare(t, other)
	if losses > 0 || !(gain >= convincing) {
		return 0
	}
	return gain
}

// addStates tries each entry of the state alone, and then adds those that helped, the best first, while they still do.
func (l *learner) addStates(ctx context.Context, base *trial) (*trial, error) {
	var helpful []int
	gains := make([]float64, len(l.States))
	for entry := range l.States {
		t, err := l.try(ctx, base.with(entry))
		if err != nil {
			return nil, err
		}
		gains[entry] = l.stateGain(t, base)
		if gains[entry] > 0 {
			helpful = append(helpful, entry)
		}
	}
	slices.SortStableFunc(helpful, func(a, b int) int { return cmp.Compare(gains[b], gains[a]) })
	for _, entry := range helpful {
		t, err := l.try(ctx, base.with(entry))
		if err != nil {
			return nil, err
		}
		if l.stateGain(t, base) > 0 {
			base = t
		}
		if len(base.States) == maxStates {
			break
		}
	}
	return base, nil
}

// chooseRecent returns the better regression on recent motion: one that expects it to persist, or to die away.
// The two hardly differ one step ahead, so they are judged on whole plans.
func (l *learner) chooseRecent(ctx context.Context) (*trial, error) {
	fading, err := l.try(ctx, design{Recent: true})
	if err != nil {
		return nil, err
	}
	lasting, err := l.try(ctx, design{Recent: true, persists: true})
	if err != nil || l.drift(lasting) < l.drift(fading) {
		return lasting, err
	}
	return fading, nil
}

// drift sums, over left-out plans and their steps, the error of the mean code so far.
func (l *learner) drift(t *trial) (sum float64) {
	for _, i := range l.readable(t.design, cellSamples) {
		r, before, missed := t.leavingOut(l.samples[i].fold), l.samples[i].before, make([]float64, len(l.Axes))
		for step, s := range l.planFrom(i) {
			code := r.code(l.features(t.design, s.input, before))
			before = before.then(&move{command: s.command, code: code})
			floats.Add(missed, code)
			floats.Sub(missed, s.code)
			sum += floats.Norm(missed, 2) / float64(step+1)
		}
	}
	return sum
}

// try fits a design twice. The second fit gives less weight to pairs that the first missed by far: once a flow is a
// few pixels off, being further off costs the picture little more.
func (l *learner) try(ctx context.Context, d design) (*trial, error) {
	p := problem{prior: l.persistence(d)}
	for i, s := range l.samples {
		if !d.Recent || s.before.known() {
			p.add(i, s.fold, l.features(d, s.input, s.before), s.code)
		}
	}
	weights := slices.Repeat([]float64{1}, len(p.samples))
	rough, err := p.crossValidate(weights, ridges[1:2])
	if err != nil {
		return nil, err
	}
	typical := stats.Median(rough.misses) + 1e-9
	for row, miss := range rough.misses {
		weights[row] = typical / max(typical, miss)
	}
	best, err := p.crossValidate(weights, ridges)
	if err != nil {
		return nil, err
	}
	misses := slices.Repeat([]float64{math.NaN()}, len(l.samples))
	for row, i := range p.samples {
		misses[i] = best.misses[row]
	}
	best.design, best.misses = d, misses
	return best, ctx.Err()
}

// A problem has a row for each sample that a design can read, in the order of their folds.
type problem struct {
	samples         []int
	ends            [folds]int
	features, codes []float64
	// prior is the diagonal of the weights that the ridge pulls towards. The rest are 0.
	prior []float64
}

func (p *problem) add(sample, fold int, features, code []float64) {
	p.samples, p.features, p.codes = append(p.samples, sample), append(p.features, features...), append(p.codes, code...)
	for later := fold; later < folds; later++ {
		p.ends[later]++
	}
}

// crossValidate returns the best fit over the ridges, with a miss for each row.
func (p *problem) crossValidate(weights, ridges []float64) (*trial, error) {
	n := len(p.samples)
	x, y := mat.NewDense(n, len(p.features)/n, p.features), mat.NewDense(n, len(p.codes)/n, p.codes)
	width, weighted := x.RawMatrix().Cols, new(mat.Dense)
	weighted.Augment(x, y)
	for row, w := range weights {
		floats.Scale(math.Sqrt(w), weighted.RawRowView(row))
	}
	all, rest, spans := linalg.Gram(weighted), [folds]mat.Dense{}, [folds]linalg.Span{}
	for fold, start := 0, 0; fold < folds; fold, start = fold+1, p.ends[fold] {
		spans[fold] = linalg.Span{Start: start, End: p.ends[fold]}
		if spans[fold].Len() == 0 {
			rest[fold].CloneFrom(all)
			continue
		}
		rest[fold].Sub(all, linalg.Gram(linalg.RowSpan(weighted, spans[fold])))
	}
	solve := func(gram *mat.Dense, ridge float64) ([][]float64, error) {
		top := linalg.RowSpan(gram, linalg.Span{End: width})
		penalty, right := ridge*float64(n), mat.DenseCopyOf(linalg.Columns(top, width, gram.RawMatrix().Cols))
		for k, weight := range p.prior {
			right.Set(k, k, right.At(k, k)+penalty*weight)
		}
		solution, err := linalg.Solve(linalg.Columns(top, 0, width), penalty, right)
		if err != nil {
			return nil, err
		}
		return columnsOf(solution), nil
	}
	var best *trial
	for _, ridge := range ridges {
		t := &trial{regression: new(regression), misses: make([]float64, n)}
		var err error
		for fold, span := range spans {
			if t.without[fold], err = solve(&rest[fold], ridge); err != nil {
				return nil, err
			}
			for row := span.Start; row < span.End; row++ {
				t.misses[row] = floats.Distance(t.leavingOut(fold).code(x.RawRowView(row)), y.RawRowView(row), 2)
			}
		}
		if best != nil && floats.Sum(t.misses) >= floats.Sum(best.misses) {
			continue
		}
		if t.Weights, err = solve(all, ridge); err != nil {
			return nil, err
		}
		best = t
	}
	return best, nil
}

func columnsOf(m *mat.Dense) [][]float64 {
	columns := make([][]float64, m.RawMatrix().Cols)
	for j := range columns {
		columns[j] = mat.Col(nil, j, m)
	}
	return columns
}
