// Package format opens a recording of any supported format. A new format is
// one new file and a line in the list below.
package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"example.com/diffeolab/internal/format/recording"
)

// all lists the formats. The first that matches a path reads it.
var all = []format{
	storedFormat,
	donkeyFormat,
	leRobotFormat,
	ros1Format, mcapFormat, sqliteFormat, carmenFormat,
	videoFormat,
	tableFormat,
	folderFormat,
}

// format is one way of storing a recording.
type format struct {
	// name completes "a ...", such as "ROS 1 bag".
	name string
	// matches takes a quick look at a file or folder.
	matches func(path string, info fs.FileInfo) bool
	open    func(ctx context.Context, path string, options Options) (recording.Recording, error)
}

// ErrUnknown means that a path is not a log at all, as a table without images is not.
var ErrUnknown = errors.New("not a log of a known format")

// Options holds what some formats need besides a path.
type Options struct {
	// Commands is the table of timed commands that goes with a video.
	Commands string
	// Start is the time of a video's first frame on that table's clock, in seconds.
	Start *float64
}

// Open opens the file or folder at path, and names its format.
func Open(ctx context.Context, path string, options Options) (recording.Recording, string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", err
	}
	var names []string
	for _, f := range all {
		if f.matches(path, info) {
			if options.Commands != "" && f.name != videoName {
				return nil, "", fmt.Errorf("%s is a %s, and only a video takes a separate table of commands", path, f.name)
			}
			opened, err := f.open(ctx, path, options)
			return opened, f.name, err
		}
		names = append(names, f.name)
	}
	return nil, "", fmt.Errorf("%s is %w (%s)", path, ErrUnknown, strings.Join(names, ", "))
}

// notALog is an ErrUnknown with a message of its own.
type notALog struct{ error }

func (notALog) Is(target error) bool { return target == ErrUnknown }
