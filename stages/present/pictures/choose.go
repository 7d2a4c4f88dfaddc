package pictures

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/present/figure"
)

// Commands holds the settings that choose commands.
type Commands struct {
	Commands   []string `toml:"commands" doc:"The commands to show, in order. By default, all."`
	Substitute bool     `toml:"substitute" doc:"Where an input lacks a named command, show another of its own instead of failing, so that the figure can be drawn from any log."`
}

// Choice holds the settings that choose what a sheet shows.
type Choice struct {
	Commands
	Rows []Row `toml:"rows" doc:"Instead of commands: an input, a command and a label for each row."`
}

// A Row picks one command of one input.
type Row struct {
	Input   []string `toml:"input" doc:"The input's stage, or values of its axes. It may be left out if only one input has the command."`
	Command string   `toml:"command" required:"true" doc:"The command."`
	Label   string   `toml:"label" doc:"What to call the row."`
}

// Check refuses two ways of choosing at once.
func (c Choice) Check() error {
	return pipeline.InvalidIf(len(c.Commands.Commands) > 0 && len(c.Rows) > 0, "commands", "cannot go with rows")
}

// A Pick is one command of the source with that index.
type Pick struct {
	Source  int
	Command string
	// Given is the label that the user gave, if any.
	Given string
}

// Label returns the pick's own label, or else one from its source and command.
func (p Pick) Label(sources []Source, s figure.Settings) string {
	return cmp.Or(p.Given, Join(sources[p.Source].Label, s.Rename(p.Command)))
}

// Choose returns what to show, given the commands of each source.
func (c Choice) Choose(sources []Source, commands [][]string) ([]Pick, error) {
	if len(c.Rows) == 0 {
		return c.Commands.Choose(sources, commands)
	}
	var picks []Pick
	for n, row := range c.Rows {
		named := row.inputs(sources)
		having := slices.DeleteFunc(slices.Clone(named), func(i int) bool { return !slices.Contains(commands[i], row.Command) })
		switch {
		case len(having) == 1:
			picks = append(picks, Pick{having[0], row.Command, row.Label})
		case len(having) == 0 && c.Substitute && len(named) == 1:
			if spare := c.spare(picks, named[0], commands[named[0]]); spare != "" {
				picks = append(picks, Pick{Source: named[0], Command: spare})
			}
		case len(having) == 0 && (sources[0].Incomplete || c.Substitute && len(named) > 1):
			// The row's input failed, which the figure says, or is not known.
		default:
			return nil, pipeline.Invalid("rows", "row %d: %v", n+1, row.explain(sources, commands, named, having))
		}
	}
	return picks, nil
}

// Relevant returns the sources that could be shown, so that the rest of a large
// sweep need not be read, and a note if those are too many.
func (c Choice) Relevant(sources []Source) ([]Source, string) {
	wanted := make([]bool, len(sources))
	for _, row := range c.Rows {
		named := row.inputs(sources)
		if len(named) == 0 { // Choose explains the mistake, from all of them.
			return Trim(sources)
		}
		for _, i := range named {
			wanted[i] = true
		}
	}
	var relevant []Source
	for i, source := range sources {
		if wanted[i] || len(c.Rows) == 0 {
			relevant = append(relevant, source)
		}
	}
	return Trim(relevant)
}

// spare returns a command of a source that is neither shown nor asked for, or "".
func (c Choice) spare(picks []Pick, source int, commands []string) string {
	for _, command := range commands {
		if !slices.ContainsFunc(picks, func(p Pick) bool { return p.Source == source && p.Command == command }) &&
			!slices.ContainsFunc(c.Rows, func(r Row) bool { return r.Command == command }) {
			return command
		}
	}
	return ""
}

// Choose returns the chosen commands of each source in turn.
func (c Commands) Choose(sources []Source, commands [][]string) ([]Pick, error) {
	all := slices.Concat(commands...)
	spares := slices.DeleteFunc(Distinct(all), func(command string) bool { return slices.Contains(c.Commands, command) })
	var wanted []string
	for _, command := range c.Commands {
		switch {
		case slices.Contains(all, command):
			wanted = append(wanted, command)
		case c.Substitute && len(spares) > 0:
			wanted, spares = append(wanted, spares[0]), spares[1:]
		case !c.Substitute && !sources[0].Incomplete:
			return nil, pipeline.Invalid("commands", "%v", unknownCommand(command, all))
		}
	}
	var picks []Pick
	for i, own := range commands {
		if len(c.Commands) == 0 {
			wanted = own
		}
		for _, command := range wanted {
			if slices.Contains(own, command) {
				picks = append(picks, Pick{Source: i, Command: command})
			}
		}
	}
	return picks, nil
}

// Distinct returns names without repeats, in order of first appearance.
func Distinct(names []string) (distinct []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if !seen[name] {
			seen[name], distinct = true, append(distinct, name)
		}
	}
	return distinct
}

func unknownCommand(command string, known []string) error {
	return fmt.Errorf("no command is named %q; %s", command, naming.Hint(command, Distinct(known)))
}

func (s Source) words() (words []string) {
	for _, axis := range s.Axes {
		words = append(words, axis.Text)
	}
	return words
}

// IsAt reports whether each of values is that of one of the source's axes.
func (s Source) IsAt(values []string) bool {
	return !slices.ContainsFunc(values, func(value string) bool { return !slices.Contains(s.words(), value) })
}

// inputs lists the sources that the row could mean.
func (r Row) inputs(sources []Source) (named []int) {
	for i, source := range sources {
		// A stage that is alone in from has no name here.
		alone := len(sources) == 1 && !source.Incomplete
		if alone || source.IsAt(r.Input) {
			named = append(named, i)
		}
	}
	return named
}

// explain says why a row picks nothing, or too much.
func (r Row) explain(sources []Source, commands [][]string, named, having []int) error {
	var known []string
	switch {
	case len(having) > 1:
		for _, i := range having {
			known = append(known, sources[i].Label)
		}
		return errors.New("input could be any of " + naming.List(known) + ": add what tells them apart")
	case len(named) > 0:
		for _, i := range named {
			known = append(known, commands[i]...)
		}
		return unknownCommand(r.Command, known)
	}
	for _, source := range sources {
		known = append(known, source.words()...)
	}
	name := strings.Join(r.Input, ", ")
	return fmt.Errorf("no input is %q; %s", name, naming.Hint(name, Distinct(known)))
}
