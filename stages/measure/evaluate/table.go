package evaluate

import (
	"cmp"
	"math"
	"slices"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/score"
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

// distances picks the row's predictor out of a window.
func (r row) distances(w score.Window) score.Distances {
	switch r.predictor {
	case copyName:
		return w.Copy
	case meanName:
		return w.Mean
	}
	return w.Model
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
func judged(d score.Distances) float64    { return d.Judged }

func (r row) summary(m measure) score.Summary {
	return r.summarise(func(w score.Window) float64 { return m(r.distances(w)) })
}

func (r row) copying() float64 {
	r.predictor = copyName
	return r.summary(plain).Mean
}

// gain is the share of copying's error that the predictor removes. Its interval comes from the differences window
// by window, which vary far less than either error.
func (r row) gain() score.Summary {
	copying := r.copying()
	if copying == 0 {
		return score.Summarise(nil, r.horizon)
	}
	return r.summarise(func(w score.Window) float64 { return (w.Copy.Plain - r.distances(w).Plain) / copying })
}

func (res results) rows(parts []part) []row {
	commands := []string{""}
	if res.ByCommand {
		commands = res.trial.Log.Commands
	}
	var rows []row
	for _, p := range parts {
		for _, command := range commands {
			for _, predictor := range []string{modelName, copyName, meanName} {
				if predictor != modelName && !slices.Contains(res.Baselines, predictor) {
					continue
				}
				for h, windows := range p.windows {
					if command != "" {
						isOther := func(w score.Window) bool { return res.trial.Log.Steps[w.Start].Command != command }
						windows = slices.DeleteFunc(slices.Clone(windows), isOther)
					}
					rows = append(rows, row{p.name, command, predictor, res.trial.Horizons[h], windows})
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
	addInterval("gain", r.gain())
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
	return append(append(cells, spreads...),
		cell{"weighted_windows", table.Int(r.summary(weighted).Count)}, cell{"sure_windows", table.Int(r.summary(sure).Count)},
		cell{"simulated", table.Bool(res.trial.Log.Simulated)})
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
