// Package framefolder reads a folder of images with no table, and so with no commands.
package framefolder

import (
	"cmp"
	"context"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
)

// Detect reports whether path is a folder with images.
func Detect(path string) bool {
	paths, _ := Images(path)
	return len(paths) > 0
}

// Open lists the folder's images.
func Open(ctx context.Context, path string) (recording.Recording, error) {
	return OpenBeside(ctx, path, nil)
}

// OpenBeside is Open for a folder with tables that do not go with its frames, for the given reason.
func OpenBeside(_ context.Context, path string, reason error) (recording.Recording, error) {
	l := &recording.Listed{}
	if reason != nil {
		l.Notef("No table was read: %v.", reason)
	}
	for _, camera := range Cameras(Images(path)) {
		paths := InOrder(l, camera.Paths, camera.Episodes)
		frames := imagefile.Source(cmp.Or(camera.Name, "image"), func(i int) (string, string) { return paths[i], "" })
		l.AddRows(frames, recording.Samples{Count: len(paths), Episodes: camera.Episodes})
	}
	return l, nil
}

// Images lists a folder's images in natural order. If it has none itself,
// each of its subfolders is an episode.
func Images(folder string) (paths []string, episodes []int) {
	if own := userfile.In(folder, imagefile.IsImage); len(own) > 0 {
		return own, nil
	}
	for episode, subfolder := range userfile.In(folder, func(string) bool { return true }) {
		for _, path := range userfile.In(subfolder, imagefile.IsImage) {
			paths, episodes = append(paths, path), append(episodes, episode)
		}
	}
	return paths, episodes
}
