// Package reference writes the manual's list of stages and settings from their definitions.
package reference

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/settings"
)

const introduction = `# Stages and settings

<!-- Generated from the code by "task docs". -->

Each stage of an [experiment](experiments.md) runs one of these kinds. A setting without a default is unset unless you give it.

`

// Markdown returns the reference for the given kinds.
func Markdown(kinds []*pipeline.Kind) string {
	kinds = slices.SortedFunc(slices.Values(kinds), func(a, b *pipeline.Kind) int { return strings.Compare(a.Name, b.Name) })
	var page strings.Builder
	page.WriteString(introduction)
	var index [][]string
	sentenceEnd := regexp.MustCompile(`\. \D`) // not that of "eq. 8"
	for _, kind := range kinds {
		summary := sentenceEnd.Split(kind.Doc, 2)[0]
		index = append(index, []string{fmt.Sprintf("[%s](#%s)", code(kind.Name), kind.Name), escape(strings.TrimSuffix(summary, ".")) + "."})
	}
	writeTable(&page, []string{"Kind", "What it does"}, index)

	page.WriteString("## Keys of every stage\n\nBesides `run`, `from`, `sweep`, `cases`, `where` and `by`, which [shape the graph](experiments.md):\n\n")
	controls := experiment.DefaultControls()
	writeSettings(&page, &controls, nil)
	page.WriteString("## Ranges\n\nA swept setting takes a list, or a table with these keys:\n\n")
	writeSettings(&page, &experiment.Range{}, nil)
	for _, kind := range kinds {
		writeKind(&page, kind)
	}
	return strings.TrimSuffix(page.String(), "\n")
}

func writeKind(page *strings.Builder, kind *pipeline.Kind) {
	fmt.Fprintf(page, "## %s\n\n%s\n\nIt makes type %s.", kind.Name, escape(kind.Doc), code(string(kind.Makes(kind.Defaults()))))
	if kind.Intermediate {
		page.WriteString(" It is intermediate: its files are published only with `export = true`.")
	}
	page.WriteString("\n\n")
	var rows [][]string
	for _, role := range kind.Roles {
		takes := experiment.Accepted(role)
		if role.Gather {
			takes += "; gathers all points"
		}
		if role.Everything {
			takes += "; by default every other stage"
		} else if role.Optional {
			takes += "; optional"
		}
		rows = append(rows, []string{code(role.Name), takes, escape(role.Doc)})
	}
	writeTable(page, []string{"Input", "Takes", "Meaning"}, rows)
	rows = nil
	for _, method := range kind.Methods {
		rows = append(rows, []string{code(method.Name), escape(method.Doc)})
	}
	writeTable(page, []string{"Method", "What it does"}, rows)
	writeSettings(page, kind.Defaults(), kind.Methods)
}

func writeSettings(page *strings.Builder, defaults pipeline.Settings, methods []*pipeline.Kind) {
	var rows [][]string
	for _, s := range settings.Describe(defaults) {
		value, meaning := code(s.Default), escape(s.Doc)
		if s.Required {
			value = "required"
		}
		if s.Choices != nil {
			meaning += " Choices: " + codes(s.Choices) + "."
		}
		if takers := methodsTaking(s.Key, methods); takers != nil {
			meaning += " Methods: " + codes(takers) + "."
		}
		rows = append(rows, []string{code(s.Key), s.Type, value, meaning})
	}
	writeTable(page, []string{"Setting", "Type", "Default", "Meaning"}, rows)
}

func methodsTaking(key string, methods []*pipeline.Kind) (names []string) {
	for _, method := range methods {
		if slices.Contains(settings.Keys(method.Defaults()), key) {
			names = append(names, method.Name)
		}
	}
	return names
}

func writeTable(page *strings.Builder, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(page, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(page, "| %s |\n", strings.Join(row, " | "))
	}
	page.WriteString("\n")
}

var escape = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, " _", ` \_`, "(_", `(\_`, "\n", " ").Replace

func codes(texts []string) string { return code(strings.Join(texts, "`, `")) }

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}
