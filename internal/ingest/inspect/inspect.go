// Package inspect describes a recording to a person: what it holds, and what converting it would choose.
package inspect

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/ingest/binning"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/ingest/tolog"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
)

// Describe plans the conversion and writes all about it. Command is the command
// line to which the automatic choices are added. A recording that cannot be
// learned from is not an error: the description says what it lacks.
func Describe(ctx context.Context, w io.Writer, c *tolog.Conversion, command []string, everyField bool) error {
	r := c.Recording()
	streams := r.Streams()
	requests := lists.Map(streams, func(s recording.Stream) recording.Request { return recording.Request{Stream: s.Name} })
	samples, err := r.Read(ctx, requests...)
	if err != nil {
		return err
	}
	var text page
	text.line("Format: %s\n", c.Format)
	text.table(streamRows(ctx, r, streams, samples))
	text.table(fieldRows(streams, everyField))
	// Planning may take a while, and what is known so far helps if it fails.
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	text.Reset()
	planErr := c.Plan(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	for _, note := range slices.Concat(c.Notes(), c.Warnings) {
		text.line("%s", printable(note))
	}
	if planErr != nil {
		text.line("As it stands, learn would stop here:\n  %s", printable(planErr.Error()))
	} else {
		describePlan(&text, c, command)
	}
	_, err = io.WriteString(w, text.String())
	return err
}

func describePlan(text *page, c *tolog.Conversion, command []string) {
	text.line("%s", c.Summary())
	line := shellescape.QuoteCommand(command)
	for _, choice := range c.Choices {
		text.line("%s", printable(choice.String()))
		line += " " + choice.Argument()
	}
	text.line("")
	rows := [][]string{{"Command", "Training pairs", "Test pairs", "Means"}}
	for _, n := range c.Counts() {
		rows = append(rows, []string{n.Command, strconv.Itoa(n.Pairs[robotlog.Train]), strconv.Itoa(n.Pairs[robotlog.Test]), n.Means})
	}
	text.table(rows)
	text.line("To read it this way:\n  %s", printable(line))
}

func streamRows(ctx context.Context, r recording.Recording, streams []recording.Stream, samples []recording.Samples) [][]string {
	rows := [][]string{{"Stream", "Type", "Messages", "Rate", "Frames"}}
	for i, s := range streams {
		size := ""
		if s.Images != nil && samples[i].Count > 0 {
			size = describeFrames(ctx, r, s)
		}
		rows = append(rows, []string{s.Name, s.Type, strconv.Itoa(samples[i].Count), rate(samples[i].Times), size})
	}
	return rows
}

// rate is that of the median step, which pauses and episodes do not disturb.
func rate(times []time.Duration) string {
	if period := gaps.Period(times); period > 0 {
		return binning.Number(binning.Rounded(1/period.Seconds(), 1/period.Seconds(), 3)) + " Hz"
	}
	return ""
}

func describeFrames(ctx context.Context, r recording.Recording, s recording.Stream) string {
	picture, _, err := framestream.First(ctx, r, s.Name)
	switch {
	case err != nil:
		return "unreadable: " + err.Error()
	case s.Images.Sensor.Kind == robotlog.Scan && picture.Readings != nil:
		return fmt.Sprintf("%d beams", len(picture.Readings))
	case s.Images.Sensor.Kind != robotlog.Camera:
		return fmt.Sprintf("%v %s", picture.Size, s.Images.Sensor.Kind)
	case picture.Readings != nil && picture.Channels == 1:
		return fmt.Sprintf("%v grey, over 8 bits", picture.Size)
	case picture.Readings != nil:
		return fmt.Sprintf("%v colour, over 8 bits", picture.Size)
	case picture.Channels == 1:
		return fmt.Sprintf("%v grey", picture.Size)
	}
	return fmt.Sprintf("%v colour", picture.Size)
}

// fieldRows lists what --command and --state can name. Unless every field is
// wanted, a list's entries share a row, and a stream's rows are limited.
func fieldRows(streams []recording.Stream, every bool) [][]string {
	const mostRows = 14 // so that one large message does not fill the screen
	uses := map[recording.Role]string{
		recording.Command: "command", recording.Fallback: "command, if there is no other",
		recording.State: "state", recording.Value: "the command's value",
		recording.Candidate: "command, or else state",
	}
	rows := [][]string{{"Field", "Holds", "Usual use"}}
	for _, s := range streams {
		shown, hidden := 0, 0
		for i := 0; i < len(s.Fields); i++ {
			f := s.Fields[i]
			path, holds := f.Path, "number"
			if f.Text {
				holds = "text"
			}
			if list, _, isEntry := strings.Cut(f.Path, "["); every && f.Alias != "" {
				path += " or " + f.Alias
			} else if isEntry && !every {
				first := i
				for i+1 < len(s.Fields) && strings.HasPrefix(s.Fields[i+1].Path, list+"[") && s.Fields[i+1].Role == f.Role {
					i++
				}
				if i > first {
					path, holds = list+"[…]", fmt.Sprintf("%d values", i-first+1)
				}
			}
			if !every && f.Role == recording.Other && (shown >= mostRows || strings.Contains(path, ".header.")) {
				hidden++
				continue
			}
			rows, shown = append(rows, []string{path, holds, uses[f.Role]}), shown+1
		}
		if shown >= mostRows && hidden > 0 {
			rows = append(rows, []string{fmt.Sprintf("… and %d more (--fields)", hidden)})
		}
	}
	return rows
}

// page gathers text.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(&p.Builder, format+"\n", args...) }

// table aligns rows under their heading, and leaves out a table that has only that.
func (p *page) table(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(rows[0]))
		for i, cell := range row {
			cells[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // to memory
	}
	_ = columns.Flush()
	for line := range strings.Lines(aligned.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
	p.line("")
}

// printable escapes the control characters in a recording's names, so that they cannot steer a terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}
