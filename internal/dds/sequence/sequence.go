// Package sequence reads a sequence of commands, as a person types it, and follows it with a predictor.
package sequence

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// Parse returns an action for each of commands, which is a name that the predictor knows or a continuous command.
// That, like each of states, is a list of numbers: "0.5,-1" in the predictor's order, or "wrist=-1" by name.
// There is one state for each command, or one for all.
func Parse(p predict.Predictor, commands, states []string) ([]predict.Action, error) {
	names := p.Inputs().StateNames
	switch {
	case len(commands) == 0 && len(p.Inputs().Commands) > 0:
		return nil, fmt.Errorf("give at least one command: the model has %s", naming.List(p.Inputs().Commands))
	case len(commands) == 0:
		return nil, fmt.Errorf("give at least one command: the model takes numbers for %s", naming.List(p.Inputs().ValueNames))
	case len(names) == 0 && len(states) > 0:
		return nil, errors.New("the model does not depend on a state, so it takes no --state")
	case len(names) > 0 && len(states) == 0 && !p.Inputs().StateOptional:
		return nil, fmt.Errorf("the model depends on the robot's state: add --state %s=NUMBER", strings.Join(names, "=NUMBER,"))
	case len(states) > 1 && len(states) != len(commands):
		return nil, fmt.Errorf("there are %d states for %d commands: give one for each, or one for all", len(states), len(commands))
	}
	actions := make([]predict.Action, len(commands))
	for i, command := range commands {
		var err error
		if actions[i], err = ParseCommand(p, command); err != nil {
			return nil, err
		}
		if len(states) > 0 {
			if actions[i].State, err = ParseState(p, states[min(i, len(states)-1)]); err != nil {
				return nil, err
			}
		}
	}
	return actions, nil
}

// FormatState writes a state so that ParseState reads it back exactly.
func FormatState(state []float64) string {
	return strings.Join(lists.Map(state, func(v float64) string { return fmt.Sprint(v) }), ",")
}

// ParseState reads one of Parse's states.
func ParseState(p predict.Predictor, text string) ([]float64, error) {
	read, logged := p.Inputs().StateNames, p.Header().TrainingLog().StateNames
	state, err := named(text, read, false)
	if err == nil {
		return state, nil
	}
	// The learner may have kept only some of the log's state, which the robot need not know.
	if whole, notWhole := named(text, logged, false); notWhole == nil && len(logged) > len(read) {
		return lists.Map(read, func(name string) float64 { return whole[slices.Index(logged, name)] }), nil
	}
	return nil, fmt.Errorf("state %q: %w", text, err)
}

// ParseCommand reads one of Parse's commands.
func ParseCommand(p predict.Predictor, text string) (action predict.Action, err error) {
	inputs, bins := p.Inputs(), p.Header().Bins
	if mapper, ok := p.(predict.CommandMapper); ok && len(inputs.Commands) == 0 && p.Header().HasMapPerCommand() {
		maps, err := mapper.CommandMaps()
		if err != nil {
			return action, err
		}
		inputs.Commands = maps.Commands() // each stands for its usual values
	}
	if slices.Contains(inputs.Commands, text) {
		return predict.Action{Command: text}, nil
	}
	values, err := numbers(text)
	continuous := err == nil || strings.Contains(text, "=")
	if continuous && len(inputs.ValueNames) > 0 {
		if action.Values, err = named(text, inputs.ValueNames, true); err != nil {
			return action, fmt.Errorf("command %q: %w", text, err)
		}
		return action, nil
	}
	if len(inputs.Commands) == 0 {
		return predict.Action{Command: text}, nil // only the model can tell whether it knows the name
	}
	if err != nil || bins == nil {
		return action, fmt.Errorf("the model has no command %q; %s", text, naming.Hint(text, inputs.Commands))
	}
	if action.Command, err = bins.Name(values); err != nil {
		return action, fmt.Errorf("command %q: %w", text, err)
	}
	if !slices.Contains(inputs.Commands, action.Command) {
		return action, fmt.Errorf("command %s falls in the bin %q, which the model did not learn; it has %q", text, action.Command, inputs.Commands)
	}
	return action, nil
}

// named reads a value for each name. If sparse, those not given by name are zero.
func named(text string, names []string, sparse bool) ([]float64, error) {
	if !strings.Contains(text, "=") {
		values, err := numbers(text)
		if err != nil || len(values) != len(names) {
			return nil, fmt.Errorf("the model takes a number for each of %s, separated by commas, or NAME=NUMBER", strings.Join(names, ", "))
		}
		return values, nil
	}
	values, given := make([]float64, len(names)), make([]bool, len(names))
	for item := range strings.SplitSeq(text, ",") {
		name, digits, _ := strings.Cut(item, "=")
		name = strings.TrimSpace(name)
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("the model has no %q; %s", name, naming.Hint(name, names))
		}
		if given[i] {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		value, err := number(digits)
		if err != nil {
			return nil, err
		}
		values[i], given[i] = value, true
	}
	if slices.Contains(given, false) && !sparse {
		return nil, fmt.Errorf("the model needs all of %s", strings.Join(names, ", "))
	}
	return values, nil
}

func numbers(text string) (values []float64, err error) {
	for item := range strings.SplitSeq(text, ",") {
		value, err := number(item)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func number(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(strings.Replace(text, "−", "-", 1)), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return value, nil
}
