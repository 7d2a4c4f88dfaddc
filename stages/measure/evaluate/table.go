package evaluate

import (
	"cmp"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/table"
)

// results turns a trial's windows into a table and notes.
type results struct {
	Settings
	trial     *score.Trial
	mapErrors mapErrors
}

// A row is a predictor's windows of one horizon.
type row struct {
	split, command, predictor string
	horizon                   int
	windows                   []score.Window
}

// The names in the predictor column.
const (
	modelName       = "model"
	copyName        = "copy"
	meanName        = "mean"
	flowName        = "flow"
	blurredCopyName = "blurred-copy"
	blurredFlowName = "blurred-flow"
)

// baselineNames are in the table's order, in which a baseline comes before its blurred form.
var baselineNames = []string{copyName, meanName, flowName, blurredCopyName, blurredFlowName}

// distances picks the row's predictor out of a window.
func (r row) distances(w score.Window) score.Distances {
	switch r.predictor {
	case copyName:
		return w.Copy
	case meanName:
		return w.Mean
	case flowName:
		return w.Flow
	case blurredCopyName:
		return w.BlurredCopy
	case blurredFlowName:
		return w.BlurredFlow
	}
	return w.Model
}

// of returns another predictor's row of the same windows.
func (r row) of(predictor string) row {
	r.predictor = predictor
	return r
}

func (r row) summarise(of func(score.Window) float64) score.Summary {
	values := make([]float64, len(r.windows))
	for i, w := range r.windows {
		values[i] = of(w)
	}
	return score.Summarise(values, r.horizon)
}

// A measure is one of a prediction's distances.
type measure func(score.Distances) float64

func plain(d score.Distances) float64     { return d.Plain }
func weighted(d score.Distances) float64  { return d.Weighted }
func sure(d score.Distances) float64      { return d.Sure }
func authors(d score.Distances) float64   { return d.Authors }
func predicted(d score.Distances) float64 { return d.Predicted }
func certainty(d score.Distances) float64 { return d.Certainty }
func flowError(d score.Distances) float64 { return d.FlowError }
func judged(d score.Distances) float64    { return d.Judged }

func (r row) summary(m measure) score.Summary {
	return r.summarise(func(w score.Window) float64 { return m(r.distances(w)) })
}

func (r row) rmse() float64 { return r.summary(plain).Mean }

// gainOver is the share of a baseline's error that the predictor removes. Its interval comes from the differences
// window by window, which vary far less than either error.
func (r row) gainOver(baseline string) score.Summary {
	other := r.of(baseline)
	rmse := other.rmse()
	if rmse == 0 {
		return score.Summarise(nil, r.horizon)
	}
	return r.summarise(func(w score.Window) float64 { return (other.distances(w).Plain - r.distances(w).Plain) / rmse })
}

// bestBaseline is the one with the least error on the row's windows. Copying always takes part.
func (res results) bestBaseline(r row) string {
	best := copyName
	for _, name := range baselineNames {
		if res.lists(name) && r.of(name).rmse() < r.of(best).rmse() {
			best = name
		}
	}
	return best
}

// blur is the standard deviation in pixels of a blurred baseline's blur, and NaN for any other predictor.
func (res results) blur(r row) float64 {
	h := slices.Index(res.trial.Horizons, r.horizon)
	switch r.predictor {
	case blurredCopyName:
		return res.trial.CopyBlurs[h]
	case blurredFlowName:
		return res.trial.FlowBlurs[h]
	}
	return math.NaN()
}

func (res results) rows(parts []part) []row {
	commands := []string{""}
	if res.ByCommand {
		commands = res.trial.Log.Commands
	}
	var rows []row
	for _, p := range parts {
		for _, command := range commands {
			for _, predictor := range append([]string{modelName}, baselineNames...) {
				if predictor != modelName && !res.lists(predictor) {
					continue
				}
				for h, windows := range p.windows {
					if command != "" {
						isOther := func(w score.Window) bool { return res.trial.Log.Steps[w.Start].Command != command }
						windows = slices.DeleteFunc(slices.Clone(windows), isOther)
					}
					rows = append(rows, row{p.Name, command, predictor, res.trial.Horizons[h], windows})
				}
			}
		}
	}
	return rows
}

// A cell is a value under its column's name.
type cell struct {
	column string
	value  table.Value
}

// cells lists a row's values: what it is, then the means, then their spreads.
func (res results) cells(r row) []cell {
	cells := []cell{{"split", table.Text(r.split)}}
	if res.ByCommand {
		cells = append(cells, cell{"command", table.Text(r.command)})
	}
	header, method := res.trial.Model.Header(), r.predictor
	if r.predictor == modelName {
		method = cmp.Or(header.Method, modelName)
	}
	cells = append(cells, cell{"predictor", table.Text(r.predictor)}, cell{"method", table.Text(method)},
		cell{"horizon", table.Int(r.horizon)}, cell{"windows", table.Int(len(r.windows))})

	var spreads []cell
	add := func(column string, value float64) { cells = append(cells, cell{column, table.Float(value)}) }
	addInterval := func(column string, s score.Summary) {
		add(column, s.Mean)
		spreads = append(spreads, cell{column + "_low", table.Float(s.Low)}, cell{column + "_high", table.Float(s.High)})
	}
	addDistance := func(column string, m measure) {
		s := r.summary(m)
		addInterval(column, s)
		spreads = append(spreads, cell{column + "_p10", table.Float(s.P10)}, cell{column + "_p90", table.Float(s.P90)})
	}
	addDistance("rmse", plain)
	addInterval("gain", r.gainOver(copyName))
	addDistance("weighted_rmse", weighted)
	if res.AuthorsWeighting {
		addDistance("authors_rmse", authors)
	}
	addDistance("sure_rmse", sure)
	add("predicted_share", r.summary(predicted).Mean)
	add("sure_share", r.summary(judged).Mean)
	add("certainty", r.summary(certainty).Mean)

	forward, inverse := math.NaN(), math.NaN()
	if r.predictor == modelName {
		forward, inverse = res.mapErrors.mean(r.command, model.Forward), res.mapErrors.mean(r.command, model.Inverse)
	}
	add("map_error", forward)
	add("map_error_share", forward/float64(header.Size.Width))
	add("inverse_map_error", inverse)
	best := res.bestBaseline(r)
	cells = append(cells, cell{"best_baseline", table.Text(best)})
	addInterval("gain_over_best", r.gainOver(best))
	addInterval("flow_error", r.summary(flowError))
	add("blur", res.blur(r))
	return append(append(cells, spreads...),
		cell{"weighted_windows", table.Int(r.summary(weighted).Count)}, cell{"sure_windows", table.Int(r.summary(sure).Count)},
		cell{"simulated", table.Bool(res.trial.Log.Simulated)})
}

// columns lists the cells of a row with every option on, and with nothing scored.
func columns() []string {
	blank := results{Settings: Settings{ByCommand: true, AuthorsWeighting: true}}
	blank.trial = &score.Trial{Log: new(robotlog.Log), Model: predict.FromMaps(&model.Model{}, predict.Composed)}
	return lists.Map(blank.cells(row{}), func(c cell) string { return c.column })
}

func (res results) table(parts []part) *table.Table {
	t := table.New()
	for _, r := range res.rows(parts) {
		for i, c := range res.cells(r) {
			if i == len(t.Columns) {
				t.Columns = append(t.Columns, table.Column{Name: c.column})
			}
			t.Columns[i].Values = append(t.Columns[i].Values, c.value)
		}
	}
	return t
}
