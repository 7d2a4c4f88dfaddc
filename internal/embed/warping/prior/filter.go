package prior

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/numeric/linalg"
)

// Filter is a Gaussian prior laid over the episodes of one series. It is the
// matrix L that maps the series to its innovations, so the precision is L'L and
//
//	-log p(x) = |L x|^2 / 2 - LogScale + Innovations log(2 pi) / 2.
type Filter struct {
	// Innovations counts the rows of L that are not zero, less the unknown command steps.
	Innovations int
	// LogScale is the log of the normaliser. Priors of one order can be compared by it.
	LogScale float64

	episodes []linalg.Span
	a, c     *mat.Dense
	mix      *mat.Dense // rotates the outputs so that their noise is independent
	gains    [][]gain
	command  []int // of the step into each row, or -1; nil without commands
	counts   []float64
}

// Filter prepares the prior for a series made of the given episodes. Commands,
// which only that kind of prior reads, name the step from each row to the next;
// the empty name leaves a step free.
func (s Spec) Filter(episodes []linalg.Span, commands []string) (*Filter, error) {
	sys, err := s.system()
	if err != nil {
		return nil, err
	}
	f := &Filter{episodes: episodes, a: sys.a}
	observation := sys.observation
	if observation == nil {
		observation = mat.NewDense(s.Outputs(), s.Outputs(), nil)
	}
	noise, mix, err := linalg.Eigen(observation)
	if err != nil {
		return nil, err
	}
	f.mix, f.c = mix, linalg.Mul(mix.T(), sys.c)
	longest := 0
	for _, e := range episodes {
		longest = max(longest, e.Len())
	}
	if f.gains, err = kalmanGains(sys, f.c, noise, longest); err != nil {
		return nil, err
	}
	if s.Kind == Commands {
		return f, f.numberCommands(commands)
	}
	for _, e := range episodes {
		for t := range e.Len() {
			for _, g := range f.gainsAt(t) {
				if g.scale > 0 {
					f.Innovations++
					f.LogScale += math.Log(g.scale)
				}
			}
		}
	}
	return f, nil
}

func (f *Filter) gainsAt(t int) []gain { return f.gains[min(t, len(f.gains)-1)] }

func (f *Filter) numberCommands(commands []string) error {
	n := f.episodes[len(f.episodes)-1].End
	if len(commands) == 0 {
		return errors.New("the commands prior needs a series with commands")
	}
	if len(commands) < n {
		return fmt.Errorf("there are %d commands for %d samples", len(commands), n)
	}
	f.command = make([]int, n)
	number := map[string]int{"": -1}
	for _, e := range f.episodes {
		f.command[e.Start] = -1
		for t := e.Start + 1; t < e.End; t++ {
			u, seen := number[commands[t-1]]
			if !seen {
				u = len(f.counts)
				number[commands[t-1]] = u
				f.counts = append(f.counts, 0)
			}
			f.command[t] = u
			if u >= 0 {
				f.counts[u]++
			}
		}
	}
	f.Innovations = int(floats.Sum(f.counts)) - len(f.counts)
	return nil
}

// Outputs is the number of coordinates that the prior couples.
func (f *Filter) Outputs() int { return f.c.RawMatrix().Rows }

// Whiten returns L x. With one output, each column of x is a series of its own.
// With p outputs, x has p columns and the result has p innovations to a row.
func (f *Filter) Whiten(x *mat.Dense) *mat.Dense {
	n, cols := x.Dims()
	out := mat.NewDense(n, cols, nil)
	if p := f.Outputs(); p > 1 {
		mixed := linalg.Mul(x, f.mix)
		read := func(dst []float64, t, j int) { dst[0] = mixed.At(t, j) }
		f.run(1, read, func(e []float64, t, j int) { out.Set(t, j, e[0]) })
		return out
	}
	f.runSeparately(x, func(e []float64, t, _ int) { out.SetRow(t, e) })
	return out
}

// Gram returns the matrix of the quadratic form w -> sum_t weight[t] |innovation t of features w|^2.
// With p outputs, w stacks the p columns of coefficients. A nil weight is 1 throughout.
func (f *Filter) Gram(features *mat.Dense, weight []float64) *mat.Dense {
	const block = 512 // innovations that are gathered for one product
	_, m := features.Dims()
	size := m * f.Outputs()
	gram, buffer, filled := mat.NewDense(size, size, nil), mat.NewDense(block, size, nil), 0
	flush := func() {
		if filled > 0 {
			linalg.AddGram(gram, linalg.RowSpan(buffer, linalg.Span{End: filled}))
		}
		filled = 0
	}
	collect := func(e []float64, t, _ int) {
		buffer.SetRow(filled, e)
		if weight != nil {
			floats.Scale(math.Sqrt(weight[t]), buffer.RawRowView(filled))
		}
		filled++
		if filled == block {
			flush()
		}
	}
	if f.Outputs() == 1 {
		f.runSeparately(features, collect)
	} else {
		f.run(size, func(dst []float64, t, j int) {
			for a := range f.Outputs() {
				floats.ScaleTo(dst[a*m:][:m], f.mix.At(a, j), features.RawRowView(t))
			}
		}, collect)
	}
	flush()
	return gram
}

// runSeparately filters each column of x, and takes each command's mean step off.
func (f *Filter) runSeparately(x *mat.Dense, emit func(e []float64, t, j int)) {
	_, cols := x.Dims()
	read := func(dst []float64, t, _ int) { copy(dst, x.RawRowView(t)) }
	if f.command == nil {
		f.run(cols, read, emit)
		return
	}
	steps := make([]float64, len(f.counts)*cols)
	f.run(cols, read, func(e []float64, t, _ int) {
		if u := f.command[t]; u >= 0 {
			floats.AddScaled(steps[u*cols:][:cols], 1/f.counts[u], e)
		}
	})
	f.run(cols, read, func(e []float64, t, j int) {
		if u := f.command[t]; u >= 0 {
			floats.Sub(e, steps[u*cols:][:cols])
			emit(e, t, j)
		}
	})
}

// run is the Kalman filter on width series at once. It reads output j at time t
// of all of them, and emits their innovations.
func (f *Filter) run(width int, read, emit func(values []float64, t, j int)) {
	states, _ := f.a.Dims()
	state, next := mat.NewDense(states, width, nil), mat.NewDense(states, width, nil)
	innovation := make([]float64, width)
	addRows := func(dst []float64, sign float64, weights []float64) {
		for i, w := range weights {
			if w != 0 {
				floats.AddScaled(dst, sign*w, state.RawRowView(i))
			}
		}
	}
	for _, e := range f.episodes {
		state.Zero()
		for t := e.Start; t < e.End; t++ {
			for j, g := range f.gainsAt(t - e.Start) {
				read(innovation, t, j)
				addRows(innovation, -1, f.c.RawRowView(j))
				for i, k := range g.update {
					floats.AddScaled(state.RawRowView(i), k, innovation)
				}
				if g.scale > 0 {
					floats.Scale(g.scale, innovation)
					emit(innovation, t, j)
				}
			}
			for i := range states {
				clear(next.RawRowView(i))
				addRows(next.RawRowView(i), 1, f.a.RawRowView(i))
			}
			state, next = next, state
		}
	}
}
