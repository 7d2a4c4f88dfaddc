package main

import (
	"slices"

	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/experiment"
)

// logFlags say how to read a recording. Each is named after the setting of convert that it fills.
var logFlags = []struct {
	name, usage string
	list        bool
}{
	{"size", "resize frames to `WxH` (default: as recorded up to 320x240, else shrunk to fit)", false},
	{"holdout", "test on this `SHARE` of the log, from its end (default 0.2)", false},
	{"camera", "take frames from this `STREAM`, such as a topic", false},
	{"command", "take the command from this `FIELD`, such as /cmd_vel.angular.z; several may be given", true},
	{"commands", "read the commands for a video or a folder of frames from this `TABLE`", false},
	{"start", "put a video's first frame at these `SECONDS` on its table's clock", false},
	{"state", "keep this `FIELD` as state, or none; several may be given", true},
	{"meaning", "read a numeric command as this `KIND`: rate, change, target or pose", false},
	{"bins", "divide a numeric command at these `EDGES`, as in --bins=-0.2,0.2", true},
	{"clusters", "cluster a continuous command into at most `N`", false},
	{"ignore", "leave out the pairs of this `COMMAND`; several may be given", true},
	{"lag", "let motion follow its command by this many `FRAMES`", false},
	{"interval", "pair frames this `DISTANCE` apart: 3f for frames, 0.2s for time", false},
	{"pairing", "pair frames by this `RULE`: interval, still or commands", false},
	{"repeats", "skip or keep the frames that a stalled camera repeated, by this `WORD` (default skip)", false},
	{"range", "scale depth images and scans between `NEAR,FAR` metres", true},
}

// listFlag joins the values of a flag that is given more than once.
type listFlag string

func (f *listFlag) String() string { return string(*f) }
func (f *listFlag) Type() string   { return "list" }

func (f *listFlag) Set(value string) error {
	if *f != "" {
		*f += ","
	}
	*f += listFlag(value)
	return nil
}

func registerLogFlags(cmd *cobra.Command, except ...string) {
	for _, f := range logFlags {
		if slices.Contains(except, f.name) {
			continue
		}
		if f.list {
			cmd.Flags().Var(new(listFlag), f.name, f.usage)
		} else {
			cmd.Flags().String(f.name, "", f.usage)
		}
	}
}

// addLogFlags gives a template the flags that fill in its convert stage. That
// stage's log is too bulky to publish on every run, so only --until does it.
func (t *template) addLogFlags(stage string, except ...string) {
	registerLogFlags(t.cmd, except...)
	for _, f := range logFlags {
		if !slices.Contains(except, f.name) {
			t.bindings = append(t.bindings, binding{f.name, stage + "." + f.name})
		}
	}
	t.derived = func() []experiment.Override {
		if t.Until != stage {
			return nil
		}
		return []experiment.Override{fill(stage+".export", "true")}
	}
}
