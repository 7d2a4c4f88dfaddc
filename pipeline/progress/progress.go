// Package progress shows how a run is going: as a bar on a terminal, and as
// plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"example.com/diffeolab/pipeline/experiment"
	"example.com/diffeolab/pipeline/runner"
)

// redrawInterval looks smooth, and keeps quick jobs from flooding the terminal.
const redrawInterval = 50 * time.Millisecond

// A Display is a runner.Observer.
type Display struct {
	w        io.Writer
	terminal bool
	bar      *progressbar.ProgressBar

	began       time.Time
	done, total int
	stages      map[*experiment.Stage]*tally
}

// A tally counts a stage's jobs, and their work: the extent of what each is expected to handle.
type tally struct {
	work              map[*experiment.Job]float64
	left              int
	workLeft, workRun float64
	seconds           float64 // of those that ran
}

// New returns a display that writes to w.
func New(w io.Writer) *Display { return &Display{w: w, terminal: isTerminal(w)} }

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// A Colour is an ANSI code.
type Colour int

// The colours in use.
const (
	Red    Colour = 31
	Yellow Colour = 33
)

// Paint colours text that is bound for w, if that is a terminal and NO_COLOR is unset.
func Paint(w io.Writer, colour Colour, text string) string {
	if !isTerminal(w) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", colour, text)
}

// Planned starts the count.
func (d *Display) Planned(outstanding []*runner.Result) {
	d.Close()
	d.began, d.total, d.stages = time.Now(), d.done+len(outstanding), map[*experiment.Stage]*tally{}
	for _, result := range outstanding {
		stage := result.Job.Stage
		if d.stages[stage] == nil {
			d.stages[stage] = &tally{work: map[*experiment.Job]float64{}}
		}
		t := d.stages[stage]
		t.work[result.Job] = result.Needs.Makes.Volume()
		t.workLeft += t.work[result.Job]
		t.left++
	}
	if d.terminal && len(outstanding) > 0 {
		d.bar = progressbar.NewOptions(d.total,
			progressbar.OptionSetWriter(d.w), progressbar.OptionSetWidth(20), progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionThrottle(redrawInterval), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true))
	}
}

// Settled counts a job, and shows a failure at once.
func (d *Display) Settled(result *runner.Result) {
	d.done++
	stage := result.Job.Stage
	if t := d.stages[stage]; t != nil {
		t.left--
		t.workLeft -= t.work[result.Job]
		if result.State == runner.Ran {
			t.workRun += t.work[result.Job]
			t.seconds += result.Entry.Seconds
		}
	}
	name := stage.Experiment.Root.Name + ": " + result.Job.String()
	switch {
	case result.State == runner.Failed:
		if d.bar != nil {
			_ = d.bar.Clear()
		}
		d.printf("%s %s: %v\n", Paint(d.w, Red, "failed"), name, result.Err)
	case result.State == runner.Ran && !d.terminal:
		d.printf("ran %s in %v%s\n", name, rounded(result.Entry.Seconds), d.remaining())
	}
	if d.bar != nil {
		_ = d.bar.Set(d.done)
		d.bar.Describe(stage.Name + d.remaining())
	}
}

func (d *Display) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(d.w, "[%d/%d] %s", d.done, d.total, fmt.Sprintf(format, args...))
}

// remaining takes the jobs left in a stage to work as fast as those that have run in it, and
// the cores to stay as busy as they have been. Nothing tells how long an untried stage will take.
func (d *Display) remaining() string {
	var spent, ahead float64
	untimed := 0
	for _, t := range d.stages {
		if t.workRun == 0 {
			untimed += t.left
			continue
		}
		spent += t.seconds
		ahead += t.workLeft * t.seconds / t.workRun
	}
	seconds := ahead / spent * time.Since(d.began).Seconds()
	if spent == 0 || seconds < 1 {
		return ""
	}
	estimate := fmt.Sprintf(", about %v left", rounded(seconds).Round(time.Second))
	if untimed > 0 {
		estimate += ", plus " + english.Plural(untimed, "job", "") + " not yet timed"
	}
	return estimate
}

func rounded(seconds float64) time.Duration {
	d := time.Duration(seconds * float64(time.Second))
	if d < time.Second {
		return d.Round(time.Millisecond)
	}
	return d.Round(100 * time.Millisecond)
}

// Close removes the bar.
func (d *Display) Close() {
	if d.bar != nil {
		_ = d.bar.Clear()
		d.bar = nil
	}
}
