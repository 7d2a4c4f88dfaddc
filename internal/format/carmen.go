package format

import (
	"context"
	"io/fs"

	"example.com/diffeolab/internal/format/carmen"
	"example.com/diffeolab/internal/format/recording"
)

var carmenFormat = format{
	name:    "CARMEN log",
	matches: func(path string, info fs.FileInfo) bool { return !info.IsDir() && carmen.Detect(path) },
	open: func(ctx context.Context, path string, _ Options) (recording.Recording, error) {
		opened, err := carmen.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		return opened, nil
	},
}
