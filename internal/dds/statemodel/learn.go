package statemodel

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/statemodel/gp"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// One pair is tracked on a lattice of roughCells; all pairs together support one of fineCells.
	roughCells, fineCells = 20, 400
	// maxTracked bounds the pairs from which a kernel is chosen. All pairs then count in the fit.
	maxTracked = 1000
	maxRegions = 12
)

// Learn fits Φ to the pairs listed for each of the commands, given the named entries of its state. It reads
// the log's continuous commands if it has any, and otherwise fits a process to each named command. Pairs whose state is
// missing are left out. The header gives what the model has in common with other kinds.
func Learn(ctx context.Context, log *robotlog.Log, commands []string, pairs [][]int, stateNames []string, header model.Header) (*Model, error) {
	columns := make([]int, len(stateNames))
	for i, name := range stateNames {
		columns[i] = slices.Index(log.StateNames, name)
		if columns[i] < 0 {
			return nil, fmt.Errorf("the log has no state %q, only [%s]", name, strings.Join(log.StateNames, ", "))
		}
	}
	point := func(k int) []float64 {
		p := slices.Clone(log.Steps[k].Values)
		for _, c := range columns {
			p = append(p, log.Steps[k].State[c])
		}
		return p
	}
	pairs = slices.Clone(pairs)
	for c, ks := range pairs {
		pairs[c] = slices.DeleteFunc(slices.Clone(ks), func(k int) bool { return floats.HasNaN(point(k)) })
	}
	all := slices.Sorted(slices.Values(slices.Concat(pairs...)))
	if len(all) == 0 {
		return nil, fmt.Errorf("no training pair has a reading of all of the state [%s]: choose fewer entries with --state", strings.Join(stateNames, ", "))
	}
	for _, k := range all {
		if length := floats.Norm(point(k), 1); !(length < 1e100) {
			return nil, fmt.Errorf("the command or the state at frame %d is not a finite number: %v", k, point(k))
		}
	}

	header.Kind, header.Measure, header.Size, header.WrapX = Kind, "scatter", log.Size, log.WrapX
	m := &Model{header: header, parameters: parameters{
		Version: version, ValueNames: log.ValueNames, StateNames: stateNames, Lattice: newLattice(log.Size, log.WrapX, fineCells),
	}}
	for c, ks := range pairs {
		if len(ks) > 0 {
			m.Examples = append(m.Examples, example{commands[c], len(ks), typical(ks, point, len(log.ValueNames))})
		}
	}
	if len(log.ValueNames) > 0 {
		pairs = [][]int{all}
	}
	for _, ks := range pairs {
		if len(ks) == 0 {
			continue
		}
		f := &fitter{log: log, lattice: m.Lattice, pairs: ks, point: point}
		if err := f.fit(ctx); err != nil {
			return nil, err
		}
		m.Processes = append(m.Processes, f.process)
	}
	return m, nil
}

// typical returns the pairs' mean command, followed by the median of each entry of their state.
func typical(pairs []int, point func(k int) []float64, values int) gp.Point {
	result, column := point(pairs[0]), make([]float64, len(pairs))
	for d := range result {
		for i, k := range pairs {
			column[i] = point(k)[d]
		}
		slices.Sort(column) // so that the sum does not depend on the pairs' order
		result[d] = stats.Median(column)
		if d < values {
			result[d] = floats.Sum(column) / float64(len(column))
		}
	}
	return result
}

func (f *fitter) fit(ctx context.Context) error {
	noise, err := f.start(ctx)
	if err != nil {
		return err
	}
	sizes := pyramid(f.log.Size)
	sizes = sizes[min(1, len(sizes)-1):]
	rest := slices.Clone(f.process.Weights)
	// The first steps are the longest and the cheapest.
	for _, size := range slices.Concat([]frame.Size{sizes[0], sizes[0]}, sizes, sizes[len(sizes)-1:]) {
		if err := f.refine(ctx, size, rest, noise); err != nil {
			return err
		}
	}
	// Differences tell a displacement only while it is about a pixel, so they are measured on small frames.
	f.process.Tolerance = 0.6 * math.Sqrt(float64(f.log.Size.Pixels())/float64(sizes[0].Pixels()))
	return f.measureScatter(ctx, sizes[0])
}

// start makes a rough process from single pairs' flows, and returns its noise.
func (f *fitter) start(ctx context.Context) (noise float64, err error) {
	tracked := make([]int, min(len(f.pairs), maxTracked))
	points := make([]gp.Point, len(tracked))
	for i := range tracked {
		tracked[i] = f.pairs[i*len(f.pairs)/len(tracked)]
		points[i] = f.point(tracked[i])
	}
	rough := newLattice(f.log.Size, f.log.WrapX, roughCells)
	flows, err := track(ctx, f.log, tracked, rough)
	if err != nil {
		return 0, err
	}
	r, err := gp.Fit(ctx, points, len(f.log.ValueNames), flows)
	if err != nil {
		return 0, fmt.Errorf("fitting the Gaussian process: %w", err)
	}
	m, n := r.Basis.Len(), f.lattice.nodes()
	f.process = &process{Basis: r.Basis, Amplitude: r.Amplitude, Error: math.Sqrt2 * r.Error, Weights: make([]float64, 2*n*m)}
	finer, values := rough.atNodes(f.lattice), make([]float32, n)
	for j := range m {
		for axis := range 2 {
			finer.fill(values, r.Weights.RawRowView(j), axis)
			for node, value := range values {
				f.process.Weights[(2*node+axis)*m+j] = float64(value)
			}
		}
	}
	features := mat.NewDense(len(points), m, nil)
	for i, p := range points {
		features.SetRow(i, r.Basis.Features(p))
	}
	for _, i := range linalg.Farthest(features, min(maxRegions, 1+len(points)/20)) {
		f.process.Regions = append(f.process.Regions, region{features.RawRowView(i), make([]float64, n), make([]float64, n)})
	}
	return r.Noise, nil
}
