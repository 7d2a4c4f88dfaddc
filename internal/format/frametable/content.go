package frametable

import (
	"math"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/poses"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// nameColumns names a headerless table's first images and depth images, and the clock or counter that its numbers start with.
func nameColumns(table *usertable.Table) {
	images := ImageColumns(table)
	for _, c := range images {
		name := "image"
		if strings.Contains(strings.ToLower(lastParts(c.Text()[0], 2)), "depth") {
			name = "depth"
		}
		if table.Find(name) == nil {
			c.Name = name
		}
	}
	pose := poseColumns(table.Columns)
	for _, c := range table.Columns {
		if slices.Contains(images, c) {
			continue
		}
		numbers, _ := c.Numbers()
		times, err := c.Times()
		switch {
		case slices.Contains(pose, c):
			return
		case isCounter(numbers) && table.Find("index") == nil:
			c.Name = "index"
		case err == nil && isClock(times):
			c.Name = "time"
			return
		default:
			return
		}
	}
}

func isCounter(numbers []float64) bool {
	for i, v := range numbers {
		if v != math.Round(numbers[0])+float64(i) {
			return false
		}
	}
	return len(numbers) > 2
}

// isClock reports whether times never fall, and mostly rise by similar steps.
func isClock(times []time.Duration) bool {
	if len(times) < 3 || !slices.IsSorted(times) {
		return false
	}
	steps := make([]time.Duration, len(times)-1)
	for i := range steps {
		steps[i] = times[i+1] - times[i]
	}
	usual := stats.Median(steps)
	similar := lists.Where(steps, func(step time.Duration) bool { return step > usual/2 && step < 2*usual })
	return times[0] > earliestDate || 4*len(similar) >= 3*len(steps)
}

// earliestDate is in 1973. Numbers that rise from beyond it are times since 1970.
const earliestDate = 1e8 * time.Second

// isDates recognises a second clock, such as another sensor's.
func isDates(c *usertable.Column) bool {
	times, err := c.Times()
	return err == nil && isClock(times) && times[0] > earliestDate
}

// poseColumns returns those of some columns that hold a pose, if any do.
func poseColumns(columns []*usertable.Column) []*usertable.Column {
	var numeric []*usertable.Column
	var values []poses.Column
	for _, c := range columns {
		if numbers, err := c.Numbers(); err == nil && c.IsNumeric() {
			numeric, values = append(numeric, c), append(values, poses.Column{Name: c.Name, Values: numbers})
		}
	}
	layout, found := poses.Find(values)
	if !found || !layout.IsSure() {
		return nil
	}
	return lists.Map(layout.Columns(), func(i int) *usertable.Column { return numeric[i] })
}

// couldCommand reports whether a column is mostly filled and varies and, if it is text, repeats as names do.
func couldCommand(c *usertable.Column) bool {
	filled := lists.Where(c.Text(), isFilled)
	different := len(slices.Compact(slices.Sorted(slices.Values(filled))))
	return 2*len(filled) > len(c.Text()) && different > 1 && (c.IsNumeric() || 2*different <= len(filled))
}
