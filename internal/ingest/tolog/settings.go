package tolog

import (
	"fmt"
	"math"
	"slices"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/store/robotlog"
)

// The rules by which frames are paired.
const (
	Auto       = "auto"
	ByInterval = "interval"
	ByStill    = "still"
	ByCommands = "commands"
	// Unpaired keeps every frame, and needs no commands.
	Unpaired = "none"
)

// What becomes of the frames that a stalled camera repeated.
const (
	SkipRepeats = "skip"
	KeepRepeats = "keep"
)

// Limits on commands, far past what can be learned.
const (
	// MaxCommands bounds the alphabet.
	MaxCommands = 256
	// MaxValues bounds the numbers in one command.
	MaxValues = 256
)

// Settings say how to read a recording. Whatever is left at its zero value is
// chosen from the training frames.
type Settings struct {
	Size       frame.Size `toml:"size" doc:"Size of the frames, as WxH. Unset, frames of up to 320x240 pixels stay as they are, and larger ones shrink by a whole factor to fit."`
	Holdout    float64    `toml:"holdout" doc:"Share of the log kept for testing: its last episodes, or else its tail."`
	Validation float64    `toml:"validation" doc:"Share of the log, before the test frames, kept for choosing settings."`

	Camera  string   `toml:"camera" doc:"The stream of images or scans, such as a topic. Unset, the only one that makes sense."`
	Command []string `toml:"command" doc:"The fields that make up the command, such as \"/cmd_vel.angular.z\". A field's path stands for all those below it. Unset, the format's usual ones."`
	State   []string `toml:"state" doc:"The fields to keep as each frame's state, or \"none\". Unset, the format's usual ones."`
	Meaning string   `toml:"meaning" choices:"auto,rate,change,target,pose" doc:"What a numeric command is: a rate, averaged over a pair; a change, summed over it; a position target, turned into changes; or a pose, turned into steps in the body's frame."`

	Bins     []float64 `toml:"bins" doc:"Ascending edges that divide a command of one number into bins. Unset, they are found by clustering."`
	Clusters int       `toml:"clusters" doc:"How many commands to cluster a continuous one into, at most. 0 chooses by the number of pairs."`
	Ignore   []string  `toml:"ignore" doc:"Commands whose pairs are left out."`

	Pairing  string           `toml:"pairing" choices:"auto,interval,still,commands,none" doc:"How frames pair: an interval apart; still frames before and after each motion; the last frames before successive commands; or not at all, which keeps every frame and needs no commands."`
	Lag      *int             `toml:"lag" doc:"Recorded frames by which motion follows its command. Unset, the lag that best explains the motion."`
	Interval pairing.Interval `toml:"interval" doc:"Distance between the frames of a pair, as frames (\"3f\") or time (\"0.2s\"). Unset, one frame, or more if the image barely moves in one."`
	Repeats  string           `toml:"repeats" choices:"skip,keep" doc:"Whether frames that a stalled camera repeated are left out of pairs by interval."`

	Range []float64 `toml:"range" doc:"The nearest and farthest reading, in metres, by which depth images and scans are scaled (counts for a 16-bit camera). Unset, those of the training frames."`
	Start *float64  `toml:"start" doc:"The time of a video's first frame on the clock of its table of commands, in seconds."`
}

// Defaults returns the settings of a run with no flags.
func Defaults() Settings {
	return Settings{Holdout: 0.2, Meaning: Auto, Pairing: Auto, Repeats: SkipRepeats}
}

// Check refuses settings that are impossible for any recording.
func (s Settings) Check() error {
	isRule := func(rules ...string) bool { return slices.Contains(rules, s.Pairing) }
	for _, c := range []struct {
		ok               bool
		setting, problem string
	}{
		{isAuto(s.Meaning) || slices.Contains(meaningNames, s.Meaning), "meaning", "must be auto, rate, change, target or pose"},
		{s.Repeats == "" || s.Repeats == SkipRepeats || s.Repeats == KeepRepeats, "repeats", "must be skip or keep"},
		{isRule("", Auto, ByInterval, ByStill, ByCommands, Unpaired), "pairing", "must be auto, interval, still, commands or none"},
		{ascends(s.Bins), "bins", "must be finite numbers in ascending order"},
		{len(s.Bins) < MaxCommands, "bins", fmt.Sprintf("must have fewer than %d edges", MaxCommands)},
		{s.Clusters >= 0 && s.Clusters <= MaxCommands, "clusters", fmt.Sprintf("must be from 1 to %d", MaxCommands)},
		{s.Clusters == 0 || len(s.Bins) == 0, "clusters", "cannot be given together with bins"},
		{s.Lag == nil || *s.Lag >= -1e6 && *s.Lag <= 1e6, "lag", "must be within a million frames"},
		{s.Interval == pairing.Interval{} || isRule("", Auto, ByInterval), "interval", "applies only to pairing by interval"},
		{len(s.Range) == 0 || len(s.Range) == 2 && s.Range[0] >= 0 && ascends(s.Range), "range", "must be two numbers, the nearest reading and the farthest"},
		{s.Start == nil || math.Abs(*s.Start) < 4e9, "start", "must be a time in seconds"},
	} {
		if !c.ok {
			return invalid.Setting(c.setting, "%s", c.problem)
		}
	}
	return robotlog.CheckSplit(s.Holdout, s.Validation)
}

func isAuto(setting string) bool { return setting == "" || setting == Auto }

// meaningNames is indexed by recording.Meaning.
var meaningNames = []string{Auto, "rate", "change", "target", "pose"}

func ascends(values []float64) bool {
	for i, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) || i > 0 && v <= values[i-1] {
			return false
		}
	}
	return true
}

// pairsAgain reports whether any setting asks for a converted log to be paired anew.
func (s Settings) pairsAgain() bool {
	return len(s.Command)+len(s.State)+len(s.Bins)+s.Clusters > 0 || s.Lag != nil || s.Interval != pairing.Interval{} ||
		!isAuto(s.Meaning) || !isAuto(s.Pairing)
}
