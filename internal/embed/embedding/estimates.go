package embedding

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/diffeolab/internal/embed/warping"
	"example.com/diffeolab/internal/numeric/linalg"
	"example.com/diffeolab/internal/numeric/stats"
	"example.com/diffeolab/internal/store/parquetfile"
	"example.com/diffeolab/internal/store/series"
)

// Estimates is what a figure shows of a comparison: the two columns of the truth
// that vary most, and each method's estimate of them, at the scored samples.
type Estimates struct {
	EstimatesHeader
	// Truth and each of Tracks have two columns. With one column of truth, the
	// first is the sample's number.
	Truth  *mat.Dense
	Tracks []*mat.Dense
}

// EstimatesHeader names the parts of Estimates.
type EstimatesHeader struct {
	Axes               [2]string
	Methods            []string
	Errors             []float64
	HeldOut, Simulated bool
}

var estimatesFormat = parquetfile.Format[EstimatesHeader]{Name: "estimates", Version: 1}

// MostDrawn is as many samples as a scatter plot can show.
const MostDrawn = 3000

// Estimates gathers the scores that have something to show.
func (sc *Scorer) Estimates(scores []Score) *Estimates {
	s, rows := sc.series, stats.Thin(sc.scored, MostDrawn)
	columns, variance := make([]int, len(s.TruthNames)), make([]float64, len(s.TruthNames))
	for c := range columns {
		columns[c], variance[c] = c, stat.Variance(mat.Col(nil, c, sc.truth), nil)
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(variance[b], variance[a]) })
	columns = columns[:min(2, len(columns))]
	slices.Sort(columns)
	shown := func(x *mat.Dense) *mat.Dense {
		x = linalg.Rows(x, rows)
		track := mat.NewDense(len(rows), 2, nil)
		for i, row := range rows {
			track.Set(i, 0, float64(s.Samples[row].Number))
			copy(track.RawRowView(i)[2-len(columns):], series.Pick(x.RawRowView(i), columns))
		}
		return track
	}
	e := &Estimates{Truth: shown(s.Truth)}
	e.HeldOut, e.Simulated = len(sc.data.rows) < len(s.Samples), s.Simulated
	e.Axes[0] = "sample"
	copy(e.Axes[2-len(columns):], series.Pick(s.TruthNames, columns))
	for _, score := range scores {
		if score.Estimate != nil && score.Method != Mean {
			e.Methods = append(e.Methods, score.Method)
			e.Errors = append(e.Errors, score.Error)
			e.Tracks = append(e.Tracks, shown(score.Estimate))
		}
	}
	return e
}

// Write stores the estimates as Parquet.
func (e *Estimates) Write(path string) error {
	rows := warping.MatrixRows("truth", mat.DenseCopyOf(e.Truth.T()))
	for i, method := range e.Methods {
		rows = append(rows, warping.MatrixRows(method, mat.DenseCopyOf(e.Tracks[i].T()))...)
	}
	return writeMatrices(path, estimatesFormat, e.EstimatesHeader, rows)
}

// ReadEstimates loads what Write stored.
func ReadEstimates(path string) (*Estimates, error) {
	header, rows, err := readMatrices(path, estimatesFormat)
	if err != nil {
		return nil, err
	}
	var tracks []*mat.Dense
	for _, name := range append([]string{"truth"}, header.Methods...) {
		track, err := warping.Matrix(rows, name)
		if err != nil {
			return nil, err
		}
		tracks = append(tracks, mat.DenseCopyOf(track.T()))
	}
	return &Estimates{header, tracks[0], tracks[1:]}, nil
}
