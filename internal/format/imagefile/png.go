package imagefile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"io"
	"sync"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

const pngStart = "\x89PNG\r\n\x1a\n"

// pngHeader is the IHDR chunk.
type pngHeader struct {
	frame.Size
	bits, colourType byte
	// plain says that the image has the standard compression and filters, and no interlacing.
	plain bool
}

// The colour types.
const greyType, rgbType, rgbaType = 0, 2, 6

func readHeader(data []byte) (pngHeader, bool) {
	fields, ok := bytes.CutPrefix(data, []byte(pngStart+"\x00\x00\x00\x0dIHDR"))
	if !ok || len(fields) < 13 {
		return pngHeader{}, false
	}
	size := frame.Size{Width: int(binary.BigEndian.Uint32(fields)), Height: int(binary.BigEndian.Uint32(fields[4:]))}
	return pngHeader{size, fields[8], fields[9], string(fields[10:13]) == "\x00\x00\x00"}, true
}

func (h pngHeader) isCommon() bool { return h.plain && h.pixelBytes() > 0 }

// pixelBytes is 0 for the layouts that are left to the standard library.
func (h pngHeader) pixelBytes() int {
	switch [2]byte{h.colourType, h.bits} {
	case [2]byte{greyType, 8}:
		return 1
	case [2]byte{greyType, 16}:
		return 2
	case [2]byte{rgbType, 8}:
		return 3
	case [2]byte{rgbaType, 8}:
		return 4
	}
	return 0
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// decode unfilters straight into a frame's own layout, with a reused inflater.
func (h pngHeader) decode(data []byte) (recording.Picture, error) {
	if err := h.Check(); err != nil {
		return recording.Picture{}, err
	}
	z := inflaters.Get().(*inflater)
	defer inflaters.Put(z)
	var err error
	if z.input, err = appendImageData(z.input[:0], data); err != nil {
		return recording.Picture{}, err
	}
	// No byte inflates to more than this many, so a short file cannot claim a huge image.
	const mostInflation, zlibHeader = 1032, 2
	step := h.pixelBytes()
	stride := h.Width * step
	if len(z.input) <= zlibHeader || stride*h.Height/mostInflation > len(z.input) {
		return recording.Picture{}, io.ErrUnexpectedEOF
	}
	// The chunks' checksums cover the data, so zlib's own wrapper is skipped.
	z.input = append(z.input[:0], z.input[zlibHeader:]...)
	filtered, err := z.inflate((1 + stride) * h.Height)
	if err != nil {
		return recording.Picture{}, err
	}
	// A row of zeros goes first. Each filtered row starts with its filter.
	pix := make([]byte, (h.Height+1)*stride, (h.Height+1)*stride+rowPadding)
	for at := stride; at < len(pix); at, filtered = at+stride, filtered[1+stride:] {
		row, above, filter := pix[at:at+stride], pix[at-stride:at], filtered[0]
		if !unfilterVectors(filter, row, filtered[1:], above, step) && !unfilter(filter, row, filtered[1:], above, step) {
			return recording.Picture{}, fmt.Errorf("row %d has the unknown filter %d", at/stride, filter)
		}
	}
	pix = pix[stride:]
	switch step {
	case 2:
		return wide(h.Size, 1, pix), nil
	case 4:
		return recording.Picture{Image: frame.FromStandard(&image.NRGBA{Pix: pix, Stride: stride, Rect: image.Rect(0, 0, h.Width, h.Height)})}, nil
	}
	return recording.Picture{Image: frame.Image{Size: h.Size, Channels: step, Pix: pix}}, nil
}

// wrapping is the size of an empty chunk: a length, a type, and a checksum of the type and the content.
const wrapping = 12

// pngChunk returns the file from the content of its first chunk of a type on, or nil.
func pngChunk(data []byte, kind string) []byte {
	for at := len(pngStart); len(data)-at >= wrapping; at += wrapping + int(binary.BigEndian.Uint32(data[at:])) {
		if string(data[at+4:at+8]) == kind {
			return data[at+8:]
		}
	}
	return nil
}

// appendImageData checks every chunk up to IEND, and joins the contents of the IDAT chunks.
func appendImageData(joined, data []byte) ([]byte, error) {
	for at := len(pngStart); len(data)-at >= wrapping; {
		length := int(binary.BigEndian.Uint32(data[at:]))
		if length > len(data)-at-wrapping {
			break
		}
		chunk := data[at+4:][:4+length]
		if crc32.ChecksumIEEE(chunk) != binary.BigEndian.Uint32(data[at+8+length:]) {
			return joined, fmt.Errorf("the chunk at byte %d fails its checksum", at)
		}
		switch string(chunk[:4]) {
		case "IDAT":
			joined = append(joined, chunk[4:]...)
		case "IEND":
			return joined, nil
		}
		at += wrapping + length
	}
	return joined, errors.New("the file is cut off")
}

// The filters, by what they predict a byte from.
const noFilter, leftFilter, aboveFilter, meanFilter, paethFilter = 0, 1, 2, 3, 4

// rowPadding is how far past a row vectors reach.
const rowPadding = 3

// unfilter adds to each filtered byte its prediction from the row's bytes to the left,
// step before it, and above. It reports whether the filter is one of PNG's five.
func unfilter(filter byte, row, filtered, above []byte, step int) bool {
	above = above[:len(row)]
	copy(row, filtered)
	switch filter {
	case noFilter:
	case leftFilter:
		for c := range step {
			var left byte
			for i := c; i < len(row); i += step {
				left += row[i]
				row[i] = left
			}
		}
	case aboveFilter:
		for i, up := range above {
			row[i] += up
		}
	case meanFilter:
		for c := range step {
			left := 0
			for i := c; i < len(row); i += step {
				left = (int(row[i]) + (left+int(above[i]))>>1) & 255
				row[i] = byte(left)
			}
		}
	case paethFilter:
		for c := range step {
			var left, corner int
			for i := c; i < len(row); i += step {
				up := int(above[i])
				left = (int(row[i]) + paeth(left, up, corner)) & 255
				row[i], corner = byte(left), up
			}
		}
	default:
		return false
	}
	return true
}

// paeth returns whichever of a, b and c is nearest to a + b − c, the earlier on
// a tie. It has no branches, which noisy images would mispredict.
func paeth(a, b, c int) int {
	low, high := min(a, b), max(a, b)
	threshold := 3*c - a - b
	// A difference's sign bit, spread over the word, selects without a jump.
	nearest := low ^ (low^c)&((threshold-high)>>63)
	return high ^ (high^nearest)&((low-threshold)>>63)
}
