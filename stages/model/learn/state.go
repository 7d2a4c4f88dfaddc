package learn

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/dds/statemodel"
	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/stages/artifact"
)

type stateFact struct {
	Method, Command    string
	Pairs, Features    int
	Scatter, Certainty float64
	// LengthScales lists the entries of the state that the command's map depends on.
	LengthScales string
	Simulated    bool
}

func learnState(ctx context.Context, t *task) error {
	names := t.log.StateNames
	if t.State != nil {
		names = *t.State
	}
	m, err := statemodel.Learn(ctx, t.log, t.commands, t.starts, names, t.header())
	if err != nil {
		return err
	}
	if err := m.Write(t.job.Path(artifact.ModelFile)); err != nil {
		return err
	}
	var facts []stateFact
	var unsure []string
	var used int
	matters := make([]bool, len(names))
	for _, d := range m.Describe() {
		used += d.Pairs
		var lengths []string
		for i, length := range d.Lengths {
			if !math.IsInf(length, 0) {
				lengths, matters[i] = append(lengths, fmt.Sprintf("%s %.3g", names[i], length)), true
			}
		}
		facts = append(facts, stateFact{t.Method, d.Command, d.Pairs, d.Features, d.Scatter, d.Certainty, strings.Join(lengths, ", "), t.log.Simulated})
		if d.Certainty < 0.2 {
			unsure = append(unsure, d.Command)
		}
	}

	given := slices.Clone(t.log.ValueNames)
	if len(given) == 0 {
		given = []string{"the named command"}
	} else if len(given) > 4 {
		given = []string{fmt.Sprintf("the command's %d values", len(given))}
	}
	for i, name := range names {
		if matters[i] {
			given = append(given, name)
		}
	}
	t.job.Notef("Learned Φ(u, q) from %d pairs. Its maps depend on %s.", used, strings.Join(given, ", "))
	if lost := len(slices.Concat(t.starts...)) - used; lost > 0 {
		t.job.Warnf("Left out %d pairs whose state is missing.", lost)
	}
	if len(t.log.ValueNames)+len(names) == 0 {
		t.job.Warnf("With no continuous command and no state, this is one map per command, which pooled learns better. Name a state with --state.")
	}
	if len(unsure) > 0 {
		t.job.Warnf("No map describes %s even given the state: the motion depends on something else, or is not a diffeomorphism.", strings.Join(unsure, ", "))
	}
	return table.WriteRows(t.job.Path(artifact.TableFile), facts)
}
