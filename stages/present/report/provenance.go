package report

import (
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/pipeline"
)

// Limits on what a sweep of thousands of points puts on the page.
const (
	mostNotes    = 20
	mostValues   = 12
	mostWarnings = 3 // of each stage, as they head the page
)

// A stage sums up how all its points were made.
type stage struct {
	Name, Kind, Command string
	Type                pipeline.Type
	Points              int
	From                []string
	Settings            []setting
	Notes, Warnings     []note
}

type setting struct{ Name, Values string }

type note struct{ Source, Text string }

// stagesBehind lists the inputs' stages and all that they come from, each after
// its own sources.
func stagesBehind(inputs []*pipeline.Input) []*stage {
	var names []string
	points := map[string][]*pipeline.Input{}
	visited := map[[2]string]bool{}
	var visit func(in *pipeline.Input)
	visit = func(in *pipeline.Input) {
		id := [2]string{in.Stage, pointOf(in)}
		if visited[id] {
			return
		}
		visited[id] = true
		for _, source := range in.From {
			visit(source)
		}
		if points[in.Stage] == nil {
			names = append(names, in.Stage)
		}
		points[in.Stage] = append(points[in.Stage], in)
	}
	for _, in := range inputs {
		visit(in)
	}
	stages := make([]*stage, len(names))
	for i, name := range names {
		own := points[name]
		stages[i] = &stage{
			Name: name, Type: own[0].Type, Kind: own[0].Kind, Command: own[0].Command, Points: len(own), From: sources(own),
			Settings: settingsOf(own), Notes: notesOf(own, false, mostNotes), Warnings: notesOf(own, true, mostWarnings),
		}
	}
	return stages
}

// pointOf names an input's place in its sweep.
func pointOf(in *pipeline.Input) string {
	var parts []string
	for _, axis := range in.Axes {
		if axis.Name != "stage" || axis.Text != in.Stage {
			parts = append(parts, axis.Name+" = "+axis.Text)
		}
	}
	return strings.Join(parts, ", ")
}

func sources(points []*pipeline.Input) (names []string) {
	for _, in := range points {
		for _, source := range in.From {
			if !slices.Contains(names, source.Stage) {
				names = append(names, source.Stage)
			}
		}
	}
	return names
}

// settingsOf lists each setting that is set, with the values that it takes.
func settingsOf(points []*pipeline.Input) (settings []setting) {
	var names []string
	values := map[string][]string{}
	for _, in := range points {
		for _, v := range in.Settings {
			if slices.Contains([]string{"", "[]", "{}"}, v.Text) || v.Name == "title" || v.Name == "caption" {
				continue
			}
			if values[v.Name] == nil {
				names = append(names, v.Name)
			}
			if known := values[v.Name]; len(known) <= mostValues && !slices.Contains(known, v.Text) {
				values[v.Name] = append(known, v.Text)
			}
		}
	}
	for _, name := range names {
		if len(values[name]) > mostValues {
			values[name][mostValues] = "…"
		}
		settings = append(settings, setting{name, strings.ReplaceAll(strings.Join(values[name], " | "), "}, {", "},\n{")})
	}
	return settings
}

// notesOf lists a stage's distinct notes, or its warnings and failures.
func notesOf(points []*pipeline.Input, warnings bool, most int) (notes []note) {
	seen := map[string]bool{}
	for _, in := range points {
		own := in.Notes
		if in.Missing != "" {
			own = []pipeline.Note{{Text: "Missing: " + in.Missing, Warning: true}}
		}
		for _, n := range own {
			if n.Warning != warnings || seen[n.Text] {
				continue
			}
			seen[n.Text] = true
			source := in.Stage
			if point := pointOf(in); point != "" && len(points) > 1 {
				source += " (" + point + ")"
			}
			notes = append(notes, note{source, n.Text})
		}
	}
	if len(points) > 1 && len(notes) > most {
		notes = append(notes[:most], note{points[0].Stage, fmt.Sprintf("%d more are not shown.", len(notes)-most)})
	}
	return notes
}
