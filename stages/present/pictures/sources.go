// Package pictures is what the stages that draw logs and models share: choosing
// inputs and commands, colours, and laying images out. It is not a kind of stage.
package pictures

import (
	"cmp"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/present/figure"
)

// A Source is an input that did not fail.
type Source struct {
	*pipeline.Input
	// Label tells it from the others. It is empty if there are none.
	Label string
	// Incomplete says that some of the others failed.
	Incomplete bool
}

// Sources labels inputs by as few of their axes as tell them apart. It also
// returns a note for the figure if some failed.
func Sources(inputs []*pipeline.Input, s figure.Settings) (sources []Source, note string) {
	var axes []string
	for _, in := range inputs {
		for _, axis := range in.Axes {
			axes = append(axes, axis.Name)
		}
	}
	axes = Distinct(axes)
	// A name that the user gave says the most.
	rank := func(axis string) int {
		return slices.Index([]bool{strings.HasSuffix(axis, ".case"), axis == "stage", true}, true)
	}
	slices.SortStableFunc(axes, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	labels := make([]string, len(inputs))
	for _, name := range axes {
		longer := slices.Clone(labels)
		for i, in := range inputs {
			if axis, _ := in.Axis(name); axis.IsNumber {
				longer[i] = Join(longer[i], s.Name(name[strings.LastIndex(name, ".")+1:])+" = "+axis.Text)
			} else {
				longer[i] = Join(longer[i], s.Name(axis.Text))
			}
		}
		if len(Distinct(longer)) > len(Distinct(labels)) {
			labels = longer
		}
	}

	var missing []string
	for i, in := range inputs {
		if label := s.Name(labels[i]); in.Missing == "" {
			sources = append(sources, Source{Input: in, Label: label})
		} else {
			missing = append(missing, label)
		}
	}
	if len(missing) > 0 {
		for i := range sources {
			sources[i].Incomplete = true
		}
		note = "Missing: " + naming.List(missing) + "."
	}
	return sources, note
}

// Note joins the sentences that are not empty.
func Note(sentences ...string) string { return join(sentences, " ") }

// Join joins the parts that are not empty with commas.
func Join(parts ...string) string { return join(parts, ", ") }

func join(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
