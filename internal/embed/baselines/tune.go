package baselines

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// searchLandmarks keeps the search quick. The winner is then tried with as
// many as a long series has by default.
const searchLandmarks = 64

// searchNodes bounds the graphs that are tried. Larger ones cost more, and do no better.
const searchNodes = 4000

// An axis is one setting's values, in rising order.
type axis struct {
	values []float64
	start  int
	set    func(s *Settings, value float64)
}

// Smoothings returns the blurs that a search tries, with one more among them.
func Smoothings(extra float64) []float64 {
	sigmas := []float64{0, 1, 2, 3, 5, 8, 12, 20, extra}
	slices.Sort(sigmas)
	return slices.Compact(sigmas)
}

func axesOf(method Method, smoothing float64) []axis {
	sigmas := Smoothings(smoothing)
	blur := axis{sigmas, slices.Index(sigmas, smoothing), func(s *Settings, v float64) { s.Smoothing = v }}
	neighbours := axis{[]float64{4, 6, 9, 14, 22, 36, 60, 100, 160}, 3, func(s *Settings, v float64) { s.Neighbours = int(v) }}
	width := axis{[]float64{0.1, 0.18, 0.3, 0.5, 0.8, 1.3, 2, 4, 10}, 4, func(s *Settings, v float64) { s.Width = v }}
	lag := axis{[]float64{1, 2, 3, 5, 8, 12, 20, 32}, 2, func(s *Settings, v float64) { s.Lag = int(v) }}
	ridge := axis{[]float64{1e-6, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 1}, 4, func(s *Settings, v float64) { s.Ridge = v }}
	switch method {
	case KPCA:
		return []axis{width, blur}
	case TICA:
		return []axis{ridge, blur, lag}
	case KernelTICA:
		return []axis{width, blur, lag, ridge}
	case Isomap:
		return []axis{neighbours, blur}
	case STIsomap:
		return []axis{neighbours, blur,
			{[]float64{0, 1, 2, 4}, 0, func(s *Settings, v float64) { s.Window = int(v) }},
			{[]float64{1, 1.5, 3, 10, 100}, 0, func(s *Settings, v float64) { s.Common = v }},
			{[]float64{1, 1.5, 3, 10}, 0, func(s *Settings, v float64) { s.Adjacent = v }},
		}
	}
	return []axis{blur}
}

// A search remembers the best of the settings that it has tried.
type search struct {
	ctx     context.Context
	samples *Samples
	loss    func(*Model) float64
	axes    []axis
	start   Settings

	tried   map[Settings]bool
	best    *Model
	at      []int // the index of the best value on each axis
	least   float64
	failure error
}

// Tune fits s.Method in s.Dim dimensions at the settings whose model has
// the least loss. It tries a coarse grid of the first two settings, with
// s.Smoothing among them, and then steps up and down each setting's values from
// the best point until none moves. An exhaustive search goes on to try the whole
// of that grid with all landmarks and nodes, and walks again.
func Tune(ctx context.Context, samples *Samples, s Settings, exhaustive bool, loss func(*Model) float64) (*Model, error) {
	s.Landmarks, s.Nodes = max(searchLandmarks, 10*s.Dim), searchNodes
	h := &search{ctx: ctx, samples: samples, loss: loss, start: s, tried: map[Settings]bool{}, least: math.Inf(1)}
	h.axes = axesOf(s.Method, s.Smoothing)
	for _, a := range h.axes {
		h.at = append(h.at, a.start)
	}
	first, gridAxes := slices.Clone(h.at), min(2, len(h.axes))
	h.improves(first)
	coarse := []int{1, 4}
	if s.Smoothing > 0 { // noisy series may want wide blurs and neighbourhoods, which are slow to try
		coarse = append(coarse, 7)
	}
	h.tryGrid(first, gridAxes, coarse)
	for h.walk(false) {
	}
	h.start.Landmarks = DefaultLandmarks
	if s.Method == KernelTICA {
		h.start.Landmarks = ticaLandmarks
	}
	h.improves(h.at)
	if exhaustive {
		h.start.Landmarks, h.start.Nodes = 0, 0
		h.tryGrid(first, gridAxes, nil)
		for h.walk(true) {
		}
	}
	if h.best == nil || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), h.failure)
	}
	h.best.Complete(samples)
	return h.best, nil
}

// improves tries the settings at the given index on each axis, and keeps them if they are the best so far.
func (h *search) improves(point []int) bool {
	trial := h.start
	for i, a := range h.axes {
		a.set(&trial, a.values[point[i]])
	}
	if h.tried[trial] || h.ctx.Err() != nil {
		return false
	}
	h.tried[trial] = true
	model, err := fitSome(h.ctx, h.samples, trial)
	if err != nil {
		h.failure = cmp.Or(h.failure, err)
	} else if loss := h.loss(model); loss < h.least {
		h.best, h.least, h.at = model, loss, slices.Clone(point)
		return true
	}
	return false
}

// tryGrid varies the first few axes: over the given indices, or with nil over all.
func (h *search) tryGrid(point []int, axes int, only []int) {
	if axes == 0 {
		h.improves(point)
		return
	}
	for index := range slices.Backward(h.axes[axes-1].values) { // the most neighbours first, since they hold the fewer
		point[axes-1] = index
		if only == nil || slices.Contains(only, index) {
			h.tryGrid(point, axes-1, only)
		}
	}
}

// walk goes along each axis in both directions, for as long as it gains, and
// reports whether it moved. A patient walk looks past one step without gain.
func (h *search) walk(patient bool) (moved bool) {
	reach := 1
	if patient {
		reach = 2
	}
	for i, a := range h.axes {
		for _, direction := range []int{1, -1} {
			point := slices.Clone(h.at)
			for next := h.at[i] + direction; next >= 0 && next < len(a.values) && (next-h.at[i])*direction <= reach; next += direction {
				point[i] = next
				moved = h.improves(point) || moved
			}
		}
	}
	return moved
}
