package tolog

import (
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/store/robotlog"
)

// chooseCamera returns the stream that the settings name, or the only one that makes sense.
func (c *Conversion) chooseCamera() (recording.Stream, error) {
	cameras := slices.DeleteFunc(slices.Clone(c.recording.Streams()), func(s recording.Stream) bool { return s.Images == nil || s.Count == 0 })
	if len(cameras) == 0 {
		return recording.Stream{}, c.errorf("there are no images or scans; %s", naming.Hint("", streamNames(c.recording.Streams())))
	}
	if name := c.options.Camera; name != "" {
		for _, matches := range []func(string) bool{
			func(s string) bool { return s == name },
			func(s string) bool { return sameName(s, name) },
			func(s string) bool { return strings.HasSuffix(s, "."+name) },
		} {
			if i := slices.IndexFunc(cameras, func(s recording.Stream) bool { return matches(s.Name) }); i >= 0 {
				return cameras[i], nil
			}
		}
		return recording.Stream{}, c.errorf("there is no stream of images named %q; %s", name, naming.Hint(name, streamNames(cameras)))
	}
	all := cameras
	most := slices.MaxFunc(all, func(a, b recording.Stream) int { return a.Count - b.Count }).Count
	for _, preferred := range []func(recording.Stream) bool{
		func(s recording.Stream) bool { return 20*s.Count >= most }, // not a map or a snapshot
		func(s recording.Stream) bool { return s.Images.Paired && s.Images.Sensor.Kind != robotlog.Scan },
		func(s recording.Stream) bool { return s.Images.Sensor.Kind == robotlog.Camera },
		func(s recording.Stream) bool { return s.Images.Sensor.Kind == robotlog.Depth },
		func(s recording.Stream) bool { return s.Name == "image" },
		func(s recording.Stream) bool { // not a second encoding, as /image/compressed is of /image
			return !slices.ContainsFunc(all, func(raw recording.Stream) bool { return strings.HasPrefix(s.Name, raw.Name+"/") })
		},
		func(s recording.Stream) bool { // carried by the robot, so that commands move it
			return slices.ContainsFunc([]string{"wrist", "hand", "gripper"}, func(word string) bool { return strings.Contains(s.Name, word) })
		},
	} {
		if kept := slices.DeleteFunc(slices.Clone(cameras), func(s recording.Stream) bool { return !preferred(s) }); len(kept) > 0 {
			cameras = kept
		}
	}
	if len(cameras) > 1 && c.options.Pairing != Unpaired {
		return recording.Stream{}, c.errorf("there are several cameras, %s: choose one with --camera", naming.List(streamNames(cameras)))
	}
	if len(all) > 1 || cameras[0].Clock == "" && len(c.recording.Streams()) > 2 {
		c.chose("camera", cameras[0].Name, "Frames come from %s", cameras[0].Name)
	}
	return cameras[0], nil
}

func streamNames(streams []recording.Stream) []string {
	var names []string
	for _, s := range streams {
		names = append(names, s.Name)
	}
	return names
}

// sameName forgives letter case, spaces, and a topic's leading slash.
func sameName(a, b string) bool {
	return naming.Key(strings.TrimPrefix(a, "/")) == naming.Key(strings.TrimPrefix(b, "/"))
}

// field is a field with the stream that it is in.
type field struct {
	recording.Field
	stream recording.Stream
}

// name is what the log calls the field: a name if it has one, rather than a position.
func (f field) name() string {
	switch {
	case f.Alias == "" || !strings.HasSuffix(f.Path, "]"):
		return f.Path
	case f.stream.Clock != "":
		// A table's columns need not repeat the list that they are in.
		return strings.TrimPrefix(f.Alias, "observation.state.")
	}
	return f.Alias
}

func (c *Conversion) fields(keep func(field) bool) []field {
	var fields []field
	for _, s := range c.recording.Streams() {
		for _, f := range s.Fields {
			if s.Count > 0 && keep(field{f, s}) {
				fields = append(fields, field{f, s})
			}
		}
	}
	return fields
}

// namedFields returns the fields that the user's names stand for.
func (c *Conversion) namedFields(names []string) ([]field, error) {
	var fields []field
	for _, name := range names {
		isBelow := func(path string) bool {
			return naming.IsPart(strings.TrimPrefix(path, "/"), strings.TrimPrefix(name, "/"))
		}
		var found []field
		for _, matches := range []func(field) bool{
			func(f field) bool { return f.Path == name },
			func(f field) bool {
				return sameName(f.Path, name) || f.Alias != "" && (sameName(f.Alias, name) || sameName(f.name(), name))
			},
			// A whole message's headers and counters are not part of its command.
			func(f field) bool { return sameName(f.stream.Name, name) && f.Role != recording.Other },
			func(f field) bool {
				return isBelow(f.Path) && !f.Text && !strings.Contains(f.Path[min(len(name), len(f.Path)):], ".header.")
			},
			func(f field) bool { return isBelow(f.Path) },
		} {
			if found = c.fields(matches); len(found) > 0 {
				break
			}
		}
		if len(found) == 0 {
			return nil, c.errorf("there is no field %q; %s", name, naming.Hint(name, paths(c.fields(func(field) bool { return true }))))
		}
		for _, f := range found {
			if !hasField(fields, f) {
				fields = append(fields, f)
			}
		}
	}
	return fields, nil
}

func hasField(fields []field, f field) bool {
	return slices.ContainsFunc(fields, func(other field) bool { return other.Path == f.Path })
}

func paths(fields []field) []string {
	var all []string
	for _, f := range fields {
		all = append(all, f.Path)
	}
	return all
}

func names(fields []field) []string {
	var all []string
	for _, f := range fields {
		all = append(all, f.name())
	}
	return all
}

// chooseCommand returns the fields that the settings name, or else the format's usual ones.
func (c *Conversion) chooseCommand(camera recording.Stream) ([]field, error) {
	if len(c.options.Command) > 0 {
		return c.namedFields(c.options.Command)
	}
	for _, isCandidate := range []func(field) bool{
		func(f field) bool { return f.Role == recording.Command && isAligned(f.stream, camera) },
		func(f field) bool { return f.Role == recording.Command },
		func(f field) bool { return f.Role == recording.Fallback },
	} {
		fields := c.fields(isCandidate)
		var streams []string
		for _, f := range fields {
			streams = append(streams, f.stream.Name)
		}
		if streams = slices.Compact(streams); len(streams) > 1 {
			return nil, c.errorf("commands could come from %s: choose with --command", naming.List(streams))
		} else if len(streams) == 1 {
			return fields, nil
		}
	}
	all := paths(c.fields(func(field) bool { return true }))
	switch {
	case len(all) > 0:
		return nil, c.errorf("no field is named like a command: choose one with --command from %s", naming.List(all))
	case camera.Type == "video":
		return nil, c.errorf("the video has no commands: put a table of time and command beside it under the same name, or give one with --commands")
	}
	return nil, c.errorf("there are frames but no commands: a folder needs a log.csv with the columns image and command")
}

// chooseState returns the fields that the settings name, or else the format's usual ones.
func (c *Conversion) chooseState(camera recording.Stream, command []field) ([]field, error) {
	if slices.Equal(c.options.State, []string{"none"}) {
		return nil, nil
	}
	if len(c.options.State) == 0 {
		return c.fields(func(f field) bool {
			return f.Role == recording.State && !f.Text && !hasField(command, f) && (isAligned(f.stream, camera) || !camera.Images.Paired)
		}), nil
	}
	fields, err := c.namedFields(c.options.State)
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Text }); i >= 0 {
		return nil, c.errorf("the field %q holds text, and state must be numbers", fields[i].Path)
	}
	return fields, err
}

// isAligned reports whether a stream's messages belong to the camera's, one to one.
func isAligned(s, camera recording.Stream) bool {
	return s.Name == camera.Name || s.Clock != "" && s.Clock == camera.Clock
}

// abbreviate writes fields as a flag's value, with a common path in place of all the fields below it.
func (c *Conversion) abbreviate(fields []field) string {
	first := fields[0].Path
	for end := len(first); len(fields) > 1 && end > 0; {
		if end = strings.LastIndexAny(first[:end], ".["); end > 0 {
			if below, err := c.namedFields([]string{first[:end]}); err == nil && slices.Equal(paths(below), paths(fields)) {
				return first[:end]
			}
		}
	}
	return strings.Join(paths(fields), ",")
}
