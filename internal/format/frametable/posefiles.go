package frametable

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

// poseFiles finds the text files that each hold one frame's pose as a matrix, as 7-Scenes and ScanNet have them.
func poseFiles(folder string) []string {
	for _, below := range foldersBelow(folder, tableDepth) {
		paths := userfile.In(below, func(name string) bool { return strings.EqualFold(filepath.Ext(name), ".txt") })
		if len(paths) <= mostTables {
			continue
		}
		// Labels may have as many numbers as a matrix, but those are no rotation.
		for _, path := range stats.Thin(paths, mostTables) {
			if sample, err := rowPerFile([]string{path}); err == nil && poseColumns(sample.Columns) != nil {
				return lists.Where(paths, func(other string) bool { return endingOf(other) == endingOf(path) })
			}
		}
	}
	return nil
}

func endingOf(path string) string {
	_, ending := framefolder.CutAtNumber(path)
	return ending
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
	const threeRows, fourRows = 12, 16
	var text []byte
	for _, path := range paths {
		lines, err := userfile.ReadLines(path)
		if err != nil {
			return nil, err
		}
		numbers := bytes.Fields(bytes.Join(lines, []byte(" ")))
		switch len(numbers) {
		case threeRows, fourRows:
		case 0: // never written
			numbers = slices.Repeat([][]byte{[]byte("NaN")}, threeRows)
		default:
			return nil, fmt.Errorf("%s has %d numbers, and a pose's matrix needs %d or %d", path, len(numbers), threeRows, fourRows)
		}
		text = fmt.Appendf(text, "%s\n", bytes.Join(numbers[:threeRows], []byte("\t")))
	}
	return usertable.Parse(filepath.Join(filepath.Dir(paths[0]), "poses"), text, usertable.Options{Headerless: true})
}
