package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/publish"
)

// A template is a command, such as learn, that only fills in the settings of
// the built-in experiment of its own name:
//
//	cmd := &cobra.Command{Use: "learn LOG", Args: cobra.ExactArgs(1), ...}
//	t := newTemplate(cmd, "log.path")
//	t.flag("delta", "search a window of this `SHARE` of the image", "model.delta")
type template struct {
	runFlags
	cmd      *cobra.Command
	bindings []binding
	// leading are the settings of the arguments, one each, that come before the input.
	leading []string
	// derived, if set, returns further overrides that follow from the parsed flags.
	derived func() []experiment.Override
}

type binding struct{ flag, setting string }

// newTemplate makes cmd run its experiment with the arguments in the setting
// input, written STAGE.KEY.
func newTemplate(cmd *cobra.Command, input string) *template {
	t := &template{cmd: cmd}
	t.register(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error { return t.fillAndRun(input, args) }
	return t
}

// flag adds a flag whose value goes to the given setting if it is used. The
// value takes the setting's type, and commas separate the elements of a list.
func (t *template) flag(name, usage, setting string) {
	t.cmd.Flags().String(name, "", usage)
	t.bindings = append(t.bindings, binding{name, setting})
}

// fill returns an override that gives words to a setting, written STAGE.KEY.
// With no words it unsets it, and fill("STAGE.run") removes the stage.
func fill(setting string, words ...string) experiment.Override {
	stage, key, _ := strings.Cut(setting, ".")
	return experiment.Override{Stage: stage, Key: key, Words: words}
}

func (t *template) fillAndRun(input string, args []string) error {
	request, err := t.request([]string{t.cmd.Name()})
	if err != nil {
		return err
	}
	inputs := args[len(t.leading):]
	filled := []experiment.Override{fill(input, inputs...)}
	for i, setting := range t.leading {
		filled = append(filled, fill(setting, args[i]))
	}
	request.Command = append([]string{"diffeolab", t.cmd.Name()}, args...)
	for _, b := range t.bindings {
		if flag := t.cmd.Flags().Lookup(b.flag); flag.Changed {
			request.Command = append(request.Command, "--"+flag.Name+"="+flag.Value.String())
			filled = append(filled, fill(b.setting, flag.Value.String()))
		}
	}
	if t.derived != nil {
		filled = append(filled, t.derived()...)
	}
	request.Overrides = append(filled, request.Overrides...)
	for _, set := range t.Sets {
		request.Command = append(request.Command, "--set", set)
	}

	words := []string{t.cmd.Name()}
	for _, arg := range args {
		words = append(words, relativeTo(t.Out, arg))
	}
	owner := experiment.ShellCommand(words...)
	if t.Name != "" {
		request.Command = append(request.Command, "--name", t.Name)
	} else {
		request.Name = t.freeName(inputs[0], owner)
	}
	return t.run(t.cmd, work{Request: request, Owner: owner})
}

// freeName returns COMMAND-INPUT, with a number if another input of that name
// has been here.
func (t *template) freeName(input, owner string) string {
	base := filepath.Base(canonical(input))
	if stem := strings.TrimSuffix(base, filepath.Ext(base)); stem != "" {
		base = stem
	}
	first := t.cmd.Name() + "-" + publish.Label(base)
	for name, n := first, 2; ; n++ {
		err := publish.Target{Out: t.Out, Name: name, Owner: owner}.Available()
		if _, taken := errors.AsType[*publish.TakenError](err); !taken {
			return name
		}
		name = fmt.Sprintf("%s-%d", first, n)
	}
}
