package ros

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/stats"
)

// triples is the layout of Nilsson and Censi's processed bags: a frame on Y0, a
// command on U0, the frame that results on Y1 and perhaps a state on X0, all
// with one timestamp. Together they form one stream, named after Y0.
type triples struct {
	before, command, after, state *topic // state may be nil
	frames                        []tripleFrame
	incomplete                    int
}

// tripleFrame is a frame, with rows of the command and state topics, or −1.
type tripleFrame struct {
	topic                 *topic
	image, command, state int
}

func isTripleName(name string) bool {
	return slices.Contains([]string{"Y0", "U0", "Y1", "X0"}, path.Base(name))
}

// findTriples returns nil if the topics have another layout.
func findTriples(topics []*topic) (*triples, error) {
	named := func(base string) *topic {
		if i := slices.IndexFunc(topics, func(t *topic) bool { return path.Base(t.name) == base && t.count > 0 }); i >= 0 {
			return topics[i]
		}
		return nil
	}
	t := &triples{before: named("Y0"), command: named("U0"), after: named("Y1"), state: named("X0")}
	if t.before == nil || t.command == nil || t.after == nil || t.before.camera == nil || t.after.camera == nil {
		return nil, nil
	}
	if t.command.problem != nil {
		return nil, t.command.problem
	}
	commands, afters, states := t.partners(t.command), t.partners(t.after), t.partners(t.state)
	for i := range t.before.count {
		if commands[i] < 0 || afters[i] < 0 {
			t.incomplete++
			continue
		}
		// Where one triple starts with the frame that ended the last, they
		// form a sequence, and the frame is listed once.
		if n := len(t.frames); n > 0 {
			if same, err := t.continues(t.frames[n-1].image, i); err != nil {
				return nil, err
			} else if same {
				t.frames = t.frames[:n-1]
			}
		}
		t.frames = append(t.frames, tripleFrame{t.before, i, commands[i], states[i]}, tripleFrame{t.after, afters[i], -1, -1})
	}
	return t, nil
}

// partners returns, for each Y0 message, the other topic's message of the same
// time or −1. Topics that have no time in common but are equally long go by position.
func (t *triples) partners(other *topic) []int {
	own := t.before.kept.rows
	partners := slices.Repeat([]int{-1}, len(own))
	if other == nil {
		return partners
	}
	next, matched := 0, false
	for i, r := range own {
		for next < other.count && other.kept.rows[next].recorded < r.recorded {
			next++
		}
		if next < other.count && other.kept.rows[next].recorded == r.recorded {
			partners[i], matched = next, true
			next++
		}
	}
	if other.count == len(own) && (!matched || t.staggered(other)) {
		return stats.Indices(len(own))
	}
	return partners
}

// staggered reports whether each of the other topic's messages comes after its Y0
// and no later than the next, as when Y1 bears the time at which it was taken.
func (t *triples) staggered(other *topic) bool {
	own := t.before.kept.rows
	for i, r := range other.kept.rows {
		if r.recorded <= own[i].recorded || (i+1 < len(own) && r.recorded > own[i+1].recorded) {
			return false
		}
	}
	return true
}

func (t *triples) continues(after, before int) (bool, error) {
	last, err := t.after.load(after)
	if err != nil {
		return false, fmt.Errorf("%s: %w", t.after.where(after), err)
	}
	next, err := t.before.load(before)
	if err != nil {
		return false, fmt.Errorf("%s: %w", t.before.where(before), err)
	}
	data := last.Field("data").Bytes()
	return data != nil && bytes.Equal(data, next.Field("data").Bytes()), nil
}

func (t *triples) includes(other *topic) bool {
	return t != nil && (other == t.before || other == t.command || other == t.after || other == t.state)
}

func (t *triples) stream() recording.Stream {
	s := t.before.stream()
	s.Type, s.Count, s.Fields = fmt.Sprintf("%s in Y0, U0, Y1 triples", s.Type), len(t.frames), nil
	s.Images.Paired = true
	add := func(source *topic, role recording.Role) {
		fields := source.stream().Fields
		used, _ := source.commandFields()
		for _, i := range used {
			fields[i].Role, fields[i].Meaning = role, recording.Change
		}
		s.Fields = append(s.Fields, fields...)
	}
	add(t.command, recording.Command)
	if t.state != nil {
		add(t.state, recording.State)
	}
	return s
}

func (t *triples) samples(paths []string) recording.Samples {
	n := len(t.frames)
	s := recording.Samples{Count: n, Breaks: make([]bool, n)}
	commands, states := make([]int, n), make([]int, n)
	for i, f := range t.frames {
		commands[i], states[i], s.Breaks[i] = f.command, f.state, f.command < 0
	}
	for _, path := range paths {
		source, rows := t.command, commands
		if t.state != nil && strings.HasPrefix(path, t.state.name) {
			source, rows = t.state, states
		}
		s.Columns = append(s.Columns, source.kept.column(strings.TrimPrefix(path, source.name), rows))
	}
	return s
}
