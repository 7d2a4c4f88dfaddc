// Package model holds a learned diffeomorphism dynamical system, one uncertain
// map per command and direction, and stores it as model.parquet.
package model

import (
	"encoding/json"
	"fmt"
	"math"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

// The kinds of model with one map per command. A motion model has more in its Parameters.
const (
	KindMaps   = "maps"
	KindMotion = "motion"
)

// Header is the footer of every kind of model: what is needed to use it.
type Header struct {
	Kind   string     `json:"kind"`
	Method string     `json:"method,omitempty"`
	Size   frame.Size `json:"size"`
	// WrapX says that the left and right edges meet, as a full-circle scan's do.
	WrapX bool `json:"wrap_x"`
	// Bins turns a continuous command into a name. It is nil if commands came as names.
	Bins *robotlog.Bins `json:"bins"`
	// Sensor says what the pixels measure.
	Sensor robotlog.Sensor `json:"sensor,omitzero"`
	// Lag is the number of frames by which motion follows a command.
	Lag int `json:"lag"`
	// Measure names the estimate of certainty.
	Measure   string `json:"measure,omitempty"`
	Simulated bool   `json:"simulated"`
	// Training says what the model was learned from. Older models and other programs' have none.
	Training *Training `json:"training,omitempty"`
	// Thresholds say which steps raise an alarm. They are nil until they have been measured.
	Thresholds *Thresholds `json:"thresholds,omitempty"`
	// Parameters holds what a kind other than maps needs besides its rows.
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

// HeaderFor returns the header of a model of maps that is learned from a log.
func HeaderFor(log robotlog.Header, method string) Header {
	return Header{Kind: KindMaps, Method: method, Size: log.Size, WrapX: log.WrapX,
		Bins: log.Bins, Sensor: log.Sensor, Lag: log.Lag, Simulated: log.Simulated}
}

// HasMapPerCommand reports whether the file holds one map per command, which Read can load.
func (h Header) HasMapPerCommand() bool { return h.Kind == KindMaps || h.Kind == KindMotion }

// CheckSize refuses a log whose frames are not of the model's size.
func (h Header) CheckSize(log robotlog.Header) error {
	if h.Size != log.Size {
		return fmt.Errorf("the model is for frames of %v, but the log's are %v", h.Size, log.Size)
	}
	return nil
}

// Model is a diffeomorphism for each command.
type Model struct {
	Header
	Motions []Motion
}

// Motion returns a command's motion, or nil if the model lacks it.
func (m *Model) Motion(command string) *Motion {
	for i := range m.Motions {
		if m.Motions[i].Command == command {
			return &m.Motions[i]
		}
	}
	return nil
}

// Commands lists the model's commands.
func (m *Model) Commands() []string {
	names := make([]string, len(m.Motions))
	for i, motion := range m.Motions {
		names[i] = motion.Command
	}
	return names
}

// Direction tells φ from φ⁻¹.
type Direction string

// The two directions, as model.parquet spells them.
const (
	Forward Direction = "forward"
	Inverse Direction = "inverse"
)

// Directions lists both directions.
var Directions = [2]Direction{Forward, Inverse}

// Motion is what one command does: φ, and an independent estimate of φ⁻¹.
type Motion struct {
	Command          string
	Forward, Inverse Map
}

// Map returns the map of one direction.
func (m *Motion) Map(direction Direction) *Map {
	if direction == Inverse {
		return &m.Inverse
	}
	return &m.Forward
}

// BothWays yields each direction's map, with that of the other direction.
func (m *Motion) BothWays(yield func(phi, inverse *Map) bool) {
	_ = yield(&m.Forward, &m.Inverse) && yield(&m.Inverse, &m.Forward)
}

// Map is an uncertain diffeomorphism (φ, γ). The next frame at pixel
// i = y*Width + x is this frame at (X[i], Y[i]). Pixel centres are integers.
// With WrapX, X is the image of x that lies nearest to x, and may be outside the frame.
type Map struct {
	frame.Size
	WrapX bool
	X, Y  []float32
	// Certainty is γ: 1 is sure, 0 is unknown.
	Certainty []float32
	// Error is the raw measure from which Certainty was scaled.
	Error []float32
	// Residual is the mean absolute difference, on a scale of 0 to 1, that the map leaves in training pairs.
	Residual []float32
}

// Identity returns the map that moves nothing, with full certainty.
func Identity(size frame.Size, wrapX bool) Map {
	field := func() []float32 { return make([]float32, size.Pixels()) }
	m := Map{size, wrapX, field(), field(), field(), field(), field()}
	for i := range m.X {
		m.X[i], m.Y[i], m.Certainty[i] = float32(i%size.Width), float32(i/size.Width), 1
	}
	return m
}

// Displacement returns φ(s) − s at pixel i.
func (m *Map) Displacement(i int) (dx, dy float64) {
	return float64(m.X[i]) - float64(i%m.Width), float64(m.Y[i]) - float64(i/m.Width)
}

// InView reports whether a point lies on a pixel of the frame, whose edge is
// half a pixel beyond the outermost centres.
func (m *Map) InView(x, y float64) bool {
	return (m.WrapX || x >= -0.5 && x <= float64(m.Width)-0.5) && y >= -0.5 && y <= float64(m.Height)-0.5
}

// Distance is the length of the step (dx, dy), taking the short way round when the frame wraps.
func (m *Map) Distance(dx, dy float64) float64 {
	if m.WrapX {
		dx = math.Remainder(dx, float64(m.Width))
	}
	return math.Sqrt(dx*dx + dy*dy)
}
