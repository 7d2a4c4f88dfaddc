package score

import (
	"context"
	"sync"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

// MeanFrame returns the mean of a log's training frames at the given size, leaving out invalid readings.
func MeanFrame(ctx context.Context, log *robotlog.Log, size frame.Size) (*predict.Picture, error) {
	// Integer sums come out the same however the frames fall to the workers. 32 bits hold 16 million frames.
	type tally struct {
		frames *frameCache
		sums   [][4]uint32
	}
	var (
		tallies []*tally
		mu      sync.Mutex
	)
	newTally := func() *tally {
		t := &tally{(&source{log: log, size: size}).newCache(1), make([][4]uint32, size.Pixels())}
		mu.Lock()
		defer mu.Unlock()
		tallies = append(tallies, t)
		return t
	}
	err := parallel.ForWith(ctx, len(log.Steps), newTally, func(t *tally, k int) error {
		if log.Steps[k].Split != robotlog.Train {
			return nil
		}
		readings, err := t.frames.read(k)
		for i := range readings {
			if r, sum := &readings[i], &t.sums[i]; r[texel.Certainty] != 0 {
				sum[0], sum[1], sum[2], sum[3] = sum[0]+uint32(r[0]), sum[1]+uint32(r[1]), sum[2]+uint32(r[2]), sum[3]+1
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	mean := predict.NewPicture(size)
	for i := range mean.Pixels {
		var total [4]float64
		for _, t := range tallies {
			for c, sum := range t.sums[i] {
				total[c] += float64(sum)
			}
		}
		for c := range total {
			mean.Pixels[i][c] = float32(total[c] / max(total[texel.Certainty], 1))
		}
	}
	return mean, nil
}
