package toseries

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/ingest/framestream"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/robotlog"
	"example.com/diffeolab/internal/store/series"
)

// defaultPixels is plenty for the few dozen principal components that are used.
const defaultPixels = 1280

// readPixels fills in the part's readings from the listed frames, one per sample.
func (r *reader) readPixels(ctx context.Context, p *part, log recording.Recording, camera recording.Stream, frames []int) error {
	if camera.Images.Sensor.Kind == robotlog.Scan {
		return readRanges(ctx, p, log, camera, frames)
	}
	f, err := framestream.Open(ctx, log, camera, r.Size)
	if err != nil {
		return err
	}
	if r.Size.IsZero() {
		f.Size = shrunk(f.Recorded)
		r.notef("The readings are raw pixels, at %v (--size).", f.Size)
	}
	p.Size, p.Channels = f.Size, f.Channels
	if err := checkSize(p.path, len(frames), p.Width()); err != nil {
		return err
	}
	if f.Scaled && f.Sensor.Far == 0 {
		p.unranged = f
		return nil
	}
	return p.decode(ctx, f, frames)
}

// readUnranged reads the frames that waited for a range. It comes from training frames alone, and which those are is
// known only once every log has been counted. A log that is wholly held out takes the range of another.
func readUnranged(ctx context.Context, parts []*part, holdout series.Holdout) error {
	total := 0
	for _, p := range parts {
		total += len(p.samples)
	}
	var chosen robotlog.Sensor
	first := 0
	for _, p := range parts {
		training := lists.Where(stats.Indices(len(p.samples)), func(i int) bool { return !holdout.Holds(first+i, total) })
		first += len(p.samples)
		if p.unranged == nil || training == nil {
			continue
		}
		if err := p.unranged.ChooseRange(ctx, training); err != nil {
			return err
		}
		chosen = p.unranged.Sensor
	}
	for _, p := range lists.Where(parts, func(p *part) bool { return p.unranged != nil }) {
		f := p.unranged
		if f.Sensor.Far == 0 && chosen.Far == 0 {
			return fmt.Errorf("%s is wholly held out, so no training frame shows the range of its readings: lower --holdout", p.path)
		} else if f.Sensor.Far == 0 {
			f.Sensor.Near, f.Sensor.Far = chosen.Near, chosen.Far
		}
		if err := p.decode(ctx, f, stats.Indices(len(p.samples))); err != nil {
			return err
		}
	}
	return nil
}

func (p *part) decode(ctx context.Context, f *framestream.Stream, frames []int) error {
	// Depths and counts go back to their own units, which other logs share.
	lowest, near, far := 0, 0.0, 1.0
	if f.Sensor.Far > 0 {
		near, far = f.Sensor.Near, f.Sensor.Far
	}
	var value [256]float64
	if f.Masked {
		lowest, value[0] = 1, math.NaN()
	}
	for level := lowest; level < len(value); level++ {
		value[level] = near + (far-near)*float64(level-lowest)/float64(255-lowest)
	}
	p.readings = make([]float64, 0, len(frames)*p.Width())
	return f.Each(ctx, frames, func(_ int, im frame.Image) error {
		for _, level := range im.Pix {
			p.readings = append(p.readings, value[level])
		}
		return nil
	})
}

// shrunk divides both sides by the least whole number that leaves defaultPixels or fewer.
func shrunk(size frame.Size) frame.Size {
	factor := int(math.Ceil(math.Sqrt(float64(size.Pixels()) / defaultPixels)))
	return frame.Size{Width: max(1, size.Width/factor), Height: max(1, size.Height/factor)}
}

// readRanges takes each direction of a range-finder for a sensor.
func readRanges(ctx context.Context, p *part, log recording.Recording, scanner recording.Stream, scans []int) error {
	return log.Frames(ctx, scanner.Name, scans, func(found recording.Frame) error {
		scan, err := found.Decode()
		if err != nil {
			return fmt.Errorf("%s: %w", found.Where, err)
		}
		if p.Columns == nil {
			p.Columns = lists.Map(stats.Indices(len(scan.Readings)), func(i int) string { return "range" + strconv.Itoa(i) })
		} else if len(scan.Readings) != len(p.Columns) {
			return fmt.Errorf("%s: the scan has %d ranges, but the first has %d", found.Where, len(scan.Readings), len(p.Columns))
		}
		for _, reading := range scan.Readings {
			metres := float64(reading)
			if math.IsInf(metres, 0) {
				metres = math.NaN()
			}
			p.readings = append(p.readings, metres)
		}
		return checkSize(p.path, len(scans), len(p.Columns))
	})
}
