// Package stages lists the kinds of stage that experiments can run. Each kind
// is a subpackage.
package stages

import (
	"example.com/diffeolab/pipeline"
	"example.com/diffeolab/stages/data/convert"
	"example.com/diffeolab/stages/data/series"
	"example.com/diffeolab/stages/data/simulate"
	"example.com/diffeolab/stages/data/simulatescans"
	"example.com/diffeolab/stages/data/simulateseries"
	"example.com/diffeolab/stages/data/watcharm"
	"example.com/diffeolab/stages/exec"
	"example.com/diffeolab/stages/measure/errands"
	"example.com/diffeolab/stages/measure/evaluate"
	"example.com/diffeolab/stages/measure/executions"
	"example.com/diffeolab/stages/measure/monitor"
	"example.com/diffeolab/stages/measure/odometry"
	"example.com/diffeolab/stages/measure/reliability"
	"example.com/diffeolab/stages/measure/replan"
	"example.com/diffeolab/stages/measure/score"
	"example.com/diffeolab/stages/measure/sparsification"
	"example.com/diffeolab/stages/measure/timings"
	"example.com/diffeolab/stages/model/embed"
	"example.com/diffeolab/stages/model/learn"
	"example.com/diffeolab/stages/model/learn/auto"
	"example.com/diffeolab/stages/model/learn/hybrid"
	"example.com/diffeolab/stages/model/learn/pddl"
	"example.com/diffeolab/stages/model/learn/pooled"
	"example.com/diffeolab/stages/model/learn/rddl"
	"example.com/diffeolab/stages/model/learn/state"
	"example.com/diffeolab/stages/model/learn/warping"
	"example.com/diffeolab/stages/model/load"
	"example.com/diffeolab/stages/model/mapsat"
	"example.com/diffeolab/stages/model/thresholds"
	"example.com/diffeolab/stages/model/uncertainty"
	"example.com/diffeolab/stages/present/claims"
	"example.com/diffeolab/stages/present/illustrate/kernels"
	"example.com/diffeolab/stages/present/illustrate/regression"
	"example.com/diffeolab/stages/present/illustrate/sampleprior"
	"example.com/diffeolab/stages/present/illustrate/search"
	"example.com/diffeolab/stages/present/pictures/certainty"
	"example.com/diffeolab/stages/present/pictures/coordinates"
	"example.com/diffeolab/stages/present/pictures/estimates"
	"example.com/diffeolab/stages/present/pictures/maps"
	"example.com/diffeolab/stages/present/pictures/pairs"
	"example.com/diffeolab/stages/present/pictures/predictions"
	"example.com/diffeolab/stages/present/pictures/surprises"
	"example.com/diffeolab/stages/present/pictures/tracking"
	"example.com/diffeolab/stages/present/plot"
	"example.com/diffeolab/stages/present/report"
	"example.com/diffeolab/stages/present/table"
)

// Learn is the learn stage, with every learner. The first is the default.
var Learn = learn.Kind(auto.Method, pooled.Method, rddl.Method, pddl.Method, state.Method, warping.Method, hybrid.Method)

// Kinds holds every kind of stage, one to a line.
var Kinds = []*pipeline.Kind{
	convert.Kind,
	simulate.Kind,
	watcharm.Kind,
	Learn,
	uncertainty.Kind,
	reliability.Kind,
	simulatescans.Kind,
	odometry.Kind,
	evaluate.Kind,
	sparsification.Kind,
	load.Kind,
	thresholds.Kind,
	monitor.Kind,
	surprises.Kind,
	executions.Kind,
	errands.Kind,
	replan.Kind,
	mapsat.Kind,
	exec.Kind,
	table.Kind,
	timings.Kind,
	plot.Kind,
	pairs.Kind,
	maps.Kind,
	certainty.Kind,
	search.Kind,
	predictions.Kind,
	claims.Kind,
	report.Kind,
	series.Kind,
	simulateseries.Kind,
	embed.Kind,
	score.Kind,
	coordinates.Kind,
	estimates.Kind,
	tracking.Kind,
	kernels.Kind,
	regression.Kind,
	sampleprior.Kind,
}
