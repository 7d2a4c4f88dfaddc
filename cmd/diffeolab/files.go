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
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/format"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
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
	if isNoLog(err) {
		return readImage(path, header)
	}
	return im, err
}

func isNoLog(err error) bool {
	return errors.Is(err, format.ErrUnknown) || errors.Is(err, fs.ErrNotExist)
}

// statesAt returns the states that were given or, if the model needs one, that of a log's frame.
func statesAt(ctx context.Context, p predict.Predictor, given []string, path, camera string, index int) ([]string, error) {
	names := p.Inputs().StateNames
	if len(given) > 0 || len(names) == 0 {
		return given, nil
	}
	state, err := tolog.StateAt(ctx, path, camera, index, p.Header().Sensor, names)
	if isNoLog(err) || err != nil && p.Inputs().StateOptional {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("the model depends on the robot's state, which the log does not give, so add --state: %w", err)
	}
	return []string{sequence.FormatState(state)}, nil
}

func readImage(path string, header model.Header) (frame.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return frame.Image{}, fmt.Errorf("cannot read the image: %w", err)
	}
	im, err := framestream.Single(data, header.Size, header.Sensor)
	if err != nil {
		return im, fmt.Errorf("cannot read %s: %w", path, err)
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
