// Package toseries reads a series from what users have: tables that are wide or
// hold a row per reading, folders of frames, videos and logs.
package toseries

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/store/series"
)

// Options say which parts of the input make the series. Columns are named by
// their header, or by their position from 1.
type Options struct {
	Columns []string   `toml:"columns" doc:"The readings: columns of a table, by name or by position from 1, or fields of a log. Unset: every numeric column but times, counters and the truth, or a log's pixels."`
	Truth   []string   `toml:"truth" doc:"Columns or fields that hold the true coordinates. They are scored against, and are never inputs."`
	Time    string     `toml:"time" doc:"The column of times. Unset: found by its name or its steady rise."`
	Episode string     `toml:"episode" doc:"The column that names each row's episode. Unset: found by its name. Each file starts an episode in any case."`
	Key     string     `toml:"key" doc:"For a table with a row per reading: the column that names the sensor. Unset: found if there is one."`
	Value   string     `toml:"value" doc:"For a table with a row per reading: the column that holds the reading. Unset: the one that depends on the sensor."`
	Step    float64    `toml:"step" doc:"Average a table's rows over bins of this many seconds. 0 keeps a wide table's rows, and bins a row per reading at the sensors' usual interval."`
	Camera  string     `toml:"camera" doc:"The stream of a log whose frames are the readings. Unset: the only one that makes sense."`
	Size    frame.Size `toml:"size" doc:"Resize frames to WxH. Unset: divided by a whole number, to at most 1,280 pixels."`
}

// maxMagnitude keeps sums of fourth powers of readings finite.
const maxMagnitude = 1e60

// A part is the series of one file or log.
type part struct {
	path string
	series.Header
	samples []series.Sample
	// readings and truth hold a row per sample.
	readings, truth []float64
	// open says that other parts may have other columns, as when sensors fall silent.
	open bool
	// unranged is set while the readings are frames that wait for a range.
	unranged *framestream.Stream
}

// An Account says how a series was read.
type Account struct {
	// Notes tell of every automatic choice. They name no file, since a renamed
	// file gives the same series.
	Notes []string
	// Files lists those that logs led to, such as the frames that a table names.
	Files []string
}

type reader struct {
	Options
	Account
	logs   []*part
	tables []*usertable.Table
	// waiting lists the logs that stay open for their unranged parts.
	waiting []recording.Recording
}

func (r *reader) notef(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// passOn keeps another reader's note, with a description in place of the path.
func (r *reader) passOn(note, path, description string) {
	r.notef("%s", strings.ReplaceAll(note, path, description))
}

// Read joins the files and folders at paths into a series, each as episodes of
// its own, and marks the held-out samples. Missing readings are NaN.
func Read(ctx context.Context, paths []string, o Options, holdout series.Holdout) (*series.Series, Account, error) {
	r := &reader{Options: o}
	defer func() {
		for _, log := range r.waiting {
			_ = log.Close() // it was only read
		}
	}()
	for _, path := range paths {
		if err := r.add(ctx, path); err != nil {
			return nil, Account{}, err
		}
	}
	parts := r.logs
	if len(r.tables) > 0 && len(parts) > 0 {
		return nil, Account{}, fmt.Errorf("%s is a table and %s is a log: give inputs of one kind", r.tables[0].Path, parts[0].path)
	} else if len(r.tables) > 0 {
		var err error
		if parts, err = r.readTables(); err != nil {
			return nil, Account{}, err
		}
	}
	if err := readUnranged(ctx, parts, holdout); err != nil {
		return nil, Account{}, err
	}
	s, err := r.join(parts)
	if err != nil {
		return nil, Account{}, err
	}
	return s, r.Account, s.Split(holdout)
}

func checkSize(path string, samples, width int) error {
	if samples > series.MaxValues/max(width, 1) {
		return fmt.Errorf("%s: %d samples of %d readings are past the limit of %d values: use a smaller --size, a longer --step or fewer --columns",
			path, samples, width, series.MaxValues)
	}
	return nil
}

// join stacks the parts, matching their columns by name.
func (r *reader) join(parts []*part) (*series.Series, error) {
	if len(parts) == 0 {
		return nil, errors.New("no input was given")
	}
	first := parts[0]
	s := &series.Series{Header: first.Header}
	s.Columns = nil
	place, n := map[string]int{}, 0
	for _, p := range parts {
		if p.Size != first.Size || p.Channels != first.Channels || len(p.TruthNames) != len(first.TruthNames) || !p.open && !slices.Equal(p.Columns, first.Columns) {
			return nil, fmt.Errorf("%s does not have the same readings as %s", p.path, first.path)
		}
		for _, name := range p.read() {
			if _, ok := place[name]; !ok {
				place[name], s.Columns = 0, append(s.Columns, name)
			}
		}
		n += len(p.samples)
	}
	if first.open {
		slices.SortFunc(s.Columns, naming.CompareNatural)
	}
	for j, name := range s.Columns {
		place[name] = j
	}
	if empty := slices.DeleteFunc(slices.Clone(first.Columns), func(name string) bool { _, ok := place[name]; return ok }); len(empty) > 0 {
		r.notef("Left out for being empty: %s.", naming.List(empty))
	}
	if s.Width() == 0 || n == 0 {
		return nil, fmt.Errorf("%s holds no readings", first.path)
	} else if err := checkSize(first.path, n, s.Width()); err != nil {
		return nil, err
	}
	var readings, truth []float64
	if len(parts) == 1 && slices.Equal(s.Columns, first.Columns) {
		readings = first.readings
	} else {
		readings = make([]float64, 0, n*s.Width())
		for _, p := range parts {
			readings, p.readings = p.appendAs(readings, place), nil
		}
	}
	if i := slices.IndexFunc(readings, func(v float64) bool { return math.Abs(v) > maxMagnitude }); i >= 0 {
		return nil, fmt.Errorf("%q has the reading %g, past the limit of %g: leave a missing reading empty", s.Columns[i%s.Width()], readings[i], maxMagnitude)
	}
	for _, p := range parts {
		number, episode := len(s.Samples), 0
		if number > 0 {
			episode = s.Samples[number-1].Episode + 1
		}
		for _, sample := range p.samples {
			sample.Number, sample.Episode = sample.Number+number, sample.Episode+episode
			s.Samples = append(s.Samples, sample)
		}
		truth = append(truth, p.truth...)
	}
	s.Readings = mat.NewDense(n, s.Width(), readings)
	if len(s.TruthNames) > 0 {
		s.Truth = mat.NewDense(n, len(s.TruthNames), truth)
	}
	return s, nil
}

// read lists the columns that have at least one reading.
func (p *part) read() []string {
	var names []string
	for j, name := range p.Columns {
		for at := j; at < len(p.readings); at += len(p.Columns) {
			if !math.IsNaN(p.readings[at]) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

// appendAs appends the part's readings with each column in its place.
func (p *part) appendAs(readings []float64, place map[string]int) []float64 {
	if p.Channels > 0 {
		return append(readings, p.readings...)
	}
	start := len(readings)
	readings = append(readings, unknown(len(p.samples)*len(place))...)
	for j, name := range p.Columns {
		if to, ok := place[name]; ok {
			for i := range p.samples {
				readings[start+i*len(place)+to] = p.readings[i*len(p.Columns)+j]
			}
		}
	}
	return readings
}

func unknown(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
