// Package state is the learner whose maps depend on a continuous command and on the robot's state.
package state

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/statemodel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/model/learn"
)

const (
	name = "state"
	// fitMemory is a flat allowance for the tracked motions and the regression on them.
	fitMemory = 192 << 20
	// hopeless is the mean certainty below which a map says next to nothing.
	hopeless = 0.2
	// mostValueNames keeps the note to one line.
	mostValueNames = 4
)

type settings struct {
	learn.Settings
	State *[]string `toml:"state" doc:"The entries of the log's state on which the maps may depend. Unset, all of them: those that do not matter are found and ignored."`
}

// Method is the learner.
var Method = pipeline.Define(pipeline.Spec[settings]{
	Name:     name,
	Doc:      "Gives a map for any continuous command and state.",
	Defaults: settings{Settings: learn.Defaults},
	Check:    settings.Check,
	Needs:    func(_ settings, shapes pipeline.Shapes) pipeline.Needs { return learn.Needs(shapes, fitMemory) },
	Columns:  func() []string { return table.FromRows([]fact{}).Names() },
	Run:      learn.Run(name, run),
})

type fact struct {
	Method, Command    string
	Pairs, Features    int
	Scatter, Certainty float64
	// LengthScales lists the entries of the state that the command's map depends on.
	LengthScales string
	Simulated    bool
}

func run(ctx context.Context, t *learn.Task, s settings) error {
	names := t.Log.StateNames
	if s.State != nil {
		names = *s.State
	}
	m, err := statemodel.Learn(ctx, t.Log, t.Commands, t.Starts, names, t.Header)
	if err != nil {
		return err
	}
	var facts []fact
	var unsure []string
	var used int
	matters := make([]bool, len(names))
	for _, d := range m.Describe() {
		used += d.Pairs
		var lengths []string
		for i, length := range d.Lengths {
			if !math.IsInf(length, 0) {
				lengths = append(lengths, fmt.Sprintf("%s %.3g", names[i], length))
				matters[i] = true
			}
		}
		facts = append(facts, fact{name, d.Command, d.Pairs, d.Features, d.Scatter, d.Certainty,
			strings.Join(lengths, ", "), t.Log.Simulated})
		if d.Certainty < hopeless {
			unsure = append(unsure, d.Command)
		}
	}

	given := slices.Clone(t.Log.ValueNames)
	if len(given) == 0 {
		given = []string{"the named command"}
	} else if len(given) > mostValueNames {
		given = []string{fmt.Sprintf("the command's %d values", len(given))}
	}
	for i, entry := range names {
		if matters[i] {
			given = append(given, entry)
		}
	}
	t.Notef("Learned Φ(u, q) from %d pairs. Its maps depend on %s.", used, strings.Join(given, ", "))
	if lost := t.PairCount() - used; lost > 0 {
		t.Warnf("Left out %d pairs whose state is missing.", lost)
	}
	if len(t.Log.ValueNames)+len(names) == 0 {
		t.Warnf("With no continuous command and no state, this is one map per command, which pooled learns better. " +
			"Name a state with --state.")
	}
	if len(unsure) > 0 {
		t.Warnf("No map describes %s even given the state: the motion depends on something else, "+
			"or is not a diffeomorphism.", strings.Join(unsure, ", "))
	}
	return t.Save(m, table.FromRows(facts))
}
