package search

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/plan/moves"
)

// Relations says which of a model's commands undo each other, and which commute. Two maps count as equal if they
// differ by less than half of the smallest command's motion.
type Relations struct {
	set              *moves.Set
	undoes, commutes map[[2]int]bool
}

// Relate compares every two usable commands.
func Relate(set *moves.Set) *Relations {
	r, equal := &Relations{set, map[[2]int]bool{}, map[[2]int]bool{}}, math.Inf(1)
	for _, move := range set.Usable {
		equal = min(equal, set.Moves[move].Length/2)
	}
	for _, a := range set.Usable {
		for _, b := range set.Usable {
			r.undoes[[2]int{a, b}] = set.Apart(moves.Plan{a, b}, nil) < equal
			r.commutes[[2]int{a, b}] = set.Apart(moves.Plan{a, b}, moves.Plan{b, a}) < equal
		}
	}
	return r
}

// Reduce cancels commands that undo each other, and sorts those that commute.
func (r *Relations) Reduce(plan moves.Plan) (reduced moves.Plan) {
	for _, move := range plan {
		first := len(reduced) // the earliest place that move can be brought to
		undone := func() bool { return first > 0 && r.undoes[[2]int{reduced[first-1], move}] }
		for first > 0 && !undone() && r.commutes[[2]int{reduced[first-1], move}] {
			first--
		}
		if undone() {
			reduced = slices.Delete(reduced, first-1, first)
			continue
		}
		for first < len(reduced) && reduced[first] <= move {
			first++
		}
		reduced = slices.Insert(reduced, first, move)
	}
	return reduced
}
