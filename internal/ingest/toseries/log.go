package toseries

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/format/storedlog"
	"example.com/diffeolab/internal/ingest/gaps"
	"example.com/diffeolab/internal/naming"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/series"
)

// A field is a numeric field of a log, with its stream.
type field struct {
	stream recording.Stream
	path   string
}

// readLog makes a sample of each frame or, if columns are named, of each
// message that holds the first of them.
func (r *reader) readLog(ctx context.Context, path string, log recording.Recording) (*part, error) {
	if r.Key != "" || r.Value != "" || r.Step > 0 {
		return nil, fmt.Errorf("%s is a log: --key, --value and --step apply to tables", path)
	}
	truth, err := selectFields(log, r.Truth)
	if err != nil {
		return nil, fmt.Errorf("--truth: %s %w", path, err)
	}
	columns, err := selectFields(log, r.Columns)
	if err != nil {
		return nil, fmt.Errorf("--columns: %s %w", path, err)
	}
	p := &part{path: path}
	if stored, ok := log.(*storedlog.Recording); ok {
		p.Simulated = stored.Log.Simulated
	}
	for _, f := range truth {
		p.TruthNames = append(p.TruthNames, f.path)
	}
	var lead recording.Stream
	for _, f := range slices.Backward(columns) {
		if slices.Contains(p.TruthNames, f.path) {
			return nil, fmt.Errorf("%q is in both --truth and --columns: the truth is never an input", f.path)
		}
		p.Columns, lead = slices.Insert(p.Columns, 0, f.path), f.stream
	}
	if len(columns) == 0 {
		if lead, err = r.camera(log); err != nil {
			return nil, fmt.Errorf("%s %w", path, err)
		}
	}
	fields := slices.Concat(columns, truth)
	requests := []recording.Request{{Stream: lead.Name}}
	for _, f := range fields {
		requests = append(requests, recording.Request{Stream: f.stream.Name, Fields: []string{f.path}})
	}
	answers, err := log.Read(ctx, requests...)
	if err != nil {
		return nil, err
	}
	messages := answers[0]
	if messages.Count == 0 {
		return nil, fmt.Errorf("%s has no messages in %q", path, lead.Name)
	}
	p.samples = samplesOf(messages)
	values, every := make([][]float64, len(fields)), make([]int, messages.Count)
	for i := range every {
		every[i] = i
	}
	for j, f := range fields {
		if values[j] = answers[j+1].Columns[0].Numbers; f.stream.Name != lead.Name && (lead.Clock == "" || f.stream.Clock != lead.Clock) {
			values[j] = resample(answers[j+1].Times, values[j], messages.Times)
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

func (r *reader) camera(log recording.Recording) (recording.Stream, error) {
	cameras := slices.DeleteFunc(slices.Clone(log.Streams()), func(s recording.Stream) bool { return s.Images == nil })
	var names []string
	for _, c := range cameras {
		if c.Name == r.Camera || r.Camera == "" && len(cameras) == 1 {
			return c, nil
		}
		names = append(names, c.Name)
	}
	switch {
	case len(cameras) == 0:
		return recording.Stream{}, fmt.Errorf("has no frames: name the fields to embed with --columns")
	case r.Camera == "":
		return recording.Stream{}, fmt.Errorf("has several cameras: choose one of %s with --camera", naming.List(names))
	}
	return recording.Stream{}, fmt.Errorf("has no camera %q; %s", r.Camera, naming.Hint(r.Camera, names))
}

// selectFields returns the numeric fields that have one of the names, or lie below one.
func selectFields(log recording.Recording, names []string) ([]field, error) {
	var selected []field
	for _, name := range names {
		var all []string
		before := len(selected)
		for _, s := range log.Streams() {
			for _, f := range s.Fields {
				if f.Text {
					continue
				}
				if all = append(all, f.Path); naming.Key(f.Path) == naming.Key(name) || f.Alias == name || naming.IsPart(f.Path, name) {
					selected = append(selected, field{s, f.Path})
				}
			}
		}
		if len(selected) == before {
			return nil, fmt.Errorf("has no numeric field %q; %s", name, naming.Hint(name, all))
		}
	}
	return selected, nil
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
