package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/parquetfile"
)

// Format is the stored form of every kind of model.
var Format = parquetfile.Format[Header]{Name: "model", Version: 1}

// Write stores the model at path.
func (m *Model) Write(path string) error {
	rows := make([]row, m.Size.Width)
	return parquetfile.Write(path, Format, m.Header, func(write func([]row) error) error {
		for _, motion := range m.Motions {
			for _, direction := range Directions {
				phi := motion.Map(direction)
				for y := range len(phi.X) / m.Size.Width {
					for x := range rows {
						i := y*m.Size.Width + x
						rows[x] = row{motion.Command, string(direction), int32(x), int32(y),
							phi.X[i], phi.Y[i], phi.Certainty[i], phi.Error[i], phi.Residual[i]}
					}
					if err := write(rows); err != nil {
						return err
					}
				}
			}
		}
		return nil
	}, parquet.Compression(new(parquetfile.QuickSnappy)))
}

// ReadHeader returns the footer of a model of any kind. A file from another
// program has none, and is taken to hold maps; its Size is then zero.
func ReadHeader(path string) (Header, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	return header(file)
}

func header(file *parquetfile.File) (Header, error) {
	h, err := Format.Header(file)
	if errors.Is(err, parquetfile.ErrForeign) {
		return Header{Kind: KindMaps}, nil
	}
	return h, err
}

// Read loads a model of maps. Rows may come in any order. A command without
// inverse rows gets an identity inverse of no certainty.
func Read(path string) (*Model, error) {
	file, err := parquetfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m := new(Model)
	if m.Header, err = header(file); err != nil {
		return nil, err
	}
	if m.Size.IsZero() {
		if m.Size, err = extent(file); err != nil {
			return nil, err
		}
	}
	if err := m.Size.Check(); err != nil || int64(m.Size.Pixels()) > file.NumRows() {
		return nil, fmt.Errorf("%s has %d rows, too few for a map of %dx%d pixels", path, file.NumRows(), m.Size.Width, m.Size.Height)
	}
	if err := scan(file, func(b *batch) error { return m.place(b, file) }); err != nil {
		return nil, err
	}
	return m, m.checkComplete(path)
}

func extent(file *parquetfile.File) (size frame.Size, err error) {
	err = scan(file, func(b *batch) error {
		for k := range b.x {
			size = frame.Size{Width: max(size.Width, int(b.x[k])+1), Height: max(size.Height, int(b.y[k])+1)}
		}
		return nil
	})
	return size, err
}

// unread marks the certainty of pixels that no row has filled yet.
const unread = -1

func (m *Model) place(b *batch, file *parquetfile.File) (err error) {
	var phi *Map
	for k := range b.x {
		if k == 0 || b.command[k] != b.command[k-1] || b.direction[k] != b.direction[k-1] {
			if phi, err = m.mapOf(b.texts.Texts[b.command[k]], Direction(b.texts.Texts[b.direction[k]]), file); err != nil {
				return err
			}
		}
		x, y, certainty := int(b.x[k]), int(b.y[k]), b.certainty[k]
		i, fault := y*m.Size.Width+x, ""
		switch {
		case phi == nil:
			fault = "direction must be forward or inverse"
		case x < 0 || y < 0 || x >= m.Size.Width || y >= m.Size.Height:
			fault = "the pixel is outside the frame"
		case !(math.Abs(float64(b.phiX[k]+b.phiY[k])) <= math.MaxFloat32):
			fault = "phi_x and phi_y must be finite"
		case !(certainty >= 0 && certainty <= 1):
			fault = "certainty must be from 0 to 1"
		case phi.Certainty[i] != unread:
			fault = "the pixel is listed twice"
		default:
			phi.X[i], phi.Y[i], phi.Certainty[i], phi.Error[i], phi.Residual[i] = b.phiX[k], b.phiY[k], certainty, b.error[k], b.residual[k]
			continue
		}
		return fmt.Errorf("%s: command %q, direction %q, pixel (%d, %d): %s",
			file.Path, b.texts.Texts[b.command[k]], b.texts.Texts[b.direction[k]], x, y, fault)
	}
	return nil
}

// mapOf adds the command if it is new. It returns nil for an unknown direction.
func (m *Model) mapOf(command string, direction Direction, file *parquetfile.File) (*Map, error) {
	if direction != Forward && direction != Inverse {
		return nil, nil
	}
	if m.Motion(command) == nil {
		if int64((len(m.Motions)+1)*m.Size.Pixels()) > file.NumRows() {
			return nil, fmt.Errorf("%s has too few rows to give command %q a whole map", file.Path, command)
		}
		m.Motions = append(m.Motions, Motion{command, m.unreadMap(), m.unreadMap()})
	}
	return m.Motion(command).Map(direction), nil
}

func (m *Model) unreadMap() Map {
	phi := Identity(m.Size, m.WrapX)
	for i := range phi.Certainty {
		phi.Certainty[i] = unread
	}
	return phi
}

func (m *Model) checkComplete(path string) error {
	for _, motion := range m.Motions {
		if slices.Max(motion.Inverse.Certainty) == unread {
			clear(motion.Inverse.Certainty)
		}
		for _, direction := range Directions {
			if i := slices.Index(motion.Map(direction).Certainty, unread); i >= 0 {
				return fmt.Errorf("%s: command %q has no %s row for pixel (%d, %d)", path, motion.Command, direction, i%m.Size.Width, i/m.Size.Width)
			}
		}
	}
	return nil
}
