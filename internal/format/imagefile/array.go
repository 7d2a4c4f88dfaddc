package imagefile

import (
	"bytes"
	"fmt"
	"io"

	"example.com/diffeolab/internal/format/numpy"
	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

func isArray(data []byte) bool { return bytes.HasPrefix(data, []byte(numpy.Magic)) }

func isFloatArray(data []byte) bool {
	header, _, _ := numpy.ReadHeader(bytes.NewReader(data))
	return header.Type.Kind == 'f'
}

// decodeArray reads an .npy file that holds one image. The picture may share its bytes.
func decodeArray(data []byte) (recording.Picture, error) {
	header, length, err := numpy.ReadHeader(bytes.NewReader(data))
	if err != nil {
		return recording.Picture{}, err
	}
	layout, ok := numpy.LayoutOf(header.Shape)
	if !ok || header.Type.Size == 0 || header.Type.IsText() {
		return recording.Picture{}, fmt.Errorf("an array of shape %v is not the numbers of an image", header.Shape)
	}
	var p recording.Picture
	p.Size, p.Channels = frame.Size{Width: layout.Width, Height: layout.Height}, min(3, layout.Channels)
	if err := p.Check(); err != nil {
		return p, err
	}
	values, count := data[min(length, len(data)):], numpy.Count(header.Shape)
	isBytes := header.Type.Kind == 'u' && header.Type.Size == 1
	switch {
	case len(values) < count*header.Type.Size:
		return p, io.ErrUnexpectedEOF
	case isBytes && !layout.Planar && !header.Fortran && layout.Channels == p.Channels:
		p.Pix = values[:count]
		return p, nil
	case isBytes:
		p.Pix = make([]byte, p.Pixels()*p.Channels)
	default:
		p.Readings = make([]float32, p.Pixels()*p.Channels)
	}
	for i := range count {
		at := header.Position(i)
		pixel, channel := at/layout.Channels, at%layout.Channels
		if layout.Planar {
			pixel, channel = at%p.Pixels(), at/p.Pixels()
		}
		switch {
		case channel >= p.Channels: // alpha
		case isBytes:
			p.Pix[pixel*p.Channels+channel] = values[i]
		default:
			p.Readings[pixel*p.Channels+channel] = float32(header.Type.Number(values[i*header.Type.Size:]))
		}
	}
	return p, nil
}
