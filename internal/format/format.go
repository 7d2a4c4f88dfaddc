// Package format opens a recording of any supported format. A new format is a
// package with a Detect and an Open function, and a line in the list below.
package format

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/carmen"
	"example.com/diffeolab/internal/format/donkey"
	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/lerobot"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros"
	"example.com/diffeolab/internal/format/ros/bag"
	"example.com/diffeolab/internal/format/storedlog"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/format/video"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/lists"
)

// all lists the formats. The first that detects a path reads it.
var all = []format{
	{"diffeolab log", storedlog.Detect, plain(storedlog.Open)},
	{"Donkey Car tub", donkey.Detect, plain(donkey.Open)},
	{"LeRobot data set", lerobot.Detect, plain(lerobot.Open)},
	{"ROS 1 bag", ros.Detect(bag.ROS1), plain(ros.Open)},
	{"ROS bag in MCAP", ros.Detect(bag.MCAP), plain(ros.Open)},
	{"ROS 2 bag in SQLite", ros.Detect(bag.SQLite), plain(ros.Open)},
	{"CARMEN log", carmen.Detect, plain(carmen.Open)},
	{videoName, video.Detect, video.Open},
	{"set of NumPy arrays", holdsArrays, plain(openArrays)},
	{tablesName, frametable.Detect, openTables},
	{folderName, framefolder.Detect, openFolder},
}

// The formats that take a separate table of commands.
const (
	videoName  = "video"
	tablesName = "table of frames"
	folderName = "folder of frames"
)

// holdsArrays leaves a folder that also has a table or image files to the readers of those.
func holdsArrays(path string) bool {
	if !usertable.HoldsNumPyFrames(path) {
		return false
	}
	images, _ := framefolder.Images(path)
	return len(images) < 2 && len(frametable.In(path)) == 0
}

func openArrays(_ context.Context, path string) (recording.Recording, error) {
	return frametable.OpenFile(path, frame.Size{})
}

func openTables(ctx context.Context, path string, options Options) (recording.Recording, error) {
	return frametable.Open(ctx, path, options.Commands)
}

func openFolder(ctx context.Context, path string, options Options) (recording.Recording, error) {
	if options.Commands != "" {
		return openTables(ctx, path, options)
	}
	return framefolder.Open(ctx, path)
}

// format is one way of storing a recording.
type format struct {
	// name completes "a ...", such as "ROS 1 bag".
	name string
	// detect takes a quick look at a file or folder.
	detect func(path string) bool
	open   opener
}

type opener func(ctx context.Context, path string, options Options) (recording.Recording, error)

// plain adapts a reader that takes no options.
func plain[R recording.Recording](open func(context.Context, string) (R, error)) opener {
	return func(ctx context.Context, path string, _ Options) (recording.Recording, error) { return open(ctx, path) }
}

// ErrUnknown means that a path is of none of the formats.
var ErrUnknown = recording.ErrUnknown

// Options holds what is needed besides a path, which only a video or a folder of frames does.
type Options = video.Options

// Open opens the file or folder at path, and names its format.
func Open(ctx context.Context, path string, options Options) (recording.Recording, string, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, "", err
	}
	for _, f := range all {
		if !f.detect(path) {
			continue
		}
		if options.Commands != "" && !slices.Contains([]string{videoName, tablesName, folderName}, f.name) {
			return nil, "", fmt.Errorf("%s is a %s, and only a video or a folder of frames takes a separate table of commands", path, f.name)
		}
		opened, err := f.open(ctx, path, options)
		if err != nil {
			return nil, f.name, err
		}
		return opened, f.name, nil
	}
	names := lists.Map(all, func(f format) string { return f.name })
	return nil, "", fmt.Errorf("%s is %w (%s)", path, ErrUnknown, strings.Join(names, ", "))
}
