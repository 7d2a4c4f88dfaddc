package ros

import (
	"cmp"
	"math"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros/bag"
	"example.com/diffeolab/internal/format/ros/msg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// table collects the times, places and some fields of a topic's messages.
type table struct {
	rows    []row
	columns map[string]*recording.Column // indexed by row.stored; short if the last messages lack the field
	grows   bool                         // every new field gets a column
	leaves  msg.Leaves
}

type row struct {
	recorded, stamp int64 // in nanoseconds; stamp is the header's, or 0
	stored          int   // the row's index before sorting
	index           int   // the message's place in the bag
	at              bag.Location
	source          *bag.Topic
}

func newTable(paths []string) *table {
	t := &table{columns: map[string]*recording.Column{}}
	for _, path := range paths {
		t.columns[path] = &recording.Column{}
	}
	t.leaves = msg.Leaves{Named: true, Visit: t.store}
	return t
}

func (t *table) add(m bag.Message, value msg.Value, maxArray int) {
	if t.grows || len(t.columns) > 0 {
		t.leaves.MaxArray = maxArray
		t.leaves.Walk(value)
	}
	t.rows = append(t.rows, row{m.Time, value.Stamp(), len(t.rows), m.Index, m.At, m.Topic})
}

func (t *table) store(path []byte, leaf msg.Value) {
	column := t.columns[string(path)]
	if column == nil {
		if !t.grows || len(t.columns) >= maxFields {
			return
		}
		column = &recording.Column{}
		t.columns[string(path)] = column
	}
	if !leaf.IsText() {
		column.Numbers = append(resized(column.Numbers, len(t.rows), math.NaN()), leaf.Number())
		return
	}
	text := leaf.Text()
	if n := len(column.Text); n > 0 && column.Text[n-1] == text {
		text = column.Text[n-1] // share the memory of a frame's or joint's name
	}
	column.Text = append(resized(column.Text, len(t.rows), ""), text)
}

func resized[T any](values []T, n int, missing T) []T {
	for len(values) < n {
		values = append(values, missing)
	}
	return values[:n]
}

// sort puts the rows in order of recording, since chunks and split files need not be.
func (t *table) sort(c *clock) {
	if t != nil {
		slices.SortStableFunc(t.rows, func(a, b row) int {
			return cmp.Or(c.run(a)-c.run(b), cmp.Compare(a.recorded, b.recorded))
		})
	}
}

// interleaved reports whether the sorted rows keep switching between files, as those of a split recording do not.
func (t *table) interleaved() bool {
	switches, last := 0, 0
	for i, r := range t.rows {
		last = max(last, r.at.File())
		if i > 0 && r.at.File() != t.rows[i-1].at.File() {
			switches++
		}
	}
	return switches > 5*last
}

// stampsAgree reports whether the headers' stamps are on the recorder's clock:
// they rise within each run, and stay within a second of it. They are then the better times,
// free of the delays of transport.
func (t *table) stampsAgree(c *clock) bool {
	near := 0
	for i, r := range t.rows {
		if i > 0 && (c.since(r.stamp, c.run(r)) <= c.since(t.rows[i-1].stamp, c.run(t.rows[i-1])) || r.stamp == 0) {
			return false
		}
		if time.Duration(r.recorded-r.stamp).Abs() < time.Second {
			near++
		}
	}
	return 10*near > 9*len(t.rows) && t.rows[0].stamp != 0
}

func (t *table) samples(c *clock, paths []string) recording.Samples {
	s := recording.Samples{Count: len(t.rows)}
	s.Times = lists.Map(t.rows, func(r row) time.Duration { return c.since(r.recorded, c.run(r)) })
	if t.stampsAgree(c) {
		s.Times = lists.Map(t.rows, func(r row) time.Duration { return c.since(r.stamp, c.run(r)) })
		s.Delay = stats.Median(lists.Map(t.rows, func(r row) time.Duration { return time.Duration(r.recorded - r.stamp) }))
	}
	if len(c.resets) > 0 {
		s.Episodes = lists.Map(t.rows, c.run)
	}
	s.Columns = lists.Map(paths, func(path string) recording.Column { return t.column(path, stats.Indices(len(t.rows))) })
	return s
}

// column returns a field's values in the given rows. Row −1 has none.
func (t *table) column(path string, rows []int) recording.Column {
	column := t.columns[path]
	if column == nil {
		column = &recording.Column{}
	}
	if column.Text != nil {
		return recording.Column{Text: gather(t.rows, column.Text, rows, "")}
	}
	return recording.Column{Numbers: gather(t.rows, column.Numbers, rows, math.NaN())}
}

func gather[T any](all []row, values []T, rows []int, missing T) []T {
	gathered := make([]T, len(rows))
	for i, r := range rows {
		gathered[i] = missing
		if r >= 0 && all[r].stored < len(values) {
			gathered[i] = values[all[r].stored]
		}
	}
	return gathered
}
