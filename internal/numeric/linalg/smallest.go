package linalg

import (
	"math"

	"example.com/diffeolab/internal/numeric/lists"
)

// A picker finds the least entries of one row after another, in space that it reuses.
type picker struct {
	found, places, starts []int
	values                []float64
}

// fewEntries are inserted as they come. More would each be moved too often.
const fewEntries = 16

// smallest fills index and value with the least entries of row, in order, and the earlier of two equals first.
// It is quicker the nearer that guess, which lists as many different places, is to the answer.
func (p *picker) smallest(row []float64, guess, index []int, value []float64) {
	limit := math.Inf(-1)
	for _, j := range guess {
		limit = max(limit, row[j])
	}
	if len(index) <= fewEntries {
		insertSmallest(row, limit, index, value)
		return
	}
	p.sortRoughly(row, limit)
	insertSmallest(p.values, limit, index, value)
	for i, at := range index {
		index[i] = p.places[at]
	}
}

// sortRoughly sets values and places to the entries up to limit, by a counting sort into as many equal ranges.
func (p *picker) sortRoughly(row []float64, limit float64) {
	found, least := p.found[:0], limit
	for j, v := range row {
		if v <= limit {
			found = append(found, j)
			least = min(least, v)
		}
	}
	n := len(found)
	scale := float64(n) / max(limit-least, 1e-290) // which stays finite when all are equal
	rangeOf := func(j int) int { return min(int((row[j]-least)*scale), n-1) }
	p.found, p.starts = found, lists.Resized(p.starts, n+1)
	p.places, p.values = lists.Resized(p.places, n), lists.Resized(p.values, n)
	clear(p.starts)
	for _, j := range found {
		p.starts[rangeOf(j)+1]++
	}
	for i := range n {
		p.starts[i+1] += p.starts[i]
	}
	for _, j := range found {
		next := &p.starts[rangeOf(j)]
		p.places[*next], p.values[*next] = j, row[j]
		*next++
	}
}

// insertSmallest is smallest by insertion, given that enough entries are at most limit.
func insertSmallest(row []float64, limit float64, index []int, value []float64) {
	count, last := 0, len(index)-1
	for j, v := range row {
		if v > limit || count > last && v == limit {
			continue
		}
		at := min(count, last)
		for ; at > 0 && value[at-1] > v; at-- {
			index[at], value[at] = index[at-1], value[at-1]
		}
		index[at], value[at] = j, v
		count++
		if count > last {
			limit = value[last]
		}
	}
}
