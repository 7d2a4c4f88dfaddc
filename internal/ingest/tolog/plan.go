package tolog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// planner holds what is known while a recording's conversion is planned.
type planner struct {
	*Conversion
	camera   recording.Stream
	timeline *pairing.Timeline
	command  command
	// delay is how much further the frames' stamps are behind the recorder than the commands'.
	delay time.Duration
	// state has a column per state field, with a value per frame of the timeline.
	state       [][]float64
	stateFields []streams.Field
	// sample, and the change of the image in each step, are nil until the frames have been surveyed.
	sample  *motionSample
	changes []float64
}

func (c *Conversion) planRecording(ctx context.Context) (err error) {
	p := &planner{Conversion: c}
	if c.options.Like != nil {
		if err := c.follow(c.options.Like); err != nil {
			return err
		}
	}
	if p.camera, err = c.chooseCamera(); err != nil {
		return err
	}
	var command, values []streams.Field
	if c.options.Pairing != Unpaired {
		if command, err = p.chooseCommand(); err != nil {
			return err
		}
		values = streams.Fields(c.recording, func(f streams.Field) bool {
			return f.Role == recording.Value && command[0].Text && f.Stream.Name == command[0].Stream.Name
		})
	}
	state, err := p.chooseState(command)
	if err != nil {
		return err
	}
	frames, readings, err := p.read(ctx, slices.Concat(command, values, state))
	if err != nil {
		return err
	}
	if err := p.layOut(frames, readings[:len(command)]); err != nil {
		return err
	}
	if err := p.openFrames(ctx); err != nil {
		return err
	}
	p.keepState(readings[len(command)+len(values):])
	if c.options.Pairing == Unpaired {
		p.reportState()
		p.makeSteps(nil, nil, true)
		return nil
	}
	if err := p.readCommand(readings[:len(command)]); err != nil {
		return err
	}
	pairs, keepAll, err := p.pair(ctx)
	if err != nil {
		return err
	}
	if p.command.guessed && len(c.options.State) == 0 {
		// The candidates that were passed over are state, in their places among the rest.
		state, _ = p.chooseState(p.command.fields)
		p.keepState(lists.Map(state, func(f streams.Field) streams.Reading {
			return readings[slices.IndexFunc(readings, func(r streams.Reading) bool { return r.Path == f.Path })]
		}))
	}
	p.reportState()
	letters, err := p.nameCommands(pairs)
	if err != nil {
		return err
	}
	p.attachValues(pairs, readings[len(command):][:len(values)])
	c.Header.Interval = pairing.Usual(p.timeline, pairs)
	p.makeSteps(pairs, letters, keepAll)
	return nil
}

// read makes one pass over the recording for the camera's times and all the fields.
// The readings of fields that are aligned with the camera have no times.
func (p *planner) read(ctx context.Context, fields []streams.Field) (recording.Samples, []streams.Reading, error) {
	frames, readings, err := streams.Read(ctx, p.recording, p.camera, fields)
	if err != nil {
		return frames, nil, err
	}
	if frames.Count == 0 {
		return frames, nil, p.errorf("the log is empty: %q has no frames", p.camera.Name)
	}
	for i, r := range readings {
		if r.AlignedWith(p.camera) {
			readings[i].Samples.Times = nil
		} else if r.Samples.Times == nil || frames.Times == nil {
			return frames, nil, p.errorf("%q cannot be matched to the frames of %q, for want of times", r.Path, p.camera.Name)
		}
	}
	return frames, readings, nil
}

// layOut puts the frames on a timeline.
func (p *planner) layOut(frames recording.Samples, command []streams.Reading) (err error) {
	clock := pairing.Aligned
	timed := slices.IndexFunc(command, func(r streams.Reading) bool { return r.Samples.Times != nil })
	switch {
	case timed >= 0:
		clock = pairing.Timed
		p.delay = frames.Delay - command[timed].Samples.Delay
		if table := command[timed].Samples; table.Episodes != nil && frames.Episodes == nil {
			frames.Episodes = pairing.Hold(table, frames.Times)
		}
	case p.camera.Images.Paired:
		clock = pairing.Paired
	case len(command) == 0 || command[0].Exact && command[0].Text:
		clock = pairing.Stated
	}
	if p.timeline, err = pairing.NewTimeline(frames, clock, p.options.Holdout, p.options.Validation); err != nil {
		return p.errorf("%q: %w", p.camera.Name, err)
	}
	if n := p.timeline.Disordered; n > 0 {
		p.warnf("%s out of order in time, and left out.", english.Plural(n, "frame is", "frames are"))
	}
	if n := p.timeline.Gaps; n > 0 {
		p.notes = append(p.notes, fmt.Sprintf("The frames' times have %s, which no pair crosses.", english.Plural(n, "gap", "")))
	}
	if p.timeline.Train == 0 || p.timeline.Train == 1 && len(command) > 0 {
		return p.errorf("%s too few to learn from and test on", english.Plural(p.timeline.Len(), "frame is", "frames are"))
	}
	return nil
}

// openFrames settles the frames' size and, for readings of more than 8 bits, their range.
func (p *planner) openFrames(ctx context.Context) (err error) {
	if p.images, err = framestream.Open(ctx, p.recording, p.camera, p.options.Size); err != nil {
		return err
	}
	f := p.images
	switch {
	case !p.options.Size.IsZero():
	case p.camera.Images.Draw != nil:
		p.chose("size", f.Size.String(), "Scans are drawn as %d directions by %d distances", f.Size.Width, f.Size.Height)
	case f.Size != f.Recorded:
		p.chose("size", f.Size.String(), "Frames shrink from %v to %v", f.Recorded, f.Size)
	}
	switch given := p.options.Range; {
	case len(given) > 0 && !f.Scaled:
		return p.errorf("a range applies to depth images, scans and 16-bit cameras, and %q has 8 bits", p.camera.Name)
	case len(given) > 0:
		f.Sensor.Near, f.Sensor.Far = given[0], given[1]
	case f.Scaled && p.options.Like != nil && p.options.Like.Sensor.Far > 0:
		f.Sensor.Near, f.Sensor.Far = p.options.Like.Sensor.Near, p.options.Like.Sensor.Far
	case f.Scaled && f.Sensor.Far == 0:
		if err := f.ChooseRange(ctx, p.timeline.Messages[:p.timeline.Train]); err != nil {
			return err
		}
		near, far, unit := binning.Number(f.Sensor.Near), binning.Number(f.Sensor.Far), "m"
		if f.Sensor.Kind == robotlog.Camera {
			unit = "counts"
		}
		p.chose("range", near+","+far, "Readings are scaled from %s to %s %s", near, far, unit)
	}
	p.Header = f.Header
	p.Header.Shares = &robotlog.Shares{Holdout: p.options.Holdout, Validation: p.options.Validation}
	return nil
}

func (p *planner) keepState(readings []streams.Reading) {
	p.stateFields, p.state = fieldsOf(readings), nil
	for _, r := range readings {
		p.state = append(p.state, pairing.StateAt(p.timeline, r.Samples.Times, r.Column.Numbers))
	}
}

// reportState names the state, once the command is settled.
func (p *planner) reportState() {
	fields := p.stateFields
	p.Header.StateNames = names(fields)
	if len(fields) > 0 && len(p.options.State) == 0 && p.options.Pairing != Unpaired {
		p.chose("state", p.abbreviate(fields), "The state has %s", english.Plural(len(fields), "value", ""))
	}
}

// attachValues gives each pair its continuous command. A named one has only those that its own row holds.
func (p *planner) attachValues(pairs []pairing.Pair, readings []streams.Reading) {
	if !p.command.Named {
		p.Header.ValueNames = names(p.command.fields)
		return
	}
	p.Header.ValueNames = names(fieldsOf(readings))
	for i, pair := range pairs {
		row := p.timeline.Messages[min(max(0, pair.From-p.Header.Lag), p.timeline.Len()-1)]
		pairs[i].Values = lists.Map(readings, func(r streams.Reading) float64 { return r.Column.Numbers[row] })
	}
}

// makeSteps lists the frames of the log: those of the pairs, or all.
func (p *planner) makeSteps(pairs []pairing.Pair, letters []string, keepAll bool) {
	t, paired := p.timeline, -1
	for k := range t.Len() {
		step := robotlog.Step{Episode: t.Episodes[k], Time: t.Seconds(k), Split: t.Splits[k]}
		wanted := keepAll || k == paired
		if len(pairs) > 0 && pairs[0].From == k {
			step.Command, step.Values = letters[0], pairs[0].Values
			paired, wanted = pairs[0].To, true
			pairs, letters = pairs[1:], letters[1:]
		}
		if !wanted {
			continue
		}
		step.State = lists.Map(p.state, func(column []float64) float64 { return column[k] })
		p.Steps, p.messages = append(p.Steps, step), append(p.messages, t.Messages[k])
	}
}

// LeastPairs is the fewest training pairs that a command may have. With fewer,
// nearly every pixel finds a false match.
const LeastPairs = 3

// checkAlphabet applies the setting ignore, lists the commands that are used, and refuses those that are too rare.
func (c *Conversion) checkAlphabet() error {
	for _, name := range c.options.Ignore {
		if !slices.Contains(c.Header.Commands, name) {
			return c.errorf("there is no command %q to ignore; %s", name, naming.Hint(name, c.Header.Commands))
		}
	}
	used := map[string]int{}
	for k, step := range c.Steps {
		if slices.Contains(c.options.Ignore, step.Command) {
			c.Steps[k].Command = ""
		} else if _, seen := used[step.Command]; !seen && step.Command != "" {
			used[step.Command] = k
		}
	}
	c.Header.Commands = slices.DeleteFunc(slices.Clone(c.Header.Commands), func(name string) bool { _, is := used[name]; return !is })
	if len(used) == 0 {
		return c.errorf("no two frames form a pair: each pair needs a command, and must not cross a gap or an episode's end")
	}
	for i, pairs := range robotlog.Pairs(c.Steps, c.Header.Commands, robotlog.Train) {
		if name := c.Header.Commands[i]; len(pairs) < LeastPairs && c.options.Like == nil {
			advice := "record more, or leave it out with --ignore " + shellescape.Quote(name)
			if len(c.options.Bins) > 0 {
				advice = "widen its bin, or leave it out with --ignore " + shellescape.Quote(name)
			}
			return c.errorf("the command %q, first given at frame %d, has too few pairs to learn from: %d in the training frames, and at least %d are needed: %s",
				name, c.messages[used[name]]+1, len(pairs), LeastPairs, advice)
		}
	}
	return nil
}
