package toseries

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/storedlog"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/ingest/streams"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// readLog makes a sample of each frame or, if columns are named, of each
// message that holds the first of them.
func (r *reader) readLog(ctx context.Context, path string, log recording.Recording) (*part, error) {
	if r.Key != "" || r.Value != "" || r.Step > 0 {
		return nil, fmt.Errorf("%s is a log: --key, --value and --step apply to tables", path)
	}
	numeric := streams.Fields(log, func(f streams.Field) bool { return !f.Text })
	truth, err := streams.Named(numeric, r.Truth)
	if err != nil {
		return nil, fmt.Errorf("--truth: among the numbers of %s, %w", path, err)
	}
	columns, err := streams.Named(numeric, r.Columns)
	if err != nil {
		return nil, fmt.Errorf("--columns: among the numbers of %s, %w", path, err)
	}
	p := &part{path: path}
	if stored, ok := log.(*storedlog.Recording); ok {
		p.Simulated = stored.Log.Simulated
	}
	p.Columns, p.TruthNames = streams.Paths(columns), streams.Paths(truth)
	if i := slices.IndexFunc(columns, func(f streams.Field) bool { return f.IsIn(truth) }); i >= 0 {
		return nil, fmt.Errorf("%q is in both --truth and --columns: the truth is never an input", columns[i].Path)
	}
	lead, err := r.leadStream(log, columns)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	messages, readings, err := streams.Read(ctx, log, lead, slices.Concat(columns, truth))
	if err != nil {
		return nil, err
	}
	if messages.Count == 0 {
		return nil, fmt.Errorf("%s has no messages in %q", path, lead.Name)
	}
	p.samples = samplesOf(messages)
	values, every := make([][]float64, len(readings)), stats.Indices(messages.Count)
	for j, reading := range readings {
		values[j] = reading.Column.Numbers
		if !reading.AlignedWith(lead) {
			values[j] = resample(reading.Samples.Times, values[j], messages.Times)
		}
		values[j] = append(slices.Clip(values[j]), unknown(max(0, messages.Count-len(values[j])))...)
	}
	p.readings = average(values[:len(columns)], nil, every, messages.Count, len(columns))
	p.truth = average(values[len(columns):], nil, every, messages.Count, len(truth))
	if len(columns) == 0 {
		err = r.readPixels(ctx, p, log, lead, every)
	}
	for _, note := range log.Notes() {
		r.passOn(note, path, "The log")
	}
	return p, err
}

// samplesOf starts an episode wherever the log does, or its time jumps.
func samplesOf(messages recording.Samples) []series.Sample {
	times := seconds(messages.Times)
	_, joined, _ := gaps.Find(messages, stats.Indices(messages.Count), times, gaps.ForSeries(times))
	if times == nil {
		times = unknown(messages.Count)
	}
	samples, episode := make([]series.Sample, messages.Count), 0
	for i := range samples {
		samples[i] = series.Sample{Number: i, Episode: episode, Time: times[i]}
		if !joined[i] {
			episode++
		}
	}
	return samples
}

// leadStream returns the stream whose messages are the samples.
func (r *reader) leadStream(log recording.Recording, columns []streams.Field) (recording.Stream, error) {
	if len(columns) > 0 {
		return columns[0].Stream, nil
	}
	best, err := streams.BestCameras(log, r.Camera)
	switch cameras := len(streams.Cameras(log)); {
	case cameras == 0:
		return recording.Stream{}, errors.New("there are no frames: name the fields to embed with --columns")
	case err != nil:
		return recording.Stream{}, err
	case len(best) > 1:
		return recording.Stream{}, streams.Ambiguous(best)
	case cameras > 1 && r.Camera == "":
		r.notef("Frames come from %s (--camera).", best[0].Name)
	}
	return best[0], nil
}

// resample interpolates a field at other times. Outside its own, it is unknown.
func resample(times []time.Duration, values []float64, at []time.Duration) []float64 {
	out := unknown(len(at))
	for i, t := range at {
		if k, exact := slices.BinarySearch(times, t); exact {
			out[i] = values[k]
		} else if k > 0 && k < len(times) {
			out[i] = values[k-1] + (values[k]-values[k-1])*float64(t-times[k-1])/float64(times[k]-times[k-1])
		}
	}
	return out
}
