package tolog

import (
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
)

// chooseCamera returns the stream that the settings name, or the only one that makes sense.
func (c *Conversion) chooseCamera() (recording.Stream, error) {
	cameras, err := streams.BestCameras(c.recording, c.options.Camera)
	if err != nil {
		return recording.Stream{}, c.errorf("%w", err)
	}
	if len(cameras) > 1 && c.options.Pairing != Unpaired {
		return recording.Stream{}, c.errorf("%w", streams.Ambiguous(cameras))
	}
	hadChoice := len(streams.Cameras(c.recording)) > 1 || cameras[0].Clock == "" && len(c.recording.Streams()) > 2
	if c.options.Camera == "" && hadChoice {
		c.chose("camera", cameras[0].Name, "Frames come from %s", cameras[0].Name)
	}
	return cameras[0], nil
}

// namedFields returns the fields that the user's names stand for. A whole
// message's headers and covariances are not part of its command or state.
func (c *Conversion) namedFields(names []string) ([]streams.Field, error) {
	hasRole := func(f streams.Field, name string) bool {
		return streams.SameName(f.Stream.Name, name) && f.Role != recording.Other
	}
	isMeasured := func(f streams.Field, name string) bool {
		below := f.Path[min(len(name), len(f.Path)):]
		return f.IsBelow(name) && !f.Text && !strings.Contains(below, ".header.") && !strings.Contains(below, ".covariance")
	}
	fields, err := streams.Named(streams.Fields(c.recording, nil), names, hasRole, isMeasured)
	if err != nil {
		return nil, c.errorf("%w", err)
	}
	return fields, nil
}

func names(fields []streams.Field) []string { return lists.Map(fields, streams.Field.Name) }

// controlWords name what a driver operates.
var controlWords = []string{"steer", "throttle", "brake"}

// mostGuessed is the most columns among which the motion picks the command. Of more, some would fit by chance.
const mostGuessed = 16

func mentions(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

func isControl(f streams.Field) bool {
	return f.Role == recording.Candidate && !f.Text && mentions(f.Path, controlWords)
}

func areControls(fields []streams.Field) bool {
	return len(lists.Where(fields, isControl)) == len(fields)
}

// chooseCommand returns the fields that the settings name, or else the format's usual ones, or else those that could be.
func (p *planner) chooseCommand() ([]streams.Field, error) {
	c, camera := p.Conversion, p.camera
	if len(c.options.Command) > 0 {
		return c.namedFields(c.options.Command)
	}
	isPose := func(f streams.Field) bool { return f.Role == recording.Candidate && f.Meaning == recording.Pose }
	for _, isUsual := range []func(streams.Field) bool{
		func(f streams.Field) bool { return f.Role == recording.Command && f.AlignedWith(camera) },
		func(f streams.Field) bool { return f.Role == recording.Command },
		func(f streams.Field) bool { return f.Role == recording.Fallback },
		isControl,
		func(f streams.Field) bool { return isPose(f) && mentions(f.Stream.Name, []string{"truth"}) },
		isPose,
	} {
		fields := streams.Fields(c.recording, isUsual)
		sources := slices.Compact(lists.Map(fields, func(f streams.Field) string { return f.Stream.Name }))
		if len(sources) > 1 {
			return nil, c.errorf("commands could come from %s: choose with --command", naming.List(sources))
		} else if len(sources) == 1 {
			return fields, nil
		}
	}
	// Of several columns of numbers, the motion will tell.
	fields := streams.Fields(c.recording, func(f streams.Field) bool { return f.Role == recording.Candidate })
	isApart := func(f streams.Field) bool { return f.Text || f.Stream.Name != fields[0].Stream.Name }
	p.command.guessed = len(fields) > 1 && len(fields) <= mostGuessed && !slices.ContainsFunc(fields, isApart)
	if len(fields) == 1 || p.command.guessed {
		return fields, nil
	}
	all := streams.Paths(streams.Fields(c.recording, nil))
	switch {
	case len(all) > 0:
		return nil, p.unnamedCommand(all)
	case camera.Type == "video":
		return nil, c.errorf("the video has no commands: put a table of time and command beside it under the same name, or give one with --commands")
	}
	return nil, c.errorf("there are frames but no commands: a folder needs a log.csv with the columns image and command, "+
		"or give a table with --commands. %s", strings.Join(c.Notes(), " "))
}

func (p *planner) unnamedCommand(paths []string) error {
	return p.errorf("no field is named like a command: choose one with --command from %s", naming.List(paths))
}

// chooseState returns the fields that the settings name, or else the format's usual ones.
func (p *planner) chooseState(command []streams.Field) ([]streams.Field, error) {
	c, camera := p.Conversion, p.camera
	if slices.Equal(c.options.State, []string{"none"}) {
		return nil, nil
	}
	if len(c.options.State) == 0 {
		return streams.Fields(c.recording, func(f streams.Field) bool {
			isState := f.Role == recording.State || f.Role == recording.Candidate
			return isState && !f.Text && !f.IsIn(command) && (f.AlignedWith(camera) || !camera.Images.Paired)
		}), nil
	}
	fields, err := c.namedFields(c.options.State)
	if i := slices.IndexFunc(fields, func(f streams.Field) bool { return f.Text }); i >= 0 {
		return nil, c.errorf("the field %q holds text, and state must be numbers", fields[i].Path)
	}
	return fields, err
}

// abbreviate writes fields as a flag's value, with a common path in place of all the fields below it.
func (c *Conversion) abbreviate(fields []streams.Field) string {
	first := fields[0].Path
	for end := len(first); len(fields) > 1 && end > 0; {
		end = strings.LastIndexAny(first[:end], ".[")
		if end > 0 {
			if below, err := c.namedFields([]string{first[:end]}); err == nil && slices.Equal(streams.Paths(below), streams.Paths(fields)) {
				return first[:end]
			}
		}
	}
	return strings.Join(streams.Paths(fields), ",")
}
