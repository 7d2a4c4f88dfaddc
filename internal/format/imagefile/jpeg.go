package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"iter"
	"slices"
	"sync"
)

const jpegStart = "\xff\xd8"

// The markers of JPEG's segments.
const (
	baselineMarker, extendedMarker, huffmanMarker = 0xc0, 0xc1, 0xc4
	firstRestartMarker, endMarker, scanMarker     = 0xd0, 0xd9, 0xda
	quantisersMarker, intervalMarker              = 0xdb, 0xdd
	firstNoteMarker, exifMarker, adobeMarker      = 0xe0, 0xe1, 0xee
)

// segmentHeader is the size of what goes before a segment's content: 0xff, its marker and its length.
const segmentHeader = 4

// jpegSegments yields each segment before the pixels, the last being the scan's header, with all that follows it.
func jpegSegments(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(segment, rest []byte) bool) {
		rest, isJPEG := bytes.CutPrefix(data, []byte(jpegStart))
		for isJPEG && len(rest) >= segmentHeader && rest[0] == 0xff {
			if rest[1] == 0xff { // padding
				rest = rest[1:]
				continue
			}
			end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
			if end < segmentHeader || end > len(rest) || !yield(rest[:end], rest[end:]) || rest[1] == scanMarker {
				return
			}
			rest = rest[end:]
		}
	}
}

// jpegSegment returns the first segment that has a marker and whose content has a prefix, or nil.
func jpegSegment(data []byte, marker byte, prefix string) []byte {
	for segment := range jpegSegments(data) {
		if segment[1] == marker && bytes.HasPrefix(segment[segmentHeader:], []byte(prefix)) {
			return segment
		}
	}
	return nil
}

// standardTables is a segment with the Huffman tables of the standard's annex K, which image/jpeg writes.
var standardTables = sync.OnceValue(func() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes every write
	return jpegSegment(file.Bytes(), huffmanMarker, "")
})

// withHuffmanTables completes a frame of Motion JPEG, in which webcams leave the standard tables out.
func withHuffmanTables(data []byte) []byte {
	if !bytes.HasPrefix(data, []byte(jpegStart)) || jpegSegment(data, huffmanMarker, "") != nil {
		return data
	}
	return slices.Concat([]byte(jpegStart), standardTables(), data[len(jpegStart):])
}
