package hybrid

import (
	"context"
	"errors"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/embed/warpmodel"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// maxStarts bounds the plans on which a blend is fitted.
const maxStarts = 200

// Learn blends a DDS with a warping model that was learned from the same pairs of the log. It reads only training
// frames: those that were held back from the warping's validation model.
func Learn(ctx context.Context, log *robotlog.Log, maps *model.Model, fit *warpmodel.Fit) (*Model, error) {
	if !slices.Equal(maps.Commands(), fit.Model.Commands) {
		return nil, errors.New("the DDS and the warping model have different commands")
	}
	validation, err := fit.ValidationModel()
	if err != nil {
		return nil, err
	}
	dds := predict.FromMaps(maps, predict.Composed)
	byStart := make([][]trial, min(len(fit.HeldBack), maxStarts))
	newBoth := func() both { return both{dds.NewRollout(), validation.Follow()} }
	err = parallel.ForWith(ctx, len(byStart), newBoth, func(b both, i int) (err error) {
		byStart[i], err = b.follow(log, fit.HeldBack[i*len(fit.HeldBack)/len(byStart):])
		return err
	})
	if err != nil {
		return nil, err
	}
	m := &Model{maps: maps, warping: fit.Model}
	for h := range warpmodel.Horizon {
		var trials []trial
		for _, horizons := range byStart {
			if h < len(horizons) {
				trials = append(trials, horizons[h].withAllFrames())
			}
		}
		if len(trials) > 0 {
			m.blend = append(m.blend, fitRule(trials))
		}
	}
	return m, nil
}

// withAllFrames corrects a trial for the frames that the validation model lacked. The part of warping's error that
// the maps do not share is taken to fall in proportion as frames are added.
func (t trial) withAllFrames() trial {
	for class, m := range t.byClass {
		if m.warping > m.both && m.maps > m.both {
			t.byClass[class].warping = m.warping - (1-warpmodel.FitShare)*(m.warping-max(m.both, 0))
		}
	}
	return t
}

// follow returns a trial for each step of the plan that begins at pairs[0], for as long as the pairs are consecutive.
func (b both) follow(log *robotlog.Log, pairs []int) ([]trial, error) {
	im, err := log.Image(pairs[0])
	if err != nil {
		return nil, err
	}
	b.start(predict.PictureOf(im, log.Masked))
	var horizons []trial
	observed := make([]texel.Reading, log.Size.Pixels())
	for h, k := range pairs[:min(len(pairs), warpmodel.Horizon)] {
		if k != pairs[0]+h {
			break
		}
		if err := errors.Join(b.step(predict.Action{Command: log.Steps[k].Command}), log.Frame(k+1, im.Pix)); err != nil {
			return nil, err
		}
		predict.Read(observed, im, log.Masked)
		sums := compare(b.dds.Picture().Pixels, b.warping.Picture().Pixels, observed)
		horizons = append(horizons, trial{b.warping.Novelty(), sums})
	}
	return horizons, nil
}

func compare(moved, decoded []texel.Texel, observed []texel.Reading) (sums [classes]moments) {
	for i, seen := range observed {
		if seen[texel.Certainty] == 0 {
			continue
		}
		var maps, warping, both float32
		for c := range texel.Certainty {
			a, b := moved[i][c]-float32(seen[c]), decoded[i][c]-float32(seen[c])
			maps, warping, both = maps+a*a, warping+b*b, both+a*b
		}
		sum := &sums[classOf(moved[i][texel.Certainty])]
		*sum = moments{sum.maps + float64(maps), sum.warping + float64(warping), sum.both + float64(both), sum.count + 3}
	}
	return sums
}
