package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"image"
	_ "image/gif" // for DecodeConfig
	_ "image/png"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/diffeolab/internal/table"
	"example.com/diffeolab/internal/table/query"
	"example.com/diffeolab/internal/table/render"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/gather"
)

// A section shows one figure, table or list of claims.
type section struct {
	ID, Stage, Title string
	Type             pipeline.Type
	Caption          []string
	Missing          string
	Images           []picture
	Table            *grid
	Claims           []claim
	Groups           []claimGroup
	macros           render.Display
	Files            []link
	Data             *link // the table as CSV, within the page
	Settings         []setting
	From             []string
	Command          string
}

type picture struct {
	Source        template.URL
	Width, Height int
	Wide          bool // spans the page, as it would both columns of a paper
}

type link struct {
	Label, Name string
	Target      template.URL
}

// grid is the first rows of a table.
type grid struct {
	Spans     []render.Span
	Header    []cell
	Rows      [][]cell
	Left      int // rows that are not shown
	Simulated bool
}

type cell struct {
	render.Cell
	Class string
}

func isShown(p pipeline.Published) bool {
	return slices.Contains([]string{".png", ".csv"}, path.Ext(p.File)) || p.File == artifact.TableFile
}

func newSection(in *pipeline.Input, rows, number int) (section, error) {
	text := func(name string) string {
		v, _ := in.Setting(name)
		return v.Text
	}
	s := section{
		ID: fmt.Sprint("result-", number), Stage: in.Stage, Title: cmp.Or(text("title"), in.Stage),
		Caption: paragraphs(text("caption")), Type: in.Type, Missing: in.Missing, Command: in.Command,
		Settings: settingsOf([]*pipeline.Input{in}), From: sources([]*pipeline.Input{in}),
	}
	// Here false and 0 stand for the many options that are not in use.
	s.Settings = slices.DeleteFunc(s.Settings, func(v setting) bool {
		isLimit := strings.HasSuffix(v.Name, "_min") || strings.HasSuffix(v.Name, "_max")
		return v.Values == "false" || v.Values == "0" && !isLimit
	})
	if point := pointOf(in); point != "" {
		s.Title += " (" + point + ")"
	}
	if in.Missing != "" {
		return s, nil
	}
	for _, p := range in.Published {
		// The page is two folders below the output folder.
		target := url.URL{Path: "../../" + p.Path}
		s.Files = append(s.Files, link{formatName(p.Path), p.Path, template.URL(target.EscapedPath())})
		if extension := path.Ext(p.File); extension == ".png" || extension == ".gif" {
			img, err := embedImage(in, p.File)
			if err != nil {
				return s, err
			}
			s.Images = append(s.Images, img)
		}
	}
	if in.Has(gather.FooterFile) {
		footer, err := os.ReadFile(in.Path(gather.FooterFile))
		if err != nil {
			return s, err
		}
		s.Caption = append(s.Caption, paragraphs(string(footer))...)
	}
	if !in.Has(artifact.TableFile) {
		return s, nil
	}
	t, err := gather.Read(in)
	if err != nil {
		return s, err
	}
	// A larger table is left to its own file.
	const mostCells = 20_000
	if t.Len()*len(t.Columns) <= mostCells {
		s.Data = &link{Name: in.Stage + ".csv", Target: dataURL("text/csv;charset=utf-8", render.CSV(t))}
	}
	if in.Type == artifact.Claims {
		s.Claims = claimsOf(t)
		s.Groups, s.Title = groupsOf(s.Claims), "Claims"+strings.TrimPrefix(s.Title, in.Stage)
		return s, nil
	}
	shown, err := displayOf(in, t, rows)
	s.Table = gridOf(shown, t, rows)
	if text("macros") == "true" {
		s.macros = shown
	}
	return s, err
}

func formatName(file string) string {
	extension := strings.TrimPrefix(path.Ext(file), ".")
	names := map[string]string{"md": "Markdown", "tex": "LaTeX", "parquet": "Parquet"}
	return cmp.Or(names[extension], strings.ToUpper(extension))
}

func dataURL(mediaType string, data []byte) template.URL {
	return template.URL("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data))
}

// embedImage takes the SVG, which is sharp at any size, unless it is much larger
// than the PNG.
func embedImage(in *pipeline.Input, file string) (picture, error) {
	data, err := os.ReadFile(in.Path(file))
	if err != nil {
		return picture{}, err
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return picture{}, fmt.Errorf("%s of %s: %w", file, in.Stage, err)
	}
	const widestColumn = 1200 // pixels of a figure that fits one column of a paper
	img := picture{Width: size.Width, Height: size.Height, Wide: size.Width > widestColumn}
	mediaType, vector := "image/"+format, strings.TrimSuffix(file, ".png")+".svg"
	if slices.ContainsFunc(in.Files, func(f pipeline.File) bool { return f.Name == vector && f.Size <= 2*int64(len(data)) }) {
		mediaType = "image/svg+xml"
		data, err = os.ReadFile(in.Path(vector))
	}
	img.Source = dataURL(mediaType, data)
	return img, err
}

// displayOf returns a table as its stage set it or, if it did not, just rounded.
func displayOf(in *pipeline.Input, t *table.Table, rows int) (shown render.Display, err error) {
	if !in.Has(gather.DisplayFile) {
		return render.Show(query.Take(t, query.Rows(t)[:min(rows, t.Len())]), gather.DefaultShape.Digits), nil
	}
	data, err := os.ReadFile(in.Path(gather.DisplayFile))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &shown)
	return shown, err
}

func gridOf(shown render.Display, t *table.Table, most int) *grid {
	rows := min(most, shown.Len())
	g := &grid{Spans: shown.Spans(), Rows: make([][]cell, rows), Left: t.Len() - rows, Simulated: t.Simulated}
	isProse := func(c render.Cell) bool { return len(c.Text) > 32 } // several words, which may wrap
	for _, c := range shown {
		class := ""
		if c.Numeric {
			class = "number"
		} else if slices.ContainsFunc(c.Cells, isProse) {
			class = "prose"
		}
		g.Header = append(g.Header, cell{c.Heading, class})
		for row := range rows {
			g.Rows[row] = append(g.Rows[row], cell{c.Cells[row], class})
		}
	}
	return g
}
