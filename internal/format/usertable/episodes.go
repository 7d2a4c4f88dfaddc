package usertable

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/diffeolab/internal/naming"
)

// The flags with which reinforcement learning marks an episode's last row, and its first.
var (
	endFlags   = []string{"done", "dones", "terminal", "terminals", "terminated", "truncated", "timeouts", "is last", "is terminal"}
	startFlags = []string{"episode starts", "is first"}
)

// numberEpisodes replaces such flags by a column of episodes. One also starts at each of the given rows.
func (t *Table) numberEpisodes(firstRows []int) {
	if t.Find("episode", "episode index", "episode id") != nil && firstRows == nil {
		return
	}
	for delay, names := range [][]string{startFlags, endFlags} {
		for _, name := range names {
			flags := t.Find(name)
			if flags == nil || flags.numbers == nil {
				continue
			}
			firstRows = append(firstRows, 0)
			for row, flag := range flags.numbers {
				if flag != 0 && !math.IsNaN(flag) {
					firstRows = append(firstRows, row+delay)
				}
			}
			t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c == flags })
		}
	}
	if firstRows == nil {
		return
	}
	starts := make([]float64, t.rows+1)
	for _, row := range firstRows {
		starts[row] = 1
	}
	if own := t.Find("episode"); own != nil {
		for row := 1; row < t.rows; row++ {
			if own.Text()[row] != own.Text()[row-1] {
				starts[row] = 1
			}
		}
		t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c == own })
	}
	t.Columns = append(t.Columns, &Column{Name: "episode", table: t, numbers: floats.CumSum(starts, starts)[:t.rows]})
}

// extend appends the rows of a table with the same typed columns.
func (t *Table) extend(next *Table) error {
	isSame := func(a, b *Column) bool {
		return a.Name == b.Name && a.Binary == b.Binary && (a.numbers == nil) == (b.numbers == nil)
	}
	if !slices.EqualFunc(t.Columns, next.Columns, isSame) {
		return fmt.Errorf("%s has %s, but the files before it have %s", next.Path, naming.List(next.Names()), naming.List(t.Names()))
	}
	first := t.rows
	t.rows, t.Notes = first+next.rows, slices.Compact(append(t.Notes, next.Notes...))
	if err := t.checkRoom(0); err != nil {
		return fmt.Errorf("%s: %w", t.Path, err)
	}
	for i, c := range t.Columns {
		more := next.Columns[i]
		c.text, c.numbers, c.whole = append(c.text, more.text...), append(c.numbers, more.numbers...), nil
		for _, part := range more.blobs {
			c.blobs = append(c.blobs, blobPart{first + part.first, part.read})
		}
	}
	return nil
}
