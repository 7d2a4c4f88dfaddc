package format

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/format/video"
	"example.com/diffeolab/internal/naming"
)

// videoFormat is a video, or a folder with one, and a table of its commands.
var videoFormat = format{
	name: videoName,
	matches: func(path string, info fs.FileInfo) bool {
		if !info.IsDir() {
			return video.IsVideo(path)
		}
		if len(filesIn(path, video.IsVideo)) == 0 {
			return false
		}
		// A folder of frames may also hold a film of them.
		images, _ := imagesUnder(path)
		return len(images) < 2
	},
	open: openVideo,
}

const videoName = "video"

func openVideo(ctx context.Context, path string, options Options) (recording.Recording, error) {
	l := &listed{}
	commands, err := l.findVideoAndTable(&path, options.Commands)
	if err != nil {
		return nil, err
	}
	index, err := video.ReadIndex(ctx, path)
	if err != nil {
		return nil, err
	}
	if index.Damage != "" {
		l.notef("The video is cut off or damaged (%s). Its %d complete frames, %.1f s, were read; the rest is lost.",
			index.Damage, len(index.Times), index.Times[len(index.Times)-1].Seconds())
	}
	frames := source{
		Stream:  recording.Stream{Name: "video", Type: "video", Count: len(index.Times), Images: &recording.Images{}},
		samples: recording.Samples{Count: len(index.Times), Times: index.Times},
		frames: func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error {
			return index.Frames(ctx, path, wanted, yield)
		},
	}
	if commands == "" {
		l.sources = []source{frames}
		return l, nil
	}
	table, err := readLogTable(commands)
	if err != nil {
		return nil, err
	}
	return l, l.addVideoTable(frames, table, options.Start)
}

// findVideoAndTable narrows a folder's path to its video, and returns the table
// of commands: the given one, the video's namesake, or the folder's only one.
func (l *listed) findVideoAndTable(path *string, given string) (string, error) {
	var tables []string
	if info, err := os.Stat(*path); err == nil && info.IsDir() {
		videos := filesIn(*path, video.IsVideo)
		if len(videos) > 1 {
			return "", fmt.Errorf("%s holds several videos, %s: give the one to read", *path, naming.List(baseNames(videos)))
		}
		*path, tables = videos[0], tablesIn(*path)
	}
	if given != "" {
		return given, nil
	}
	for _, extension := range []string{".csv", ".CSV", ".tsv", ".parquet"} {
		namesake := strings.TrimSuffix(*path, filepath.Ext(*path)) + extension
		if l.files = append(l.files, namesake); exists(namesake) {
			return namesake, nil
		}
	}
	if len(tables) > 1 {
		return "", fmt.Errorf("several tables lie beside %s, %s: choose one with --commands", *path, naming.List(baseNames(tables)))
	}
	return strings.Join(tables, ""), nil
}

// addVideoTable puts a table's rows on the video's clock.
func (l *listed) addVideoTable(frames source, table *usertable.Table, start *float64) error {
	rows, err := tableRows(table)
	if err != nil {
		return err
	}
	l.notes = append(l.notes, table.Notes...)
	times := frames.samples.Times
	numbers := table.Find(frameNames...)
	switch {
	case rows.Times == nil && numbers != nil && numbers.IsNumeric():
		if rows.Times, err = frameTimes(table, numbers, times); err != nil {
			return err
		}
	case rows.Times == nil && rows.Count != len(times):
		return fmt.Errorf("%s has no time or frame column, and its %d rows do not match the video's %d frames", table.Path, rows.Count, len(times))
	case rows.Times == nil:
		rows.Times = times
	case start != nil:
		rows.Times = shifted(rows.Times, time.Duration(math.Round(*start*1e9)))
	case slices.Min(rows.Times) > times[len(times)-1]:
		first := slices.Min(rows.Times)
		rows.Times = shifted(rows.Times, first)
		l.notef("The table's clock is not the video's, so the video is taken to start with the table's first row (--start %.3f).", first.Seconds())
	}
	fields := tableFields(table, imageColumns(table), recording.Command)
	if start == nil && isRowPerFrame(rows, times) {
		l.addRows(frames, rows)
		l.addRows(fields, rows)
		return nil
	}
	fields.Count, fields.samples = rows.Count, rows
	l.sources = []source{frames, fields}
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
	out := make([]time.Duration, len(times))
	for i, t := range times {
		out[i] = t - origin
	}
	return out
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
		if n -= first; n != math.Floor(n) || n < 0 {
			return nil, fmt.Errorf("%s: %q is not the number of a frame", table.Where(i), column.Text()[i])
		}
		// Rows past the end of a video that was cut off come after its last frame.
		last := float64(len(frames) - 1)
		times[i] = frames[int(min(n, last))] + time.Duration(min(max(0, n-last), 1e6))*time.Second
	}
	return times, nil
}
