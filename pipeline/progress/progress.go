// Package progress shows how a run is going: as a bar on a terminal, and as
// plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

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
	forecast    *forecast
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
	d.began, d.total, d.forecast = time.Now(), d.done+len(outstanding), newForecast(outstanding)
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
	d.forecast.settle(result)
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

func (d *Display) remaining() string {
	seconds, whole := d.forecast.remaining(time.Since(d.began).Seconds())
	if seconds < 1 {
		return ""
	}
	hedge := "about"
	if !whole {
		hedge = "at least"
	}
	return fmt.Sprintf(", %s %v left", hedge, rounded(seconds).Round(time.Second))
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
