package robotlog

import (
	"errors"
	"fmt"
	"slices"

	"example.com/diffeolab/internal/store/parquetfile"
)

// Log is an open log. Its steps are in memory, and its frames stay on disk.
type Log struct {
	Header
	Steps []Step

	file   *parquetfile.File
	places []place // by frame
}

// ErrRewritten means that another program has saved the log again, in a layout
// whose frames cannot be read in place. Converting it restores the layout.
var ErrRewritten = errors.New("its pixels are not stored plainly")

// ReadHeader returns a log's header and its number of frames, from the footer alone.
func ReadHeader(path string) (Header, int, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return Header{}, 0, err
	}
	defer file.Close()
	header, err := readHeader(file)
	return header, int(file.NumRows()), err
}

func readHeader(file *parquetfile.File) (Header, error) {
	header, err := logFormat.Header(file)
	if err == nil && (header.Size.Check() != nil || header.Channels != 1 && header.Channels != 3) {
		err = fmt.Errorf("%s: damaged footer: frames of %q with %d channels", file.Path, header.Size, header.Channels)
	}
	return header, err
}

// Open opens the log at path.
func Open(path string) (_ *Log, err error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	log := &Log{file: file}
	if log.Header, err = readHeader(file); err != nil {
		return nil, err
	}
	if err := log.locateFrames(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return log, log.readSteps()
}

func (l *Log) readSteps() error {
	l.Steps = make([]Step, 0, len(l.places))
	err := parquetfile.Scan(l.file, func(rows []stepRow) error {
		for _, r := range rows {
			step := Step{Episode: int(r.Episode), Time: r.Time, Values: own(r.Values), State: own(r.State)}
			err := step.Split.UnmarshalText([]byte(r.Split))
			if c := slices.Index(l.Commands, r.Command); c >= 0 {
				step.Command = l.Commands[c]
			} else if r.Command != "" {
				err = fmt.Errorf("the command %q is not in the footer", r.Command)
			}
			if len(step.State) != len(l.StateNames) || step.Command != "" && len(step.Values) != len(l.ValueNames) {
				err = errors.New("its values or state do not match the footer's names")
			}
			if err != nil {
				return fmt.Errorf("%s, row %d: %w", l.file.Path, len(l.Steps)+1, err)
			}
			l.Steps = append(l.Steps, step)
		}
		return nil
	})
	if err == nil && len(l.Steps) != len(l.places) {
		err = fmt.Errorf("%s has %d rows but %d frames", l.file.Path, len(l.Steps), len(l.places))
	}
	return err
}

// own copies values out of the reader's buffer.
func own(values []float64) []float64 { return append([]float64(nil), values...) }

// Path is the log's file.
func (l *Log) Path() string { return l.file.Path }

// Pairs lists, for each of the header's Commands, the k for which frames k and
// k+1 are a pair in the given split.
func (l *Log) Pairs(split Split) [][]int { return Pairs(l.Steps, l.Commands, split) }

// Close releases the file.
func (l *Log) Close() { l.file.Close() }
