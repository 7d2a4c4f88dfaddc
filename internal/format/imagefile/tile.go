package imagefile

import (
	"math"
	"sync"
)

// A tile is 4×4 pixels of a halved JPEG image. It is the sum of a block's
// coefficients times their cosine patterns. Most coefficients are zero, so
// adding up the others is quicker than a fast transform.

const (
	tileSide = blockSide / 2
	// patternBits is the precision of a pattern. Its values are within ±1/4, so they fit in 16 bits.
	patternBits = 16
	// midGrey is what a tile's sums start from, with a half for rounding.
	midGrey = 128<<patternBits + 1<<(patternBits-1)
)

// term is a coefficient, with its place in the zigzag order.
type term struct {
	value int16
	place uint16
}

// tileBasis has each coefficient's pattern. A zero beside each value makes it as wide as a term.
type tileBasis [64][tileSide * tileSide]struct{ value, _ int16 }

// The parts of a block that a tile can show along one axis.
const wholeBlock, firstHalf, secondHalf, blockParts = 0, 1, 2, 3

// partOf says what a block gives to a coded unit's first or second tile. A subsampled one is already at half size.
func partOf(tile int, subsampled bool) int {
	if subsampled {
		return firstHalf + tile
	}
	return wholeBlock
}

// cosine is the value of a frequency at pixel i of a tile that shows a part of the block.
func cosine(frequency, part, i int) float64 {
	at := func(sample int) float64 {
		if frequency == 0 {
			return math.Sqrt(1.0 / blockSide)
		}
		return math.Cos(float64((2*sample+1)*frequency)*math.Pi/(2*blockSide)) / 2
	}
	if part == wholeBlock {
		return (at(2*i) + at(2*i+1)) / 2
	}
	return at((part-firstHalf)*tileSide + i)
}

// zigzag lists the frequencies, down and across, in the order in which they are coded.
func zigzag() (order [][2]int) {
	for sum := range 2*blockSide - 1 {
		for step := range sum + 1 {
			down, across := step, sum-step
			if sum%2 == 0 {
				down, across = across, down
			}
			if max(down, across) < blockSide {
				order = append(order, [2]int{down, across})
			}
		}
	}
	return order
}

// tileBases has a basis for each part of a block, down and across.
var tileBases = sync.OnceValue(func() *[blockParts][blockParts]tileBasis {
	var bases [blockParts][blockParts]tileBasis
	for place, frequency := range zigzag() {
		for parts := range blockParts * blockParts {
			down, across := parts/blockParts, parts%blockParts
			pattern := &bases[down][across][place]
			for i := range pattern {
				value := cosine(frequency[0], down, i/tileSide) * cosine(frequency[1], across, i%tileSide)
				pattern[i].value = int16(math.Round(value * (1 << patternBits)))
			}
		}
	}
	return &bases
})

// paintTilePlainly writes a tile's rows into pix, stride apart.
func paintTilePlainly(pix []uint8, stride int, terms []term, basis *tileBasis) {
	for y := range tileSide {
		var a, b, c, d int32 = midGrey, midGrey, midGrey, midGrey
		for _, t := range terms {
			value, pattern := int32(t.value), basis[t.place%64][y*tileSide:][:tileSide]
			a += value * int32(pattern[0].value)
			b += value * int32(pattern[1].value)
			c += value * int32(pattern[2].value)
			d += value * int32(pattern[3].value)
		}
		row := pix[y*stride:][:tileSide]
		row[0], row[1], row[2], row[3] = greyLevel(a), greyLevel(b), greyLevel(c), greyLevel(d)
	}
}

func greyLevel(sum int32) uint8 { return uint8(min(255, max(0, sum>>patternBits))) }
