package render

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/diffeolab/internal/invalid"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/table"
)

// Style is how a table is set for people to read. It changes neither CSV nor Parquet.
type Style struct {
	Digits      int               `toml:"digits" doc:"Significant digits in Markdown, LaTeX and the report. CSV and Parquet keep all."`
	BoldLowest  []string          `toml:"bold_lowest" doc:"Columns whose lowest value is bold. A name also stands for the columns that end in it, as rmse does for \"pddl rmse\", and * for all that hold fractional numbers."`
	BoldHighest []string          `toml:"bold_highest" doc:"Columns whose highest value is bold, named in the same way."`
	BoldAcross  bool              `toml:"bold_across" doc:"Finds the best value in each row, among the columns that one name stands for, instead of in each column."`
	BoldWithin  []string          `toml:"bold_within" doc:"Columns that split the rows into blocks, each with its own best value."`
	Headers     []string          `toml:"headers" doc:"Words that start the names of neighbouring columns, and are set once above them: pddl, for \"pddl rmse\" and \"pddl gain\"."`
	Names       map[string]string `toml:"names" doc:"What to print for a heading or a cell: { rddl = \"RDDL\" }."`
	LaTeX       map[string]string `toml:"latex" doc:"Your own LaTeX for a heading or a cell, in the .tex file only: { delta = '$\\delta$' }."`
	Macros      bool              `toml:"macros" doc:"Writes a table of one row as LaTeX macros, one named after each column, in place of a tabular."`
}

// Show is the package's Show in this style. It refuses a name that fits no column.
func (s Style) Show(t *table.Table) (Display, error) {
	d := Show(t, s.Digits)
	if t.Len() == 0 {
		return d, nil
	}
	blocks, err := s.blocks(t)
	if err != nil {
		return nil, err
	}
	err = cmp.Or(
		s.embolden(d, t, blocks, "bold_lowest", s.BoldLowest, 1),
		s.embolden(d, t, blocks, "bold_highest", s.BoldHighest, -1),
		s.group(d, t),
	)
	for i := range d {
		c := &d[i]
		s.rename(&c.Group)
		s.rename(&c.Heading)
		for row := range c.Cells {
			s.rename(&c.Cells[row])
		}
	}
	return d, err
}

func (s Style) rename(c *Cell) {
	shown := cmp.Or(s.Names[c.Text], c.Text)
	c.Text, c.LaTeX = shown, cmp.Or(s.LaTeX[c.Text], s.LaTeX[shown])
}

func noColumn(key, name string, t *table.Table) error {
	return invalid.Setting(key, "%q fits no column; %s", name, naming.Hint(name, t.Names()))
}

// blocks returns a text for each row, which is the same for rows that are compared.
func (s Style) blocks(t *table.Table) ([]string, error) {
	blocks := make([]string, t.Len())
	for _, name := range s.BoldWithin {
		i := t.Index(name)
		if i < 0 {
			return nil, noColumn("bold_within", name, t)
		}
		for row, v := range t.Columns[i].Values {
			blocks[row] += v.String() + "\x00"
		}
	}
	return blocks, nil
}

// embolden marks the values that are least once multiplied by sign.
func (s Style) embolden(d Display, t *table.Table, blocks []string, key string, names []string, sign float64) error {
	type contest struct {
		row, column int
		block       string
	}
	for _, name := range names {
		if !slices.ContainsFunc(t.Columns, func(c table.Column) bool { return covers(name, c) }) {
			return noColumn(key, name, t)
		}
		rivals := map[contest][]entrant{}
		for i, shown := range d {
			c := t.Columns[t.Index(shown.Heading.Text)]
			for row, v := range c.Values {
				if !v.IsNumber() || !covers(name, c) {
					continue
				}
				in := contest{column: i, block: blocks[row]}
				if s.BoldAcross {
					in = contest{row: row}
				}
				rivals[in] = append(rivals[in], entrant{sign * v.Float(), &shown.Cells[row]})
			}
		}
		for _, entrants := range rivals {
			markBest(entrants)
		}
	}
	return nil
}

func covers(name string, c table.Column) bool {
	if name == "*" {
		return c.Kind() == table.KindFloat
	}
	return c.Kind() != table.KindText && (c.Name == name || strings.HasSuffix(c.Name, " "+name))
}

type entrant struct {
	score float64
	cell  *Cell
}

// markBest also marks values that are printed as the best is, since a reader sees a tie.
func markBest(entrants []entrant) {
	best := entrant{score: math.Inf(1), cell: &Cell{}}
	for _, e := range entrants {
		if e.score < best.score {
			best = e
		}
	}
	mean := func(e entrant) string {
		text, _, _ := strings.Cut(e.cell.Text, " ±")
		return text
	}
	for _, e := range entrants {
		e.cell.Bold = e.cell.Bold || e.score == best.score || mean(e) == mean(best)
	}
}

func (s Style) group(d Display, t *table.Table) error {
	for _, header := range s.Headers {
		under := func(name string) bool { return strings.HasPrefix(name, header+" ") }
		if !slices.ContainsFunc(t.Names(), under) {
			return noColumn("headers", header, t)
		}
		for i, c := range d {
			if c.Group.Text == "" && under(c.Heading.Text) {
				d[i].Group.Text, d[i].Heading.Text = header, c.Heading.Text[len(header)+1:]
			}
		}
	}
	return nil
}

// A Span is a header above neighbouring columns. It has no text above those that have none.
type Span struct {
	Cell
	Columns int
}

// Spans returns the row of grouped headers, or nil if there is none.
func (d Display) Spans() (spans []Span) {
	if !slices.ContainsFunc(d, func(c DisplayColumn) bool { return c.Group.Text != "" }) {
		return nil
	}
	for i, c := range d {
		if i == 0 || c.Group != d[i-1].Group {
			spans = append(spans, Span{Cell: c.Group})
		}
		spans[len(spans)-1].Columns++
	}
	return spans
}
