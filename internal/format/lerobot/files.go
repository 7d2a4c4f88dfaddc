package lerobot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(\w+)(?::(\d{1,2})d)?\}`) })

// file fills in a Python format string that names a file, such as "file-{file_index:03d}.mp4".
func (set *dataSet) file(template, camera string, numbers map[string]int) string {
	path := strings.ReplaceAll(template, "{video_key}", camera)
	path = placeholder().ReplaceAllStringFunc(path, func(field string) string {
		parts := placeholder().FindStringSubmatch(field)
		width, _ := strconv.Atoi(parts[2])
		return fmt.Sprintf("%0*d", width, numbers[parts[1]])
	})
	// Rooting the path keeps it inside the data set.
	return filepath.Join(set.root, filepath.Join("/", path))
}

// tablesBelow lists the downloaded Parquet files in a folder and its subfolders.
func tablesBelow(folder string) []string {
	var paths []string
	all := func(string) bool { return true }
	for _, entry := range userfile.In(folder, all) {
		paths = append(append(paths, userfile.In(entry, all)...), entry)
	}
	return lists.Where(paths, func(path string) bool { return filepath.Ext(path) == ".parquet" && isDownloaded(path) })
}

// dataFiles lists the tables that are the data set's own: named as data_path
// says and, if named after an episode, after one that the metadata lists.
func (set *dataSet) dataFiles() ([]string, error) {
	listed, err := set.listedEpisodes()
	if err != nil {
		return nil, err
	}
	literals := lists.Map(placeholder().Split(filepath.Base(set.DataPath), -1), regexp.QuoteMeta)
	pattern, err := regexp.Compile("^" + strings.Join(literals, `(\d+)`) + "$")
	if err != nil {
		return nil, fmt.Errorf("%s: data_path: %w", set.root, err)
	}
	var own, stray []string
	for _, path := range tablesBelow(filepath.Join(set.root, "data")) {
		match := pattern.FindStringSubmatch(filepath.Base(path))
		isOwn := match != nil
		if len(match) == 2 && len(listed) > 0 && strings.Contains(filepath.Base(set.DataPath), "{episode_index") {
			number, _ := strconv.Atoi(match[1])
			isOwn = listed[number]
		}
		if isOwn {
			own = append(own, path)
		} else {
			stray = append(stray, path)
		}
	}
	if len(own) == 0 {
		return stray, nil // LeRobot itself reads version 3's tables whatever they are called
	}
	if len(stray) > 0 {
		set.Notef("Tables that the data set's metadata does not name were left out: %s.", userfile.List(stray))
	}
	return own, nil
}

// listedEpisodes reads version 2's list of episodes, if there is one.
func (set *dataSet) listedEpisodes() (map[int]bool, error) {
	path := filepath.Join(set.root, "meta", "episodes.jsonl")
	if !isDownloaded(path) {
		return nil, nil
	}
	lines, err := userfile.ReadLines(path)
	if err != nil {
		return nil, err
	}
	listed := map[int]bool{}
	for decoder := json.NewDecoder(bytes.NewReader(bytes.Join(lines, []byte("\n")))); ; {
		var entry struct {
			Episode int `json:"episode_index"`
		}
		switch err := decoder.Decode(&entry); err {
		case nil:
			listed[entry.Episode] = true
		case io.EOF, io.ErrUnexpectedEOF: // a crash may cut off the last line
			return listed, nil
		default:
			return nil, fmt.Errorf("%s, entry %d: %w", path, len(listed)+1, err)
		}
	}
}

// readTables reads Parquet files, passing over those that a crash left without a footer.
func (set *dataSet) readTables(paths []string) ([]*usertable.Table, error) {
	var tables []*usertable.Table
	for _, path := range paths {
		table, err := usertable.Read(path, usertable.Options{})
		switch {
		case err == nil:
			tables = append(tables, table)
		case len(paths) > 1 && isUnfinished(path):
			set.Notef("%s was never finished, so its episodes are lost.", filepath.Base(path))
		default:
			return nil, err
		}
	}
	return tables, nil
}

// isUnfinished reports whether a file lacks the mark that ends Parquet's footer.
func isUnfinished(path string) bool {
	data, err := os.ReadFile(path)
	return err == nil && string(data[max(0, len(data)-4):]) != "PAR1"
}

// isDownloaded reports whether a file is there, and is not the stub that Git LFS leaves in its place.
func isDownloaded(path string) bool {
	const stub = "version https://git-lfs"
	start := usertable.Start(path, len(stub))
	return start != "" && start != stub
}
