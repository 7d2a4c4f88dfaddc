package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/diffeolab/pipeline"
)

// The toy kinds let tests drive the pipeline with no science in the way. Each
// makes a file of text that says what went into it.

const toyFile = "text.txt"

type sayOptions struct {
	Word    word          `toml:"word"`
	Idle    int           `toml:"idle"` // changes the key, and not the output
	Path    pipeline.Path `toml:"path"`
	Follow  bool          `toml:"follow"` // path holds the name of another file
	Pad     int           `toml:"pad"`    // bytes in a second file
	Memory  int64         `toml:"memory"`
	Sleep   time.Duration `toml:"sleep"` // deaf to the context
	Mishap  string        `toml:"mishap" choices:"none,error,panic,crash,hog,litter,edit,random"`
	As      string        `toml:"as"`
	Warning string        `toml:"warning"`
}

// A word is text that may be written as a number, so that a range can sweep it.
type word string

func (w *word) UnmarshalText(text []byte) error {
	*w = word(text)
	return nil
}

var toyKinds = []*pipeline.Kind{
	pipeline.Define(pipeline.Spec[sayOptions]{
		Name: "say", Makes: "text", Intermediate: true,
		Roles: []pipeline.Role{{Name: "before", Optional: true}},
		Needs: func(s sayOptions, _ pipeline.Shapes) pipeline.Needs {
			return pipeline.Needs{Memory: s.Memory, Advice: "lower memory"}
		},
		Run: say,
	}),
	pipeline.Define(pipeline.Spec[struct{}]{
		Name: "list", Makes: "text",
		Roles: []pipeline.Role{{Name: "rows", Gather: true, Timings: true}},
		Run:   list,
	}),
	pipeline.Define(pipeline.Spec[struct{}]{
		Name: "trace", Makes: "text",
		Roles: []pipeline.Role{{Name: "all", Gather: true, Provenance: true, Everything: true}},
		Run:   trace,
	}),
}

// journal appends a line to $JOURNAL, where a test can count what really ran.
func journal(format string, args ...any) {
	if f, err := os.OpenFile(os.Getenv("JOURNAL"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err == nil {
		_, _ = fmt.Fprintf(f, format+"\n", args...)
		_ = f.Close()
	}
}

func say(ctx context.Context, job *pipeline.Job, s sayOptions) error {
	journal("say %s takes %d", s.Word, s.Memory)
	if s.Memory > 0 {
		defer journal("say %s takes %d", s.Word, -s.Memory)
	}
	text, err := s.read(job)
	if err != nil {
		return err
	}
	text += string(s.Word)
	time.Sleep(s.Sleep)
	switch {
	case s.Mishap == "error":
		return errors.New("as asked")
	case s.Mishap == "panic":
		panic("as asked")
	case s.Mishap == "crash":
		os.Exit(7)
	case s.Mishap == "hog":
		text = strings.Repeat("x", 1<<45) // more than any machine grants
	case s.Mishap == "litter":
		_, _ = os.MkdirTemp("", "litter")
		journal("littered")
		time.Sleep(time.Hour)
	case s.Mishap == "edit" && !strings.Contains(text, "edited"):
		err = os.WriteFile(string(s.Path), []byte("edited"), 0o666)
	case s.Mishap == "random":
		text += fmt.Sprint(time.Now().UnixNano())
	}
	if s.Pad > 0 {
		err = os.WriteFile(job.Path("pad"), bytes.Repeat([]byte(text), s.Pad/len(text)), 0o666)
	}
	if s.Warning != "" {
		job.Notef("a note")
		job.Warnf("%s", s.Warning)
	}
	job.PublishAs(toyFile, pipeline.Results, s.As)
	return errors.Join(err, os.WriteFile(job.Path(toyFile), []byte(text+"\n"), 0o666))
}

func (s sayOptions) read(job *pipeline.Job) (text string, err error) {
	path := string(s.Path)
	if s.Follow {
		name, _ := readText(path)
		path = filepath.Join(filepath.Dir(path), name)
		job.Reads(path)
	}
	in := job.Input("before")
	switch {
	case in == nil && path == "":
		return "", nil
	case in == nil:
		return readText(path)
	default:
		if path = in.Path(toyFile); in.Has("pad") {
			_, err = os.Stat(in.Path("pad"))
		}
	}
	if err != nil {
		return "", err
	}
	return readText(path)
}

func readText(path string) (string, error) {
	data, err := os.ReadFile(path)
	return strings.TrimSpace(string(data)), err
}

func list(_ context.Context, job *pipeline.Job, _ struct{}) error {
	journal("list")
	out := []byte("point,text\n")
	for _, in := range job.Inputs("rows") {
		for _, axis := range in.Axes {
			out = fmt.Appendf(out, "%s=%s;", axis.Name, axis.Text)
		}
		text := "missing: " + in.Missing
		if in.Missing == "" {
			var err error
			if text, err = readText(in.Path(in.Files[len(in.Files)-1].Name)); err != nil {
				return err
			}
		}
		if t := in.Timings; t != nil && t.PeakBytes[0] > 1<<20 {
			text += fmt.Sprintf(" timed %d times %v", len(t.Seconds), t.Seconds[0])
		}
		out = fmt.Appendf(out, ",%s\n", text)
	}
	job.Publish("list.csv", pipeline.Results)
	return os.WriteFile(job.Path("list.csv"), out, 0o666)
}

func trace(_ context.Context, job *pipeline.Job, _ struct{}) error {
	out := fmt.Appendln(nil, job.Experiment, job.Title)
	for _, in := range job.Inputs("all") {
		said, _ := in.Setting("word")
		out = fmt.Appendln(out, in.Stage, in.Kind, said.Text, len(in.From), in.Published, in.Notes, in.Command)
	}
	job.PublishAs("trace.html", pipeline.Results, "report.html")
	return os.WriteFile(job.Path("trace.html"), out, 0o666)
}
