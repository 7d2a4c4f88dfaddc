package tolog

import (
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// command is a recording's commands, on the timeline of its frames.
type command struct {
	pairing.Messages
	fields []streams.Field
	// readings are those of a numeric command's fields.
	readings []streams.Reading
	// names gives the name for each value of Named messages.
	names   []string
	meaning recording.Meaning
	// levels are the few values that a numeric command takes, if it is discrete.
	levels [][]float64
	// stated commands are taken as they are: no interval or binning is looked for.
	stated bool
	// guessed says that the fields are only candidates, of which those that explain the motion are kept.
	guessed bool
	// pose has the recording's own fields, and poseForm their form, if the command is the steps of a pose.
	pose     []streams.Field
	poseForm string
}

// mostLevels is the largest number of values for which a command of one number counts as discrete:
// more than a keyboard or a gamepad's buttons give, and fewer than a joystick does.
const mostLevels = 16

// readCommand gathers the command's fields into messages.
func (p *planner) readCommand(readings []streams.Reading) error {
	if len(readings) > MaxValues {
		return p.errorf("a command of %d values is past the limit of %d: choose some with --command", len(readings), MaxValues)
	}
	c, t := &p.command, p.timeline
	c.meaning = readings[0].Meaning
	if !isAuto(p.options.Meaning) {
		c.meaning = recording.Meaning(slices.Index(meaningNames, p.options.Meaning))
	} else if c.meaning == recording.Unknown && areControls(fieldsOf(readings)) {
		c.meaning = recording.Rate // a steering wheel that is held keeps the car turning
	}
	c.fields = fieldsOf(readings)
	readings, err := p.mergeStreams(readings)
	if err != nil {
		return err
	}
	if c.meaning == recording.Pose {
		if readings, err = p.stepsOfPoses(readings); err != nil {
			return err
		}
	}
	c.Times, c.Measured = readings[0].Samples.Times, readings[0].Role == recording.Fallback
	c.Named = slices.ContainsFunc(c.fields, func(f streams.Field) bool { return f.Text })
	if c.Named {
		if len(p.options.Bins) > 0 || p.options.Clusters > 0 || c.meaning > recording.Rate && !isAuto(p.options.Meaning) {
			return p.errorf("%q holds names, and bins, clusters and meaning apply to numbers: choose a numeric field with --command", c.fields[0].Path)
		}
		c.meaning = recording.Rate
		c.Rows, c.names = nameRows(readings)
		if len(c.names) > MaxCommands {
			return p.errorf("%q holds %d different commands, past the limit of %d: %s", c.fields[0].Path, len(c.names), MaxCommands, naming.List(c.names))
		}
	} else {
		c.readings, c.Rows = readings, numberRows(readings)
	}
	c.Messages = c.OnTimeline(t)
	train := c.Training(t).Rows
	if !slices.ContainsFunc(train, func(row []float64) bool { return row != nil }) {
		return p.noCommands()
	}
	if c.Named {
		c.stated = c.Times == nil && c.fields[0].Exact || c.Times != nil && c.IsPerFrame(t)
		return nil
	}
	p.dropConstants()
	p.findLevels()
	// Whole numbers in a column that holds what the robot did are names: 1, 2, 3.
	c.stated = c.Times == nil && c.fields[0].Exact && c.levels != nil && c.meaning <= recording.Rate
	if c.stated {
		c.meaning = recording.Rate
	}
	return nil
}

// findLevels lists the command's values, if they are few.
func (p *planner) findLevels() {
	c := &p.command
	if like := p.options.Like; like != nil && like.Reading != nil && like.Bins != nil {
		if like.Reading.Discrete {
			c.levels = append([][]float64{}, like.Bins.Centres...)
		}
	} else if len(p.options.Bins) == 0 {
		c.levels = binning.Distinct(c.Training(p.timeline).Rows, p.mostLevels())
	}
}

func fieldsOf(readings []streams.Reading) []streams.Field {
	return lists.Map(readings, func(r streams.Reading) streams.Field { return r.Field })
}

func (p *planner) mostLevels() int {
	if p.options.Clusters > 0 {
		return p.options.Clusters
	}
	return mostLevels * min(2, len(p.command.fields))
}

func (p *planner) noCommands() error {
	c, t := &p.command, p.timeline
	if len(c.Times) > 0 && c.Times[0] > t.Times[t.Train-1] {
		return p.errorf("the commands of %q start %v after the first frame, when the training frames have ended: are they on one clock?",
			c.fields[0].Path, c.Times[0]-t.Times[0])
	}
	return p.errorf("%q holds no command for the training frames", c.fields[0].Path)
}

// mergeStreams puts fields from several streams on one clock: at each message of any, the latest value of all.
func (p *planner) mergeStreams(readings []streams.Reading) ([]streams.Reading, error) {
	if !slices.ContainsFunc(readings, func(r streams.Reading) bool { return r.Stream.Name != readings[0].Stream.Name }) {
		return readings, nil
	}
	var merged recording.Samples
	for _, r := range readings {
		if r.Samples.Times == nil || r.Text || r.Meaning == recording.Change {
			return nil, p.errorf("%q cannot be joined with fields of another stream into one command", r.Path)
		}
		merged.Times = append(merged.Times, r.Samples.Times...)
	}
	slices.Sort(merged.Times)
	merged.Times = slices.Compact(merged.Times)
	merged.Count = len(merged.Times)
	readings = slices.Clone(readings)
	for i, r := range readings {
		held := slices.Repeat([]float64{math.NaN()}, merged.Count)
		for j, at := range r.Samples.Times {
			k, _ := slices.BinarySearch(merged.Times, at)
			held[k] = r.Column.Numbers[j]
		}
		for k := 1; k < len(held); k++ {
			if math.IsNaN(held[k]) {
				held[k] = held[k-1]
			}
		}
		readings[i].Column.Numbers, readings[i].Samples = held, merged
	}
	return readings, nil
}

// nameRows numbers each message's name, which joins the text of all the fields, in natural order.
func nameRows(readings []streams.Reading) ([][]float64, []string) {
	texts := make([]string, readings[0].Samples.Count)
	for i := range texts {
		var words []string
		for _, r := range readings {
			if r.Text && r.Column.Text[i] != "" {
				words = append(words, r.Column.Text[i])
			} else if !r.Text && !math.IsNaN(r.Column.Numbers[i]) {
				words = append(words, binning.Number(r.Column.Numbers[i]))
			}
		}
		texts[i] = strings.ToValidUTF8(strings.Join(words, " "), "\uFFFD")
	}
	letters := map[string][]float64{}
	var names []string
	for _, text := range texts {
		if letters[text] == nil && text != "" {
			letters[text], names = []float64{0}, append(names, text)
		}
	}
	slices.SortFunc(names, naming.CompareNatural)
	for i, name := range names {
		letters[name][0] = float64(i)
	}
	return lists.Map(texts, func(text string) []float64 { return letters[text] }), names
}

// numberRows gathers each message's values. One that lacks any has none.
func numberRows(readings []streams.Reading) [][]float64 {
	rows := make([][]float64, readings[0].Samples.Count)
	for i := range rows {
		row := lists.Map(readings, func(r streams.Reading) float64 { return r.Column.Numbers[i] })
		// Squares of anything larger would overflow.
		if !slices.ContainsFunc(row, func(v float64) bool { return !(math.Abs(v) < 1e100) }) {
			rows[i] = row
		}
	}
	return rows
}

// dropConstants leaves out the values that never vary in training, as four of a
// Twist's six seldom do, unless the user asked for them one by one. A pose stays whole.
func (p *planner) dropConstants() {
	c := &p.command
	if len(p.options.Command) == len(c.fields) || c.pose != nil {
		return
	}
	train := lists.Where(c.Training(p.timeline).Rows, func(row []float64) bool { return row != nil })
	varying := lists.Where(stats.Indices(len(c.fields)), func(d int) bool {
		return slices.ContainsFunc(train, func(row []float64) bool { return row[d] != train[0][d] })
	})
	if len(varying) > 0 {
		c.keep(varying, p.timeline)
	}
}

// keep narrows the command to some of its values. A message that lacks only the others then has a command.
func (c *command) keep(dimensions []int, t *pairing.Timeline) {
	if len(dimensions) == len(c.fields) {
		return
	}
	c.fields, c.readings = series.Pick(c.fields, dimensions), series.Pick(c.readings, dimensions)
	c.Rows, c.Times = numberRows(c.readings), c.readings[0].Samples.Times
	c.Messages = c.OnTimeline(t)
}

func pickEach(rows [][]float64, dimensions []int) [][]float64 {
	out := make([][]float64, len(rows))
	for i, row := range rows {
		if row != nil {
			out[i] = series.Pick(row, dimensions)
		}
	}
	return out
}

// signal is the command of each step under a meaning.
func (p *planner) signal(meaning recording.Meaning) pairing.Signal {
	s := p.command.Signal(p.timeline, meaning)
	s.Discrete = s.Discrete || p.command.levels != nil
	return s
}
