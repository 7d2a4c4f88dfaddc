package main

import "github.com/spf13/cobra"

func evaluateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate MODEL LOG",
		Short: "Score a saved model on any log, and find the steps that it cannot explain",
		Long: `Evaluate scores a model's predictions of a log beside simple baselines. It then
checks every step, raises an alarm at those that are unlike the training log's,
measures how each command has drifted, and writes a report.

MODEL is a model.parquet, or the results folder that holds it. LOG is anything
that learn reads. Whatever the flags leave open is read as the model's own
training log was. Alarms do not change the exit code.
'diffeolab init evaluate' writes the experiment that this command fills in.`,
		Example: `  diffeolab evaluate results/learn-monday tuesday.bag
  diffeolab evaluate model.parquet drive.mp4 --commands drive.csv`,
		Args: cobra.ExactArgs(2),
	}
	t := newTemplate(cmd, "log.path")
	t.leading = []string{"model.path"}
	// The model decides the others.
	t.addLogFlags("log", "size", "holdout", "bins", "clusters", "range")
	cmd.Flags().Lookup("repeats").Usage = "keep or skip the frames that a stalled camera repeated, by this `WORD` (default keep)"
	return cmd
}
