package framefolder

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/userfile"
)

// Camera is one series of images in a folder.
type Camera struct {
	// Name is empty if the folder has no other.
	Name     string
	Paths    []string
	Episodes []int
}

// Cameras is given what Images returns. It tells cameras apart where each frame
// has several files that differ after its number: 7.color.jpg and 7.depth.png.
func Cameras(paths []string, episodes []int) []Camera {
	var cameras []Camera
	var endings []string
	frames := map[string]bool{}
	for i, path := range paths {
		frame, ending := CutAtNumber(path)
		frames[frame] = true
		c := slices.Index(endings, ending)
		if c < 0 {
			c, endings = len(endings), append(endings, ending)
			name := cmp.Or(strings.Trim(userfile.Stem(ending), "._- "), strings.TrimPrefix(filepath.Ext(ending), "."))
			cameras = append(cameras, Camera{Name: name})
		}
		cameras[c].Paths = append(cameras[c].Paths, path)
		if episodes != nil {
			cameras[c].Episodes = append(cameras[c].Episodes, episodes[i])
		}
	}
	// A camera has a file for most frames. An ending that names each frame's command does not recur like that.
	cameras = slices.DeleteFunc(cameras, func(c Camera) bool { return len(c.Paths) < 2 || 2*len(c.Paths) <= len(frames) })
	if len(cameras) < 2 || 2*len(paths) < 3*len(frames) {
		return []Camera{{Paths: paths, Episodes: episodes}}
	}
	return cameras
}

// CutAtNumber divides a path after the last digit of its file's name, or else before that name.
func CutAtNumber(path string) (frame, ending string) {
	folder, name := filepath.Split(path)
	end := strings.LastIndexAny(name, "0123456789") + 1
	return folder + name[:end], name[end:]
}
