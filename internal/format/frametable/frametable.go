// Package frametable reads frames with tables in text or Parquet. A table may
// name or hold each frame, have a row for each, or be timed at its own rate.
package frametable

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/framefolder"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/userfile"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/frame"
)

// Detect reports whether path is a table, or a folder with one.
func Detect(path string) bool {
	if userfile.IsFolder(path) {
		return len(In(path)) > 0 || len(tablesBelow(path))+len(poseFiles(path)) > 0 && len(imageFolders(path)) > 0
	}
	return IsTable(path) || usertable.IsParquet(path) || mayBeTable(path) && listsImages(path)
}

func listsImages(path string) bool {
	table, err := Read(path)
	return err == nil && len(ImageColumns(table)) > 0
}

// Open reads the table at path, or the frames and tables in the folder there.
// Commands, if given, is the table to read beside the frames, in place of others.
func Open(ctx context.Context, path, commands string) (recording.Recording, error) {
	tables := In(path)
	isLog := len(tables) == 1 && isLogName(tables[0])
	switch {
	case !userfile.IsFolder(path):
		return join(filepath.Dir(path), []string{path}, commands, frame.Size{})
	case isLog:
		return join(path, tables, commands, frame.Size{})
	}
	if len(tables) > 1 && len(imageFolders(path)) == 0 {
		return nil, severalTables(path, userfile.List(tables))
	}
	opened, err := join(path, tablesBelow(path), commands, frame.Size{})
	// Tables of something else may lie among a folder's frames.
	images, _ := framefolder.Images(path)
	if errors.Is(err, recording.ErrUnknown) && len(images) > 1 && commands == "" {
		return framefolder.OpenBeside(ctx, path, err)
	}
	return opened, err
}

// notALog is a recording.ErrUnknown with a message of its own.
type notALog struct{ error }

func (notALog) Is(target error) bool { return target == recording.ErrUnknown }

func severalTables(folder, list string) error {
	return notALog{fmt.Errorf("%s holds several tables, %s: give the one to read, or name it log.csv", folder, list)}
}

func isLogName(path string) bool {
	// Windows hides the .txt that Notepad adds.
	name := strings.ToLower(filepath.Base(path))
	return name == "log.csv.txt" || IsTable(name) && userfile.Stem(name) == "log"
}

// IsTable reports whether a file is named like a table.
func IsTable(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".parquet"}, strings.ToLower(filepath.Ext(name)))
}

// mayBeTable also lets plain text pass, which is as often something else.
func mayBeTable(name string) bool {
	return IsTable(name) || strings.EqualFold(filepath.Ext(name), ".txt")
}

// In returns the tables in a folder: only those named log, if there are any.
func In(folder string) []string {
	if logs := userfile.In(folder, isLogName); len(logs) > 0 {
		return logs
	}
	return userfile.In(folder, IsTable)
}

// OpenFile reads a table. It is given the size of bare pixels, if the file's footer has it.
func OpenFile(path string, size frame.Size) (recording.Recording, error) {
	return join(filepath.Dir(path), []string{path}, "", size)
}
