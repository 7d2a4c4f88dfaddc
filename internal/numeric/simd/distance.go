package simd

import (
	"math"
	"slices"
)

// A Cost is a distance above a rank, so that the least of some costs also settles their ties.
type Cost uint64

const rankBits = 28

// NoCost is above every cost.
const NoCost Cost = math.MaxUint64

// Distance returns the sum of absolute differences.
func (c Cost) Distance() uint64 { return uint64(c >> rankBits) }

// Rank returns the number that the cost started from.
func (c Cost) Rank() int { return int(c & (1<<rankBits - 1)) }

// WithRank returns the same distance above the rank of another cost.
func (c Cost) WithRank(other Cost) Cost { return c - Cost(c.Rank()) + Cost(other.Rank()) }

// longestTarget keeps a distance within 21 bits, so that three share a word.
const longestTarget = 8192

// A Grid lists the sources to compare with one target. That of row i and column j is the pixel
// Rows[i] + Columns[j], and its cost is Costs[i*Pitch+j].
type Grid struct {
	Rows, Columns []uint32
	Costs         []Cost
	Pitch         int
}

// check returns the largest row and column.
func (g *Grid) check(target []byte) (lastRow, lastColumn int) {
	require(aligned(len(target)) && len(target) <= longestTarget && len(g.Rows) > 0 && len(g.Columns) > 0 &&
		g.Pitch >= 0 && (len(g.Rows)-1)*g.Pitch+len(g.Columns) <= len(g.Costs))
	return int(slices.Max(g.Rows)), int(slices.Max(g.Columns))
}

// AddDistances adds to each cost the L1 distance between target and as many bytes of sources, whose
// pixels lie stride bytes apart. It returns the least of those costs. The grid must not be empty.
func (g *Grid) AddDistances(target, sources []byte, stride int) Cost {
	row, column := g.check(target)
	require(stride >= 0 && (row+column)*stride+len(target) <= len(sources))
	return active.distances(g, target, sources, stride)
}

func distancesPlain(g *Grid, target, sources []byte, stride int) Cost {
	return g.addEach(func(row, column int) (sum int) {
		for k, value := range sources[(row+column)*stride:][:len(target)] {
			sum += distance(value, target[k])
		}
		return sum
	})
}

func (g *Grid) addEach(measure func(row, column int) int) Cost {
	least := NoCost
	for i, row := range g.Rows {
		for j, column := range g.Columns {
			g.Costs[i*g.Pitch+j] += Cost(measure(int(row), int(column))) << rankBits
			least = min(least, g.Costs[i*g.Pitch+j])
		}
	}
	return least
}

func distance(a, b byte) int {
	d := int(a) - int(b)
	return max(d, -d)
}

// AddBlendedDistances is AddDistances for columns that count subpixels, and so fall between the pixels of sources.
// Each pixel is as long as target, and sources must reach one pixel beyond the whole part of every position.
func (g *Grid) AddBlendedDistances(target, sources []byte, slopes Slopes) Cost {
	row, column := g.check(target)
	end := (row + column/Subpixels + 1) * len(target)
	require(end <= len(slopes) && end+len(target) <= len(sources))
	return active.blendedDistances(g, target, sources, slopes)
}

// A blend starts from the nearer pixel, so that its step fits in a byte. Only from 0 halfway to 255 does
// it not, and the result is then 127 where Blend gives 128.
func blendedDistancesPlain(g *Grid, target, sources []byte, slopes Slopes) Cost {
	return g.addEach(func(row, column int) (sum int) {
		nearer := (column + Subpixels/2 - 1) / Subpixels
		weight := int16((column - nearer*Subpixels) * (GainScale / Subpixels))
		from, slope := sources[(row+nearer)*len(target):], slopes[(row+column/Subpixels)*len(target):]
		for k, value := range target {
			sum += distance(value, from[k]+byte(min(scale(slope[k], weight), math.MaxInt8)))
		}
		return sum
	})
}
