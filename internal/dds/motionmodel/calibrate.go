package motionmodel

import (
	"context"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/flow"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/numeric/texel"
)

const (
	// rehearsals is the number of left-out plans on which the look is fitted.
	rehearsals = 84
	// spotsPerFrame is about how many pixels of each predicted frame are kept for the fit.
	spotsPerFrame = 600
	// The scenery is the mean of so many frames of each fold, and has at most so many pixels.
	sceneryFrames, sceneryPixels = 40, 160 * 120
)

// A spot is a pixel of a left-out prediction.
type spot struct {
	reach    int
	haze     float32
	scale    float64 // of its row in the least squares
	inView   bool
	clues    [clues]float64
	layers   [layers][3]float32
	observed [3]float32
}

// calibrate fits the look to plans that the trials predict without having seen their fold.
func (l *learner) calibrate(ctx context.Context, trials []*trial) error {
	sceneries, err := l.fitScenery()
	if err != nil {
		return err
	}
	starts := l.readable(design{}, rehearsals)
	byPlan := make([][]spot, len(starts))
	err = parallel.ForWith(ctx, len(starts), l.newStage, func(s *stage, i int) (err error) {
		plan, t := l.planFrom(starts[i]), trials[0]
		if t.Recent && !plan[0].before.known() {
			t = trials[1]
		}
		steps, fold := min(2+i%(farthest-1), len(plan)), plan[0].fold
		byPlan[i], err = s.rehearse(plan[:steps], t.leavingOut(fold), sceneries[fold])
		return err
	})
	if err != nil {
		return err
	}
	spots := slices.Concat(byPlan...)
	for reach := range l.Look.Weights {
		if l.Look.Weights[reach], err = fitWeights(spots, reach); err != nil {
			return err
		}
	}
	l.easel.setLook(&l.Look)
	l.Look.Odds, err = fitOdds(l.easel.verdicts(spots))
	return err
}

// fitScenery sets the look's scenery, and returns the one that leaves out each fold.
func (l *learner) fitScenery() (without [folds][]texel.Texel, err error) {
	size := l.log.Size
	for size.Pixels() > sceneryPixels {
		size = flow.Half(size)
	}
	var sums [folds][]int
	var counts [folds]int
	for fold := range folds {
		sums[fold] = make([]int, 3*size.Pixels())
	}
	for _, s := range stats.Thin(l.samples, folds*sceneryFrames) {
		im, err := l.log.Image(s.frame)
		if err != nil {
			return without, err
		}
		for i, value := range im.Resize(size).WithChannels(3).Pix {
			sums[s.fold][i] += int(value)
		}
		counts[s.fold]++
	}
	meanWithout := func(left int) []byte {
		mean := frame.New(size, 3).Pix
		for i := range mean {
			var sum, count int
			for fold := range folds {
				if fold != left {
					sum, count = sum+sums[fold][i], count+counts[fold]
				}
			}
			mean[i] = uint8((sum + count/2) / count)
		}
		return mean
	}
	for fold := range folds {
		without[fold] = l.easel.enlarge(size, meanWithout(fold))
	}
	l.Look.Scenery, l.Look.ScenerySize = meanWithout(-1), size
	return without, nil
}

// A stage is one goroutine's space for rehearsals.
type stage struct {
	course        *course
	canvas        *canvas
	meter         *meter
	first, second *reader
}

func (l *learner) newStage() *stage {
	return &stage{l.newCourse(), l.easel.newCanvas(), newMeter(l.log.Size), newReader(l.log), newReader(l.log)}
}

// begin readies the stage for a plan from a sample's frame, which it returns. With recent, it measures again the flow
// that led there, since samples keep only a coarser one.
func (s *stage) begin(from sample, recent bool) (*predict.Picture, error) {
	first, err := s.first.read(from.frame)
	var last *flow.Field
	if err == nil && recent {
		var earlier *predict.Picture
		earlier, err = s.second.read(from.frame - 1)
		s.meter.See(earlier)
		s.meter.See(first)
		last = new(s.meter.Flow())
	}
	s.canvas.prepare(first, last)
	s.course.begin(from.before)
	return first, err
}

// rehearse returns spots of the frames predicted after a plan's first step, and after its last.
func (s *stage) rehearse(plan []sample, r *regression, mean []texel.Texel) (spots []spot, err error) {
	if _, err := s.begin(plan[0], r.Recent); err != nil {
		return nil, err
	}
	s.canvas.layers[scenery] = mean
	for step, next := range plan {
		s.course.step(r, next.input)
		if step > 0 && step < len(plan)-1 {
			continue
		}
		observed, err := s.second.read(next.frame + 1)
		if err != nil {
			return nil, err
		}
		s.canvas.trace(s.course)
		s.canvas.paint()
		spots = append(spots, s.canvas.spots(observed, next.frame)...)
	}
	return spots, nil
}

// spots samples the painted layers, at places that differ with the seed.
func (c *canvas) spots(observed *predict.Picture, seed int) []spot {
	c.measureContrast()
	spots := make([]spot, min(spotsPerFrame, c.size.Pixels()))
	for n := range spots {
		x := int(stats.Golden(seed*len(spots)+n) * float64(c.size.Width))
		y := int((float64(n) + stats.Golden(seed)) / float64(len(spots)) * float64(c.size.Height))
		i, cell := y*c.size.Width+x, y*c.lattice.Height/c.size.Height*c.lattice.Width+x*c.lattice.Width/c.size.Width
		spots[n] = spot{reach: c.reach, haze: c.phi.Texels[i][doubt], inView: c.inView(i), clues: c.cluesAt(cell)}
		spots[n].observed = [3]float32(observed.Pixels[i][:3])
		for layer, pixels := range c.layers {
			spots[n].layers[layer] = [3]float32(pixels[i][:3])
		}
	}
	// The score is a mean of frames' root mean squares, so a frame that is far off counts for less.
	squares := 1.0
	for i := range spots {
		miss := float64(spots[i].observed[1] - spots[i].layers[blurred][1])
		squares += miss * miss / float64(len(spots))
	}
	for i := range spots {
		spots[i].scale = math.Pow(squares, -0.25)
	}
	return spots
}
