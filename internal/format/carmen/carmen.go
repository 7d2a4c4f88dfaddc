// Package carmen reads the text logs of the CARMEN toolkit, plain or gzipped:
// range scans with the poses they were taken from. A scan's command is the
// motion from its pose to the next scan's.
package carmen

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/rangefinder"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// sickMaxRange is where a SICK LMS's error codes start, in metres.
const sickMaxRange = 80

// limitNames has the parameter that gives the maximum range of each kind of line without its own.
var limitNames = map[string]string{"FLASER": "robot_front_laser_max", "RLASER": "robot_rear_laser_max"}

// detectLines is how far Detect looks: well past the comments that head a log.
const detectLines = 200

// sameLaser lists the kinds of line in which CARMEN repeats one sensor's scans, best first.
var sameLaser = [][]string{{"ROBOTLASER1", "FLASER", "RAWLASER1"}, {"ROBOTLASER2", "RLASER", "RAWLASER2"}}

// Log is an open CARMEN log. Each kind of line is a stream.
type Log struct {
	recording.Listed
	path    string
	streams []*stream
}

type stream struct {
	recording.Source
	layout   layout
	fan      rangefinder.Fan
	maxRange float64
	sample   []float32          // readings of some scans, to find the value for no return in
	columns  []recording.Column // one for each field
}

// Detect reports whether a file starts like a CARMEN log.
func Detect(path string) bool {
	found := false
	_, _ = eachLine(context.Background(), path, func(l line) error { // an unreadable file is no match
		kind := l.kind()
		_, found = layoutOf(kind)
		found = found || string(kind) == "PARAM"
		if found || l.number > detectLines {
			return errStop
		}
		return nil
	})
	return found
}

// Open reads everything in a log but the ranges.
func Open(ctx context.Context, path string) (*Log, error) {
	log := &Log{path: path}
	limits := map[string]float64{}
	var p parser
	lost := 0
	cut, err := eachLine(ctx, path, func(l line) error {
		kind := l.kind()
		if string(kind) == "PARAM" {
			if words := strings.Fields(string(l.text)); len(words) > 2 && strings.HasSuffix(words[1], "_laser_max") {
				limits[words[1]], _ = strconv.ParseFloat(words[2], 64) // 0, for a bad value, means unknown
			}
		}
		layout, known := layoutOf(kind)
		if !known {
			return nil
		}
		m, err := p.parse(layout, l.text)
		if err != nil && l.unfinished {
			lost = len(l.text)
			return nil
		} else if err != nil {
			return fmt.Errorf("%s:%d: %s: %w", path, l.number, kind, err)
		}
		log.add(string(kind), layout, m)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if cut || lost > 0 {
		log.Notef("The log is cut off: every complete line was read; "+
			"an incomplete %d bytes at its end, and whatever followed, were lost.", lost)
	}
	log.finish(limits)
	log.Sources = lists.Map(log.streams, func(s *stream) recording.Source { return s.Source })
	return log, nil
}

func (log *Log) find(name string) *stream {
	if i := slices.IndexFunc(log.streams, func(s *stream) bool { return s.Name == name }); i >= 0 {
		return log.streams[i]
	}
	return nil
}

func (log *Log) add(kind string, layout layout, m message) {
	s := log.find(kind)
	if s == nil {
		s = &stream{layout: layout, fan: m.fan, maxRange: math.Inf(1)}
		s.Stream = recording.Stream{Name: kind, Type: "pose"}
		s.Column = func(field int) (recording.Column, error) { return s.columns[field], nil }
		s.Frames = func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error {
			return log.scans(ctx, s, wanted, yield)
		}
		for _, name := range layout.fields {
			s.addField(name, nil)
		}
		log.streams = append(log.streams, s)
	}
	// The sample thins out as the log goes on, so that it spans the log and stays small.
	if root := int(math.Sqrt(float64(s.Count))); root*root == s.Count {
		ranges, _ := m.ranges(math.Inf(1)) // a bad scan is reported when it is decoded
		s.sample = append(s.sample, ranges...)
	}
	s.Count++
	s.Samples.Count++
	s.Samples.Times = append(s.Samples.Times, time.Duration(math.Round(m.time*1e6))*time.Microsecond)
	for i, value := range m.values {
		s.columns[i].Numbers = append(s.columns[i].Numbers, value)
	}
}

func (s *stream) addField(name string, values []float64) {
	s.Fields = append(s.Fields, recording.Field{Path: s.Name + "." + name})
	s.columns = append(s.columns, recording.Column{Numbers: values})
}

func (s *stream) use(role recording.Role, meaning recording.Meaning, names ...string) {
	for i, field := range s.Fields {
		if slices.Contains(names, strings.TrimPrefix(field.Path, s.Name+".")) {
			s.Fields[i].Role, s.Fields[i].Meaning = role, meaning
		}
	}
}

// finish decides which streams give images and commands.
func (log *Log) finish(limits map[string]float64) {
	for _, s := range log.streams {
		if s.Name == "ODOM" {
			s.use(recording.Fallback, recording.Rate, "tv", "rv")
		}
		if !s.layout.scan {
			continue
		}
		steps := s.fan.Beams - s.fan.Beams%2 // an odd number of beams has one at each end of the view
		s.Type = fmt.Sprintf("scan of %d beams over %.0f°", s.fan.Beams, rangefinder.Degrees(math.Abs(s.fan.Step)*float64(steps)))
		if log.repeats(s.Name) {
			continue
		}
		s.Images = s.fan.Images()
		if !s.layout.configured {
			s.maxRange = sickMaxRange
			if limit := limits[limitNames[s.Name]]; limit > 0 {
				s.maxRange = min(limit, sickMaxRange)
			}
		}
		s.maxRange = min(s.maxRange, float64(rangefinder.NoReturn(s.sample)))
		if len(s.layout.fields) > 0 {
			s.deriveMotions()
		}
	}
}

// repeats reports whether a better kind of line holds the same sensor's scans.
func (log *Log) repeats(kind string) bool {
	for _, kinds := range sameLaser {
		if i := slices.Index(kinds, kind); i > 0 {
			return slices.ContainsFunc(kinds[:i], func(better string) bool { return log.find(better) != nil })
		}
	}
	return false
}

// deriveMotions adds the motion from each scan to the next: forward and sideways in metres, turn in degrees.
func (s *stream) deriveMotions() {
	columns := s.columns
	pose := func(i int) rangefinder.Pose {
		return rangefinder.Pose{Point: rangefinder.Point{X: columns[0].Numbers[i], Y: columns[1].Numbers[i]}, Heading: columns[2].Numbers[i]}
	}
	forward, sideways, turn := make([]float64, s.Count), make([]float64, s.Count), make([]float64, s.Count)
	steps := make([]time.Duration, s.Count)
	for i := range s.Count - 1 {
		motion := pose(i).To(pose(i + 1))
		forward[i], sideways[i], turn[i] = motion.X, motion.Y, rangefinder.Degrees(motion.Heading)
		steps[i] = (s.Samples.Times[i+1] - s.Samples.Times[i]).Abs()
	}
	s.addField("forward", forward)
	s.addField("sideways", sideways)
	s.addField("turn", turn)
	s.use(recording.Command, recording.Change, "forward", "turn")

	// The motion is measured, so jitter in the times does no harm; only a real pause breaks a pair.
	usual := stats.Median(steps)
	s.Images.Paired = true
	s.Samples.Breaks = make([]bool, s.Count)
	for i, step := range steps {
		s.Samples.Breaks[i] = usual > 0 && step/10 > usual
	}
}

// scans reads the file again for the wanted scans of a stream.
func (log *Log) scans(ctx context.Context, s *stream, wanted []int, yield func(recording.Frame) error) error {
	if s.Images == nil {
		return fmt.Errorf("%s has no scans in %s lines", log.path, s.Name)
	}
	index := -1
	_, err := eachLine(ctx, log.path, func(l line) error {
		if len(wanted) == 0 {
			return errStop
		}
		if string(l.kind()) != s.Name {
			return nil
		}
		index++
		if index != wanted[0] {
			return nil
		}
		wanted = wanted[1:]
		text := bytes.Clone(l.text)
		return yield(recording.Frame{
			Where:    fmt.Sprintf("%s:%d", log.path, l.number),
			DecodeIn: func(recording.Detail) (recording.Picture, error) { return s.decode(text) },
		})
	})
	if err == nil && len(wanted) > 0 {
		return fmt.Errorf("%s changed while it was being read", log.path)
	}
	return err
}

func (s *stream) decode(text []byte) (recording.Picture, error) {
	p := parser{words: make([][]byte, 0, s.fan.Beams+32)}
	m, err := p.parse(s.layout, text)
	if err != nil {
		return recording.Picture{}, err
	}
	ranges, err := m.ranges(s.maxRange)
	return s.fan.Picture(ranges, m.fan), err
}
