package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/chart/mapimage"
	"example.com/diffeolab/internal/dds/live"
	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/sequence"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
)

const aboutPlan = `Plan finds the commands that lead from one image to another. It prints them, and
draws the predicted frames between the two in plan.png.

MODEL is a model.parquet, or the results folder that holds it. START and GOAL
are PNG or JPEG files, or logs to take a frame from. They must have about a
fifth of their view in common, unless --via gives a log whose frames join them.
The exit code is 4 if no plan reaches the goal.`

type planFlags struct {
	pictureFlags
	via, camera, state    string
	startFrame, goalFrame int
	json                  bool
}

func planCommand() *cobra.Command {
	var f planFlags
	cmd := &cobra.Command{
		Use:   "plan MODEL START GOAL",
		Short: "Find the commands that lead from one image to another",
		Long:  aboutPlan,
		Example: `  diffeolab plan results/learn-orbit now.png goal.png
  diffeolab plan results/learn-orbit now.png behind-me.png --via tour.bag --json`,
		Args: cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error { return f.plan(cmd, args[0], args[1], args[2]) },
	}
	f.register(cmd, "plan", "")
	flags := cmd.Flags()
	flags.StringVar(&f.via, "via", "", "allow the frames of `LOG` as waypoints")
	flags.BoolVar(&f.json, "json", false, "print the reply that serve would give, and draw only with --out or --name")
	flags.StringVar(&f.state, "state", "", "the robot's `STATE` at the start, as NAME=NUMBER,..., if the model needs it")
	flags.IntVar(&f.startFrame, "start-frame", 0, "if START is a log, take its frame `N`, counted from 0")
	flags.IntVar(&f.goalFrame, "goal-frame", 0, "if GOAL is a log, take its frame `N`")
	flags.StringVar(&f.camera, "camera", "", "the `STREAM` to take a log's frames from")
	return cmd
}

func (f planFlags) plan(cmd *cobra.Command, modelPath, startPath, goalPath string) error {
	p, err := openModel(modelPath)
	if err != nil {
		return err
	}
	ctx, session := cmd.Context(), live.New(p, 0)
	read := func(path string, index int) (frame.Image, error) {
		im, err := readFrame(ctx, path, f.camera, index, p.Header())
		if err != nil {
			return im, err
		}
		if im, err = session.Fit(im); err != nil {
			return im, fmt.Errorf("%s: %w", path, err)
		}
		return im, nil
	}
	start, err := read(startPath, f.startFrame)
	if err != nil {
		return refuse(err)
	}
	goal, err := read(goalPath, f.goalFrame)
	if err != nil {
		return refuse(err)
	}
	if _, err := session.Observe(start, "", f.state); err != nil {
		return refuse(err)
	}
	if err := addWaypoints(ctx, session, p.Header(), f.via, f.camera); err != nil {
		return refuse(err)
	}
	found, err := session.Plan(ctx, goal)
	if err != nil {
		return refuse(err)
	}

	if !f.json {
		printPlan(cmd, found)
	} else if err := json.NewEncoder(cmd.OutOrStdout()).Encode(found); err != nil {
		return err
	}
	if !found.Reachable {
		return exitError{exitUnreachable, errors.New("no plan reaches the goal: " + found.Reason)}
	}
	if f.json && !cmd.Flags().Changed("out") && f.name == "" {
		return nil
	}
	figure, err := drawPlan(session, found, start, goal)
	if err != nil {
		return err
	}
	paths, err := f.save([][]byte{figure})
	if err == nil && !f.json {
		cmd.Printf("Wrote %s.\n", paths[0])
	}
	return err
}

// addWaypoints reads the log at path, if there is one, as the model's training log was read.
func addWaypoints(ctx context.Context, session *live.Session, header model.Header, path, camera string) (err error) {
	if path == "" {
		return nil
	}
	options := tolog.Options{Path: path, Like: new(header.TrainingLog()), Settings: tolog.Defaults()}
	options.Camera, options.Holdout = camera, 0
	log, err := tolog.Prepare(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	return session.Via(log.Steps, func(visit func(int, frame.Image) error) error { return log.Frames(ctx, visit) })
}

func printPlan(cmd *cobra.Command, found live.Plan) {
	if len(found.Uncertain) > 0 {
		cmd.Printf("Too uncertain to plan with: %s.\n", strings.Join(found.Uncertain, ", "))
	}
	if !found.Reachable {
		return
	}
	if len(found.Commands) == 0 {
		cmd.Printf("No command brings the robot nearer to the goal (score %.2f).\n", found.Score)
		return
	}
	cmd.Printf("The goal is %s away (score %.2f):\n", english.Plural(len(found.Commands), "step", ""), found.Score)
	for i, command := range found.Commands {
		for _, stop := range found.Waypoints {
			if stop.After == i {
				cmd.Printf("  (near the log's frame %d)\n", stop.Frame)
			}
		}
		if found.Values != nil {
			command += fmt.Sprintf("  %.3g", found.Values[i])
		}
		cmd.Printf("  %s\n", command)
	}
}

// drawPlan shows the start, frames along the way and the goal. Those between are predicted, and fade where they are
// uncertain, unless the plan goes out of the start's view: then they are its waypoints.
func drawPlan(session *live.Session, found live.Plan, start, goal frame.Image) ([]byte, error) {
	const mostAcross, between = 5, 6
	detail, steps := mapimage.Detail(frame.MaxSide), len(found.Commands)
	panels := []chart.Picture{{Image: start.Standard(), Title: "start"}}
	for _, stop := range stats.Thin(found.Waypoints, between) {
		panels = append(panels, chart.Picture{Image: session.Waypoint(stop.Frame).Standard(),
			Title: fmt.Sprintf("step %d: the log's frame %d", stop.After, stop.Frame)})
	}
	for i, shown := 1, min(steps, between); i <= shown && len(found.Waypoints) == 0; i++ {
		n := i * steps / shown
		predicted, err := session.Predict(found.Commands[:n])
		if err != nil {
			return nil, err
		}
		title := fmt.Sprintf("step %d: predicted", n)
		faded := detail.Faded(predicted.Image(session.Channels()), predicted.Certainty())
		panels = append(panels, chart.Picture{Image: faded, Title: title})
	}
	panels = append(panels, chart.Picture{Image: goal.Standard(), Title: "goal"})
	actions := lists.Map(found.Commands, func(name string) predict.Action { return predict.Action{Command: name} })
	across := len(panels)
	if across > mostAcross {
		across = (across + 1) / 2
	}
	page, err := chart.Figure{Title: sequence.Describe(actions), Rows: chart.Grid(across, panels...)}.Draw()
	if err != nil {
		return nil, err
	}
	return page.PNG()
}
