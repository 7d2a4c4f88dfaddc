package lerobot

import (
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/format/video"
)

// clip says where a camera's frames of one episode are: in a video from some
// time on, or in a column of the episode's table.
type clip struct {
	path   string
	start  float64
	column *usertable.Column
}

// findCameras keeps the episodes of the camera that has most of them, and the cameras that have all of those.
func (set *dataSet) findCameras(episodes []episode) ([]episode, []string, error) {
	var cameras []string
	best, most := "", 0
	var index []*usertable.Table
	if strings.HasPrefix(set.Version, "v3") {
		var err error
		if index, err = readTables(filepath.Join(set.root, "meta", "episodes")); err != nil {
			return nil, nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(set.Features)) {
		if kind := set.Features[name].Type; kind != "video" && kind != "image" {
			continue
		}
		packed, err := set.packedClips(name, index)
		if err != nil {
			return nil, nil, err
		}
		count := 0
		for _, e := range episodes {
			c := clip{column: e.table.Find(name + ".bytes")}
			if c.column == nil && strings.HasPrefix(set.Version, "v3") {
				c = packed[e.index]
			} else if c.column == nil {
				c.path = set.videoFile(name, map[string]int{"episode_index": e.index, "episode_chunk": e.index / max(1, set.ChunkSize)})
			}
			if c.column != nil || isDownloaded(c.path) {
				e.clips[name] = c
				count++
			}
		}
		cameras = append(cameras, name)
		if count > most {
			best, most = name, count
		}
	}
	lacks := func(camera string) func(episode) bool {
		return func(e episode) bool { _, ok := e.clips[camera]; return !ok }
	}
	episodes = slices.DeleteFunc(episodes, lacks(best))
	return episodes, slices.DeleteFunc(cameras, func(camera string) bool { return slices.ContainsFunc(episodes, lacks(camera)) }), nil
}

// packedClips reads a camera's clips, by episode, from version 3's index.
func (set *dataSet) packedClips(camera string, index []*usertable.Table) (map[int]clip, error) {
	clips := map[int]clip{}
	if set.Features[camera].Type != "video" {
		return clips, nil
	}
	prefix := "videos/" + camera + "/"
	for _, table := range index {
		var columns [4][]float64
		for i, name := range []string{"episode_index", prefix + "chunk_index", prefix + "file_index", prefix + "from_timestamp"} {
			var err error
			if columns[i], err = numbersOf(table, name); err != nil {
				return nil, err
			}
		}
		for row, number := range columns[0] {
			path := set.videoFile(camera, map[string]int{"chunk_index": int(columns[1][row]), "file_index": int(columns[2][row])})
			clips[int(number)] = clip{path: path, start: columns[3][row]}
		}
	}
	return clips, nil
}

// videoFile fills in the Python format string that names a video, such as "file-{file_index:03d}.mp4".
func (set *dataSet) videoFile(camera string, numbers map[string]int) string {
	path := strings.ReplaceAll(set.VideoPath, "{video_key}", camera)
	path = placeholder().ReplaceAllStringFunc(path, func(field string) string {
		parts := placeholder().FindStringSubmatch(field)
		width, _ := strconv.Atoi(parts[2])
		return fmt.Sprintf("%0*d", width, numbers[parts[1]])
	})
	// Rooting the path keeps it inside the data set.
	return filepath.Join(set.root, filepath.Join("/", path))
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(\w+)(?::(\d{1,2})d)?\}`) })

// isDownloaded reports whether a file is there, and is not the stub that Git LFS leaves in its place.
func isDownloaded(path string) bool {
	const stub = "version https://git-lfs"
	start := usertable.Start(path, len(stub))
	return start != "" && start != stub
}

// camera makes a stream of one camera's frames, with a message per row of the episodes.
func (set *dataSet) camera(name string, episodes []episode) recording.Source {
	s := recording.Source{Stream: recording.Stream{Name: name, Type: set.Features[name].Type, Images: &recording.Images{}}}
	s.Frames = func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error {
		// Episodes that follow one another in a file are read in one go.
		var open episode
		var numbers []int
		flush := func() error {
			c, wanted := open.clips[name], numbers
			numbers = nil
			if c.column == nil {
				return video.Frames(ctx, c.path, wanted, yield)
			}
			return frametable.Blobs(open.table, c.column, func(_ int, data []byte) (recording.Picture, error) {
				return imagefile.DecodeFor(data, s.Images.Sensor.Kind)
			})(ctx, wanted, yield)
		}
		offset := 0
		for _, e := range episodes {
			for ; len(wanted) > 0 && wanted[0] < offset+len(e.seconds); wanted = wanted[1:] {
				c, row := e.clips[name], wanted[0]-offset
				n := e.first + row
				if c.column == nil {
					n = max(0, int(math.Round((c.start+e.seconds[row])*set.Rate)))
				}
				if last := open.clips[name]; len(numbers) > 0 && (c.path != last.path || c.column != last.column || n <= numbers[len(numbers)-1]) {
					if err := flush(); err != nil {
						return err
					}
				}
				open, numbers = e, append(numbers, n)
			}
			offset += len(e.seconds)
		}
		return flush()
	}
	return s
}
