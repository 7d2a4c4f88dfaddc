// Package lerobot reads a LeRobot data set. Version 2 has a table and a video per
// episode; version 3 packs episodes into shared files, which meta/episodes indexes.
package lerobot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// Detect reports whether path is a data set's folder.
func Detect(path string) bool { return userfile.Exists(filepath.Join(path, "meta", "info.json")) }

// dataSet is a data set's meta/info.json.
type dataSet struct {
	*recording.Listed `json:"-"`
	root              string
	Version           string             `json:"codebase_version"`
	Rate              float64            `json:"fps"`
	Episodes          int                `json:"total_episodes"`
	ChunkSize         int                `json:"chunks_size"`
	DataPath          string             `json:"data_path"`
	VideoPath         string             `json:"video_path"`
	Features          map[string]feature `json:"features"`
}

// episode is a run of rows in a data file.
type episode struct {
	index   int
	table   *usertable.Table
	first   int
	seconds []float64 // of each row, from the episode's start
	rows    []int     // those of the table that have all their frames
	clips   map[string]*clip
}

// Open reads the tables of the episodes that have been downloaded.
func Open(ctx context.Context, path string) (recording.Recording, error) {
	set, infoPath := &dataSet{Listed: &recording.Listed{}, root: path}, filepath.Join(path, "meta", "info.json")
	if err := userfile.ReadJSON(infoPath, set); err != nil {
		return nil, err
	}
	if !strings.HasPrefix(set.Version, "v2") && !strings.HasPrefix(set.Version, "v3") {
		return nil, fmt.Errorf("%s: the data set has version %q, and diffeolab reads v2 and v3", infoPath, set.Version)
	}
	if !(set.Rate > 0) {
		return nil, fmt.Errorf("%s: fps must be positive", infoPath)
	}
	episodes, err := set.readEpisodes()
	if err != nil {
		return nil, err
	}
	index, err := set.readTables(tablesBelow(filepath.Join(path, "meta", "episodes")))
	if err != nil {
		return nil, err
	}
	episodes, cameras, err := set.findCameras(episodes, index)
	if err == nil {
		episodes, err = set.matchVideos(ctx, episodes, cameras)
	}
	if err != nil {
		return nil, err
	}
	if len(episodes) == 0 {
		return nil, fmt.Errorf("%s has no episode with both its data (%s) and its images (%s): download some (with Git, run \"git lfs pull\")",
			path, set.DataPath, cmp.Or(set.VideoPath, "in the data"))
	}
	l := set.Listed
	if len(episodes) < set.Episodes {
		l.Notef("%d of the data set's %d episodes are present.", len(episodes), set.Episodes)
	}
	var rows recording.Samples
	for _, e := range episodes {
		for i, row := range e.rows {
			rows.Times = append(rows.Times, time.Duration(math.Round(e.seconds[row-e.first]*1e9)))
			rows.Breaks = append(rows.Breaks, i+1 < len(e.rows) && e.rows[i+1] != row+1)
			rows.Episodes = append(rows.Episodes, e.index)
		}
	}
	rows.Count = len(rows.Times)
	for _, camera := range cameras {
		l.AddRows(set.camera(camera, episodes), rows)
	}
	l.AddRows(set.fields(episodes), rows)
	return l, nil
}

// numbersOf returns a column that must be there, with no gaps.
func numbersOf(table *usertable.Table, name string) ([]float64, error) {
	column := table.Find(name)
	if column == nil {
		return nil, fmt.Errorf("%s has no column %q", table.Path, name)
	}
	numbers, err := column.Numbers()
	if row := slices.IndexFunc(numbers, math.IsNaN); row >= 0 {
		return nil, fmt.Errorf("%s: %s is missing", table.Where(row), name)
	}
	return numbers, err
}

func (set *dataSet) readEpisodes() ([]episode, error) {
	paths, err := set.dataFiles()
	if err != nil {
		return nil, err
	}
	tables, err := set.readTables(paths)
	if err != nil {
		return nil, err
	}
	var episodes []episode
	for _, table := range tables {
		indices, err := numbersOf(table, "episode_index")
		if err != nil {
			return nil, err
		}
		seconds, err := numbersOf(table, "timestamp")
		if err != nil {
			return nil, err
		}
		for _, rows := range lists.Cut(stats.Indices(len(indices)), func(a, b int) bool { return indices[a] != indices[b] }) {
			first := rows[0]
			episodes = append(episodes, episode{int(indices[first]), table, first, seconds[first:][:len(rows)], rows, map[string]*clip{}})
		}
	}
	slices.SortStableFunc(episodes, func(a, b episode) int { return cmp.Compare(a.index, b.index) })
	return episodes, nil
}

// fields makes a stream of the data files' columns.
func (set *dataSet) fields(episodes []episode) recording.Source {
	var fields []recording.Field
	for _, c := range episodes[0].table.Columns {
		feature, entry, _ := strings.Cut(c.Name, "[")
		if c.Binary || set.Features[strings.TrimSuffix(feature, ".path")].Type == "image" {
			continue
		}
		field := recording.Field{Path: c.Name, Text: set.Features[feature].Type == "string"}
		var position int
		if _, err := fmt.Sscanf(entry, "%d]", &position); err == nil {
			if names := flatNames(set.Features[feature].Names); position < len(names) {
				field.Alias = feature + "." + names[position]
			}
		}
		isAction := feature == "action" || feature == "actions"
		_, hasAction := set.Features["action"]
		switch {
		case field.Text:
		case isAction || !hasAction && strings.HasPrefix(feature, "action."):
			field.Role = recording.Command
		case feature == "observation.state" || feature == "state" || strings.HasPrefix(feature, "observation.state."):
			field.Role = recording.State
		}
		fields = append(fields, field)
	}
	column := func(i int) (recording.Column, error) {
		var all recording.Column
		for _, e := range episodes {
			c := e.table.Find(fields[i].Path)
			if c == nil {
				return all, fmt.Errorf("%s has no column %q", e.table.Path, fields[i].Path)
			}
			if fields[i].Text {
				all.Text = append(all.Text, lists.Map(e.rows, func(row int) string { return c.Text()[row] })...)
				continue
			}
			numbers, err := c.Numbers()
			if err != nil {
				return all, err
			}
			all.Numbers = append(all.Numbers, lists.Map(e.rows, func(row int) float64 { return numbers[row] })...)
		}
		return all, nil
	}
	return recording.Source{Stream: recording.Stream{Name: "data", Type: "table", Fields: fields}, Column: column}
}

// flatNames reads a feature's names, which come as a list, a list in a list, or {"motors": list}.
func flatNames(raw json.RawMessage) []string {
	var flat []string
	var nested [][]string
	var keyed map[string][]string
	switch {
	case json.Unmarshal(raw, &flat) == nil:
		return flat
	case json.Unmarshal(raw, &nested) == nil:
		return slices.Concat(nested...)
	case json.Unmarshal(raw, &keyed) == nil && len(keyed) == 1:
		return slices.Collect(maps.Values(keyed))[0]
	}
	return nil
}
