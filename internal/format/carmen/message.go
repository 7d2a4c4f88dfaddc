package carmen

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/diffeolab/internal/format/rangefinder"
)

// message is a parsed line. Every line ends in a time, a host name and the logger's time.
type message struct {
	time float64
	// values has an entry for each of its kind's fields.
	values []float64

	fan      rangefinder.Fan
	readings [][]byte // still as text
	maxRange float64  // 0 if the line does not say
}

// layout is the form of one kind of line.
type layout struct {
	scan bool
	// configured scans give their own angles and maximum range, and carry remissions.
	configured bool
	// fields follow the readings. Those of a scan start with its pose.
	fields []string
}

func layoutOf(kind []byte) (layout, bool) {
	switch string(kind) {
	case "FLASER", "RLASER":
		return layout{scan: true, fields: flaserFields}, true
	case "ROBOTLASER1", "ROBOTLASER2":
		return layout{scan: true, configured: true, fields: robotLaserFields}, true
	case "RAWLASER1", "RAWLASER2", "RAWLASER3", "RAWLASER4":
		return layout{scan: true, configured: true}, true
	case "ODOM":
		return layout{fields: odometryFields}, true
	case "TRUEPOS":
		return layout{fields: flaserFields}, true
	}
	return layout{}, false
}

var (
	flaserFields     = strings.Fields("x y theta odom_x odom_y odom_theta")
	robotLaserFields = strings.Fields("x y theta robot_x robot_y robot_theta tv rv")
	odometryFields   = strings.Fields("x y theta tv rv accel")
)

// words reads a line from left to right. The first failure sticks.
type words struct {
	rest [][]byte
	err  error
}

func (w *words) take(n int, what string) [][]byte {
	if w.err == nil && n > len(w.rest) {
		w.err = fmt.Errorf("the line ends before its %s", what)
	}
	if w.err != nil {
		return nil
	}
	taken := w.rest[:n]
	w.rest = w.rest[n:]
	return taken
}

func (w *words) number(what string) float64 {
	word := w.take(1, what)
	if w.err != nil {
		return 0
	}
	value, err := strconv.ParseFloat(string(word[0]), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		w.err = fmt.Errorf("its %s, %.30q, is not a number", what, word[0])
	}
	return value
}

// list returns the words that a count announces.
func (w *words) list(what string) [][]byte {
	count := w.number("count of " + what)
	if w.err == nil && (count < 0 || count > rangefinder.MaxBeams || count != math.Trunc(count)) {
		w.err = fmt.Errorf("it cannot have %v %s: the limit is %d", count, what, rangefinder.MaxBeams)
	}
	return w.take(int(count), what)
}

// parser parses lines, reusing its memory.
type parser struct{ words [][]byte }

func (p *parser) parse(l layout, text []byte) (message, error) {
	p.words = slices.AppendSeq(p.words[:0], bytes.FieldsSeq(text))
	var m message
	w := words{rest: p.words[1:]}
	const trailer = 3 // a time, the host, and the logger's time
	switch {
	case l.configured:
		w.take(1, "laser type")
		m.fan.First = w.number("start angle")
		w.take(1, "field of view")
		m.fan.Step, m.maxRange = w.number("angular resolution"), w.number("maximum range")
		w.take(2, "accuracy")
		m.readings = w.list("readings")
		m.fan.Beams = len(m.readings)
		// Early ROBOTLASER lines have no remissions, and two safety distances after their fields.
		if len(l.fields) == 0 || len(w.rest) != len(l.fields)+2+trailer {
			w.list("remissions")
		}
	case l.scan:
		m.readings = w.list("readings")
		m.fan = sickFan(len(m.readings))
	}
	for _, name := range l.fields {
		m.values = append(m.values, w.number(name))
	}
	if extra := len(w.rest) - trailer; extra > 0 && (l.configured || !l.scan) {
		w.take(extra, "")
	} else if extra > 0 && w.err == nil {
		w.err = fmt.Errorf("it has %d more values than its count of readings allows", extra)
	}
	m.time = w.number("time")
	w.take(trailer-1, "host name and logger's time")
	if w.err == nil && math.Abs(m.time) > 9e9 {
		w.err = fmt.Errorf("its time, %v, is not in seconds", m.time)
	}
	if w.err == nil && l.scan {
		w.err = m.fan.Check()
	}
	return m, w.err
}

// sickFan is CARMEN's convention for scans that do not state their angles: the
// modes of a SICK LMS, with or without the last beam, or else 180°.
func sickFan(beams int) rangefinder.Fan {
	view, steps := math.Pi, beams-1
	switch beams {
	case 180, 360:
		steps = beams
	case 400, 401:
		view, steps = rangefinder.Radians(100), 400
	}
	return rangefinder.Fan{First: -view / 2, Step: view / float64(steps), Beams: beams}
}

// ranges returns the readings in metres, with NaN for those at or past the maximum.
func (m message) ranges(maxRange float64) ([]float32, error) {
	if m.maxRange > 0 {
		maxRange = min(m.maxRange, maxRange)
	}
	ranges := make([]float32, len(m.readings))
	for i, word := range m.readings {
		r, err := strconv.ParseFloat(string(word), 64)
		if err != nil {
			return nil, fmt.Errorf("reading %d, %.30q, is not a number", i+1, word)
		}
		if !(r > 0 && r < maxRange) {
			r = math.NaN()
		}
		ranges[i] = float32(r)
	}
	return ranges, nil
}
