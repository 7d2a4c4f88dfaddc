package lerobot

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/video"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/parallel"
	"example.com/diffeolab/internal/numeric/stats"
)

// noFrame marks a row that has no picture in its clip.
const noFrame = -1

// matchVideos finds each row's frame in each camera's video, and leaves out the rows that lack one.
func (set *dataSet) matchVideos(ctx context.Context, episodes []episode, cameras []string) ([]episode, error) {
	videos := map[string]*video.Index{}
	for _, e := range episodes {
		for _, camera := range cameras {
			if c := e.clips[camera]; c.column == nil {
				videos[c.path] = new(video.Index)
			}
		}
	}
	paths := slices.Sorted(maps.Keys(videos))
	failures := make([]error, len(paths))
	parallel.Each(len(paths), func(i int) { *videos[paths[i]], failures[i] = video.ReadIndex(ctx, paths[i]) })
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(paths) > 0 && !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	for _, err := range lists.Where(failures, func(err error) bool { return err != nil }) {
		set.Notef("%v.", err)
	}
	lost, short := 0, []string(nil)
	for i := range episodes {
		e := &episodes[i]
		for _, camera := range cameras {
			if c := e.clips[camera]; c.column == nil {
				c.video = videos[c.path]
				c.frames = c.match(e.seconds)
				e.rows = lists.Where(e.rows, func(row int) bool { return c.frames[row-e.first] != noFrame })
			}
		}
		if len(e.rows) < len(e.seconds) {
			lost, short = lost+len(e.seconds)-len(e.rows), append(short, fmt.Sprint("episode ", e.index))
		}
	}
	if lost > 0 {
		set.Notef("%d rows were left out, because a clip is short or has lost frames: %s.", lost, naming.List(short))
	}
	return slices.DeleteFunc(episodes, func(e episode) bool { return len(e.rows) == 0 }), nil
}

// match returns the number, in the clip's video, of the frame of each row.
func (c *clip) match(rowSeconds []float64) []int {
	// Times that are meant to be equal differ by less: containers round them to milliseconds at worst.
	const rounding = 0.001
	all := c.video.Times
	at := func(seconds float64) int {
		n, _ := slices.BinarySearchFunc(all, seconds, func(t time.Duration, s float64) int {
			return int(math.Copysign(1, t.Seconds()-s))
		})
		return n
	}
	first := at(c.start - rounding)
	times := all[first:max(first, at(c.end-rounding))]
	// A frame for each row needs no clock. Some recorders stamp rows by the wall clock, and frames at a nominal rate.
	if len(times) == len(rowSeconds) {
		return lists.Map(stats.Indices(len(times)), func(i int) int { return first + i })
	}
	frames, exact := slices.Repeat([]int{noFrame}, len(rowSeconds)), 0
	if len(times) == 0 {
		return frames
	}
	reach := c.video.Period().Seconds()/2 + rounding
	for row, seconds := range rowSeconds {
		next := min(max(at(c.start+seconds), first), first+len(times)-1)
		distance := func(n int) float64 { return math.Abs(all[n].Seconds() - c.start - seconds) }
		if next > first && distance(next-1) < distance(next) {
			next--
		}
		if distance(next) <= reach {
			frames[row] = next
		}
		if distance(next) <= rounding {
			exact++
		}
	}
	// With nearly a frame for each row, but on another clock, nothing tells which rows lost theirs.
	const nearly = 0.05
	missing := math.Abs(float64(len(times) - len(rowSeconds)))
	drift := math.Abs(times[len(times)-1].Seconds() - c.start - rowSeconds[len(rowSeconds)-1])
	if missing <= nearly*float64(len(times)) && 2*exact < len(times) && drift > 2*reach*(missing+1) {
		return slices.Repeat([]int{noFrame}, len(rowSeconds))
	}
	return frames
}
