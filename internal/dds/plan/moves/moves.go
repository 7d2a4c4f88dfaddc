// Package moves prepares a model's maps for planning: it brings them to one small size, finds out which commands can
// be planned with, and follows points through a plan. All lengths are in pixels of that size.
package moves

import (
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/texel"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// pixels is the area of the frames that are compared, 80×60. It places a goal to a fraction of any useful step.
	pixels = 4800
	// shortestSide leaves room for a lattice of samples in the thinnest scan.
	shortestSide = 12
	// leastSure is the share of the image that a command's map must be sure of.
	leastSure = 0.2
	// still is the motion below which a pixel or a command counts as not moving.
	still = 0.1
)

// A Plan lists indices into a Set's Moves, in the order of execution.
type Plan []int

// A Move is a command of the model.
type Move struct {
	Command string
	// Shape approximates the map, and Length is the map's root-mean-square displacement.
	Shape  Similarity
	Length float64
	// Opposite is the move that undoes this one, or −1.
	Opposite int

	forward, inverse []texel.Texel
}

// A Set holds a model's moves. It is safe for concurrent use.
type Set struct {
	frame.Size
	WrapX bool
	Moves []Move
	// Usable lists the moves that are certain enough and do move the image. Uncertain names those that are not certain.
	Usable    []int
	Uncertain []string
	// Trusted marks the pixels that a usable command surely moves, which leaves out the robot's own body.
	Trusted []bool

	masked bool
}

// New prepares the maps of a model.
func New(m *model.Model) *Set {
	height := int(math.Round(math.Sqrt(pixels * float64(m.Size.Height) / float64(m.Size.Width))))
	height = min(max(height, shortestSide), pixels/shortestSide)
	s := &Set{Size: frame.Size{Width: pixels / height, Height: height}, WrapX: m.WrapX}
	s.masked, s.Trusted = m.Sensor.Kind != robotlog.Camera, make([]bool, s.Pixels())
	for i, motion := range m.Motions {
		forward := s.resample(&motion.Forward)
		s.Moves = append(s.Moves, Move{
			Command: motion.Command, Shape: s.similarity(forward), Length: rootMeanSquare(forward), Opposite: -1,
			forward: s.extend(forward), inverse: s.extend(s.resample(&motion.Inverse)),
		})
		switch {
		case motion.Forward.SureShare() < leastSure:
			s.Uncertain = append(s.Uncertain, motion.Command)
		case s.Moves[i].Length >= still:
			s.Usable = append(s.Usable, i)
			s.trust(forward, s.Moves[i].Length)
		}
	}
	s.findOpposites()
	return s
}

func (s *Set) trust(shifts []shift, length float64) {
	const moved = 0.1 // of the command's length: learned maps are not exactly still on the robot's body
	for _, d := range shifts {
		if Abs(d.by) >= moved*length {
			s.Trusted[d.pixel] = true
		}
	}
}

// findOpposites pairs the moves only if all have an opposite. A car's left and right nearly cancel, but it cannot
// undo driving straight, and it needs both in one plan.
func (s *Set) findOpposites() {
	opposites := make([]int, len(s.Usable))
	for n, i := range s.Usable {
		found := slices.IndexFunc(s.Usable, func(j int) bool {
			return s.Apart(Plan{i, j}, nil) < min(s.Moves[i].Length, s.Moves[j].Length)/2
		})
		if found < 0 {
			return
		}
		opposites[n] = s.Usable[found]
	}
	for n, i := range s.Usable {
		s.Moves[i].Opposite = opposites[n]
	}
}

// Apart returns the root-mean-square distance between the maps of two plans.
func (s *Set) Apart(a, b Plan) float64 {
	const stride = 8
	first, second := s.Lattice(stride), s.Lattice(stride)
	s.Trace(first, a)
	s.Trace(second, b)
	sum := 0.0
	for i := range first {
		sum += Square(Position(first[i]) - Position(second[i]))
	}
	return math.Sqrt(sum / float64(len(first)))
}

// Index returns the move of a command, or −1.
func (s *Set) Index(command string) int {
	return slices.IndexFunc(s.Moves, func(m Move) bool { return m.Command == command })
}

// Commands names the moves of a plan.
func (s *Set) Commands(plan Plan) []string {
	return lists.Map(plan, func(i int) string { return s.Moves[i].Command })
}

// Lattice returns the trusted pixels of every stride-th row and column, as points of certainty 1.
func (s *Set) Lattice(stride int) (points []texel.Texel) {
	for y := stride / 2; y < s.Height; y += stride {
		for x := stride / 2; x < s.Width; x += stride {
			if s.Trusted[y*s.Width+x] {
				points = append(points, texel.Texel{float32(x), float32(y), 0, 1})
			}
		}
	}
	return points
}

// Pixel returns the index of the trusted pixel that a point lies on, or −1.
func (s *Set) Pixel(point texel.Texel) int {
	x, y := point[0]+0.5, point[1]+0.5
	if s.WrapX {
		x = texel.Wrap(x, s.Width)
	}
	if !(x >= 0 && y >= 0 && x < float32(s.Width) && y < float32(s.Height)) {
		return -1
	}
	if i := int(y)*s.Width + int(x); s.Trusted[i] {
		return i
	}
	return -1
}

// Trace moves points of the frame after a plan to where the frame before it showed them.
func (s *Set) Trace(points []texel.Texel, plan Plan) {
	s.carry(points, len(plan), func(n int) []texel.Texel { return s.Moves[plan[len(plan)-1-n]].forward })
}

// TraceInverse moves points of the frame before a plan to where the frame after it shows them.
func (s *Set) TraceInverse(points []texel.Texel, plan Plan) {
	s.carry(points, len(plan), func(n int) []texel.Texel { return s.Moves[plan[n]].inverse })
}

func (s *Set) carry(points []texel.Texel, steps int, step func(n int) []texel.Texel) {
	size, left := s.extended()
	offset := func(x, y float32) {
		for i := range points {
			points[i][0] += x
			points[i][1] += y
		}
	}
	offset(float32(left), margin)
	from, to := points, make([]texel.Texel, len(points))
	for n := range steps {
		model.Packed{Size: size, WrapX: s.WrapX, Texels: from}.Compose(to, step(n))
		from, to = to, from
	}
	copy(points, from)
	offset(-float32(left), -margin)
}

// Sample reads an image of the set's size at each point.
func (s *Set) Sample(samples, image, points []texel.Texel) {
	model.Packed{Size: s.Size, WrapX: s.WrapX, Texels: points}.Warp(samples, image)
}
