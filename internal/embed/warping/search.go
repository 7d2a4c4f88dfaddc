package warping

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"

	"example.com/diffeolab/internal/embed/warping/prior"
	"example.com/diffeolab/internal/embed/warping/relax"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/parallel"
)

// A search chooses the settings that the options leave open, without any truth.
type search struct {
	*dataset
	loop bool
	best *trial
	// leastConfusion is that of the least confused trial so far.
	leastConfusion float64
}

// The flexible start suits a manifold that the series covers well. The stiff
// setting gives a nearly linear map, for a series that does not.
const (
	flexibleWidth, stiffWidth = 4, 14
	flexibleRidge, stiffRidge = 1e-6, 0.05
	// thin is the thickness below which patches show the manifold, not the noise.
	thin = 0.35
	// wideGap says that the prior and the basis do not explain the series.
	wideGap = 0.15
	// A map is surely one-to-one below the first confusion, and may well be folded above the second.
	clearlyOneToOne, doubtful = 0.05, 0.1
	// stride is the factor of one move: four of them change a setting fivefold.
	stride = 1.5
)

// choose returns the search that ended at the best trial.
func (d *dataset) choose(ctx context.Context) (*search, error) {
	s := &search{dataset: d, leastConfusion: math.Inf(1)}
	if err := s.explore(ctx); err != nil {
		return nil, err
	}
	s.considerStiff()
	if s.best == nil {
		return nil, errors.New("no smooth map of these readings has full rank at every sample: lower dim, or give more varied samples")
	}
	if around := s.findLoop(); around != nil {
		if d.Loops == Refuse {
			return nil, fmt.Errorf(`%w: set loops = "widen" to embed them in %d dimensions`, ErrLoop, d.Dim+1)
		}
		s.best, s.loop = around, true
	}
	return s, ctx.Err()
}

// setting returns a setting with the given defaults for what the options leave open.
func (d *dataset) setting(timeScale, width, ridge float64) Setting {
	s := Setting{d.Prior.TimeScale, 0, d.smoothing, cmp.Or(d.Ridge, ridge), d.Neighbours}
	if d.Prior.HasTimeScale() {
		s.TimeScale = cmp.Or(s.TimeScale, timeScale)
	}
	if d.Kernel == Gaussian {
		s.Width = cmp.Or(d.Width, width)
	}
	// A patch must hold several passes of the path, and a blur makes each pass longer.
	const typical = 2000 // samples; a longer series passes each place more often
	passes := max(1, 3*d.smoothing*typical/float64(max(d.points.RawMatrix().Rows, typical)))
	neighbours := int(passes * float64(max(20, len(d.pool)/100, 5*d.Dim)))
	if d.Dim == 1 { // samples lie far denser on a curve
		neighbours = max(neighbours, len(d.pool)/25)
	}
	s.Neighbours = cmp.Or(s.Neighbours, max(min(neighbours, len(d.pool)/3), 2*d.Dim+2))
	return s
}

func (d *dataset) flexible() Setting { return d.setting(1, flexibleWidth, flexibleRidge) }

// stiff grows more so with the noise, and averages over more of the series.
func (d *dataset) stiff() Setting {
	s := d.setting(2, stiffWidth, max(stiffRidge, d.noise))
	if d.Neighbours == 0 {
		s.Neighbours = max(s.Neighbours, int(d.noise*float64(len(d.pool))))
	}
	return s
}

// explore walks from the flexible start along one choice at a time. It leaves
// best nil if the start has no solution.
func (s *search) explore(ctx context.Context) error {
	first, err := s.try(s.flexible(), nil)
	if errors.Is(err, relax.ErrSingular) || errors.Is(err, linalg.ErrNotPositive) {
		return nil
	} else if err != nil {
		return err
	}
	s.record(first)
	s.best = first
	if s.Prior.Kind == prior.Independent {
		return nil // its relaxation is never tight, so the gap cannot guide a search
	}
	unsettled := func() bool { return s.best.gap > tight || s.best.confusion > clearlyOneToOne }
	if s.Smoothing == nil && s.Prior.HasTimeScale() && s.noise < Unordered && unsettled() {
		s.walk(ctx, func(c *Setting) { c.Smoothing = max(0.75, stride*c.Smoothing) })
	}
	if s.Prior.HasTimeScale() && s.Prior.TimeScale == 0 {
		s.walk(ctx, func(c *Setting) { c.TimeScale *= stride }, func(c *Setting) { c.TimeScale /= stride })
	}
	if s.Kernel == Gaussian && s.Width == 0 {
		s.walk(ctx, func(c *Setting) { c.Width *= stride }, func(c *Setting) { c.Width /= stride })
	}
	if s.Neighbours == 0 && s.best.gap > 10*tight {
		s.walk(ctx, func(c *Setting) { c.Neighbours = max(c.Neighbours, min(2*c.Neighbours, len(s.pool)/3)) })
	}
	if s.Ridge == 0 && s.best.confusion > doubtful {
		s.walk(ctx, func(c *Setting) { c.Ridge *= 100 })
	}
	return ctx.Err()
}

// walk tries each move from the best setting, and repeats the one that helps most while it helps.
func (s *search) walk(ctx context.Context, moves ...func(*Setting)) {
	const (
		maxMoves   = 4
		worthwhile = 0.003 // a smaller fall in cost is not worth another trial
	)
	for range maxMoves {
		if s.best.gap < worthwhile && s.best.confusion < clearlyOneToOne {
			return // nothing is left to gain
		}
		from, trials := s.best, make([]*trial, len(moves))
		attempt := func(i int) {
			setting := from.Setting
			moves[i](&setting)
			if setting != from.Setting && ctx.Err() == nil {
				trials[i] = s.attempt(setting, from)
			}
		}
		short := !s.long()
		if short {
			parallel.Each(len(moves), attempt)
		}
		taken := -1
		for i := range moves {
			if !short {
				attempt(i)
			}
			if s.record(trials[i]) && trials[i].cost() < min(from.cost()-worthwhile, s.best.cost()) {
				s.best, taken = trials[i], i
			}
			trials[i] = nil
		}
		if taken < 0 {
			return
		}
		moves = moves[taken : taken+1]
	}
}

// long reports a series whose features are so large that the search must hold few sets at once.
func (s *search) long() bool { return s.points.RawMatrix().Rows > 20_000 }

// attempt is try for a setting that the search can do without: it returns nil if that has no solution.
func (s *search) attempt(setting Setting, earlier *trial) *trial {
	if s.long() {
		runtime.GC() // or the last loser's features would still count towards the peak
	}
	t, err := s.try(setting, earlier)
	if err != nil {
		return nil
	}
	return t
}

// record notes a trial's confusion, and reports whether there is a trial.
func (s *search) record(t *trial) bool {
	if t != nil {
		s.leastConfusion = min(s.leastConfusion, t.confusion)
	}
	return t != nil
}

func (s *search) unexplained(t *trial) bool {
	return t.gap > wideGap && s.Prior.Kind != prior.Independent
}

// considerStiff guards against collapse. A doubtful flexible map must be less
// confused than a stiff one, and far less if its gap is wide, since it may only
// have memorised the path. If the winner is still much worse than the principal
// components, one patch spans all samples, which keeps the map close to them.
func (s *search) considerStiff() {
	flexible := s.best
	if flexible == nil || flexible.Setting != s.stiff() &&
		(flexible.patches.thickness > thin || s.unexplained(flexible) || flexible.confusion > doubtful) {
		stiff := s.attempt(s.stiff(), flexible)
		if s.record(stiff) && (flexible == nil || stiff.confusion < flexible.confusion ||
			s.unexplained(flexible) && 0.6*stiff.confusion < flexible.confusion) {
			s.best = stiff
		}
	}
	principal := s.meter.confusion(linalg.Columns(s.meter.readings, 0, s.Dim))
	if s.Neighbours == 0 && (s.best == nil || s.best.confusion > 1.5*principal+clearlyOneToOne) {
		setting := s.stiff()
		setting.Neighbours = len(s.pool)
		if global := s.attempt(setting, s.best); s.record(global) && (s.best == nil || global.confusion < s.best.confusion) {
			s.best = global
		}
	}
}
