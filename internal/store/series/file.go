package series

import (
	"encoding/binary"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/diffeolab/internal/store/parquetfile"
)

var format = parquetfile.Format[Header]{Name: "series", Version: 1}

type row struct {
	Sample
	// Readings are little-endian floats, of 32 bits for pixels and otherwise 64.
	// A Parquet list would take many times as long for a frame.
	Readings []byte    `parquet:"readings,plain"`
	Truth    []float64 `parquet:"truth,list"`
}

func (l Layout) bytesPerReading() int {
	if l.Channels > 0 {
		return 4
	}
	return 8
}

// Write stores the series as Parquet.
func (s *Series) Write(path string) error {
	return parquetfile.Write(path, format, s.Header, func(write func([]row) error) error {
		batch := make([]row, 0, 64)
		for i, sample := range s.Samples {
			batch = batch[:len(batch)+1]
			r := &batch[len(batch)-1]
			r.Sample, r.Readings = sample, r.Readings[:0]
			for _, v := range s.Readings.RawRowView(i) {
				if s.Channels > 0 {
					r.Readings = binary.LittleEndian.AppendUint32(r.Readings, math.Float32bits(float32(v)))
				} else {
					r.Readings = binary.LittleEndian.AppendUint64(r.Readings, math.Float64bits(v))
				}
			}
			if s.Truth != nil {
				r.Truth = s.Truth.RawRowView(i)
			}
			if len(batch) == cap(batch) || i == len(s.Samples)-1 {
				if err := write(batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
		return nil
	})
}

// Read loads what Write stored.
func Read(path string) (*Series, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := new(Series)
	if s.Header, err = format.Header(file); err != nil {
		return nil, err
	}
	n := int(file.NumRows())
	if n == 0 || s.Width() <= 0 || s.Width() > MaxValues/n {
		return nil, fmt.Errorf("%s has an impossible size: %d samples of %d readings", path, n, s.Width())
	}
	s.Readings = mat.NewDense(n, s.Width(), nil)
	if len(s.TruthNames) > 0 {
		s.Truth = mat.NewDense(n, len(s.TruthNames), nil)
	}
	return s, parquetfile.Scan(file, func(batch []row) error {
		for _, r := range batch {
			i := len(s.Samples)
			if len(r.Readings) != s.Width()*s.bytesPerReading() || len(r.Truth) != len(s.TruthNames) {
				return fmt.Errorf("%s: row %d does not have the size that the footer states", path, i+1)
			}
			readings := s.Readings.RawRowView(i)
			for j := range readings {
				if s.Channels > 0 {
					readings[j] = float64(math.Float32frombits(binary.LittleEndian.Uint32(r.Readings[4*j:])))
				} else {
					readings[j] = math.Float64frombits(binary.LittleEndian.Uint64(r.Readings[8*j:]))
				}
			}
			if s.Truth != nil {
				s.Truth.SetRow(i, r.Truth)
			}
			s.Samples = append(s.Samples, r.Sample)
		}
		return nil
	})
}
