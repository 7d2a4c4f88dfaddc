// Package predict is the interface through which every kind of model predicts frames, and its implementation for
// models that give a map for each action.
package predict

import (
	"fmt"

	"example.com/diffeolab/internal/dds/model"
)

// An Action is what a robot did between two frames. A predictor reads the parts that it was learned from.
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

// An UnknownCommandError says that a model never learned a command.
type UnknownCommandError struct{ Command string }

func (e *UnknownCommandError) Error() string {
	return fmt.Sprintf("the model has no command %q", e.Command)
}
