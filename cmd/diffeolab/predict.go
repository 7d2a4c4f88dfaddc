package main

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/chart/mapimage"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/stages/present/pictures"
)

const aboutPredict = `Predict draws what the camera will see after a sequence of commands.

MODEL is a model.parquet, or the results folder that holds it. IMAGE is an image
file, which is resized to the model's size, or a log to take a frame, scan or
depth image and the state from. A COMMAND is a name, or the number(s) of a continuous
command: 0.3, "0.3,-1" or "steering=0.3".

It writes three files, and replaces none without --force:
  NAME.png            the image, the prediction and its certainty, side by side
  NAME-frame.png      the predicted frame
  NAME-certainty.png  its certainty, from black (unknown) to white (sure)`

type predictFlags struct {
	pictureFlags
	states []string
	frame  int
	camera string
}

func predictCommand() *cobra.Command {
	var flags predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL IMAGE COMMAND...",
		Short: "Draw the predicted image and its certainty",
		Long:  aboutPredict,
		Example: `  diffeolab predict results/learn-orbit frame.png pan-left pan-left tilt-up
  diffeolab predict results/learn-car/model.parquet frame.jpg -0.4 -0.4 0
  diffeolab predict results/learn-arm frame.png base-left --state wrist=30`,
		// A command such as -0.4 would be taken for a flag.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := parseAmongNumbers(cmd, args)
			if help, _ := cmd.Flags().GetBool("help"); help {
				return cmd.Help()
			}
			if err == nil && len(args) < 2 {
				err = errors.New("predict needs a model, an image and at least one command")
			}
			if err != nil {
				return refuse(fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath()))
			}
			return flags.predict(cmd, args[0], args[1], args[2:])
		},
	}
	flags.register(cmd, "prediction", "", "-frame", "-certainty")
	cmd.Flags().StringArrayVar(&flags.states, "state", nil,
		"the robot's `STATE`, as NAME=NUMBER,..., for a model that depends on it; once for all commands, or once for each")
	cmd.Flags().IntVar(&flags.frame, "frame", 0, "if IMAGE is a log, start from its frame `N`, counted from 0")
	cmd.Flags().StringVar(&flags.camera, "camera", "", "if IMAGE is a log, the `STREAM` to take the frame from")
	return cmd
}

// parseAmongNumbers parses the flags and returns the other arguments, which may start like negative numbers.
func parseAmongNumbers(cmd *cobra.Command, args []string) ([]string, error) {
	const mark = "\x00" // no argument can hold it
	negative := regexp.MustCompile(`^-([0-9.]|inf)`)
	marked := slices.Clone(args)
	for i, arg := range args {
		isValue := i > 0 && strings.HasPrefix(args[i-1], "--") && takesValue(cmd, args[i-1][2:])
		if negative.MatchString(arg) && !isValue {
			marked[i] = mark + arg
		}
	}
	err := cmd.Flags().Parse(marked)
	rest := cmd.Flags().Args()
	for i := range rest {
		rest[i] = strings.TrimPrefix(rest[i], mark)
	}
	return rest, err
}

func takesValue(cmd *cobra.Command, name string) bool {
	flag := cmd.Flags().Lookup(name)
	return flag != nil && flag.NoOptDefVal == ""
}

func (f predictFlags) predict(cmd *cobra.Command, modelPath, imagePath string, commands []string) error {
	p, err := openModel(modelPath)
	if err != nil {
		return err
	}
	states, err := statesAt(cmd.Context(), p, f.states, imagePath, f.camera, f.frame)
	if err != nil {
		return refuse(err)
	}
	actions, err := sequence.Parse(p, commands, states)
	if err != nil {
		return refuse(err)
	}
	given, err := readFrame(cmd.Context(), imagePath, f.camera, f.frame, p.Header())
	if err != nil {
		return refuse(err)
	}
	if size := p.Header().Size; given.Size != size {
		cmd.Printf("Resized the image from %s to the model's %s.\n", given.Size, size)
	}
	outcome, err := sequence.Follow(p, given, actions)
	if err != nil {
		return refuse(err)
	}
	certainty := &model.Map{Size: outcome.Given.Size, Certainty: outcome.Certainty}
	files, err := drawOutcome(outcome, certainty)
	if err != nil {
		return err
	}
	paths, err := f.save(files)
	if err != nil {
		return err
	}
	cmd.Printf("After %s, the model is sure of %.0f%% of the image.\nWrote %s.\n",
		outcome.Plan, 100*certainty.SureShare(), strings.Join(paths, ", "))
	return nil
}

// drawOutcome returns three PNG files: a figure, the predicted frame, and its certainty in shades of grey.
func drawOutcome(o *sequence.Outcome, certainty *model.Map) ([][]byte, error) {
	scale, grey := pictures.DefaultColours.Certainty(), frame.New(certainty.Size, 1)
	for i, z := range certainty.Certainty {
		grey.Pix[i] = uint8(255*z + 0.5)
	}
	panels := chart.Grid(3,
		chart.Picture{Image: o.Given.Standard(), Title: "given"},
		chart.Picture{Image: o.Predicted.Standard(), Title: "predicted"},
		chart.Picture{Image: mapimage.Detail(frame.MaxSide).Certainty(certainty, scale), Title: "certainty"})
	page, err := chart.Figure{Title: o.Plan, Rows: panels, Keys: []chart.Key{scale}}.Draw()
	if err != nil {
		return nil, err
	}
	figure, err := page.PNG()
	var predicted, shades bytes.Buffer
	err = errors.Join(err, o.Predicted.EncodePNG(&predicted), grey.EncodePNG(&shades))
	return [][]byte{figure, predicted.Bytes(), shades.Bytes()}, err
}
