// Package video reads a video file through the ffmpeg program, with the table of
// its commands if there is one.
package video

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
)

// Detect reports whether path is a video, or a folder with one.
func Detect(path string) bool {
	if !userfile.IsFolder(path) {
		return isVideo(path)
	}
	if len(userfile.In(path, isVideo)) == 0 {
		return false
	}
	// A folder of frames may also hold a film of them.
	images, _ := framefolder.Images(path)
	return len(images) < 2
}

// Options say where a video's commands are.
type Options struct {
	// Commands is the table of timed commands, if it does not lie beside the video.
	Commands string
	// Start is the time of the first frame on that table's clock, in seconds.
	Start *float64
}

// Open reads the times of a video's frames, and its table of commands.
func Open(ctx context.Context, path string, options Options) (recording.Recording, error) {
	l := &recording.Listed{}
	commands, err := findVideoAndTable(l, &path, options.Commands)
	if err != nil {
		return nil, err
	}
	index, err := ReadIndex(ctx, path)
	if err != nil {
		return nil, err
	}
	if index.Damage != "" {
		l.Notef("The video is cut off or damaged (%s). Its %d complete frames, %.1f s, were read; the rest is lost.",
			index.Damage, len(index.Times), index.Times[len(index.Times)-1].Seconds())
	}
	frames := recording.Source{
		Stream:  recording.Stream{Name: "video", Type: "video", Count: len(index.Times), Images: &recording.Images{}},
		Samples: recording.Samples{Count: len(index.Times), Times: index.Times},
		Frames: func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error {
			return index.Frames(ctx, path, wanted, yield)
		},
	}
	if commands == "" {
		l.Sources = []recording.Source{frames}
		return l, nil
	}
	table, err := frametable.Read(commands)
	if err != nil {
		return nil, err
	}
	return l, addCommands(l, frames, index.written(), table, options.Start)
}

// findVideoAndTable narrows a folder's path to its video, and returns the table
// of commands: the given one, the video's namesake, or the folder's only one.
func findVideoAndTable(l *recording.Listed, path *string, given string) (string, error) {
	var tables []string
	if userfile.IsFolder(*path) {
		videos := userfile.In(*path, isVideo)
		if len(videos) > 1 {
			return "", fmt.Errorf("%s holds several videos, %s: give the one to read", *path, userfile.List(videos))
		}
		*path, tables = videos[0], frametable.In(*path)
	}
	if given != "" {
		return given, nil
	}
	for _, extension := range []string{".csv", ".CSV", ".tsv", ".parquet"} {
		namesake := strings.TrimSuffix(*path, filepath.Ext(*path)) + extension
		l.Tried = append(l.Tried, namesake)
		if userfile.Exists(namesake) {
			return namesake, nil
		}
	}
	if len(tables) > 1 {
		return "", fmt.Errorf("several tables lie beside %s, %s: choose one with --commands", *path, userfile.List(tables))
	}
	return strings.Join(tables, ""), nil
}
