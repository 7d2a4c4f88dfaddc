package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/format"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// openModel reads a model's file, or the one in a results folder.
func openModel(path string) (predict.Predictor, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, artifact.ModelFile)
	}
	p, err := kinds.Open(path, predict.Composed)
	if err != nil {
		return nil, refuse(fmt.Errorf("cannot read the model: %w", err))
	}
	return p, nil
}

// readFrame reads an image file, or one frame of a log as the model would see it.
func readFrame(ctx context.Context, path, camera string, index int, header model.Header) (frame.Image, error) {
	im, err := tolog.Snapshot(ctx, path, camera, index, header.Size, header.Sensor)
	if errors.Is(err, format.ErrUnknown) || errors.Is(err, fs.ErrNotExist) {
		return readImage(path)
	}
	return im, err
}

func readImage(path string) (frame.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return frame.Image{}, fmt.Errorf("cannot read the image: %w", err)
	}
	im, err := frame.Decode(data)
	if err != nil {
		return im, fmt.Errorf("cannot read %s as PNG or JPEG: %w", path, err)
	}
	return im, nil
}

// pictureFlags say where a command's PNG files go.
type pictureFlags struct {
	out, name string
	force     bool
	usualName string
	suffixes  []string // to the name, one for each file
}

func (f *pictureFlags) register(cmd *cobra.Command, usualName string, suffixes ...string) {
	f.usualName, f.suffixes = usualName, suffixes
	cmd.Flags().StringVar(&f.out, "out", ".", "write the files in `DIR`")
	cmd.Flags().StringVar(&f.name, "name", "", "call the files `NAME` (default: "+usualName+", numbered if that is taken)")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace files that exist")
}

// save writes the files under the chosen name, or else the first that is free for all of them.
func (f pictureFlags) save(files [][]byte) ([]string, error) {
	name := cmp.Or(strings.TrimSuffix(f.name, ".png"), f.usualName)
	paths, taken := f.pathsOf(filepath.Join(f.out, name))
	for n := 2; taken != "" && !f.force; n++ {
		if f.name != "" {
			return nil, refuse(fmt.Errorf("%s exists already; choose another --name, or replace it with --force", taken))
		}
		paths, taken = f.pathsOf(filepath.Join(f.out, fmt.Sprintf("%s-%d", name, n)))
	}
	for i, path := range paths {
		err := createFile(path, files[i])
		if f.force && errors.Is(err, fs.ErrExist) {
			err = os.WriteFile(path, files[i], 0o666)
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// pathsOf returns where the files would go, and one of those paths that exists, if any does.
func (f pictureFlags) pathsOf(stem string) (paths []string, taken string) {
	for _, suffix := range f.suffixes {
		path := stem + suffix + ".png"
		if _, err := os.Lstat(path); err == nil {
			taken = cmp.Or(taken, path)
		}
		paths = append(paths, path)
	}
	return paths, taken
}
