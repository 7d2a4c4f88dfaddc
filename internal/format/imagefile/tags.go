package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// The tags of TIFF 6.0 that are read here.
const (
	widthTag, heightTag, bitsTag, compressionTag = 256, 257, 258, 259
	stripOffsetsTag, orientationTag, channelsTag = 273, 274, 277
	stripBytesTag, sampleFormatTag               = 279, 339
)

// tags is a TIFF structure: a whole TIFF file, or the EXIF data of another image.
type tags []byte

func tagsOf(data []byte) tags {
	const exifStart = "Exif\x00\x00"
	if segment := jpegSegment(data, exifMarker, exifStart); segment != nil {
		return segment[segmentHeader+len(exifStart):]
	}
	if bytes.HasPrefix(data, []byte(pngStart)) {
		return pngChunk(data, "eXIf")
	}
	return data
}

// order is nil if the bytes are no TIFF structure.
func (t tags) order() binary.ByteOrder {
	switch {
	case len(t) >= 8 && string(t[:4]) == "II*\x00":
		return binary.LittleEndian
	case len(t) >= 8 && string(t[:4]) == "MM\x00*":
		return binary.BigEndian
	}
	return nil
}

// at returns the bytes from an offset on, or none.
func (t tags) at(offset uint32) []byte { return t[min(int(offset), len(t)):] }

// values returns the integers of a tag in the first directory, if it has them.
func (t tags) values(tag uint16) (values []int) {
	// An entry is a tag, a type, a count, and the values or, if they do not fit, their offset.
	const entrySize, shortType, longType = 12, 3, 4
	order := t.order()
	if order == nil {
		return nil
	}
	directory := t.at(order.Uint32(t[4:]))
	for i := 0; len(directory) >= 2+(i+1)*entrySize && i < int(order.Uint16(directory)); i++ {
		entry := directory[2+i*entrySize:][:entrySize]
		kind, count, data := order.Uint16(entry[2:]), int(order.Uint32(entry[4:])), entry[8:]
		if order.Uint16(entry) != tag || kind != shortType && kind != longType {
			continue
		}
		if kind == shortType && count > 2 || kind == longType && count > 1 {
			data = t.at(order.Uint32(data))
		}
		for ; kind == shortType && len(values) < count && len(data) >= 2; data = data[2:] {
			values = append(values, int(order.Uint16(data)))
		}
		for ; kind == longType && len(values) < count && len(data) >= 4; data = data[4:] {
			values = append(values, int(order.Uint32(data)))
		}
		break
	}
	return values
}

// first returns a tag's first value, or 0.
func (t tags) first(tag uint16) int { return append(t.values(tag), 0)[0] }

func isFloatTIFF(data []byte, t tags) bool {
	const floatFormat = 3
	return tags(data).order() != nil && t.first(sampleFormatTag) == floatFormat
}

// decodeFloatTIFF reads depth in metres as Pillow, OpenCV and LeRobot write it. x/image/tiff reads only integers.
func decodeFloatTIFF(data []byte, t tags) (recording.Picture, error) {
	size := frame.Size{Width: t.first(widthTag), Height: t.first(heightTag)}
	offsets, lengths := t.values(stripOffsetsTag), t.values(stripBytesTag)
	if t.first(bitsTag) != 32 || t.first(channelsTag) > 1 || t.first(compressionTag) > 1 || len(offsets) == 0 {
		return recording.Picture{}, errors.New("a TIFF of floats must have one channel of 32 bits, in uncompressed strips")
	}
	if err := size.Check(); err != nil {
		return recording.Picture{}, err
	}
	count, order := min(size.Pixels(), len(data)/4), t.order()
	readings := make([]float32, 0, count)
	for i := range min(len(offsets), len(lengths)) {
		strip := t.at(uint32(offsets[i]))
		for strip = strip[:min(len(strip), lengths[i])]; len(strip) >= 4 && len(readings) < count; strip = strip[4:] {
			readings = append(readings, math.Float32frombits(order.Uint32(strip)))
		}
	}
	if len(readings) < size.Pixels() {
		return recording.Picture{}, io.ErrUnexpectedEOF
	}
	return recording.Picture{Image: frame.Image{Size: size, Channels: 1}, Readings: readings}, nil
}

// upright undoes an EXIF orientation. From 5 to 8, the stored rows are the picture's columns.
func upright(p recording.Picture, orientation int) recording.Picture {
	if orientation < 2 || orientation > 8 {
		return p
	}
	// Where the top left pixel is stored, and the steps to the pixels on its right and below it.
	corner, right, down := 0, 1, p.Width
	if orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8 {
		corner, right = p.Width-1, -right
	}
	if orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7 {
		corner, down = corner+p.Pixels()-p.Width, -down
	}
	if orientation >= 5 {
		p.Width, p.Height, right, down = p.Height, p.Width, down, right
	}
	stored := func(i int) int { return corner + i%p.Width*right + i/p.Width*down }
	p.Pix, p.Readings = rearranged(p.Pix, p.Channels, stored), rearranged(p.Readings, p.Channels, stored)
	return p
}

func rearranged[T uint8 | float32](values []T, channels int, stored func(pixel int) int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, len(values))
	for i := range len(values) / channels {
		copy(out[i*channels:][:channels], values[stored(i)*channels:])
	}
	return out
}
