package plot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table"
)

// entries names the series.
func (g *drawing) entries() []chart.Entry {
	var entries []chart.Entry
	for i, label := range g.legend.labels {
		if slopes := strings.Join(g.slopes[i], ", "); slopes != "" && label != "" {
			label += " (slope " + slopes + ")"
		} else if slopes != "" {
			label = "slope " + slopes
		} else if len(g.series) == 0 {
			continue
		}
		look := g.looks[i]
		if g.Colour.IsSet() {
			look.Colour = chart.Faint
		}
		entries = append(entries, chart.Entry{
			Label: cmp.Or(label, "unset"), Look: look, Line: g.Kind == line, Point: g.Kind != bar && g.markers,
		})
	}
	return entries
}

// keys explains whatever else is drawn.
func (g *drawing) keys() (keys []chart.Entry) {
	if g.low.Kind() != table.KindNull {
		key := chart.Entry{Label: g.bandLabel(), Look: chart.Look{Colour: chart.Ink}, ErrorBar: g.Kind != line}
		if g.Kind == line {
			key.Look.Colour = chart.Translucent(chart.Ink, chart.BandOpacity)
		}
		keys = append(keys, key)
	}
	if g.Kind == pareto {
		keys = append(keys, chart.Entry{Label: "Pareto front", Look: frontLook, Line: true})
	}
	if len(slices.Concat(g.slopes...)) > 0 {
		keys = append(keys, chart.Entry{Label: "fitted line", Look: chart.Look{Colour: chart.Faint}, Line: true, Width: fitWidth})
	}
	if g.Diagonal {
		keys = append(keys, chart.Entry{Label: "y = x", Look: chart.GuideLook, Line: true, Width: fitWidth})
	}
	if g.Label.IsSet() {
		keys = append(keys, chart.Entry{Label: "labels: " + g.Name(g.Label.Name)})
	}
	return keys
}

func (g *drawing) bandLabel() string {
	if g.Low.IsSet() {
		return cmp.Or(g.BandLabel, g.Name(g.Low.Name)+" to "+g.Name(g.High.Name))
	}
	return cmp.Or(g.BandLabel, map[string]string{
		"ci": "95% confidence interval", "sd": "± one standard deviation",
		"range": "least to greatest", "percentiles": "10th to 90th percentile",
	}[g.Band])
}

// recolour gives the levels that the palette names their colours.
func (g *drawing) recolour(looks []chart.Look, l levels) {
	for i := range looks {
		for _, name := range []string{l.labels[i], l.raw[i]} {
			if colour, err := chart.ParseColour(g.Palette[name]); err == nil {
				looks[i].Colour, g.recoloured = colour, append(g.recoloured, name)
			}
		}
	}
}

func (g *drawing) warnOfUnusedColours() {
	for _, name := range slices.Sorted(maps.Keys(g.Palette)) {
		if !slices.Contains(g.recoloured, name) {
			g.warnings = append(g.warnings, fmt.Sprintf("The palette has a colour for %q, which is not drawn.", name))
		}
	}
}
