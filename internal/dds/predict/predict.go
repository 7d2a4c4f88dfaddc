// Package predict is the interface through which every kind of model predicts frames, and its implementation for
// models that give a map for each action.
package predict

import (
	"fmt"

	"example.com/diffeolab/internal/dds/model"
)

// An Action is what a robot did between two frames. A predictor reads the parts that it was learned from.
// Without Values, a name stands for that command's usual values.
type Action struct {
	Command string
	Values  []float64 // the continuous command
	State   []float64 // measured at the first of the two frames
}

// Inputs describes the actions that a predictor reads.
type Inputs struct {
	// Commands lists the names that it knows. It is empty if the predictor reads Values instead.
	Commands []string
	// ValueNames and StateNames name the entries of an Action's Values and State. Each is empty if it is not read.
	ValueNames, StateNames []string
	// StateOptional says that an Action may come without State. It then has the state that the model expects.
	StateOptional bool
	// Earlier is the number of frames before a plan's first that it can use. See Observe.
	Earlier int
}

// A Predictor is a model of any kind. It is safe for concurrent use.
type Predictor interface {
	Header() model.Header
	Inputs() Inputs
	// NewRollout returns working space for one goroutine.
	NewRollout() Rollout
}

// A Rollout follows a plan from a frame. Its buffers are reused from one plan to the next.
type Rollout interface {
	// Start begins a plan. The picture has the model's size, is only read, and stays unchanged until the next Start.
	Start(first *Picture)
	// Step appends an action to the plan. It returns an *UnknownCommandError for a command that the model lacks,
	// and then leaves the plan as it was.
	Step(Action) error
	// Picture returns the frame predicted after the plan so far. It is read-only, and valid until Start or Step.
	Picture() *Picture
}

// An Observer is a Rollout that also reads how the robot has been moving. Start forgets that.
type Observer interface {
	Rollout
	// Observe begins a plan at next, the frame that really followed the last plan's first when the robot did the
	// action. Only the last Inputs.Earlier calls count. It keeps what it needs of older frames, so next may be the
	// same Picture as before, filled anew. After an error it is as after Start(next).
	Observe(did Action, next *Picture) error
	// Rewind empties the plan, and keeps its first frame and the motion that led there.
	Rewind()
}

// Observe is Observer's method for any rollout. To plan from frame k with n earlier frames, Start at frame k − n and
// Observe each frame up to k. To move on to frame k + 1, Observe only that.
func Observe(r Rollout, did Action, next *Picture) error {
	if observer, ok := r.(Observer); ok {
		return observer.Observe(did, next)
	}
	r.Start(next)
	return nil
}

// Rewind is Observer's method for any rollout whose plan began at first.
func Rewind(r Rollout, first *Picture) {
	if observer, ok := r.(Observer); ok {
		observer.Rewind()
		return
	}
	r.Start(first)
}

// A Mover is a Rollout that predicts by moving pixels.
type Mover interface {
	Rollout
	// PlanMap returns where each pixel of Picture comes from in the first frame. It is read-only, and valid as long
	// as Picture is. There is none for an empty plan, or with Repeated chaining.
	PlanMap() (phi model.Packed, ok bool)
}

// A CommandMapper is a Predictor that has a map for each named command, whatever else it reads.
type CommandMapper interface {
	Predictor
	// CommandMaps returns the maps at each command's usual values and state. They are read-only.
	CommandMaps() (*model.Model, error)
}

// CommandMaps returns the model's own maps.
func (m *Maps) CommandMaps() (*model.Model, error) { return m.Model, nil }

// An UnknownCommandError says that a model never learned a command.
type UnknownCommandError struct{ Command string }

func (e *UnknownCommandError) Error() string {
	return fmt.Sprintf("the model has no command %q", e.Command)
}
