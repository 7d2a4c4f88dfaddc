package tolog

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/motion"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/numeric/lists"
)

// pair returns the pairs, and whether the frames outside them belong in the log too.
func (p *planner) pair(ctx context.Context) (pairs []pairing.Pair, keepAll bool, err error) {
	c, o, t := &p.command, p.options, p.timeline
	if o.Interval.Time > 0 && t.Times == nil {
		return nil, false, p.errorf("the frames have no times, so give the interval in frames, such as 3f")
	}
	if o.Lag != nil {
		p.Header.Lag = *o.Lag
	}
	if o.Like != nil {
		p.followInterval(o.Like)
		o = p.options
	}
	if p.needsSurvey() {
		if err := p.survey(ctx); err != nil {
			return nil, false, err
		}
	}
	rule := o.Pairing
	if isAuto(rule) {
		rule = ByInterval
		if p.isTimed() && o.Interval == (pairing.Interval{}) && p.restsBetweenCommands() {
			rule = ByStill
			p.chose("pairing", ByStill, "The camera comes to rest after each command, so still frames before and after are paired")
		}
	}
	if rule == ByInterval {
		pairs, interval, err := p.pairByInterval()
		p.record(rule, interval)
		return pairs, c.Times == nil && interval == pairing.Interval{Frames: 1}, err
	}
	if c.guessed {
		return nil, false, p.unnamedCommand(streams.Paths(c.fields))
	}
	p.chooseMeaningOfEvents()
	p.reportCommand()
	p.record(rule, pairing.Interval{})
	events := c.Events(t, c.meaning, p.Header.Lag)
	if rule == ByCommands {
		return pairing.ByCommands(t, events), false, nil
	}
	moving := p.findMoving()
	events = pairing.WithoutStops(t, events, c.Named, moving)
	pairs = pairing.ByStillness(t, events, moving, c.meaning != recording.Rate)
	if len(pairs) < len(events) {
		p.warnf("%d of %d commands have no pair: the camera was not still before and after them, or did not move.", len(events)-len(pairs), len(events))
	}
	return pairs, false, nil
}

// isTimed is false for explicit pairs and stated commands, which leave no interval to look for.
func (p *planner) isTimed() bool { return !p.command.stated && !p.camera.Images.Paired }

// needsSurvey reports whether anything is left to be decided by the pictures.
func (p *planner) needsSurvey() bool {
	c, o := &p.command, p.options
	if o.Pairing == ByStill || !c.stated && !c.Named && c.levels == nil && len(c.fields) > 1 || c.guessed {
		return true
	}
	isOpen := o.Lag == nil || o.Interval == pairing.Interval{} && !c.stated || c.meaning == recording.Unknown
	return !p.camera.Images.Paired && (isOpen || o.Repeats != KeepRepeats)
}

func (p *planner) pairByInterval() ([]pairing.Pair, pairing.Interval, error) {
	c, o, t := &p.command, p.options, p.timeline
	lags, candidates := []int{p.Header.Lag}, streams.Paths(c.fields)
	if !p.camera.Images.Paired && o.Lag == nil {
		lags = p.possibleLags()
	}
	timing := timing{meaning: cmp.Or(c.meaning, recording.Rate), lag: lags[0]}
	if p.sample != nil {
		timing = p.bestTiming(lags)
		if !p.camera.Images.Paired && o.Repeats != KeepRepeats && p.findRepeats(timing) {
			timing = p.bestTiming(lags)
		}
	}
	wasOpen := c.meaning == recording.Unknown
	c.meaning, p.Header.Lag = timing.meaning, timing.lag
	if p.sample != nil {
		p.weighValues()
	}
	if c.guessed && p.sample.flow.Flow < explainsSomething {
		return nil, o.Interval, p.unnamedCommand(candidates)
	}
	p.reportCommand()
	if wasOpen && p.sample != nil {
		p.reportMeaning()
	}
	if len(lags) > 1 && (!c.stated || timing.lag != 0) {
		p.reportLag(timing)
	}
	signal, interval := p.signal(c.meaning).Delayed(t, p.Header.Lag), o.Interval
	if interval == (pairing.Interval{}) {
		interval.Frames = 1
		if p.isTimed() || p.freshEvery() > 1 {
			interval.Frames = p.chooseInterval(signal)
		}
	}
	return pairing.ByInterval(t, signal, interval), interval, nil
}

// reportCommand says which fields are the command, unless the user or the format's definition did.
func (p *planner) reportCommand() {
	c := &p.command
	named := len(p.options.Command)
	if c.pose != nil {
		if named == 0 {
			p.chose("command", p.abbreviate(c.pose), "No commands were recorded, so the poses stand in for them")
		}
		if isAuto(p.options.Meaning) {
			p.chose("meaning", "pose", "Poses with %s become steps in the body's frame, with turns in degrees", c.poseForm)
		}
		return
	}
	if named == len(c.fields) || named < len(c.fields) && (named > 0 || c.fields[0].Exact) {
		return
	}
	fields := p.abbreviate(c.fields)
	switch {
	case c.fields[0].Role == recording.Fallback:
		p.chose("command", fields, "No commands were recorded, so %s stands in for them", fields)
	case c.guessed:
		p.chose("command", fields, "No column is named like a command, and %s explains the motion", fields)
	default:
		p.chose("command", fields, "The command is %s", fields)
	}
}

func (p *planner) reportLag(timing timing) {
	lag := strconv.Itoa(timing.lag)
	switch {
	case timing.score() < explainsSomething:
		p.chose("lag", lag, "No lag is assumed, as the commands explain little of the motion at any")
		if frames := p.delayInFrames(); frames > 1 {
			p.warnf("The frames' stamps are %v behind the recorder. "+
				"If that is the camera's clock and not a delay in transport, give --lag=%d.",
				p.delay.Round(time.Millisecond), -frames)
		}
	case timing.lag == 0:
		p.chose("lag", lag, "Motion follows its command at once")
	case timing.lag < 0:
		p.chose("lag", lag, "The command is recorded %s after its motion", english.Plural(-timing.lag, "frame", ""))
	default:
		p.chose("lag", lag, "Motion follows its command by %s", english.Plural(timing.lag, "frame", ""))
	}
}

// findMoving says of every step whether the image changes in it, by a limit from the training steps.
func (p *planner) findMoving() []bool {
	var train []float64
	for k, change := range p.changes[:p.timeline.Train-1] {
		if p.timeline.Joined[k] {
			train = append(train, change)
		}
	}
	limit := pairing.StillLimit(train)
	return lists.Map(p.changes, func(change float64) bool { return change >= limit })
}

// stillPairs pairs the sample's steps by the still rule, and counts the commands among them.
func (p *planner) stillPairs(meaning recording.Meaning) (pairs []pairing.Pair, given, stops int) {
	s, t := p.sample, *p.timeline
	changes := lists.Map(s.motions, func(m motion.Motion) float64 { return m.Change })
	limit, moving := pairing.StillLimit(changes), make([]bool, t.Len())
	t.Joined = make([]bool, t.Len())
	for i, k := range s.steps {
		t.Joined[k], moving[k] = true, changes[i] >= limit
	}
	events := slices.DeleteFunc(p.command.Events(&t, meaning, p.Header.Lag), func(e pairing.Event) bool { return !t.Joined[e.Step] })
	starts := pairing.WithoutStops(&t, events, p.command.Named, moving)
	return pairing.ByStillness(&t, starts, moving, false), len(starts), len(events) - len(starts)
}

// restsBetweenCommands recognises single orders, each of which moves the camera
// and then lets it rest with no order to stop. Holding such a command until the
// next would mix moving and still pairs.
func (p *planner) restsBetweenCommands() bool {
	if p.sample == nil || p.command.pose != nil || !p.command.IsSparse(p.timeline) {
		return false
	}
	pairs, given, stops := p.stillPairs(recording.Rate)
	// Enough pairs to be no accident, from most of the orders, and few orders to stop.
	return len(pairs) >= 5 && 10*len(pairs) >= 6*given && 4*stops < given
}

// chooseMeaningOfEvents takes single orders for targets if their differences explain the motions better.
func (p *planner) chooseMeaningOfEvents() {
	c := &p.command
	if c.meaning != recording.Unknown {
		return
	}
	explained := func(meaning recording.Meaning) float64 {
		pairs, _, _ := p.stillPairs(meaning)
		commands, motions := make([][]float64, len(pairs)), make([]motion.Motion, len(pairs))
		for i, pair := range pairs {
			commands[i] = pair.Values
			first, _ := slices.BinarySearch(p.sample.steps, pair.From)
			for _, m := range p.sample.motions[first:][:pair.To-pair.From] {
				for j, v := range m.Flow {
					motions[i].Flow[j] += v
				}
			}
		}
		return motion.ExplainFlow(commands, motions).Flow
	}
	c.meaning = recording.Rate
	if p.sample != nil && explained(recording.Target) > explained(recording.Rate)+clearlyBetter {
		c.meaning = recording.Target
	}
	p.reportMeaning()
}

func (p *planner) reportMeaning() {
	if p.command.meaning == recording.Target {
		p.chose("meaning", "target", "Commands are position targets, so their changes are used")
	} else {
		p.chose("meaning", "rate", "Commands are used as they are, not as position targets")
	}
}
