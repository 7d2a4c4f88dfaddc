package frametable

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
)

// poseFiles finds the text files that each hold one frame's pose as a matrix, as 7-Scenes and ScanNet have them.
func poseFiles(folder string) []string {
	for _, below := range foldersBelow(folder, tableDepth) {
		paths := userfile.In(below, func(name string) bool { return strings.EqualFold(filepath.Ext(name), ".txt") })
		if len(paths) <= mostTables {
			continue
		}
		_, usual := framefolder.CutAtNumber(paths[len(paths)/2])
		paths = lists.Where(paths, func(path string) bool { _, ending := framefolder.CutAtNumber(path); return ending == usual })
		// Labels may have as many numbers as a matrix, but those are no rotation.
		if sample, err := rowPerFile(paths[:min(len(paths), mostTables)]); err == nil && poseColumns(sample.Columns) != nil {
			return paths
		}
	}
	return nil
}

// readPoseFiles adds such files to the tables, as one.
func (j *joiner) readPoseFiles() error {
	paths := poseFiles(j.folder)
	if paths == nil {
		return nil
	}
	table, err := rowPerFile(paths)
	j.others = append(j.others, table)
	return err
}

// rowPerFile makes a table of files that each hold a 3×4 or 4×4 matrix.
func rowPerFile(paths []string) (*usertable.Table, error) {
	var text []byte
	for _, path := range paths {
		lines, err := userfile.ReadLines(path)
		if err != nil {
			return nil, err
		}
		numbers := bytes.Fields(bytes.Join(lines, []byte(" ")))
		if len(numbers) != 12 && len(numbers) != 16 {
			return nil, fmt.Errorf("%s has %d numbers, and a pose's matrix needs 12 or 16", path, len(numbers))
		}
		text = fmt.Appendf(text, "%s\n", bytes.Join(numbers[:12], []byte("\t")))
	}
	return usertable.Parse(filepath.Join(filepath.Dir(paths[0]), "poses"), text, usertable.Options{Headerless: true})
}
