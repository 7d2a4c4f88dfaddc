package usertable

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Times returns the cells as times. Numbers are seconds, unless the column's
// name ends in a unit (time_ms, "t [us]") or they are so large that they must
// count smaller units since 1970. Text may be an ISO 8601 date and time, or
// [h:]m:s. An empty cell is an error.
func (c *Column) Times() ([]time.Duration, error) {
	times := make([]time.Duration, c.table.rows)
	if c.numbers == nil && len(c.text) > 0 && strings.Contains(c.text[0], ":") {
		for i, cell := range c.text {
			var err error
			if times[i], err = parseClock(cell); err != nil {
				return nil, c.cellError(i, err)
			}
		}
		return times, nil
	}
	numbers, err := c.Numbers()
	if err != nil || len(numbers) == 0 {
		return nil, err
	}
	unit := c.timeUnit(numbers[0])
	for i, v := range numbers {
		if math.IsNaN(v) {
			return nil, c.cellError(i, errors.New("the time is missing"))
		}
		if math.Abs(v)*float64(unit) >= 1<<62 {
			return nil, c.cellError(i, fmt.Errorf("%v is too large to be a time", v))
		}
		whole, fraction := math.Modf(v)
		times[i] = time.Duration(whole)*unit + time.Duration(math.Round(fraction*float64(unit)))
	}
	return times, nil
}

func (c *Column) timeUnit(first float64) time.Duration {
	if c.unit != 0 {
		return c.unit
	}
	if _, unit := splitUnit(c.Name); unit != 0 {
		return unit
	}
	// 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
	unit := time.Second
	for ; math.Abs(first) > 1e11 && unit > time.Nanosecond; first /= 1000 {
		unit /= 1000
	}
	return unit
}

// splitUnit takes a unit of time off the end of a name. The unit is 0 if there is none.
func splitUnit(name string) (string, time.Duration) {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	var unit time.Duration
	if len(words) > 1 {
		switch words[len(words)-1] {
		case "s", "sec", "secs", "seconds":
			unit = time.Second
		case "ms", "msec", "millis", "milliseconds":
			unit = time.Millisecond
		case "us", "µs", "μs", "usec", "micros", "microseconds":
			unit = time.Microsecond
		case "ns", "nsec", "nanos", "nanoseconds":
			unit = time.Nanosecond
		}
	}
	if unit != 0 {
		words = words[:len(words)-1]
	}
	return strings.Join(words, ""), unit
}

// TimeNames are the usual names of a time column, the likeliest first.
var TimeNames = []string{"time", "timestamp", "stamp", "t", "datetime", "seconds"}

// FindTime returns the column with one of TimeNames, with or without a unit, or nil.
func (t *Table) FindTime() *Column {
	for _, want := range TimeNames {
		if i := slices.IndexFunc(t.Columns, func(c *Column) bool { name, _ := splitUnit(c.Name); return name == want }); i >= 0 {
			return t.Columns[i]
		}
	}
	return nil
}

func parseClock(cell string) (time.Duration, error) {
	for _, zone := range []string{"Z07:00", "", "Z0700"} {
		moment, err := time.Parse("2006-01-02T15:04:05"+zone, strings.Replace(cell, " ", "T", 1))
		if err == nil && moment.Year() > 1830 && moment.Year() < 2110 {
			return time.Duration(moment.UnixNano()), nil
		}
	}
	parts := strings.Split(strings.Replace(cell, ",", ".", 1), ":")
	seconds := 0.0
	for _, part := range parts {
		v, err := strconv.ParseFloat(part, 64)
		if err != nil || len(parts) > 3 || !(v >= 0 && v < 1e6) {
			return 0, fmt.Errorf("%.40q is not a time: write seconds, h:mm:ss or 2024-12-31 23:59:59.5", cell)
		}
		seconds = 60*seconds + v
	}
	return time.Duration(math.Round(seconds * 1e9)), nil
}
