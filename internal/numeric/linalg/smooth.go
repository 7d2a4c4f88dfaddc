package linalg

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Smooth blurs each column of x in time with a Gaussian of sigma rows, cut off
// at four sigma. No blur crosses from one episode to another: near an end the
// remaining weights are scaled to sum to 1. With sigma 0 it returns x itself.
func Smooth(x *mat.Dense, episode []int, sigma float64) *mat.Dense {
	if sigma <= 0 {
		return x
	}
	n, cols := x.Dims()
	weight := BlurWeights(min(sigma, 100*float64(n)))
	out := mat.NewDense(n, cols, nil)
	for _, e := range Episodes(n, episode) {
		ForBlocks(e.Len(), 1024, func(s Span) {
			const step = 2 * tileRows
			buffer := make([]float64, step*(step+2*len(weight)))
			for at := e.Start + s.Start; at < e.Start+s.End; at += step {
				rows := Span{at, min(at+step, e.Start+s.End)}
				reach := Span{max(e.Start, rows.Start-len(weight)+1), min(e.End, rows.End+len(weight)-1)}
				AddMul(RowSpan(out, rows), blurBand(buffer, rows, reach, weight), RowSpan(x, reach))
			}
		})
	}
	return out
}

// blurBand writes into buffer the share that each of the rows takes of each row in reach.
func blurBand(buffer []float64, rows, reach Span, weight []float64) *mat.Dense {
	band := mat.NewDense(rows.Len(), reach.Len(), buffer[:rows.Len()*reach.Len()])
	band.Zero()
	for i := rows.Start; i < rows.End; i++ {
		shares, centre := band.RawRowView(i-rows.Start), i-reach.Start
		copy(shares[centre:], weight)
		for k := range min(centre+1, len(weight)) {
			shares[centre-k] = weight[k]
		}
		floats.Scale(1/floats.Sum(shares), shares)
	}
	return band
}

// WeightedMean sets dst to the mean of the rows of an episode around row i, with weight[k] on those k rows away.
func WeightedMean(dst []float64, x *mat.Dense, episode Span, i int, weight []float64) {
	clear(dst)
	total := 0.0
	for j := max(episode.Start, i-len(weight)+1); j < min(episode.End, i+len(weight)); j++ {
		w := weight[max(i-j, j-i)]
		floats.AddScaled(dst, w, x.RawRowView(j))
		total += w
	}
	floats.Scale(1/total, dst)
}

// BlurWeights returns the weights that Smooth gives to rows 0, 1, 2 ... away, before scaling.
func BlurWeights(sigma float64) []float64 {
	weight := make([]float64, int(4*sigma+0.5)+1)
	for i := range weight {
		weight[i] = math.Exp(-0.5 * (float64(i) / sigma) * (float64(i) / sigma))
	}
	return weight
}
