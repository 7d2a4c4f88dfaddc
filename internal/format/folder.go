package format

import (
	"context"
	"io/fs"

	"example.com/diffeolab/internal/format/recording"
)

// folderFormat is a folder of images with no table, and so with no commands.
var folderFormat = format{
	name: "folder of frames",
	matches: func(path string, info fs.FileInfo) bool {
		paths, _ := imagesUnder(path)
		return info.IsDir() && len(paths) > 0
	},
	open: func(_ context.Context, path string, _ Options) (recording.Recording, error) {
		paths, episodes := imagesUnder(path)
		l := &listed{}
		l.addRows(imageFiles("image", func(i int) (string, string) { return paths[i], "" }), recording.Samples{Count: len(paths), Episodes: episodes})
		return l, nil
	},
}

// imagesUnder lists a folder's images in natural order. If it has none itself,
// each of its subfolders is an episode.
func imagesUnder(folder string) (paths []string, episodes []int) {
	if paths = filesIn(folder, isImageName); len(paths) > 0 {
		return paths, nil
	}
	for episode, subfolder := range filesIn(folder, func(string) bool { return true }) {
		for _, path := range filesIn(subfolder, isImageName) {
			paths, episodes = append(paths, path), append(episodes, episode)
		}
	}
	return paths, episodes
}
