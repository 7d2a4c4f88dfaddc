// Package series holds readings in time order, as the embedding methods take
// them: split into training and held-out samples, with no value missing. It
// knows nothing of the files that they come from; package toseries reads those.
package series

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/lists"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/split"
)

// MaxValues bounds the number of readings in a series, which take 8 bytes each.
const MaxValues = 1 << 28

// Layout says what the columns of a series' readings are.
type Layout struct {
	// Columns names them, unless they are pixels.
	Columns []string `json:"columns,omitempty"`
	// Size and Channels are set when a sample is a frame, with values from 0 to 1.
	Size     frame.Size `json:"size,omitzero"`
	Channels int        `json:"channels,omitempty"`
}

// Width is the number of readings in a sample.
func (l Layout) Width() int { return len(l.Columns) + l.Size.Pixels()*l.Channels }

// Header describes a whole series.
type Header struct {
	Layout
	TruthNames []string `json:"truth,omitempty"`
	Simulated  bool     `json:"simulated,omitempty"`
}

// A Sample is what is known of one time step besides its values.
type Sample struct {
	// Number counts from 0 in the order of the input, which may not be that of time.
	Number  int `parquet:"sample" table:"sample"`
	Episode int `parquet:"episode"`
	// Time is in seconds, or NaN if the input has none.
	Time    float64 `parquet:"time"`
	HeldOut bool    `parquet:"held_out"`
}

// A Series has a row per sample. An episode's rows are consecutive and in time order.
type Series struct {
	Header
	Samples  []Sample
	Readings *mat.Dense
	// Truth is for scoring only. It is nil without TruthNames, and NaN where unknown.
	Truth *mat.Dense
}

// Holdout says which samples are kept from fitting.
type Holdout struct {
	Share  float64 `toml:"holdout" doc:"Share of the samples that is kept from fitting, to be scored on: the end of the series, or blocks throughout it. With 0, scores are in-sample."`
	Blocks int     `toml:"blocks" doc:"Hold out evenly spaced blocks of this many samples, instead of the end."`
}

// Check refuses a share that leaves too little to fit.
func (h Holdout) Check() error {
	switch {
	case !(h.Share >= 0 && h.Share <= 0.9):
		return errors.New("must be from 0 to 0.9")
	case h.Blocks < 0 || h.Blocks > 0 && h.Share == 0:
		return errors.New("must be above 0 when blocks are set, and blocks must be positive")
	}
	return nil
}

// Holds reports whether a row is held out of a series of n.
func (h Holdout) Holds(row, n int) bool {
	if h.Blocks == 0 {
		return row >= n-split.Length(n, h.Share)
	}
	return split.HoldsBlock(row/h.Blocks, h.Share)
}

// Split marks the held-out samples.
func (s *Series) Split(h Holdout) error {
	n := len(s.Samples)
	for i := range s.Samples {
		s.Samples[i].HeldOut = h.Holds(i, n)
	}
	if held := len(s.Rows(true)); h.Share > 0 && (held == 0 || held == n) {
		return errors.New("the series is too short for that holdout: hold out another share, or shorter blocks")
	}
	return nil
}

// Rows lists the held-out rows, or the training rows.
func (s *Series) Rows(heldOut bool) []int {
	return lists.Where(stats.Indices(len(s.Samples)), func(i int) bool { return s.Samples[i].HeldOut == heldOut })
}

// RowOfSample returns the row of each sample, by its Number.
func (s *Series) RowOfSample() []int {
	rows := make([]int, len(s.Samples))
	for row, sample := range s.Samples {
		rows[sample.Number] = row
	}
	return rows
}

// Stretches numbers the runs of rows that share an episode and a side of the
// split. Nothing that works along time may cross from one to the next.
func (s *Series) Stretches() []int {
	numbers := make([]int, len(s.Samples))
	for i := 1; i < len(numbers); i++ {
		numbers[i] = numbers[i-1]
		if a, b := s.Samples[i-1], s.Samples[i]; a.Episode != b.Episode || a.HeldOut != b.HeldOut {
			numbers[i]++
		}
	}
	return numbers
}

// Interval is the median time from one of the listed rows to the next in its episode, or 0 if there are no times.
func (s *Series) Interval(rows []int) float64 {
	var steps []float64
	for i := 1; i < len(rows); i++ {
		a, b := s.Samples[rows[i-1]], s.Samples[rows[i]]
		if a.Episode == b.Episode && b.Time > a.Time {
			steps = append(steps, b.Time-a.Time)
		}
	}
	if steps == nil {
		return 0
	}
	return stats.Median(steps)
}

// Frame returns a row of pixels as an image.
func (s *Series) Frame(row int) frame.Image {
	image := frame.New(s.Size, s.Channels)
	for p, v := range s.Readings.RawRowView(row) {
		image.Pix[p] = uint8(math.Round(255 * min(max(v, 0), 1)))
	}
	return image
}

// Known returns those of rows whose truth is complete.
func (s *Series) Known(rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(i int) bool { return floats.HasNaN(s.Truth.RawRowView(i)) })
}

// Pick returns the listed entries of values.
func Pick[T any](values []T, index []int) []T {
	return lists.Map(index, func(at int) T { return values[at] })
}

// PickRows returns ascending rows of x, as a view if they are consecutive.
func PickRows(x *mat.Dense, rows []int) *mat.Dense {
	if span := (linalg.Span{Start: rows[0], End: rows[len(rows)-1] + 1}); span.Len() == len(rows) {
		return linalg.RowSpan(x, span)
	}
	return linalg.Rows(x, rows)
}

// Facts is the row of a series' table.
type Facts struct {
	Samples, Readings, Episodes, HeldOut int
	Simulated                            bool
}

// Facts counts what the series holds.
func (s *Series) Facts() Facts {
	n := len(s.Samples)
	return Facts{n, s.Width(), s.Samples[n-1].Episode + 1, len(s.Rows(true)), s.Simulated}
}

func (f Facts) String() string {
	text := english.Plural(f.Samples, "sample", "") + " of " + english.Plural(f.Readings, "reading", "") + " in " + english.Plural(f.Episodes, "episode", "")
	if f.HeldOut > 0 {
		text += fmt.Sprintf(", with %d held out", f.HeldOut)
	}
	return text
}
