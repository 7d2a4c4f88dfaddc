package experiment

import (
	"encoding/binary"
	"slices"

	"example.com/diffeolab/pipeline"
)

// An axis is a dimension of a sweep. Stages downstream share the same *axis,
// which is how two inputs are known to have an ancestor in common.
type axis struct {
	stage  *Stage // that introduced it
	key    string // a setting, or the role of a union
	union  bool   // its values are the names of stages
	pinned bool   // an override chose its values
	values []pipeline.Value
	index  map[string]int32 // of values, by text
}

func (a *axis) intern(v pipeline.Value) int32 {
	if a.index == nil {
		a.index = map[string]int32{}
	}
	if _, known := a.index[v.Text]; !known {
		a.index[v.Text] = int32(len(a.values))
		a.values = append(a.values, v)
	}
	return a.index[v.Text]
}

func (a *axis) name() string { return a.stage.Name + "." + a.key }

// A point holds an index into the values of each of some axes.
type point []int32

// absent is a point's index on an axis that its member of a union lacks. It
// agrees with every value.
const absent = -1

func values(axes []*axis, names []string, at point) []pipeline.Value {
	var list []pipeline.Value
	for i, a := range axes {
		if at[i] != absent {
			v := a.values[at[i]]
			v.Name = names[i]
			list = append(list, v)
		}
	}
	return list
}

// A projection says, for each of some axes, where another list has it.
type projection []int

func project(onto, from []*axis) projection {
	columns := make(projection, len(onto))
	for i, a := range onto {
		columns[i] = slices.Index(from, a)
	}
	return columns
}

func (p projection) of(at point) point {
	projected := make(point, len(p))
	for i, column := range p {
		projected[i] = absent
		if column >= 0 {
			projected[i] = at[column]
		}
	}
	return projected
}

func merged[T comparable](a, b []T) []T {
	all := slices.Clone(a)
	for _, x := range b {
		if !slices.Contains(all, x) {
			all = append(all, x)
		}
	}
	return all
}

// A relation is a list of points on common axes.
type relation struct {
	axes    []*axis
	rows    []row
	names   []string       // of axes, in one role
	pointOf map[*Job]point // of each input, in one role
}

type row struct {
	at   point
	jobs []*Job // one for each role that has been joined in
}

// join pairs the rows that agree on the axes that a and b share. It returns nil
// rather than make more than limit rows.
func join(a, b *relation, limit int) *relation {
	m := newMatcher(b, a.axes)
	partners := make([][]int, len(a.rows))
	size := 0
	for i, r := range a.rows {
		partners[i] = m.match(r.at)
		size += len(partners[i])
		if size > limit {
			return nil
		}
	}
	joined := &relation{axes: merged(a.axes, b.axes), rows: make([]row, 0, size)}
	fromA, fromB := project(joined.axes, a.axes), project(joined.axes, b.axes)
	for i, left := range a.rows {
		for _, partner := range partners[i] {
			right := b.rows[partner]
			at := fromA.of(left.at)
			for column, index := range fromB.of(right.at) {
				at[column] = max(at[column], index)
			}
			joined.rows = append(joined.rows, row{at, slices.Concat(left.jobs, right.jobs)})
		}
	}
	return joined
}

// A matcher finds the rows of a relation that agree with a point. Points fall
// into a few patterns by which axes they lack; for each pair of patterns there
// is a hash index on the axes that both have.
type matcher struct {
	probe   projection
	points  []point                        // the rows, on the shared axes
	groups  map[string][]int               // rows by pattern
	indexes map[[2]string]map[string][]int // by the patterns of the probe and the group
}

func newMatcher(r *relation, probeAxes []*axis) *matcher {
	shared := slices.DeleteFunc(slices.Clone(r.axes), func(a *axis) bool { return !slices.Contains(probeAxes, a) })
	m := &matcher{probe: project(shared, probeAxes), groups: map[string][]int{}, indexes: map[[2]string]map[string][]int{}}
	own := project(shared, r.axes)
	for i, row := range r.rows {
		at := own.of(row.at)
		m.points = append(m.points, at)
		m.groups[at.pattern()] = append(m.groups[at.pattern()], i)
	}
	return m
}

// match returns row numbers in order. The caller must not modify them.
func (m *matcher) match(at point) []int {
	at = m.probe.of(at)
	var rows []int
	for pattern, group := range m.groups {
		pair := [2]string{at.pattern(), pattern}
		if m.indexes[pair] == nil {
			index := map[string][]int{}
			for _, i := range group {
				key := m.points[i].keyWhereBoth(at)
				index[key] = append(index[key], i)
			}
			m.indexes[pair] = index
		}
		found := m.indexes[pair][at.keyWhereBoth(m.points[group[0]])]
		if len(m.groups) == 1 {
			return found
		}
		rows = append(rows, found...)
	}
	slices.Sort(rows)
	return rows
}

func (p point) pattern() string {
	pattern := make([]byte, len(p))
	for i, index := range p {
		if index != absent {
			pattern[i] = 1
		}
	}
	return string(pattern)
}

func (p point) keyWhereBoth(other point) string {
	var key []byte
	for i, index := range p {
		if index != absent && other[i] != absent {
			key = binary.LittleEndian.AppendUint32(key, uint32(index))
		}
	}
	return string(key)
}
