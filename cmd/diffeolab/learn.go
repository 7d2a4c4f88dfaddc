package main

import (
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"example.com/diffeolab/stages"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn LOG",
		Short: "Learn how each command in a robot's log moves its image",
		Long: `Learn converts a log, learns a map for each command, estimates how certain
it is, tests its predictions on held-out frames and writes a report.

LOG is a folder with a log.csv, a Donkey Car tub, a ROS 1 or ROS 2 bag, a LeRobot
data set, a video with a table of commands, a CARMEN log or a Parquet log.
Whatever the flags leave open is chosen from the training frames, and printed.
'diffeolab init learn' writes the experiment that this command fills in.`,
		Example: `  diffeolab learn drive.bag
  diffeolab learn my-tub --command user/angle --bins=-0.6,-0.2,0.2,0.6 --lag 4
  diffeolab learn my-log --method rddl --resolution 0.5 --size 80x60
  diffeolab learn arm.mcap --method state --state wrist`,
		Args: cobra.ExactArgs(1),
	}
	t := newTemplate(cmd, "log.path")
	methods := stages.Learn.MethodNames()
	methods[0] += " (default)"
	t.flag("method", "learn with this `METHOD`: "+english.WordSeries(methods, "or"), "model.method")
	t.flag("delta", "search a window this `SHARE` of the image wide (default: 0.35, or wider if needed)", "model.delta")
	t.flag("resolution", "end rddl at a spacing of this many `PIXELS` (default 0.25)", "model.resolution")
	t.addLogFlags("log")
	return cmd
}
