package ros

import (
	"fmt"
	"slices"
	"time"
)

// clock is the recorder's, which under simulation stands at 0 until the
// simulator starts, and begins again whenever the simulator does.
type clock struct {
	// origin and end are the earliest and latest times of recording, in nanoseconds.
	origin, end int64
	resets      []reset
	notes       []string
}

// reset is the last image before the clock began again, and the first after.
type reset struct{ before, after row }

// between is the time that is left between the runs before and after a reset: longer than any pause within one.
const between = time.Minute

// leaveOutUnstarted drops the images that were recorded while the clock stood at 0, since nothing can be matched to them.
func (c *clock) leaveOutUnstarted(t *topic) {
	started := slices.DeleteFunc(slices.Clone(t.kept.rows), func(r row) bool { return r.recorded == 0 })
	if lost := t.count - len(started); lost > 1 && len(started) > 0 {
		t.kept.rows, t.count = started, len(started)
		const note = "%d frames of %s were recorded at time 0, before the clock started, and were left out."
		c.notes = append(c.notes, fmt.Sprintf(note, lost, t.name))
	}
}

// findResets looks through a camera's rows, in stored order, for the clock going back
// over times that it has already given. Chunks that are merely out of order do not do that.
func (c *clock) findResets(t *topic) {
	const slip = time.Second // less is a late message or a corrected clock, not a new run
	var runs [][]row
	first, rows := 0, t.kept.rows
	for i := range rows {
		if i+1 == len(rows) || rows[i+1].at.File() == rows[i].at.File() && rows[i].recorded-rows[i+1].recorded > int64(slip) {
			runs, first = append(runs, rows[first:i+1]), i+1
		}
	}
	var resets []reset
	since := 0
	for i, run := range runs {
		overlaps := func(other []row) bool {
			return min(run[len(run)-1].recorded, other[len(other)-1].recorded)-max(run[0].recorded, other[0].recorded) > int64(slip)/2
		}
		// The last few are enough to tell, and keep the search linear.
		const recent = 100
		if slices.ContainsFunc(runs[max(since, i-recent):i], overlaps) {
			resets, since = append(resets, reset{runs[i-1][len(runs[i-1])-1], run[0]}), i
		}
	}
	if len(resets) > len(c.resets) {
		c.resets = resets
	}
}

// run counts the resets before a message. Of one that is stored between two images, the nearer in time tells.
func (c *clock) run(r row) int {
	n, _ := slices.BinarySearchFunc(c.resets, r.index, func(s reset, index int) int { return s.after.index - index })
	if n < len(c.resets) && r.index > c.resets[n].before.index {
		before, after := time.Duration(r.recorded-c.resets[n].before.recorded), time.Duration(r.recorded-c.resets[n].after.recorded)
		if after.Abs() < before.Abs() {
			n++
		}
	}
	return n
}

// since returns a time from the origin, with each run put after the one before.
func (c *clock) since(at int64, run int) time.Duration {
	return time.Duration(at-c.origin) + time.Duration(run)*(time.Duration(c.end-c.origin)+between)
}

func (c *clock) allNotes() []string {
	if len(c.resets) == 0 {
		return c.notes
	}
	const note = "The recorder's clock starts again, so the bag is read as %d runs, one after another."
	return append(slices.Clone(c.notes), fmt.Sprintf(note, len(c.resets)+1))
}
