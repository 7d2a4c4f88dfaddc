package imagefile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/store/robotlog"
)

var extensions = []string{".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm"}

// IsImage reports whether a file is named like an image.
func IsImage(name string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// Stream describes images that come as files. Those with "depth" in their name are depth images.
func Stream(name string) recording.Stream {
	images := &recording.Images{}
	if strings.Contains(strings.ToLower(name), "depth") {
		images.Sensor.Kind = robotlog.Depth
	}
	return recording.Stream{Name: name, Type: "images", Images: images}
}

// Source is a stream of image files. Locate returns a message's file, and
// the place that names it, if any.
func Source(name string, locate func(i int) (path, where string)) recording.Source {
	stream := Stream(name)
	return recording.Source{Stream: stream, Frames: func(_ context.Context, wanted []int, yield func(recording.Frame) error) error {
		for _, i := range wanted {
			path, where := locate(i)
			if where != "" && path != "" {
				where += ": "
			}
			decode := func(detail recording.Detail) (recording.Picture, error) {
				data, err := readImageFile(path)
				if err != nil {
					return recording.Picture{}, err
				}
				return DecodeFor(data, stream.Images.Sensor.Kind, detail)
			}
			if err := yield(recording.Frame{Where: where + path, DecodeIn: decode}); err != nil {
				return err
			}
		}
		return nil
	}}
}

// Read decodes the image file at path.
func Read(path string) (recording.Picture, error) {
	data, err := readImageFile(path)
	if err != nil {
		return recording.Picture{}, err
	}
	return Decode(data)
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
