package lerobot

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/frametable"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/format/video"
	"example.com/diffeolab/internal/store/robotlog"
)

// clip says where a camera's frames of one episode are: in a stretch of a
// video, or in a column of the episode's table.
type clip struct {
	path       string
	start, end float64 // seconds
	video      *video.Index
	frames     []int // of each of the episode's rows
	column     *usertable.Column
}

// findCameras keeps the episodes of the camera that has most of them, and the cameras that have all of those.
func (set *dataSet) findCameras(episodes []episode, index []*usertable.Table) ([]episode, []string, error) {
	var cameras []string
	best, most := "", 0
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
			c := clip{column: e.table.Find(name + ".bytes"), end: math.Inf(1)}
			if c.column == nil && strings.HasPrefix(set.Version, "v3") {
				c = packed[e.index]
			} else if c.column == nil {
				chunk := e.index / max(1, set.ChunkSize)
				numbers := map[string]int{"episode_index": e.index, "episode_chunk": chunk, "chunk_index": chunk}
				c.path = set.file(set.VideoPath, name, numbers)
			}
			if c.column != nil || isDownloaded(c.path) {
				e.clips[name] = &c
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
		ends, _ := numbersOf(table, prefix+"to_timestamp")
		for row, number := range columns[0] {
			numbers := map[string]int{"chunk_index": int(columns[1][row]), "file_index": int(columns[2][row])}
			c := clip{path: set.file(set.VideoPath, camera, numbers), start: columns[3][row], end: math.Inf(1)}
			if ends != nil {
				c.end = ends[row]
			}
			clips[int(number)] = c
		}
	}
	return clips, nil
}

// camera makes a stream of one camera's frames, with a message per row of the episodes.
func (set *dataSet) camera(name string, episodes []episode) recording.Source {
	s := recording.Source{Stream: recording.Stream{Name: name, Type: set.Features[name].Type, Images: &recording.Images{}}}
	feature := set.Features[name]
	if feature.isDepth() {
		s.Images.Sensor.Kind = robotlog.Depth
	}
	s.Frames = func(ctx context.Context, wanted []int, yield func(recording.Frame) error) error {
		// Episodes that follow one another in a file are read in one go.
		var open episode
		var numbers []int
		flush := func() error {
			c, wanted := open.clips[name], numbers
			numbers = nil
			if len(wanted) == 0 {
				return nil
			}
			if c.column == nil {
				return feature.videoFrames(ctx, c, wanted, yield)
			}
			return frametable.Blobs(open.table, c.column, feature.decodeImage)(ctx, wanted, yield)
		}
		offset := 0
		for _, e := range episodes {
			for ; len(wanted) > 0 && wanted[0] < offset+len(e.rows); wanted = wanted[1:] {
				c, n := e.clips[name], e.rows[wanted[0]-offset]
				if c.column == nil {
					n = c.frames[n-e.first]
				}
				last := open.clips[name]
				if len(numbers) > 0 && (c.path != last.path || c.column != last.column || n < numbers[len(numbers)-1]) {
					if err := flush(); err != nil {
						return err
					}
				}
				open, numbers = e, append(numbers, n)
			}
			offset += len(e.rows)
		}
		return flush()
	}
	return s
}
