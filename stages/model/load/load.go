// Package load is the stage that brings a saved model, or frames that another program predicted, into an experiment.
package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/model/kinds"
)

// Settings are the stage's settings.
type Settings struct {
	Path  pipeline.Path `toml:"path" required:"true" doc:"A model.parquet, or the results folder that holds it."`
	Makes string        `toml:"makes" choices:"model,files" doc:"With files, path is instead a folder of frames that another program predicted, for evaluate."`
}

// Kind is the load stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:         "load",
	Doc:          "Brings a saved model of any kind into an experiment.",
	MakesWith:    func(s Settings) pipeline.Type { return pipeline.Type(s.Makes) },
	Intermediate: true,
	Defaults:     Settings{Makes: artifact.Model},
	Check:        check,
	Needs:        needs,
	Run:          run,
})

func (s Settings) modelFile() string {
	if info, err := os.Stat(string(s.Path)); err == nil && info.IsDir() {
		return filepath.Join(string(s.Path), artifact.ModelFile)
	}
	return string(s.Path)
}

func check(s Settings) error {
	if s.Makes != artifact.Model {
		return nil
	}
	_, err := model.ReadHeader(s.modelFile())
	if errors.Is(err, fs.ErrNotExist) {
		return pipeline.Invalid("path", "the folder %s has no %s", s.Path, artifact.ModelFile)
	}
	return pipeline.InvalidIf(err != nil, "path", "cannot read the model: %v", err)
}

func needs(s Settings, _ pipeline.Shapes) pipeline.Needs {
	// A pixel has 20 bytes in each of up to 16 maps, and as many again once they are ready to predict.
	const fixed, perPixel = 64 << 20, 640
	header, _ := model.ReadHeader(s.modelFile()) // predicted frames have none, and need no memory
	return pipeline.Needs{Memory: fixed + perPixel*int64(header.Size.Pixels()), Makes: shape(header)}
}

func shape(h model.Header) pipeline.Shape {
	return pipeline.Shape{Width: h.Size.Width, Height: h.Size.Height}
}

func run(_ context.Context, job *pipeline.Job, s Settings) error {
	if s.Makes != artifact.Model {
		return copyFrames(job, string(s.Path))
	}
	p, err := kinds.Open(s.modelFile(), predict.Composed)
	if err != nil {
		return err
	}
	job.SetShape(shape(p.Header()))
	job.PublishAs(artifact.ModelFile, pipeline.Results, artifact.ModelFile)
	return parquetfile.Copy(s.modelFile(), job.Path(artifact.ModelFile))
}

func copyFrames(job *pipeline.Job, folder string) error {
	names, err := fs.Glob(os.DirFS(folder), "*-*.png")
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s is not a folder of frames named START-HORIZON.png", folder)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		err = parquetfile.Copy(filepath.Join(folder, names[i]), job.Path(names[i]))
	}
	return err
}
