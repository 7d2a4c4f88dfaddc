// Package poses finds the columns that hold a pose, which is a position and an
// orientation, and turns successive poses into steps in the body's own frame.
package poses

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Column is a named series of numbers.
type Column struct {
	Name   string
	Values []float64
}

// Layout says which columns hold a pose, by their positions.
type Layout struct {
	// position is x, y and perhaps z, or nothing.
	position []int
	// orientation is a yaw; roll, pitch and yaw; a quaternion's x, y, z and w; or a matrix by rows.
	orientation []int
	// wraps says that the yaw jumps by a full turn, as only an angle does.
	wraps bool
}

// The forms of an orientation, by their numbers of columns.
const (
	yawOnly    = 1
	euler      = 3
	quaternion = 4
	matrix     = 9
)

// Columns lists the layout's columns in ascending order.
func (l Layout) Columns() []int {
	return slices.Sorted(slices.Values(slices.Concat(l.position, l.orientation)))
}

// IsSure reports whether the columns can only be a pose. Angles alone may as well be a joystick's axes.
func (l Layout) IsSure() bool {
	return len(l.position) > 0 || len(l.orientation) >= quaternion || l.wraps
}

// Form names the orientation's form, for a message.
func (l Layout) Form() string {
	return map[int]string{
		yawOnly: "a yaw", euler: "roll, pitch and yaw", quaternion: "a quaternion", matrix: "a rotation matrix",
	}[len(l.orientation)]
}

// Find recognises a pose by the columns' names or, failing that, by their numbers.
func Find(columns []Column) (Layout, bool) {
	if layout, found := byNames(columns); found {
		return layout, true
	}
	return byNumbers(columns)
}

// InOrder takes columns of any names for a yaw, or for x, y and yaw, or for x, y, z, roll, pitch and yaw.
func InOrder(count int) (Layout, bool) {
	layout, known := map[int]Layout{
		1: {orientation: []int{0}},
		3: {position: []int{0, 1}, orientation: []int{2}},
		6: {position: []int{0, 1, 2}, orientation: []int{3, 4, 5}},
	}[count]
	return layout, known
}

var (
	unitPattern = regexp.MustCompile(`\s[\[(].*[\])]$`)
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|[0-9]+`)
	// parts gives the part of a vector that a word stands for. A quaternion counted from 0 starts with its scalar.
	parts = map[string]string{
		"x": "x", "y": "y", "z": "z", "w": "w", "0": "0", "1": "1", "2": "2", "3": "3",
		"roll": "roll", "pitch": "pitch", "yaw": "yaw", "theta": "yaw", "heading": "yaw",
	}
	unitWords     = []string{"m", "mm", "cm", "deg", "degrees", "rad", "radians"}
	positionWords = []string{"p", "t", "pos", "position", "translation", "location", "pose"}
	angleWords    = []string{"angle", "rot", "rotation", "orientation", "euler", "attitude"}
)

// vector is the columns whose names differ only in a part, as pos_x and pos_y do.
type vector struct {
	stem    []string
	columns map[string]int
}

// pick returns the columns of the named parts, or nil if any is absent.
func (v vector) pick(names ...string) []int {
	if slices.ContainsFunc(names, func(name string) bool { _, has := v.columns[name]; return !has }) {
		return nil
	}
	return lists.Map(names, func(name string) int { return v.columns[name] })
}

// isCalled reports whether the vector has no name of its own, or one of words.
func (v vector) isCalled(words []string) bool {
	return len(v.stem) == 0 || slices.Contains(words, v.stem[0]) || slices.Contains(words, v.stem[len(v.stem)-1])
}

func vectorsOf(columns []Column) []vector {
	var vectors []vector
	byStem := map[string]vector{}
	for i, c := range columns {
		words := lists.Map(wordPattern.FindAllString(unitPattern.ReplaceAllString(c.Name, ""), -1), strings.ToLower)
		words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(unitWords, word) })
		if n := len(words) - 1; n >= 0 && len(words[n]) == 2 { // tx, qw
			words = append(words[:n], words[n][:1], words[n][1:])
		}
		at := len(words) - 1
		if at > 0 && parts[words[at]] == "" { // X_Position
			at = 0
		}
		if at < 0 || parts[words[at]] == "" {
			continue
		}
		part := parts[words[at]]
		stem := slices.Delete(words, at, at+1)
		key := strings.Join(stem, " ")
		if byStem[key].columns == nil {
			byStem[key] = vector{stem, map[string]int{}}
			vectors = append(vectors, byStem[key])
		}
		byStem[key].columns[part] = i
	}
	return vectors
}

func byNames(columns []Column) (Layout, bool) {
	var layout Layout
	var place vector
	vectors := vectorsOf(columns)
	for _, v := range vectors {
		// Such as robot_x, robot_y and robot_yaw; but not velocity_x, velocity_y and velocity_yaw.
		isBody := v.pick("yaw") != nil && v.isCalled([]string{"robot", "base", "camera", "odom", "gt"})
		if v.pick("x", "y") != nil && v.pick("w") == nil && (v.isCalled(positionWords) || isBody) {
			place, layout.position = v, append(v.pick("x", "y"), v.pick("z")...)
			break
		}
	}
	for _, v := range vectors {
		picked := v.pick("x", "y", "z", "w")
		if picked == nil && v.isCalled([]string{"q", "quat", "quaternion"}) && len(v.columns) == quaternion {
			picked = v.pick("1", "2", "3", "0")
		}
		if picked != nil && mostRows(columns, picked, isUnit) {
			layout.orientation = picked
			return layout, true
		}
	}
	for _, v := range vectors {
		if v.pick("yaw") != nil && (v.isCalled(angleWords) || slices.Equal(v.stem, place.stem)) {
			layout.orientation = append(v.pick("roll", "pitch"), v.pick("yaw")...)
			yaw := columns[v.columns["yaw"]].Values
			layout.wraps = wraps(yaw, 360) || wraps(yaw, 2*math.Pi)
			return layout, true
		}
	}
	return layout, false
}

// wraps reports whether values change little from row to row, except for jumps of nearly a turn.
func wraps(values []float64, turn float64) bool {
	jumps := 0
	for i := 1; i < len(values); i++ {
		switch step := math.Abs(values[i]-values[i-1]) / turn; {
		case step > 0.75 && step < 1+rounding:
			jumps++
		case step > 0.25:
			return false
		}
	}
	return jumps > 0
}

// byNumbers recognises the rows of a 3×4 or 4×4 matrix, or else a position followed by a quaternion's x, y, z and w.
func byNumbers(columns []Column) (Layout, bool) {
	for _, layout := range []Layout{
		{position: []int{3, 7, 11}, orientation: []int{0, 1, 2, 4, 5, 6, 8, 9, 10}},
		{position: []int{0, 1, 2}, orientation: []int{3, 4, 5, 6}},
	} {
		isRotation := isOrthonormal
		if len(layout.orientation) == quaternion {
			// Whole numbers of length 1 are more likely four buttons.
			isRotation = func(q []float64) bool { return isUnit(q) && !slices.Contains(q, 1) }
		}
		for first := 0; first+len(layout.Columns()) <= len(columns); first++ {
			shift := func(i int) int { return first + i }
			if orientation := lists.Map(layout.orientation, shift); mostRows(columns, orientation, isRotation) {
				return Layout{position: lists.Map(layout.position, shift), orientation: orientation}, true
			}
		}
	}
	return Layout{}, false
}

// mostRows reports whether most of a sample of the rows that have numbers pass a test.
func mostRows(columns []Column, picked []int, passes func(row []float64) bool) bool {
	const sample = 50
	passed, filled := 0, 0
	for _, i := range stats.Thin(stats.Indices(len(columns[picked[0]].Values)), sample) {
		row := rowOf(columns, picked, i)
		if !slices.ContainsFunc(row, math.IsNaN) {
			filled++
		}
		if passes(row) {
			passed++
		}
	}
	return 2*passed > filled
}

func rowOf(columns []Column, picked []int, i int) []float64 {
	return lists.Map(picked, func(c int) float64 { return columns[c].Values[i] })
}

// rounding allows for rotations that were written with three decimals.
const rounding = 0.003

func isUnit(q []float64) bool {
	return math.Abs(math.Hypot(math.Hypot(q[0], q[1]), math.Hypot(q[2], q[3]))-1) < rounding
}

func isOrthonormal(entries []float64) bool {
	m := r3.NewMat(entries)
	x, y := m.VecRow(0), m.VecRow(1)
	return math.Abs(r3.Norm(x)-1)+math.Abs(r3.Norm(y)-1)+r3.Norm(r3.Sub(r3.Cross(x, y), m.VecRow(2))) < 3*rounding
}
