// Package robotlog stores a robot's log the way learners want it: frames of one
// size as raw pixels, each with the command that led to the next frame, in one
// Parquet file. It knows nothing of the formats that logs come from, so editing
// a reader does not rerun learning.
package robotlog

import (
	"example.com/diffeolab/internal/frame"
)

// Header describes a whole log. It is stored as JSON in the file's footer.
type Header struct {
	Size     frame.Size `json:"size"`
	Channels int        `json:"channels"`
	// WrapX says that the last column adjoins the first, as in a full-circle scan.
	WrapX bool `json:"wrap_x,omitempty"`
	// Masked says that a pixel value of 0 is an invalid reading.
	Masked bool   `json:"masked,omitempty"`
	Sensor Sensor `json:"sensor,omitzero"`

	// Commands is the alphabet, in the order in which tables list it.
	Commands []string `json:"commands"`
	// ValueNames and StateNames name the entries of each Step's Values and State.
	ValueNames []string `json:"value_names,omitempty"`
	StateNames []string `json:"state_names,omitempty"`
	// Bins turns Values into a command. It is nil when commands came as names.
	Bins *Bins `json:"bins,omitempty"`
	// Lag is the number of recorded frames by which commands were delayed.
	Lag int `json:"lag"`
	// Interval is the usual time from a frame to the next in seconds, or 0 if unknown.
	Interval  float64 `json:"interval,omitempty"`
	Simulated bool    `json:"simulated,omitempty"`
	// Shares is the split that was asked for, if it was made before frames were skipped.
	Shares *Shares `json:"shares,omitempty"`
	// Reading is nil unless the log was converted straight from a recording.
	Reading *Reading `json:"reading,omitempty"`
}

// Reading holds the settings of a conversion as they were given or chosen. With
// the header's Size, Sensor, Lag and Bins, they let another recording be read alike.
type Reading struct {
	// Camera is empty if there was only one.
	Camera  string   `json:"camera,omitempty"`
	Command []string `json:"command"`
	Meaning string   `json:"meaning"`
	// Discrete says that the command took few values, and so had to stay the same throughout a pair.
	Discrete bool   `json:"discrete,omitempty"`
	Pairing  string `json:"pairing"`
	// Interval is such as "3f" or "200ms", and empty under other rules of pairing.
	Interval    string `json:"interval,omitempty"`
	KeepRepeats bool   `json:"keep_repeats,omitempty"`
}

// Shares are the arguments of AssignSplit.
type Shares struct {
	Holdout    float64 `json:"holdout"`
	Validation float64 `json:"validation"`
}

// FrameBytes is the length of one frame's pixels.
func (h *Header) FrameBytes() int { return h.Size.Width * h.Size.Height * h.Channels }

// Step is what is known at one frame, apart from its pixels.
type Step struct {
	// Command is what the robot did between this frame and the next.
	// It is empty if the two are not a pair.
	Command string
	// Values is the continuous command behind Command. It is empty if Command
	// is, or if the log has no ValueNames.
	Values []float64
	// State is measured when the frame is taken, with an entry per StateNames.
	State   []float64
	Episode int
	// Time is in seconds. Without timestamps it counts recorded frames.
	Time  float64
	Split Split
}

// IsPair reports whether frames k and k+1 form a pair: there is a command
// between them, and they share an episode and a side of the split.
func IsPair(steps []Step, k int) bool {
	return k+1 < len(steps) && steps[k].Command != "" &&
		steps[k].Episode == steps[k+1].Episode && steps[k].Split == steps[k+1].Split
}

// Pairs lists, for each of commands, the k for which frames k and k+1 are a
// pair in the given split.
func Pairs(steps []Step, commands []string, split Split) [][]int {
	index := make(map[string]int, len(commands))
	for c, name := range commands {
		index[name] = c
	}
	pairs := make([][]int, len(commands))
	for k, step := range steps {
		if c, known := index[step.Command]; known && step.Split == split && IsPair(steps, k) {
			pairs[c] = append(pairs[c], k)
		}
	}
	return pairs
}
