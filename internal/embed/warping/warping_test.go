package warping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/embed/warping/kernel"
	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/sim/simseries"
)

// A task is a simulated series whose last third is held out.
type task struct {
	seen, unseen           Series
	seenTruth, unseenTruth *mat.Dense
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulate(o simseries.Options, n int) task {
	o.Samples, o.Seed = n+n/2, o.Seed+1
	s := must(simseries.Simulate(o))
	head, tail := linalg.Span{End: n}, linalg.Span{Start: n, End: o.Samples}
	k := task{Series{Readings: linalg.RowSpan(s.Readings, head)}, Series{Readings: linalg.RowSpan(s.Readings, tail)}, linalg.RowSpan(s.Truth, head), linalg.RowSpan(s.Truth, tail)}
	if s.Commands != nil {
		k.seen.Commands = s.Commands[:n]
	}
	return k
}

func table(n int) task { return simulate(simseries.Options{World: "even", Speed: 2}, n) }

func fit(t *testing.T, s Series, o Options) *Result {
	t.Helper()
	r, err := Fit(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	if p := r.Report; !(p.Gap > -1e-6 && p.KKT >= 1) || math.IsInf(p.Gap, 0) || checkFinite(r.Embedding, "") != nil {
		t.Fatalf("an impossible report: %+v", p)
	}
	return r
}

func relativeError(estimate, truth *mat.Dense) float64 {
	var difference mat.Dense
	difference.Sub(estimate, truth)
	return mat.Norm(&difference, 2) / mat.Norm(linalg.Subtract(truth, linalg.Mean(truth)), 2)
}

func alignedError(x, truth *mat.Dense) float64 {
	return relativeError(must(kernel.LinearRidge(x, truth, 0)).Apply(x), truth)
}

func (k task) wantError(t *testing.T, r *Result, limit float64) {
	t.Helper()
	alignment := must(kernel.LinearRidge(r.Embedding, k.seenTruth, 0))
	if got := relativeError(alignment.Apply(must(r.Model.Apply(k.unseen))), k.unseenTruth); !(got <= limit) {
		t.Errorf("held-out error %.3f, want at most %g, at %+v", got, limit, r.Report.Setting)
	}
}

// quick fixes every setting, so that a fit solves one small problem.
func quick(o Options) Options {
	o.Width, o.Ridge, o.Landmarks, o.Neighbours, o.Smoothing = 3, 1e-6, 60, 20, new(0.0)
	if o.Prior.HasTimeScale() {
		o.Prior.TimeScale = 1
	}
	return o
}

func TestDefaultsRecoverTheSimulators(t *testing.T) {
	for _, world := range []string{"roll", "even", "uneven", "arm"} {
		t.Run(world, func(t *testing.T) {
			k := simulate(simseries.Options{World: world, Seed: 1}, 2000)
			r := fit(t, k.seen, Options{})
			k.wantError(t, r, 0.12)
			if p := r.Report; p.Gap > 0.05 || p.KKT > 1.01 || !p.Converged || p.Loop || len(p.Warnings) > 0 {
				t.Errorf("report %+v", p)
			}
			advice := r.Advise(12)
			for method, limit := range map[LabelMethod]float64{Drift: 0.09, Quadratic: 0.2} {
				labelled := must(r.Label(Labels{advice, linalg.Rows(k.seenTruth, advice)}, method))
				if got := relativeError(must(labelled.Apply(k.unseen)), k.unseenTruth); got > limit {
					t.Errorf("12 labels by %s give %.3f, want at most %g", method, got, limit)
				}
			}
		})
	}
}

// A path with no jerks wants a longer time scale than the search starts from, and a roll with few landmarks another width.
func TestSelectionMendsAPoorStart(t *testing.T) {
	smooth := simulate(simseries.Options{World: "even", Motion: "lissajous", Antennas: 10}, 2000)
	r := fit(t, smooth.seen, Options{Smoothing: new(0.0), Landmarks: 150})
	if smooth.wantError(t, r, 0.12); r.Report.TimeScale <= 1 {
		t.Errorf("chose %+v", r.Report.Setting)
	}
	roll := simulate(simseries.Options{World: "roll", Seed: 1}, 2000)
	r = fit(t, roll.seen, Options{Smoothing: new(0.0), Landmarks: 100, Prior: prior.Spec{TimeScale: 1}})
	if roll.wantError(t, r, 0.15); r.Report.Width == flexibleWidth {
		t.Errorf("chose %+v", r.Report.Setting)
	}
}

func TestTenfoldNoiseCausesNoCollapse(t *testing.T) {
	for _, world := range []string{"roll", "uneven"} {
		k := simulate(simseries.Options{World: world, Noise: new(10.0)}, 2000)
		k.wantError(t, fit(t, k.seen, Options{}), 0.25)
	}
}

func TestEverySolverKernelAndPriorFits(t *testing.T) {
	k := table(500)
	for _, c := range []struct {
		o     Options
		limit float64
	}{
		{Options{}, 0.15},
		{Options{Solver: Spectral}, 0.3},
		{Options{Kernel: Polynomial}, 0.2},
		{Options{Prior: prior.Spec{Kind: prior.Acceleration}}, 0.15},
		{Options{Prior: prior.Spec{HeavyTailed: true}}, 0.15},
	} {
		t.Run(fmt.Sprint(c.o.Solver, c.o.Kernel, c.o.Prior.Kind), func(t *testing.T) { k.wantError(t, fit(t, k.seen, quick(c.o)), c.limit) })
	}
}

// Steps that are short enough to leave a map unfolded do not reach the optimum here.
func TestAFitThatRunsOutOfStepsSaysSo(t *testing.T) {
	k := simulate(simseries.Options{World: "even", Seed: 1}, 300)
	r := fit(t, k.seen, Options{Prior: prior.Spec{Kind: prior.Independent}, Landmarks: 50}).Report
	if r.Converged || !strings.Contains(strings.Join(r.Notes, " "), "limit of steps") {
		t.Errorf("report %+v", r)
	}
}

func TestLinearKernelUnmixes(t *testing.T) {
	truth := table(500).seenTruth
	y := mat.NewDense(500, 3, nil)
	y.Apply(func(i, j int, _ float64) float64 { // a loud, fast hum hides the motion from principal components
		return truth.At(i, j%2) + float64(j)*math.Sin(2*float64(i))
	}, y)
	if got := alignedError(fit(t, Series{Readings: y}, quick(Options{Kernel: Linear})).Embedding, truth); got > 0.01 {
		t.Errorf("error %.3f", got)
	}
}

func TestSolversBoundEachOther(t *testing.T) {
	s := table(200).seen
	full, slides, spectral := fit(t, s, quick(Options{})).Report, fit(t, s, quick(Options{Solver: MaxDet})).Report, fit(t, s, quick(Options{Solver: Spectral})).Report
	if !(max(spectral.Likelihood, slides.Likelihood) < full.Likelihood && full.Bound < slides.Bound) || slides.KKT > 1.001 || spectral.KKT < 2 {
		t.Errorf("determinant %+v\nmaxdet %+v\nspectral %+v", full, slides, spectral)
	}
}

func TestExactExpansion(t *testing.T) {
	k := simulate(simseries.Options{World: "even", Speed: 3, Noise: new(0.1)}, 150)
	r := fit(t, k.seen, Options{Basis: Exact, Width: 8, Ridge: 1e-4, Neighbours: 10, Smoothing: new(0.0), Prior: prior.Spec{TimeScale: 0.5}})
	if got := alignedError(r.Embedding, k.seenTruth); r.Report.Functions != 450 || got > 0.25 {
		t.Errorf("%d functions give error %.3f", r.Report.Functions, got)
	}
	const h = 1e-4
	b, at := r.Model.basis, 77
	ends := mat.NewDense(2, b.centres.RawMatrix().Cols, nil)
	floats.AddScaledTo(ends.RawRowView(0), b.centreOf(at), h, b.tangents.RawRowView(at))
	floats.AddScaledTo(ends.RawRowView(1), b.centreOf(at), -h, b.tangents.RawRowView(at))
	if want := linalg.Mul(mat.NewDense(1, 2, []float64{0.5 / h, -0.5 / h}), b.values(ends)); !floats.EqualApprox(b.slopes().RawRowView(at), want.RawRowView(0), 1e-6) {
		t.Error("the slopes differ from finite differences")
	}
}

func TestCommandsPriorPinsTheCoordinates(t *testing.T) {
	k := simulate(simseries.Options{World: "roll", Motion: "commands"}, 1500)
	k.wantError(t, fit(t, k.seen, Options{Prior: prior.Spec{Kind: prior.Commands}}), 0.03)
}

// With the true prior the likelihood fixes even the scale, and the map undoes the distortion.
func TestTruePriorsRecoverTheSeriesItself(t *testing.T) {
	spinning := prior.Spec{Kind: prior.System, A: [][]float64{{0.9, 0.3}, {-0.2, 0.8}}, C: [][]float64{{1, 0}, {0, 1}}, ProcessNoise: [][]float64{{0.1, 0}, {0, 0.3}}}
	for _, spec := range []prior.Spec{{Kind: prior.Independent}, spinning} {
		x := must(spec.Sample(1000, 3))
		dim := spec.Outputs()
		y := mat.NewDense(1000, 2*dim, nil)
		y.Apply(func(i, j int, _ float64) float64 {
			v := x.At(i, j/2)
			return []float64{v + 0.6*math.Sin(v), math.Cos(v / 2)}[j%2]
		}, y)
		r := fit(t, Series{Readings: y}, Options{Dim: dim, Prior: spec, Landmarks: 80})
		size := mat.Norm(r.Embedding, 2) / mat.Norm(x, 2)
		if got := alignedError(r.Embedding, x); got > 0.15 || math.Abs(size-1) > 0.15 {
			t.Errorf("%s: error %.3f at %.2f times the size, %+v", spec.Kind, got, size, r.Report)
		}
	}
}

func TestALoopGetsOneMoreDimension(t *testing.T) {
	k := simulate(simseries.Options{World: "loop"}, 1500)
	r := fit(t, k.seen, Options{Dim: 1})
	if k.wantError(t, r, 0.25); !r.Report.Loop || r.Model.Dim() != 2 {
		t.Errorf("report %+v", r.Report)
	}
	if _, err := Fit(t.Context(), k.seen, Options{Dim: 1, Loops: Refuse}); !errors.Is(err, ErrLoop) {
		t.Errorf("got %v, want ErrLoop", err)
	}
	if p := fit(t, table(600).seen, Options{Dim: 1}).Report; p.Loop || len(p.Warnings) != 1 {
		t.Errorf("a flat table in too few dimensions gave %+v", p)
	}
}

func TestACylinderGetsOneMoreDimension(t *testing.T) {
	heading, height := simulate(simseries.Options{World: "loop"}, 1500).seenTruth, table(1500).seenTruth
	var truth mat.Dense
	truth.Augment(heading, linalg.Columns(height, 0, 1))
	y := mat.NewDense(1500, 3, nil)
	y.Apply(func(i, j int, _ float64) float64 { return truth.At(i, j) * float64(1+j/2*2) }, y)
	r := fit(t, Series{Readings: y}, Options{Landmarks: 150})
	if got := alignedError(r.Embedding, &truth); !r.Report.Loop || got > 0.3 {
		t.Errorf("error %.3f, report %+v", got, r.Report)
	}
}

// A function that is constant on each episode costs nothing under the prior.
func TestEpisodesDoNotBecomeCoordinates(t *testing.T) {
	k := table(900)
	s := Series{Readings: mat.NewDense(900, 11, nil), Episode: make([]int, 900)}
	s.Readings.Copy(k.seen.Readings)
	for i := range s.Episode {
		s.Episode[i] = i / 300
		s.Readings.Set(i, 10, float64(i/300))
	}
	for _, solver := range []Solver{Determinant, Spectral} {
		r := fit(t, s, Options{Solver: solver, Landmarks: 120})
		for a := range 2 {
			if got := alignedError(linalg.Columns(r.Embedding, a, a+1), linalg.Columns(s.Readings, 10, 11)); got < 0.9 {
				t.Errorf("%s: coordinate %d gives the episode to within %.3f", solver, a, got)
			}
		}
		for _, e := range s.episodes() {
			if got := alignedError(linalg.RowSpan(r.Embedding, e), linalg.RowSpan(k.seenTruth, e)); got > 0.25 && solver == Determinant {
				t.Errorf("error %.3f in rows %v", got, e)
			}
		}
	}
}

// stall makes the series stand still at every 200th sample, as long as it moves in between.
func stall(k task, noise float64) task {
	var rows []int
	random := rand.New(rand.NewPCG(1, 1))
	for i := range k.seenTruth.RawMatrix().Rows {
		if rows = append(rows, i); i%200 == 100 {
			rows = append(rows, slices.Repeat([]int{i}, 200)...)
		}
	}
	k.seen.Readings, k.seenTruth = linalg.Rows(k.seen.Readings, rows), linalg.Rows(k.seenTruth, rows)
	k.seen.Readings.Apply(func(_, _ int, v float64) float64 { return v + noise*random.NormFloat64() }, k.seen.Readings)
	return k
}

func TestAwkwardReadingsGiveTheRightAnswer(t *testing.T) {
	changed := func(f func(j int, v float64) float64) task {
		k := table(800)
		for _, s := range []Series{k.seen, k.unseen} {
			s.Readings.Apply(func(_, j int, v float64) float64 { return f(j, v) }, s.Readings)
		}
		return k
	}
	spiked := table(800)
	for i := 50; i < 800; i += 150 {
		spiked.seen.Readings.Set(i, i%7, 30)
	}
	for name, k := range map[string]task{
		"a constant column": changed(func(j int, v float64) float64 { return float64(min(j, 1))*v + 0.1 }),
		"a huge offset":     changed(func(_ int, v float64) float64 { return v + 1e9 }),
		"tiny units":        changed(func(_ int, v float64) float64 { return v * 1e-40 }),
		"huge units":        changed(func(_ int, v float64) float64 { return v * 1e40 }),
		"coarse steps":      changed(func(_ int, v float64) float64 { return math.Round(10*v) / 10 }),
		"repeated rows":     stall(table(800), 0),
		"standing still":    stall(simulate(simseries.Options{World: "even", Speed: 2, Noise: new(0.0)}, 800), 0.01),
		"glitches":          spiked,
	} {
		t.Run(name, func(t *testing.T) { k.wantError(t, fit(t, k.seen, Options{Landmarks: 100}), 0.2) })
	}
}

func TestImpossibleFitsSayWhy(t *testing.T) {
	good := table(700).seen.Readings
	filled := func(cols int, f func(i, j int) float64) Series {
		m := mat.NewDense(100, cols, nil)
		m.Apply(func(i, j int, _ float64) float64 { return f(i, j) }, m)
		return Series{Readings: m}
	}
	for _, c := range []struct {
		s    Series
		o    Options
		want string
	}{
		{Series{}, Options{}, "no samples"},
		{Series{Readings: linalg.RowSpan(good, linalg.Span{End: 1})}, Options{}, "at least 30 distinct samples"},
		{filled(3, func(i, j int) float64 { return float64(i % 5 * j) }), Options{}, "the series has 5"},
		{filled(3, func(_, _ int) float64 { return 1 }), Options{}, "never change"},
		{filled(3, func(i, j int) float64 { return float64(i * j) }), Options{}, "only 1 independent"},
		{filled(3, func(i, _ int) float64 { return math.Sqrt(float64(50 - i)) }), Options{}, "sample 51 has the value NaN"},
		{Series{Readings: good}, Options{Dim: 11}, "in 10 columns"},
		{Series{Readings: good}, Options{Dim: -1}, "dim: must be"},
		{Series{Readings: good}, Options{Dim: 4, Basis: Exact}, "at most 600 samples"},
		{Series{Readings: good, Episode: stats.Indices(700)}, Options{}, "longer episodes"},
		{Series{Readings: good, Episode: stats.Indices(3)}, Options{}, "3 episode numbers"},
		{Series{Readings: good}, Options{Prior: prior.Spec{Kind: prior.Commands}}, "needs a series with commands"},
	} {
		if _, err := Fit(t.Context(), c.s, c.o); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(cancelled, Series{Readings: good}, quick(Options{})); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

func TestArbitrarySmallSeriesGiveNumbersOrAMessage(t *testing.T) {
	fitted := 0
	for seed := range uint64(arbitrarySeries) {
		random := rand.New(rand.NewPCG(seed, 1))
		n, cols, levels, memory := 20+random.IntN(50), 1+random.IntN(5), math.Pow(10, float64(random.IntN(4))), float64(random.IntN(2))
		s := Series{Readings: mat.NewDense(n, cols, nil), Episode: make([]int, n)}
		for i := 1; i < n; i++ {
			s.Episode[i] = s.Episode[i-1] + random.IntN(20)/19
			for j := range cols {
				s.Readings.Set(i, j, memory*s.Readings.At(i-1, j)+math.Round(levels*math.Pow(random.NormFloat64(), 3))/levels)
			}
		}
		o := Options{
			Dim: 1 + random.IntN(3), Solver: []Solver{Determinant, Spectral, MaxDet}[random.IntN(3)], Kernel: []KernelKind{Gaussian, Linear, Polynomial}[random.IntN(3)],
			Prior: prior.Spec{Kind: []prior.Kind{prior.Smooth, prior.Independent, prior.Acceleration}[random.IntN(3)], HeavyTailed: random.IntN(3) == 0},
		}
		r, err := Fit(t.Context(), s, o)
		if err != nil {
			if !strings.Contains(err.Error(), "hidden coordinates") && !strings.Contains(err.Error(), ": ") {
				t.Errorf("seed %d: the message %q gives no way out", seed, err)
			}
			continue
		}
		if fitted++; checkFinite(r.Embedding, "") != nil || !(r.Report.Gap > -1e-6 && r.Report.Gap < 1e3 && r.Report.Confusion >= 0) {
			t.Errorf("seed %d: %+v", seed, r.Report)
		}
	}
	if fitted < arbitrarySeries/3 {
		t.Errorf("only %d series were fitted", fitted)
	}
}

const arbitrarySeries = 24

func TestShuffledRowsDrawAWarning(t *testing.T) {
	shuffled := linalg.Rows(table(300).seen.Readings, rand.New(rand.NewPCG(1, 1)).Perm(300))
	if r := fit(t, Series{Readings: shuffled}, Options{}).Report; r.Smoothing != 0 || !strings.Contains(strings.Join(r.Warnings, ""), "time order") {
		t.Errorf("report %+v", r)
	}
}

func TestFitsDoNotDependOnTheCores(t *testing.T) {
	s := table(450).seen
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := fit(t, s, Options{})
	runtime.GOMAXPROCS(5)
	if five := fit(t, s, Options{}); !mat.Equal(one.Embedding, five.Embedding) || one.Report.Gap != five.Report.Gap {
		t.Error("the fit changed with the number of cores")
	}
}

func TestDecodedModelsMapAsTheFitDid(t *testing.T) {
	s := table(60).seen
	for _, o := range []Options{{Smoothing: new(1.5)}, {Basis: Exact, Width: 3, Ridge: 1e-3}, {Kernel: Polynomial, Degree: 2}, {Kernel: Linear}} {
		r := fit(t, s, o)
		m, err := Decode(r.Model.Encode())
		if err != nil || relativeError(must(m.Apply(s)), r.Embedding) > 1e-7 {
			t.Errorf("%+v: %v", o, err)
		}
		if _, err := m.Apply(Series{Readings: linalg.Columns(s.Readings, 0, 4)}); err == nil || !strings.Contains(err.Error(), "10 columns") {
			t.Errorf("too few columns gave %v", err)
		}
		header, rows := m.Encode()
		if _, err := Decode(header, rows[:len(rows)-1]); err == nil {
			t.Errorf("%+v: a model that lacks a row was accepted", o)
		}
	}
}

func TestBadLabelsSayWhy(t *testing.T) {
	r, values := fit(t, table(100).seen, Options{}), mat.NewDense(3, 1, []float64{1, 2, 3})
	for want, labels := range map[string]Labels{
		"from 3 to":      {[]int{1, 2}, values},
		"from 0 to 99":   {[]int{1, 2, 100}, values},
		"one row":        {[]int{1, 2, 3, 4}, values},
		"too much alike": {[]int{5, 5, 5}, values},
		"NaN":            {[]int{1, 20, 50}, mat.NewDense(3, 1, []float64{1, math.NaN(), 3})},
	} {
		if _, err := r.Label(labels, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
