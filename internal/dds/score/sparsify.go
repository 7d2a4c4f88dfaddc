package score

import (
	"math"
	"sync/atomic"

	"example.com/diffeolab/internal/numeric/texel"
)

// A Sparsification ranks the pixels of many predictions, to show how the error falls as the worst are removed.
// Its sums are of integers, so they do not depend on the order of the predictions.
type Sparsification struct {
	// ByCertainty removes the least certain pixels first. ByError removes the worst first, which no ranking can beat.
	ByCertainty, ByError Ranking
}

// A Ranking sorts pixels into 1024 ranks, of which the first is kept longest.
type Ranking [1024]struct{ pixels, squares atomic.Int64 }

// squareUnit is the fraction of a squared grey level in which errors are summed.
const squareUnit = 1.0 / 64

// Add takes in a prediction. It is safe for concurrent use.
func (s *Sparsification) Add(predicted []texel.Texel, observed []texel.Reading) {
	const last = len(Ranking{}) - 1
	var byCertainty, byError [last + 1]struct{ pixels, squares int64 }
	for i, p := range predicted {
		seen := observed[i]
		if seen[texel.Certainty] == 0 {
			continue
		}
		red, green, blue := p[0]-float32(seen[0]), p[1]-float32(seen[1]), p[2]-float32(seen[2])
		square := float64(float32(red*red)+float32(green*green)+float32(blue*blue)) / 3
		doubt := &byCertainty[min(max(int((1-p[texel.Certainty])*float32(last)), 0), last)]
		miss := &byError[min(int(math.Sqrt(square)/255*float64(last)), last)]
		doubt.pixels, doubt.squares = doubt.pixels+1, doubt.squares+int64(square/squareUnit)
		miss.pixels, miss.squares = miss.pixels+1, miss.squares+int64(square/squareUnit)
	}
	for rank := range byError {
		s.ByCertainty[rank].pixels.Add(byCertainty[rank].pixels)
		s.ByCertainty[rank].squares.Add(byCertainty[rank].squares)
		s.ByError[rank].pixels.Add(byError[rank].pixels)
		s.ByError[rank].squares.Add(byError[rank].squares)
	}
}

// RMSE is that of the pixels that remain when a share is removed. Those of one rank are removed evenly.
func (r *Ranking) RMSE(removed float64) float64 {
	var kept, squares float64
	for rank := range r {
		kept += (1 - removed) * float64(r[rank].pixels.Load())
	}
	for rank, left := 0, kept; rank < len(r) && left > 0; rank++ {
		if pixels := float64(r[rank].pixels.Load()); pixels > 0 {
			squares += min(1, left/pixels) * float64(r[rank].squares.Load())
			left -= pixels
		}
	}
	return math.Sqrt(squares*squareUnit/kept) / 255
}
