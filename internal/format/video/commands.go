package video

import (
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
)

// addCommands puts a table's rows on the video's clock. Rows without times count the frames that were written.
func addCommands(l *recording.Listed, frames recording.Source, written []time.Duration, table *usertable.Table, start *float64) error {
	rows, err := frametable.Rows(table)
	if err != nil {
		return err
	}
	l.AddNotes(table.Notes)
	times := frames.Samples.Times
	numbers := table.Find(frametable.FrameNames...)
	switch {
	case rows.Times == nil && numbers != nil && numbers.IsNumeric():
		if rows.Times, err = frameTimes(table, numbers, written); err != nil {
			return err
		}
	case rows.Times == nil && rows.Count != len(written):
		return fmt.Errorf("%s has no time or frame column, and its %d rows do not match the video's %d frames", table.Path, rows.Count, len(times))
	case rows.Times == nil:
		rows.Times = written
	case start != nil:
		rows.Times = shifted(rows.Times, time.Duration(math.Round(*start*1e9)))
	case slices.Min(rows.Times) > times[len(times)-1]:
		first := slices.Min(rows.Times)
		rows.Times = shifted(rows.Times, first)
		l.Notef("The table's clock is not the video's, so the video is taken to start with the table's first row (--start %.3f).", first.Seconds())
	}
	fields := frametable.Fields(table, frametable.ImageColumns(table), recording.Command)
	if start == nil && isRowPerFrame(rows, times) {
		l.AddRows(frames, rows)
		l.AddRows(fields, rows)
		return nil
	}
	fields.Count, fields.Samples = rows.Count, rows
	l.Sources = []recording.Source{frames, fields}
	return nil
}

// isRowPerFrame reports whether a table has a row for each frame: as many, and
// either at the frames' times or, as when the video's rate is only nominal, at a steady rate of their own.
func isRowPerFrame(rows recording.Samples, frames []time.Duration) bool {
	if rows.Count != len(frames) || rows.Count < 2 {
		return false
	}
	const coincidence = 30 // fewer rows might equal the frames in number by chance
	period := frames[len(frames)-1] / time.Duration(len(frames)-1)
	for i, t := range rows.Times {
		if (t - frames[i]).Abs() > period/2 {
			return rows.Count >= coincidence
		}
	}
	return true
}

func shifted(times []time.Duration, origin time.Duration) []time.Duration {
	return lists.Map(times, func(t time.Duration) time.Duration { return t - origin })
}

// frameTimes returns the times of the frames that a column numbers from 0, or
// from 1 if it has a row for every frame and ends on their count.
func frameTimes(table *usertable.Table, column *usertable.Column, frames []time.Duration) ([]time.Duration, error) {
	numbers, err := column.Numbers()
	if err != nil {
		return nil, err
	}
	first := 0.0
	if numbers[0] == 1 && int(numbers[len(numbers)-1]) == len(frames) {
		first = 1
	}
	times := make([]time.Duration, len(numbers))
	for i, n := range numbers {
		n -= first
		if n != math.Floor(n) || n < 0 {
			return nil, fmt.Errorf("%s: %q is not the number of a frame", table.Where(i), column.Text()[i])
		}
		// Rows past the end of a video that was cut off come after its last frame.
		const mostSeconds = 1e6 // keeps a wild number from overflowing a Duration
		last := float64(len(frames) - 1)
		times[i] = frames[int(min(n, last))] + time.Duration(min(max(0, n-last), mostSeconds))*time.Second
	}
	return times, nil
}
