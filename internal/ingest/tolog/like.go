package tolog

import (
	"cmp"
	"math"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/pairing"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/store/robotlog"
)

// record notes in the header how the recording was read.
func (p *planner) record(rule string, interval pairing.Interval) {
	c := &p.command
	r := &robotlog.Reading{
		Command: streams.Paths(c.fields), Meaning: meaningNames[c.meaning], Discrete: c.levels != nil,
		Pairing: rule, Interval: interval.String(), KeepRepeats: p.options.Repeats == KeepRepeats,
	}
	if c.pose != nil {
		r.Command, r.Meaning = streams.Paths(c.pose), meaningNames[recording.Pose]
	}
	if len(streams.Cameras(p.recording)) > 1 {
		r.Camera = p.camera.Name
	}
	p.Header.Reading = r
}

// follow fills the settings that are open from the log that this one is to be like.
// Of a log that does not say how it was read, the names of its values are all there is to go by.
func (c *Conversion) follow(like *robotlog.Header) error {
	s := &c.options.Settings
	r := cmp.Or(like.Reading, &robotlog.Reading{})
	if len(s.Command) == 0 {
		s.Command = r.Command
	}
	if _, err := c.namedFields(like.ValueNames); len(s.Command) == 0 && like.Bins != nil && err == nil {
		s.Command = like.ValueNames
	}
	if _, err := c.namedFields(like.StateNames); len(s.State) == 0 && err == nil {
		s.State = like.StateNames
	}
	if s.Camera == "" && len(streams.Cameras(c.recording)) > 1 {
		s.Camera = r.Camera
	}
	if isAuto(s.Meaning) {
		s.Meaning = r.Meaning
	}
	if r.KeepRepeats {
		s.Repeats = KeepRepeats
	}
	s.Lag = cmp.Or(s.Lag, &like.Lag)
	if !isAuto(s.Pairing) || s.Interval != (pairing.Interval{}) {
		return nil
	}
	s.Pairing = r.Pairing
	return s.Interval.UnmarshalText([]byte(r.Interval))
}

// followInterval pairs frames as far apart in time as those of a log that gives no more than that.
func (p *planner) followInterval(like *robotlog.Header) {
	o := &p.options
	isOpen := o.Interval == pairing.Interval{} && isAuto(o.Pairing)
	if like.Reading == nil && isOpen && !p.command.IsSparse(p.timeline) {
		o.Interval.Frames = 1
		if period := p.timeline.Period; period > 0 && !p.command.stated {
			o.Interval.Frames = max(1, int(math.Round(like.Interval*float64(time.Second)/float64(period))))
		}
	}
}
