package monitor

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/dds/model"
	"example.com/diffeolab/internal/dds/predict"
	"example.com/diffeolab/internal/dds/score"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
)

const (
	// usualShare of the training steps pass each of the three tests.
	usualShare = 0.997
	// leastThreshold is where that share lies for a Gaussian, in spreads. A short log may not reach so far.
	leastThreshold = 3
	// measuredSteps put three steps beyond each threshold.
	measuredSteps = 1000
	// fewestSteps give a command's spread to within a quarter. A rarer command is judged by all commands' steps.
	fewestSteps = 20
	// The least spreads keep a flawless training log from making trifles alarming: a step must be 6% off, or
	// mismatch by 80% more than usual, which a change of scene alone does not do.
	leastSizeSpread, leastMismatchSpread = 0.02, 0.2
	// anyCommand is the entry for the steps of all commands together.
	anyCommand = ""
)

// ThresholdsOf returns a model's thresholds. Without any, an alarm needs a size below 1/4 or above 7/4.
func ThresholdsOf(header model.Header) *model.Thresholds {
	if header.Thresholds != nil {
		return header.Thresholds
	}
	usual := model.UsualStep{Size: model.Scatter{Median: 1, Spread: 0.25}}
	return &model.Thresholds{Commands: map[string]model.UsualStep{anyCommand: usual}}
}

// Usual returns the step that a command's are compared with.
func Usual(t *model.Thresholds, command string) model.UsualStep {
	if usual, known := t.Commands[command]; known {
		return usual
	}
	return t.Commands[anyCommand]
}

// deviations returns how many spreads the size and the mismatch lie above the usual ones. Either is 0 if it is not known.
func deviations(usual model.UsualStep, c Check) (size, mismatch float64) {
	if usual.Size.Spread > 0 && !math.IsNaN(c.Size) {
		size = (c.Size - usual.Size.Median) / math.Hypot(usual.Size.Spread, c.SizeError)
	}
	if usual.Mismatch.Spread > 0 && !math.IsNaN(c.Mismatch) {
		mismatch = (math.Log(c.Mismatch) - usual.Mismatch.Median) / usual.Mismatch.Spread
	}
	return size, mismatch
}

func surprise(t *model.Thresholds, command string, c Check) float64 {
	size, mismatch := deviations(Usual(t, command), c)
	over := func(deviation, threshold float64) float64 { return deviation / max(threshold, leastThreshold) }
	return max(over(-size, t.Short), over(size, t.Long), over(mismatch, t.Mismatch))
}

// Measure sets thresholds by a sample of a log's training steps.
func Measure(ctx context.Context, log *robotlog.Log, p predict.Predictor) (*model.Thresholds, error) {
	steps, err := Log(ctx, log, p, stats.Stratify(score.Starts(log, robotlog.Train), measuredSteps))
	if err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, func(s Step) bool { return s.Unknown })
	if len(steps) == 0 {
		return nil, errors.New("the log has no training pairs for the model's commands")
	}
	t := &model.Thresholds{Commands: map[string]model.UsualStep{anyCommand: Describe(steps)}}
	for command, own := range ByCommand(steps) {
		if len(own) >= fewestSteps {
			t.Commands[command] = Describe(own)
		}
	}
	sizes, mismatches := make([]float64, len(steps)), make([]float64, len(steps))
	for i, step := range steps {
		sizes[i], mismatches[i] = deviations(Usual(t, step.Command), step.Check)
	}
	t.Short = max(leastThreshold, -stats.Quantile(sizes, 1-usualShare))
	t.Long = max(leastThreshold, stats.Quantile(sizes, usualShare))
	t.Mismatch = max(leastThreshold, stats.Quantile(mismatches, usualShare))
	return t, nil
}

// Describe sums up some steps, which come in the log's order.
func Describe(steps []Step) model.UsualStep {
	return model.UsualStep{
		Size:     scatter(lists.Map(steps, func(s Step) float64 { return s.Size }), leastSizeSpread),
		Mismatch: scatter(lists.Map(steps, func(s Step) float64 { return math.Log(s.Mismatch) }), leastMismatchSpread),
	}
}

// scatter leaves out NaN, and is zero if that is all. The spread is the standard deviation of a Gaussian that is as
// wide between its 10th and 90th percentiles.
func scatter(values []float64, leastSpread float64) model.Scatter {
	const gaussianWidth = 2.563
	values = slices.DeleteFunc(values, math.IsNaN)
	if len(values) == 0 {
		return model.Scatter{}
	}
	spread := (stats.Quantile(values, 0.9) - stats.Quantile(values, 0.1)) / gaussianWidth
	return model.Scatter{Count: worth(values), Median: stats.Quantile(values, 0.5), Spread: max(spread, leastSpread)}
}

// worth is the number of independent values that give as good a mean as a series in which each resembles the last,
// as a car's steps do: n(1 − r)/(1 + r), where r is the correlation of neighbours.
func worth(series []float64) int {
	n := len(series)
	r := stat.Correlation(series[1:], series[:n-1], nil)
	if !(r > 0) {
		return n
	}
	return int(float64(n) * (1 - r) / (1 + r))
}

// HasDrifted reports whether the median of a command's sizes has moved since training by more than chance explains,
// and by enough to matter.
func HasDrifted(then, now model.Scatter) bool {
	const (
		medianError = 1.25 // of Gaussian values' median, relative to that of their mean
		// The usual three standard errors are too few for a dozen commands, each with a short series.
		standardErrors = 4
		leastChange    = 0.05
		leastWorth     = 10
	)
	if min(then.Count, now.Count) < leastWorth {
		return false
	}
	doubt := math.Hypot(then.Spread/math.Sqrt(float64(then.Count)), now.Spread/math.Sqrt(float64(now.Count)))
	return math.Abs(now.Median-then.Median) > max(standardErrors*medianError*doubt, leastChange)
}
