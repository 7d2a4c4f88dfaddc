package format

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"example.com/diffeolab/internal/format/imagefile"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/usertable"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/store/robotlog"
)

func isImageName(name string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(filepath.Ext(name)))
}

// imageStream describes images that come as PNG or JPEG. Those with "depth" in
// their name are depth images.
func imageStream(name string) recording.Stream {
	images := &recording.Images{}
	if strings.Contains(strings.ToLower(name), "depth") {
		images.Sensor.Kind = robotlog.Depth
	}
	return recording.Stream{Name: name, Type: "images", Images: images}
}

// decodeImage reads a PNG or JPEG file's bytes. The counts of a 16-bit depth
// image are millimetres, and 0 is no reading.
func decodeImage(data []byte, kind robotlog.SensorKind) (recording.Picture, error) {
	picture, err := imagefile.Decode(data)
	for i := 0; i < len(picture.Readings) && kind == robotlog.Depth; i++ {
		if picture.Readings[i] /= 1000; picture.Readings[i] == 0 {
			picture.Readings[i] = float32(math.NaN())
		}
	}
	return picture, err
}

// imageFiles is a stream of image files. Locate returns a message's file, and
// the place that names it, if any.
func imageFiles(name string, locate func(i int) (path, where string)) source {
	stream := imageStream(name)
	return source{Stream: stream, frames: func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		for _, i := range wanted {
			path, where := locate(i)
			if where != "" && path != "" {
				where += ": "
			}
			decode := func() (recording.Picture, error) {
				data, err := readImageFile(path)
				if err != nil {
					return recording.Picture{}, err
				}
				return decodeImage(data, stream.Images.Sensor.Kind)
			}
			if err := yield(recording.Frame{Where: where + path, Decode: decode}); err != nil {
				return err
			}
		}
		return nil
	}}
}

func readImageFile(path string) ([]byte, error) {
	if path == "" {
		return nil, errors.New("the row names no image")
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("the image is missing")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("this is not an image file")
	case info.Size() > recording.MaxRecordBytes:
		return nil, fmt.Errorf("the image is past the limit of %d MiB", recording.MaxRecordBytes>>20)
	}
	return os.ReadFile(path)
}

// imageBlobs reads images that a Parquet column holds whole.
func imageBlobs(table *usertable.Table, column *usertable.Column, decode func(row int, data []byte) (recording.Picture, error)) frameReader {
	return func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		return column.Blobs(wanted, func(row int, data []byte) error {
			return yield(recording.Frame{Where: table.Where(row), Decode: func() (recording.Picture, error) { return decode(row, data) }})
		})
	}
}

// pathFinder finds the files that a table names, though the table may have
// been written on another system or the folder moved since.
type pathFinder struct {
	folder string
	// tried collects every path looked at: any of them could change the result.
	tried   *[]string
	entries map[string]map[string]string // by folder, each entry's name by its folded form
}

// find returns the path of a named file, or the likeliest path if there is none.
func (f *pathFinder) find(name string) string {
	if name == "" {
		return ""
	}
	name = strings.ReplaceAll(name, `\`, "/")
	parts := strings.Split(name, "/")
	absolute := parts[0] == "" || strings.HasSuffix(parts[0], ":")
	plain := filepath.Join(f.folder, name)
	if absolute {
		// The copy beside the table comes first, as the folder may be a copy itself.
		for i := 1; i < len(parts); i++ {
			if path, ok := f.within(parts[i:]); ok {
				return path
			}
		}
		plain = filepath.FromSlash(name)
	}
	if *f.tried = append(*f.tried, plain); absolute || exists(plain) {
		return plain
	}
	// The table may name files from the folder above: "run7/frames/1.png".
	for i := range min(2, len(parts)) {
		if path, ok := f.within(parts[i:]); ok && (i == 0 || fold(parts[0]) == fold(filepath.Base(f.folder))) {
			return path
		}
	}
	return plain
}

// within follows names down from the table's folder, without regard to letter case or Unicode form.
func (f *pathFinder) within(parts []string) (string, bool) {
	path := f.folder
	for _, part := range parts {
		if part == "." || part == ".." {
			path = filepath.Join(path, part)
			continue
		}
		if f.entries[path] == nil {
			f.entries[path] = map[string]string{}
			for _, name := range listFolder(path) {
				f.entries[path][name] = name
				if _, taken := f.entries[path][fold(name)]; !taken {
					f.entries[path][fold(name)] = name
				}
			}
		}
		name, ok := f.entries[path][part]
		if !ok {
			if name, ok = f.entries[path][fold(part)]; !ok {
				return "", false
			}
		}
		path = filepath.Join(path, name)
	}
	*f.tried = append(*f.tried, path)
	return path, true
}

func fold(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// listFolder returns a folder's entries in natural order, without hidden ones
// such as the "._" files that macOS leaves.
func listFolder(folder string) []string {
	entries, _ := os.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	slices.SortFunc(names, naming.CompareNatural)
	return names
}

// filesIn returns the paths of a folder's entries whose names pass a test, in natural order.
func filesIn(folder string, keep func(name string) bool) []string {
	var paths []string
	for _, name := range listFolder(folder) {
		if keep(name) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}
