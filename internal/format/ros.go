package format

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/ros"
	"example.com/diffeolab/internal/format/ros/bag"
)

var (
	ros1Format   = bagFormat("ROS 1 bag", bag.ROS1)
	mcapFormat   = bagFormat("ROS bag in MCAP", bag.MCAP)
	sqliteFormat = bagFormat("ROS 2 bag in SQLite", bag.SQLite)
)

func bagFormat(name string, container bag.Container) format {
	return format{
		name: name,
		matches: func(path string, _ fs.FileInfo) bool {
			_, err := os.Stat(filepath.Join(path, "log.csv")) // a folder of frames may keep the bag that they came from
			return err != nil && bag.Detect(path) == container
		},
		open: func(ctx context.Context, path string, _ Options) (recording.Recording, error) {
			opened, err := ros.Open(ctx, path)
			if err != nil {
				return nil, err
			}
			return opened, nil
		},
	}
}
