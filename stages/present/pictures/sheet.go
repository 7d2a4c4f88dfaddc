package pictures

import (
	"fmt"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/chart/mapimage"
)

// mostCases is how many cases fit a figure that can still be read.
const mostCases = 64

// Trim keeps the cases that fit a figure, and returns a note if that is not all.
func Trim[Case any](cases []Case) ([]Case, string) {
	if len(cases) <= mostCases {
		return cases, ""
	}
	return cases[:mostCases], fmt.Sprintf("The first %d of %d are shown.", mostCases, len(cases))
}

// DetailFor returns the detail that suits a figure of that many images.
func DetailFor(images int) mapimage.Detail {
	switch {
	case images <= 8:
		return 480
	case images <= 48:
		return 240
	}
	return 160
}

// A Sheet shows the same parts, such as modulus and orientation, of several
// cases, such as commands.
type Sheet struct {
	Parts  []string
	Labels []string        // of the cases
	Panels [][]chart.Panel // by case, then part
}

// Layout is the setting that arranges a Sheet.
type Layout struct {
	Layout string `toml:"layout" choices:"auto,rows,columns" doc:"Whether each command gets a row or a column. auto takes rows if they are listed or few, and else columns, wrapped into bands."`
}

// DefaultLayout suits the number of cases.
var DefaultLayout = Layout{"auto"}

// Figure arranges a sheet. Cases that were listed one by one get rows.
func (l Layout) Figure(s Sheet, listed bool) chart.Figure {
	if len(s.Panels) == 0 || l.Layout == "rows" || l.Layout == "auto" && (listed || len(s.Panels) < len(s.Parts)) {
		return chart.Figure{Width: Width(len(s.Parts)), Rows: s.Panels, RowLabels: s.Labels, ColumnLabels: s.Parts}
	}
	mostAcross := 8
	// Low, wide frames such as scans would be slivers at that size.
	if first, ok := s.Panels[0][0].(chart.Picture); ok && first.Image.Bounds().Dx() > 2*first.Image.Bounds().Dy() {
		mostAcross = 4
	}
	bands := (len(s.Panels) + mostAcross - 1) / mostAcross
	across := (len(s.Panels) + bands - 1) / bands
	f := chart.Figure{Width: Width(across)}
	for start := 0; start < len(s.Panels); start += across {
		end := min(start+across, len(s.Panels))
		var headings []chart.Panel
		for _, label := range s.Labels[start:end] {
			headings = append(headings, chart.Heading(label))
		}
		f.Rows, f.RowLabels = append(f.Rows, headings), slices.Concat(f.RowLabels, []string{""}, s.Parts)
		for part := range s.Parts {
			var row []chart.Panel
			for _, panels := range s.Panels[start:end] {
				row = append(row, panels[part])
			}
			f.Rows = append(f.Rows, row)
		}
	}
	return f
}

// Width returns the default width of that many images side by side, in millimetres.
func Width(images int) float64 {
	const perImage, forLabels = 42, 6 // Four images and their row labels fill two columns.
	return min(max(perImage*float64(images)+forLabels, chart.OneColumn), chart.TwoColumns)
}
