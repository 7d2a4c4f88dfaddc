package toseries

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// A sheet is a table with its columns picked out and parsed.
type sheet struct {
	path            string
	rows            int
	times           []float64 // seconds, or nil
	episodes        [][]int   // rows
	key             []int     // each row's place in keys, or nil for a wide table
	keys            []string
	readings, truth [][]float64 // columns
}

// readTables gives all tables the roles found in the longest.
func (r *reader) readTables() ([]*part, error) {
	tables := r.tables
	if i := slices.IndexFunc(tables, func(t *usertable.Table) bool { return t.Rows() == 0 }); i >= 0 {
		return nil, fmt.Errorf("%s has no rows", tables[i].Path)
	}
	longest := slices.MaxFunc(tables, func(a, b *usertable.Table) int { return cmp.Compare(a.Rows(), b.Rows()) })
	found, err := r.findRoles(longest)
	if err != nil {
		return nil, err
	}
	sheets := make([]*sheet, len(tables))
	for i, t := range tables {
		if sheets[i], err = newSheet(t, found); err != nil {
			return nil, err
		}
		for _, note := range t.Notes {
			r.passOn(note, t.Path, fmt.Sprintf("Table %d", i+1))
		}
	}
	step := r.Step
	if pivot := sheets[slices.Index(tables, longest)]; found.key != "" && step == 0 && !sharesTimes(longest.Find(found.time)) {
		step = pivot.usualInterval()
		r.notef("Readings are averaged over bins of %g s (--step).", step)
	}
	parts := make([]*part, len(sheets))
	for i, s := range sheets {
		if parts[i], err = r.tabulate(s, found, step); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func newSheet(t *usertable.Table, found roles) (*sheet, error) {
	s := &sheet{path: t.Path, rows: t.Rows()}
	column := map[string]*usertable.Column{}
	for _, c := range t.Columns {
		column[c.Name] = c
	}
	for _, name := range slices.Concat(found.readings, found.truth, []string{found.time, found.episode, found.key}) {
		if name != "" && column[name] == nil {
			column[name] = t.Find(name)
			if column[name] == nil {
				return nil, fmt.Errorf("%s has no column %q, which other tables have", t.Path, name)
			}
		}
	}
	for _, name := range slices.Concat(found.readings, found.truth) {
		values, err := column[name].Numbers()
		if err != nil {
			return nil, err
		}
		s.readings = append(s.readings, values)
	}
	s.readings, s.truth = s.readings[:len(found.readings)], s.readings[len(found.readings):]
	if found.time != "" {
		times, err := column[found.time].Times()
		if err != nil {
			return nil, err
		}
		s.times = seconds(times)
	}
	if found.key != "" {
		cells := column[found.key].Text()
		if row := slices.Index(cells, ""); row >= 0 {
			return nil, fmt.Errorf("%s: the sensor's name in %q is missing", t.Where(row), found.key)
		}
		s.key, s.keys = codes(unifyNames(cells))
	}
	names := make([]string, s.rows)
	if found.episode != "" {
		names = unifyNames(column[found.episode].Text())
	}
	s.episodes = group(names, found.time != "")
	return s, nil
}

// group lists the rows of each episode. A name may stand only on its episode's
// first row. Without times, a name that returns starts a new episode, unless
// episodes take turns row by row.
func group(names []string, timed bool) [][]int {
	rows := make([]int, len(names))
	for i := 1; i < len(names); i++ {
		rows[i], names[i] = i, cmp.Or(names[i], names[i-1])
	}
	if runs := lists.Cut(rows, func(a, b int) bool { return names[a] != names[b] }); !timed && 3*len(runs) <= len(rows) {
		return runs
	}
	of, distinct := codes(names)
	episodes := make([][]int, len(distinct))
	for row, episode := range of {
		episodes[episode] = append(episodes[episode], row)
	}
	return episodes
}

func seconds(times []time.Duration) []float64 { return lists.Map(times, time.Duration.Seconds) }

// usualInterval is the median time between a sensor's readings, rounded up to
// one digit so that most bins hold a reading of most sensors.
func (s *sheet) usualInterval() float64 {
	var intervals []float64
	last := unknown(len(s.keys))
	for row, key := range s.key {
		if interval := math.Abs(s.times[row] - last[key]); interval > 0 {
			intervals = append(intervals, interval)
		}
		last[key] = s.times[row]
	}
	if len(intervals) == 0 {
		return 1
	}
	const jitter = 0.01 // so that 0.5004 s gives 0.5 and not 0.6
	median := stats.Median(intervals)
	scale := math.Pow10(-int(math.Floor(math.Log10(median))))
	return math.Ceil(median*scale-jitter) / scale
}

// tabulate makes the sheet's samples: a row each or, with a key or a step, the
// mean of the rows in a bin. A step of 0 gives each distinct time a bin.
func (r *reader) tabulate(s *sheet, found roles, step float64) (*part, error) {
	p := &part{path: s.path, open: s.key != nil}
	p.Columns, p.TruthNames = found.readings, found.truth
	if p.open {
		p.Columns = nil
		for _, key := range s.keys {
			for _, name := range found.readings {
				if len(found.readings) == 1 {
					p.Columns = append(p.Columns, key)
				} else {
					p.Columns = append(p.Columns, key+"."+name)
				}
			}
		}
	}
	var sampleOf []int
	if p.open || step > 0 {
		p.samples, sampleOf = s.bins(step)
	} else {
		p.samples, sampleOf = r.order(s)
	}
	if breaks := p.samples[len(p.samples)-1].Episode + 1 - len(s.episodes); 4*breaks > len(p.samples) && step > 0 {
		return nil, fmt.Errorf("%s: most bins of %g s are empty: use a longer --step", s.path, step)
	} else if breaks > 0 {
		r.notef("A new episode starts wherever time jumps.")
	}
	if err := checkSize(s.path, len(p.samples), len(p.Columns)); err != nil {
		return nil, err
	}
	p.readings = average(s.readings, s.key, sampleOf, len(p.samples), len(p.Columns))
	p.truth = average(s.truth, nil, sampleOf, len(p.samples), len(s.truth))
	return p, nil
}

// average returns a row of means per sample, with the columns repeated for each key.
func average(columns [][]float64, key, sampleOf []int, samples, width int) []float64 {
	means, counts := make([]float64, samples*width), make([]int32, samples*width)
	for row, sample := range sampleOf {
		at := sample * width
		if key != nil {
			at += key[row] * len(columns)
		}
		for j, column := range columns {
			if v := column[row]; !math.IsNaN(v) {
				means[at+j] += v
				counts[at+j]++
			}
		}
	}
	for i, count := range counts {
		means[i] /= float64(count) // 0/0 marks a missing reading
	}
	return means
}

func (s *sheet) byTime(a, b int) int { return cmp.Compare(s.times[a], s.times[b]) }

// pause is the longest step in time that does not start an episode among some rows.
func (s *sheet) pause(rows []int) float64 { return gaps.ForSeries(series.Pick(s.times, rows)).Pause }

// bins returns the samples, and the sample of each row.
func (s *sheet) bins(step float64) (samples []series.Sample, sampleOf []int) {
	sampleOf = make([]int, s.rows)
	episode := -1
	add := func(time float64) {
		samples = append(samples, series.Sample{Number: len(samples), Episode: episode, Time: time})
	}
	for _, rows := range s.episodes {
		slices.SortStableFunc(rows, s.byTime)
		origin, limit, last := s.times[rows[0]], s.pause(rows), math.Inf(-1)
		for _, row := range rows {
			bin := s.times[row]
			if step > 0 { // the margin keeps a time on an edge from being rounded into the bin before
				bin, limit = math.Floor((bin-origin)/step+1e-3), gaps.SeriesSteps
			}
			if bin-last > limit {
				episode++
			} else if step > 0 {
				for empty := 1.0; empty < bin-last; empty++ {
					add(origin + (last+empty)*step)
				}
			}
			if bin > last && step > 0 {
				add(origin + bin*step)
			} else if bin > last {
				add(bin)
			}
			sampleOf[row], last = len(samples)-1, bin
		}
	}
	return samples, sampleOf
}

// order makes each row a sample, sorted by time within its episode. A clock that
// starts again, or skips ahead, starts an episode.
func (r *reader) order(s *sheet) (samples []series.Sample, sampleOf []int) {
	sampleOf = make([]int, s.rows)
	runs := s.episodes
	if s.times != nil {
		var sorted [][]int
		for _, rows := range s.episodes {
			limit := s.pause(rows)
			for _, run := range lists.Cut(rows, func(a, b int) bool { return s.times[a]-s.times[b] > limit }) {
				if !slices.IsSortedFunc(run, s.byTime) {
					slices.SortStableFunc(run, s.byTime)
					r.notef("Rows were put in time order; samples keep the numbers of their rows.")
				}
				limit := s.pause(run)
				sorted = append(sorted, lists.Cut(run, func(a, b int) bool { return s.times[b]-s.times[a] > limit })...)
			}
		}
		runs = sorted
	}
	for episode, rows := range runs {
		for _, row := range rows {
			sample := series.Sample{Number: row, Episode: episode, Time: math.NaN()}
			if s.times != nil {
				sample.Time = s.times[row]
			}
			sampleOf[row], samples = len(samples), append(samples, sample)
		}
	}
	return samples, sampleOf
}
