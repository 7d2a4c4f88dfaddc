package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/diffeolab/pipeline/experiment"
)

func embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed SERIES...",
		Short: "Find the few hidden coordinates behind a table, a video or a log",
		Long: `Embed finds the few hidden coordinates behind readings in time order. SERIES is a
CSV or Parquet table, a folder of tables or of frames, a video or a log; several
are episodes of one series. Columns are given by name, or by position from 1.

It writes embedding.csv, fit.parquet, to-label.csv and report.html in
results/NAME, and prints each choice that it made with the flag that changes it.
'diffeolab init embed' writes the experiment that it fills in.`,
		Example: `  diffeolab embed sensors.csv
  diffeolab embed run1.csv run2.csv --dim 3 --truth x,y,z --holdout 0.2
  diffeolab embed packets.csv --time stamp --key receiver --value rssi --step 0.5
  diffeolab embed arm.mp4 --labels joints.csv
  diffeolab embed today.csv --model results/embed-sensors/fit.parquet`,
		Args: cobra.MinimumNArgs(1),
	}
	t := newTemplate(cmd, "series.path")
	t.flag("dim", "find `N` coordinates (default 2)", "embedding.dim")
	t.flag("method", "use `METHOD`: auto (default), warping, spectral, maxdet, pca, kpca, tica, ktica, isomap or st-isomap", "embedding.method")
	t.flag("columns", "take these `COLUMNS`, or a log's fields, as the readings", "series.columns")
	t.flag("truth", "score the method and the baselines against these `COLUMNS`, which are never inputs", "series.truth")
	t.flag("labels", "put the coordinates in the units of `FILE`, a table with a sample column and values", "embedding.labels")
	t.flag("model", "apply the saved fit in `FILE` instead of fitting", "embedding.model")
	t.flag("time", "take the time from `COLUMN`", "series.time")
	t.flag("episode", "take each row's episode from `COLUMN`", "series.episode")
	t.flag("key", "for a row per reading: `COLUMN` names the sensor", "series.key")
	t.flag("value", "for a row per reading: `COLUMN` holds the reading", "series.value")
	t.flag("step", "average a table's rows over bins of this many `SECONDS`", "series.step")
	t.flag("camera", "read the frames of this `STREAM` of a log", "series.camera")
	t.flag("size", "resize frames to `WxH` (default: at most 1,280 pixels)", "series.size")
	t.flag("holdout", "keep the last `SHARE` of the samples from fitting, and score on it (default 0)", "series.holdout")
	t.flag("blocks", "hold out evenly spaced blocks of `N` samples instead of the end", "series.blocks")
	t.flag("scale", "give the columns one variance: `HOW` is auto (default), none or standard", "embedding.scale")
	t.flag("smoothing", "blur the readings in time by this many `SAMPLES` (default: by their noise)", "embedding.smoothing")
	t.flag("time-scale", "use warping, and take changes shorter than this many `SAMPLES` for noise", "embedding.prior.time_scale")
	t.flag("width", "use warping, with a kernel this many `SPACINGS` of landmarks wide", "embedding.width")
	t.derived = func() []experiment.Override {
		setsTruth := func(set string) bool { return strings.HasPrefix(set, "series.truth") }
		if cmd.Flags().Changed("truth") || slices.ContainsFunc(t.Sets, setsTruth) {
			return nil
		}
		return []experiment.Override{fill("scores.run"), fill("errors.run"), fill("comparison.run")}
	}
	return cmd
}
