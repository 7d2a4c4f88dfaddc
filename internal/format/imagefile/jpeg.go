package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"slices"
	"sync"
)

const jpegStart = "\xff\xd8"

// The markers of JPEG's segments.
const huffmanMarker, scanMarker, exifMarker = 0xc4, 0xda, 0xe1

// jpegSegment returns the first segment before the pixels that has a marker and
// whose content has a prefix, or nil. A segment is 0xff, its marker, its length and its content.
func jpegSegment(data []byte, marker byte, prefix string) []byte {
	rest, isJPEG := bytes.CutPrefix(data, []byte(jpegStart))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != scanMarker {
		if rest[1] == 0xff { // padding
			rest = rest[1:]
			continue
		}
		end := 2 + int(binary.BigEndian.Uint16(rest[2:]))
		if end < 4 || end > len(rest) {
			break
		}
		if rest[1] == marker && bytes.HasPrefix(rest[4:end], []byte(prefix)) {
			return rest[:end]
		}
		rest = rest[end:]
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
