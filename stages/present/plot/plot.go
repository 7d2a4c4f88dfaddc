// Package plot is the stage that draws the columns of any table.
package plot

import (
	"context"
	"maps"
	"slices"

	"example.com/diffeolab/internal/chart"
	"example.com/diffeolab/internal/table/formula"
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/artifact"
	"example.com/diffeolab/stages/present/figure"
	"example.com/diffeolab/stages/present/gather"
)

// The kinds of plot.
const (
	line    = "line"
	scatter = "scatter"
	bar     = "bar"
	heatmap = "heatmap"
	pareto  = "pareto"
)

// Settings are the stage's settings.
type Settings struct {
	Kind string `toml:"kind" choices:"line,scatter,bar,heatmap,pareto" doc:"Lines, bars and heat maps average the rows that fall on one spot. A scatter shows each row, and a pareto plot also joins those that no other beats in both x and y, lower being better."`
	gather.Select
	X        formula.Formula   `toml:"x" required:"true" doc:"A column or formula. LABEL = FORMULA also labels the axis."`
	Y        []formula.Formula `toml:"y" required:"true" doc:"A column or formula, or several. Several are told apart by the column quantity, which makes series unless it is named as a facet."`
	Series   []formula.Formula `toml:"series" doc:"Columns whose values each get a colour and a line in the legend."`
	Facet    []formula.Formula `toml:"facet" doc:"Columns whose values each get a panel."`
	FacetRow []formula.Formula `toml:"facet_row" doc:"Columns whose values each get a row of panels."`
	Colour   formula.Formula   `toml:"colour" doc:"The number that colours a heat map's cells, or a scatter's points."`
	Label    formula.Formula   `toml:"label" doc:"Text beside a scatter's points, or those of a Pareto front."`

	Band      string            `toml:"band" choices:"ci,sd,range,percentiles,none" doc:"The spread shown where rows are averaged: the mean's 95% confidence interval, one standard deviation, the least to the greatest, or the 10th to the 90th percentile."`
	Over      []formula.Formula `toml:"over" doc:"Columns whose values are the repeats that the band spreads over. By default those are the seeds or, without several, the rows."`
	Pool      []formula.Formula `toml:"pool" doc:"Settings or labels whose values are averaged within each repeat. A mean that would mix any others is refused."`
	Low       formula.Formula   `toml:"low" doc:"The lower edge of the band, if the table has it already."`
	High      formula.Formula   `toml:"high" doc:"The upper edge of that band."`
	BandLabel string            `toml:"band_label" doc:"What the legend calls the band, if not what band, or low and high, say."`

	Fit        bool      `toml:"fit" doc:"Fits a straight line to each series as it is plotted, and puts its slope in the legend. On two log axes the slope is the exponent."`
	FitFrom    *float64  `toml:"fit_from" doc:"The least x that the fit covers; by default, all."`
	Diagonal   bool      `toml:"diagonal" doc:"Draws the line y = x."`
	Levels     []float64 `toml:"levels" doc:"Values of y at which to draw a line across."`
	Horizontal bool      `toml:"horizontal" doc:"Lays bars on their side, which suits long names. The settings of x and y keep their meaning."`

	XLabel      string            `toml:"x_label" doc:"Label of the x axis, with its unit."`
	YLabel      string            `toml:"y_label" doc:"Label of the y axis, with its unit."`
	ColourLabel string            `toml:"colour_label" doc:"Label of the colour bar, with its unit."`
	Log         []string          `toml:"log" choices:"x,y,colour" doc:"The scales that are logarithmic."`
	Plain       []string          `toml:"plain" doc:"Names among y, each with panels of its own, that keep a linear axis and get no fit."`
	Free        []string          `toml:"free" choices:"x,y" doc:"The axes whose range suits each panel. Otherwise panels whose axes have one label share it."`
	XMin        *float64          `toml:"x_min" doc:"Left end of the x axis."`
	XMax        *float64          `toml:"x_max" doc:"Right end of the x axis."`
	YMin        *float64          `toml:"y_min" doc:"Lower end of the y axis."`
	YMax        *float64          `toml:"y_max" doc:"Upper end of the y axis."`
	Equal       bool              `toml:"equal" doc:"Gives a unit the same length on both axes, in square panels."`
	Order       []string          `toml:"order" doc:"Values to put first among series, facets and categories. Otherwise text is in the table's order, and numbers ascend."`
	Palette     map[string]string `toml:"palette" doc:"Your own colours for series, or for bars without series, by value or printed name: { rddl = \"#0072b2\", copy = \"teal\" }."`
	Across      int               `toml:"across" doc:"Panels in a row; by default up to 4."`
	figure.Settings
}

// Kind is the plot stage.
var Kind = pipeline.Define(pipeline.Spec[Settings]{
	Name:     "plot",
	Doc:      "Gathers the tables of any stages, as table does, and draws them as PNG, SVG and PDF. The numbers drawn are written as CSV.",
	Makes:    artifact.Figure,
	Roles:    []pipeline.Role{{Name: "data", Doc: "The stages to gather.", Gather: true}},
	Defaults: Settings{Kind: line, Band: "ci"},
	Check:    check,
	Preview:  preview,
	Run:      run,
})

func check(s Settings) error {
	points := s.Kind == scatter || s.Kind == pareto
	for _, rule := range []struct {
		broken       bool
		key, problem string
	}{
		{!s.X.IsSet(), "x", "must name a column"},
		{len(s.Y) == 0 || !s.Y[0].IsSet(), "y", "must name a column"},
		{s.Kind == heatmap && !s.Colour.IsSet(), "colour", "must name the number that a heat map shows"},
		{s.Kind == heatmap && len(s.Y) > 1, "y", "must be one column in a heat map"},
		{s.Kind == heatmap && len(s.Series) > 0, "series", "a heat map has none: use facet"},
		{s.Colour.IsSet() && !points && s.Kind != heatmap, "colour", "is for scatters and heat maps: use series"},
		{s.Label.IsSet() && !points, "label", "is for scatters and Pareto fronts"},
		{len(s.Over) > 0 && points, "over", "has no effect where nothing is averaged"},
		{len(s.Pool) > 0 && points, "pool", "has no effect where nothing is averaged"},
		{s.Low.IsSet() != s.High.IsSet(), "low", "and high must be given together"},
		{s.Fit && s.Kind != line && s.Kind != scatter, "fit", "is for lines and scatters"},
		{s.FitFrom != nil && !s.Fit, "fit_from", "has no effect without fit"},
		{len(s.Plain) > 0 && (len(s.Y) < 2 || !names(slices.Concat(s.Facet, s.FacetRow), quantity)), "plain", "needs several y, and quantity as a facet"},
		{slices.ContainsFunc(s.Plain, s.isNoY), "plain", "must list names that y gives"},
		{s.Diagonal && (s.Kind == bar || s.Kind == heatmap), "diagonal", "needs numbers on both axes"},
		{s.Horizontal && s.Kind != bar, "horizontal", "is for bars"},
		{s.Equal && (s.isLog("x") || s.isLog("y")), "equal", "cannot go with a log axis"},
		{s.Across < 0, "across", "must not be negative"},
		{s.XMin != nil && s.XMax != nil && *s.XMin >= *s.XMax, "x_min", "must be below x_max"},
		{s.YMin != nil && s.YMax != nil && *s.YMin >= *s.YMax, "y_min", "must be below y_max"},
		{s.isLog("x") && notPositive(s.XMin, s.XMax), "x_min", "and x_max must be positive on a log axis"},
		{s.isLog("y") && notPositive(s.YMin, s.YMax), "y_min", "and y_max must be positive on a log axis"},
	} {
		if rule.broken {
			return pipeline.Invalid(rule.key, "%s", rule.problem)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Palette)) {
		if _, err := chart.ParseColour(s.Palette[name]); err != nil {
			return gather.Blame("palette", err)
		}
	}
	return s.Check()
}

func (s Settings) isNoY(name string) bool {
	return !slices.ContainsFunc(s.Y, func(y formula.Formula) bool { return y.Name == name })
}

func notPositive(lo, hi *float64) bool { return lo != nil && *lo <= 0 || hi != nil && *hi <= 0 }

func run(ctx context.Context, job *pipeline.Job, s Settings) error {
	t, err := gather.Gather(ctx, job.Inputs("data"))
	if err != nil {
		return err
	}
	d, err := newData(t, s)
	if err != nil {
		return err
	}
	f, err := d.figure()
	if err != nil {
		return err
	}
	for _, warning := range d.warnings {
		job.Warnf("%s", warning)
	}
	return s.Save(job, f, d.table())
}
