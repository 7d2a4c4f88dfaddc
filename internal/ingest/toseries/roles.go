package toseries

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

var (
	episodeNames = []string{"episode", "episode_index", "episode_id", "run", "run_id", "trial", "track", "track_id", "session"}
	keyNames     = []string{"key", "sensor", "sensor_id", "channel", "receiver", "antenna", "variable", "device", "device_id", "name", "id"}
	// A column whose name ends in one of counterWords is bookkeeping, unless it wanders.
	counterWords = []string{"time", "timestamp", "stamp", "datetime", "date", "secs", "nsecs", "nanosec", "index", "idx", "seq", "id", "frame", "sample", "row"}
)

// roles names the columns of a table by what they are for.
type roles struct {
	time, episode, key string
	readings, truth    []string
	// guessed says that the user did not name the readings.
	guessed bool
}

// findRoles follows the options, and fills in what they leave open.
func (r *reader) findRoles(t *usertable.Table) (roles, error) {
	var found roles
	var time, episode, key, value []string
	for _, option := range []struct {
		flag  string
		names []string
		into  *[]string
	}{
		{"truth", r.Truth, &found.truth}, {"time", []string{r.Time}, &time}, {"episode", []string{r.Episode}, &episode},
		{"key", []string{r.Key}, &key}, {"value", []string{r.Value}, &value}, {"columns", r.Columns, &found.readings},
	} {
		for _, name := range option.names {
			if name == "" {
				continue
			}
			columns, err := t.Select(name)
			if err != nil {
				return roles{}, fmt.Errorf("--%s: %w", option.flag, err)
			}
			for _, c := range columns {
				if slices.Contains(found.truth, c.Name) && option.flag != "truth" {
					return roles{}, fmt.Errorf("column %q is in both --truth and --%s: the truth is never an input", c.Name, option.flag)
				} else if !slices.Contains(*option.into, c.Name) {
					*option.into = append(*option.into, c.Name)
				}
			}
		}
	}
	found.readings = append(found.readings, value...)
	found.time, found.episode, found.key = cmp.Or(time...), cmp.Or(episode...), cmp.Or(key...)
	if c := t.Find(episodeNames...); found.episode == "" && c != nil && !found.has(c.Name) && !wanders(c) {
		found.episode = c.Name
		r.notef("Episodes are named by %q (--episode).", c.Name)
	}
	if found.time == "" {
		findTime(t, &found)
	}
	var spare []string
	found.guessed = len(found.readings) == 0
	if found.guessed {
		var err error
		if found.readings, spare, err = sensors(t, found); err != nil {
			return roles{}, err
		}
	}
	if err := r.findKey(t, &found); err != nil {
		return roles{}, err
	}
	if r.Time == "" && found.time != "" {
		if _, err := t.Find(found.time).Times(); err != nil && found.key == "" && r.Step == 0 {
			r.notef("Rows are taken in the order given, since not every cell of %q can be read as a time (--time).", found.time)
			found.time = ""
		} else {
			r.notef("Time is %q (--time).", found.time)
		}
	}
	if len(found.readings) == 0 {
		return roles{}, fmt.Errorf("%s has no column of readings among %s: name them with --columns", t.Path, naming.List(t.Names()))
	}
	spare = slices.DeleteFunc(spare, found.has)
	if len(spare) > 0 && found.key == "" {
		r.notef("Left out as text, times or counters: %s (--columns).", naming.List(spare))
	}
	return found, nil
}

func (r roles) has(name string) bool {
	return name == r.time || name == r.episode || name == r.key || slices.Contains(r.readings, name) || slices.Contains(r.truth, name)
}

func findTime(t *usertable.Table, found *roles) {
	c := t.FindTime()
	if c != nil && strings.EqualFold(c.Name, "t") && c.IsNumeric() && !t.Headerless && c != t.Columns[0] && !isClock(c) {
		c = nil // a temperature, say
	}
	if first := t.Columns[0]; c == nil && t.Headerless && len(t.Columns) > 1 && (isClock(first) || strings.Contains(cmp.Or(first.Text()...), ":")) {
		c = first
	}
	if c != nil && !found.has(c.Name) && !wanders(c) {
		found.time = c.Name
	}
}

// sensors divides the columns that have no role into readings and the rest.
func sensors(t *usertable.Table, found roles) (readings, spare []string, err error) {
	for _, c := range t.Columns {
		switch {
		case found.has(c.Name):
		case isCounterName(c.Name) && !wanders(c) || c.IsNumeric() && isClock(c):
			spare = append(spare, c.Name)
		case c.IsNumeric():
			readings = append(readings, c.Name)
		case !c.Binary && holdsMeasurements(c.Text()):
			if _, err := c.Numbers(); err != nil {
				return nil, nil, fmt.Errorf("%w: keep only numbers in it, or leave it out with --columns", err)
			}
			readings = append(readings, c.Name)
		default:
			spare = append(spare, c.Name)
		}
	}
	return readings, spare, nil
}

func isCounterName(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return name == "#"
	}
	last := words[len(words)-1]
	// "left_index" is a finger, and "episode_index" a counter.
	if len(words) > 1 && (last == "index" || last == "frame" || last == "sample") {
		return slices.Contains([]string{"frame", "sample", "row", "task", "episode", "step", "time"}, words[len(words)-2])
	}
	return slices.Contains(counterWords, last) || words[0] == "unnamed" || words[0] == "time" && len(words) == 2 && len(last) <= 2
}

// holdsMeasurements recognises text such as "0.52 V", which must not be dropped as a name.
func holdsMeasurements(cells []string) bool {
	count := 0
	for _, cell := range cells {
		number := strings.TrimFunc(cell, func(r rune) bool { return !unicode.IsDigit(r) })
		if strings.Count(number, ".")+strings.Count(number, ",") == 1 && strings.Trim(number, "0123456789.,") == "" {
			count++
		}
	}
	return 2*count > len(cells)
}

// isClock reports whether a column rises as a clock or a counter does, and as no
// sensor does: nearly always, and evenly or from a date after 1973.
func isClock(c *usertable.Column) bool {
	const fewest = 8 // a shorter column may rise evenly by chance
	values, err := c.Numbers()
	if err != nil || len(values) < fewest {
		return false
	}
	var rises []float64
	falls := 0
	for i, v := range values[1:] {
		if step := v - values[i]; step > 0 {
			rises = append(rises, step)
		} else if step != 0 {
			falls++
		}
	}
	if len(rises) < fewest/2 || falls > len(values)/20 {
		return false
	}
	slices.Sort(rises)
	rows := lists.Map(stats.Indices(len(values)), func(i int) float64 { return float64(i) })
	steady := rises[len(rises)*9/10] <= 1.1*rises[len(rises)/10] && (falls == 0 || 2*len(rises) > len(values))
	return steady || values[0] > 1e8 || stat.Correlation(rows, values, nil) > 0.999
}

// wanders reports whether a column goes smoothly up and down, as a reading does and no clock, counter or name does.
func wanders(c *usertable.Column) bool {
	const (
		fewest  = 20   // fewer changes may look so by chance
		eachWay = 0.2  // share of the changes; a counter that starts again falls seldom, but far
		smooth  = 0.5  // correlation of each value with the next
		ordered = 0.95 // correlation with the row of a clock whose rows are a little out of order
	)
	if !c.IsNumeric() {
		return false
	}
	numbers, err := c.Numbers()
	values := lists.Where(numbers, func(v float64) bool { return !math.IsNaN(v) })
	if err != nil || len(values) < fewest {
		return false
	}
	var rises, falls float64
	rows := make([]float64, len(values))
	for i := 1; i < len(values); i++ {
		rows[i] = float64(i)
		if values[i] > values[i-1] {
			rises++
		} else if values[i] < values[i-1] {
			falls++
		}
	}
	return rises+falls >= fewest && min(rises, falls) > eachWay*(rises+falls) &&
		stat.Correlation(values[1:], values[:len(values)-1], nil) > smooth &&
		math.Abs(stat.Correlation(rows, values, nil)) < ordered
}

// findKey decides whether the table has a row per reading, and if so which
// column names the sensor and which holds the reading.
func (r *reader) findKey(t *usertable.Table, found *roles) error {
	keys := []*usertable.Column{t.Find(found.key)}
	if found.key == "" {
		if found.time == "" || !found.guessed && r.Value == "" {
			keys = nil
		} else {
			keys = slices.DeleteFunc(slices.Clone(t.Columns), func(c *usertable.Column) bool {
				named := slices.ContainsFunc(keyNames, func(name string) bool { return naming.Key(name) == naming.Key(c.Name) })
				free := !found.has(c.Name) || found.guessed && slices.Contains(found.readings, c.Name)
				return c.Binary || c.IsNumeric() && !named || !free
			})
		}
	}
	for _, key := range keys {
		of, names := codes(key.Text())
		if found.key == "" && (len(names) < 2 || len(names) > t.Rows()/4) {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(found.readings), func(name string) bool { return name == key.Name })
		if found.guessed && (len(values) > 1 || found.key == "" && !sharesTimes(t.Find(found.time))) {
			values = slices.DeleteFunc(values, func(name string) bool { return !dependsOnKey(t.Find(name), of, len(names)) })
		}
		if len(values) == 0 && found.key == "" {
			continue
		} else if len(values) != 1 && found.guessed {
			return fmt.Errorf("%s has a row per reading of each %q, but which column holds the reading is unclear: name it with --value, or several with --key and --columns", t.Path, key.Name)
		}
		found.key, found.readings = key.Name, values
		r.notef("Each row is one reading: %q names the sensor (--key), and %s holds the reading (--value).", key.Name, naming.List(values))
		break
	}
	switch {
	case found.key == "" && r.Value != "":
		return fmt.Errorf("%s: --value needs the columns of times and of sensors' names: give --time and --key", t.Path)
	case found.time == "" && (found.key != "" || r.Step > 0):
		return fmt.Errorf("%s has no column that is clearly the time: name it with --time", t.Path)
	}
	return nil
}

// codes numbers the distinct cells in order of appearance.
func codes(cells []string) (of []int, names []string) {
	known := map[string]int{}
	of = make([]int, len(cells))
	for i, cell := range cells {
		code, ok := known[cell]
		if !ok {
			code, names = len(names), append(names, cell)
			known[cell] = code
		}
		of[i] = code
	}
	return of, names
}

// unifyNames gives each name the commonest spelling among those that differ only in
// case, spacing or a final stop. Spellings that are both common stay apart.
func unifyNames(cells []string) []string {
	of, names := codes(cells)
	counts, commonest := make([]int, len(names)), map[string]int{}
	for _, code := range of {
		counts[code]++
	}
	fold := func(name string) string { return strings.TrimSuffix(naming.Key(name), ".") }
	for code, name := range names {
		if best, ok := commonest[fold(name)]; !ok || counts[code] > counts[best] {
			commonest[fold(name)] = code
		}
	}
	spellings := slices.Clone(names)
	for code, name := range names {
		if best := commonest[fold(name)]; 2*counts[code] < counts[best] {
			spellings[code] = names[best]
		}
	}
	return series.Pick(spellings, of)
}

func sharesTimes(time *usertable.Column) bool {
	_, distinct := codes(time.Text())
	return 3*len(distinct) <= 2*len(time.Text())
}

// dependsOnKey reports whether a column's values are clearly closer to the last
// value of the same sensor than to the row before.
func dependsOnKey(c *usertable.Column, key []int, keys int) bool {
	values, err := c.Numbers()
	if err != nil {
		return false
	}
	last, own, others := unknown(keys), 0.0, 0.0
	for i, v := range values {
		if i > 0 && key[i] != key[i-1] && !math.IsNaN(v+last[key[i]]+values[i-1]) {
			own, others = own+math.Abs(v-last[key[i]]), others+math.Abs(v-values[i-1])
		}
		last[key[i]] = v
	}
	const clearly = 1.25 // the ratio is about 1 for a column that all sensors share
	return others > clearly*own
}
