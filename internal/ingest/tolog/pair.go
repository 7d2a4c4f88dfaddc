package tolog

import (
	"context"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/ingest/motion"
	"example.com/diffeolab/internal/ingest/pairing"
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
	// Explicit pairs and stated commands leave no timing to look for.
	timed := !c.stated && !p.camera.Images.Paired
	undecided := o.Lag == nil || o.Interval == pairing.Interval{} || c.meaning == recording.Unknown
	needsClusters := !c.stated && !c.Named && c.levels == nil && len(c.fields) > 1
	if timed && undecided || needsClusters {
		if p.sample, err = p.measure(ctx); err != nil {
			return nil, false, err
		}
	}
	rule := o.Pairing
	if isAuto(rule) {
		rule = ByInterval
		if timed && o.Interval == (pairing.Interval{}) && p.restsBetweenCommands() {
			rule = ByStill
			p.chose("pairing", ByStill, "The camera comes to rest after each command, so still frames before and after are paired")
		}
	}
	if rule == ByInterval {
		pairs, interval := p.pairByInterval(timed)
		return pairs, c.Times == nil && interval == pairing.Interval{Frames: 1}, nil
	}
	p.chooseMeaningOfEvents()
	p.reportCommand()
	events := c.Events(t, c.meaning, p.Header.Lag)
	if rule == ByCommands {
		return pairing.ByCommands(t, events), false, nil
	}
	moving, err := p.findMoving(ctx)
	if err != nil {
		return nil, false, err
	}
	events = pairing.WithoutStops(t, events, c.Named, moving)
	pairs = pairing.ByStillness(t, events, moving, c.meaning != recording.Rate)
	if len(pairs) < len(events) {
		p.warnf("%d of %d commands have no pair: the camera was not still before and after them, or did not move.", len(events)-len(pairs), len(events))
	}
	return pairs, false, nil
}

func (p *planner) pairByInterval(timed bool) ([]pairing.Pair, pairing.Interval) {
	c, o, t := &p.command, p.options, p.timeline
	lags := []int{p.Header.Lag}
	if timed && o.Lag == nil {
		lags = p.possibleLags()
	}
	var timing timing
	if p.sample != nil {
		timing = p.chooseMeaning(lags)
		p.Header.Lag = timing.lag
		p.weighValues()
	} else if c.meaning == recording.Unknown {
		c.meaning = recording.Rate
	}
	p.reportCommand()
	if len(lags) > 1 {
		p.reportLag(timing)
	}
	signal, interval := p.signal(c.meaning).Delayed(t, p.Header.Lag), o.Interval
	if interval == (pairing.Interval{}) {
		interval.Frames = 1
		if timed {
			interval.Frames = p.chooseInterval(signal)
		}
	}
	return pairing.ByInterval(t, signal, interval), interval
}

// reportCommand says which fields are the command, unless the user or the format's definition did.
func (p *planner) reportCommand() {
	c := &p.command
	named := len(p.options.Command)
	if named == len(c.fields) || named < len(c.fields) && (named > 0 || c.fields[0].Exact) {
		return
	}
	fields := p.abbreviate(c.fields)
	if c.fields[0].Role == recording.Fallback {
		p.chose("command", fields, "No commands were recorded, so %s stands in for them", fields)
	} else {
		p.chose("command", fields, "The command is %s", fields)
	}
}

func (p *planner) reportLag(timing timing) {
	lag := strconv.Itoa(timing.lag)
	switch {
	case timing.score() < explainsSomething:
		p.chose("lag", lag, "No lag is assumed, as the commands explain little of the motion at any")
	case timing.lag == 0:
		p.chose("lag", lag, "Motion follows its command at once")
	case timing.lag < 0:
		p.chose("lag", lag, "The command is recorded a frame after its motion")
	default:
		p.chose("lag", lag, "Motion follows its command by %s", english.Plural(timing.lag, "frame", ""))
	}
}

// findMoving says of every step whether the image changes in it, by a limit from the training steps.
func (p *planner) findMoving(ctx context.Context) ([]bool, error) {
	t := p.timeline
	changes := make([]float64, t.Len())
	var last motion.Thumbnail
	var train []float64
	err := framestream.Map(ctx, p.images, t.Messages, motion.Shrink, func(k int, next motion.Thumbnail) error {
		if k > 0 && t.Joined[k-1] {
			changes[k-1] = motion.Change(last, next)
			if k < t.Train {
				train = append(train, changes[k-1])
			}
		}
		last = next
		return nil
	})
	limit := pairing.StillLimit(train)
	return lists.Map(changes, func(change float64) bool { return change >= limit }), err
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
	if p.sample == nil || !p.command.IsSparse(p.timeline) {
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
