package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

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
	})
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
	if err := scan(file, func(rows []row) error { return m.place(rows, file) }); err != nil {
		return nil, err
	}
	return m, m.checkComplete(path)
}

func extent(file *parquetfile.File) (size frame.Size, err error) {
	err = scan(file, func(rows []row) error {
		for _, r := range rows {
			size = frame.Size{Width: max(size.Width, int(r.X)+1), Height: max(size.Height, int(r.Y)+1)}
		}
		return nil
	})
	return size, err
}

// unread marks the certainty of pixels that no row has filled yet.
const unread = -1

func (m *Model) place(rows []row, file *parquetfile.File) error {
	var motion *Motion
	for _, r := range rows {
		if motion == nil || motion.Command != r.Command {
			motion = m.Motion(r.Command)
		}
		if motion == nil {
			if int64((len(m.Motions)+1)*m.Size.Pixels()) > file.NumRows() {
				return fmt.Errorf("%s has too few rows to give command %q a whole map", file.Path, r.Command)
			}
			m.Motions = append(m.Motions, Motion{r.Command, m.unreadMap(), m.unreadMap()})
			motion = &m.Motions[len(m.Motions)-1]
		}
		phi, i := motion.Map(Direction(r.Direction)), int(r.Y)*m.Size.Width+int(r.X)
		var fault string
		switch sum := float64(r.PhiX + r.PhiY); {
		case r.Direction != string(Forward) && r.Direction != string(Inverse):
			fault = "direction must be forward or inverse"
		case r.X < 0 || r.Y < 0 || int(r.X) >= m.Size.Width || int(r.Y) >= m.Size.Height:
			fault = "the pixel is outside the frame"
		case math.IsNaN(sum) || math.IsInf(sum, 0):
			fault = "phi_x and phi_y must be finite"
		case !(r.Certainty >= 0 && r.Certainty <= 1):
			fault = "certainty must be from 0 to 1"
		case phi.Certainty[i] != unread:
			fault = "the pixel is listed twice"
		}
		if fault != "" {
			return fmt.Errorf("%s: command %q, direction %q, pixel (%d, %d): %s", file.Path, r.Command, r.Direction, r.X, r.Y, fault)
		}
		phi.X[i], phi.Y[i], phi.Certainty[i], phi.Error[i], phi.Residual[i] = r.PhiX, r.PhiY, r.Certainty, r.Error, r.Residual
	}
	return nil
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
