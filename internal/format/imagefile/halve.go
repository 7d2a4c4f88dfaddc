package imagefile

import (
	"bytes"
	"encoding/binary"
	"image/color"

	"example.com/diffeolab/internal/frame"
)

// Large frames are shrunk as soon as they are read, so the JPEG files that
// cameras write (ITU-T T.81, sequential, with one scan) are decoded straight to
// half their size. Each pixel is the mean of the four that it stands for.

// blockSide is the side of a JPEG block, in samples.
const blockSide = 8

// component is luma or one of the two chromas.
type component struct {
	id           byte
	across, down int // its blocks in each coded unit
	quantiserID  byte
	quantisers   *[64]int32
	dc, ac       *huffmanTable
	level        int32 // the last block's first coefficient, from which the next differs
	// strip holds a row of coded units at half the luma's size.
	strip []uint8
}

// halver decodes one file.
type halver struct {
	frame.Size
	components []component
	quantisers [4][64]int32
	tables     [2][4]huffmanTable // for first coefficients, and for the others
	interval   int                // coded units from one restart to the next
}

// halveJPEG reports false for any file that is unusual or damaged. Those are left to image/jpeg.
func halveJPEG(data []byte) (frame.Image, bool) {
	var h halver
	for segment, rest := range jpegSegments(withHuffmanTables(data)) {
		if !h.readSegment(segment[1], segment[segmentHeader:]) {
			break
		}
		if segment[1] == scanMarker {
			return h.decodeScan(rest)
		}
	}
	return frame.Image{}, false
}

func (h *halver) readSegment(marker byte, content []byte) bool {
	switch marker {
	case baselineMarker, extendedMarker:
		return h.components == nil && h.readFrameHeader(content)
	case quantisersMarker:
		return h.readQuantisers(content)
	case huffmanMarker:
		return h.readTables(content)
	case intervalMarker:
		if len(content) == 2 {
			h.interval = int(binary.BigEndian.Uint16(content))
		}
		return len(content) == 2
	case scanMarker:
		return h.readScanHeader(content)
	case adobeMarker:
		const isYCbCr = "\x01"
		return bytes.HasSuffix(content, []byte(isYCbCr))
	}
	return marker >= firstNoteMarker
}

// readFrameHeader reads the bits of a sample, the height, the width, and three bytes for each component.
func (h *halver) readFrameHeader(content []byte) bool {
	const start = 6
	count := (len(content) - start) / 3
	if count != 1 && count != 3 || content[0] != 8 || int(content[5]) != count {
		return false
	}
	h.Height, h.Width = int(binary.BigEndian.Uint16(content[1:])), int(binary.BigEndian.Uint16(content[3:]))
	for i := range count {
		fields := content[start+3*i:]
		c := component{id: fields[0], across: int(fields[1] >> 4), down: int(fields[1] & 15), quantiserID: fields[2]}
		most := 1
		if i == 0 {
			most = 2
		}
		if min(c.across, c.down) < 1 || max(c.across, c.down) > most || int(c.quantiserID) >= len(h.quantisers) {
			return false
		}
		if count == 1 { // a lone component is coded block by block, whatever it says
			c.across, c.down = 1, 1
		}
		h.components = append(h.components, c)
	}
	isRGB := h.components[0].id == 'R'
	return h.Check() == nil && h.Width%2 == 0 && h.Height%2 == 0 && !isRGB
}

// readQuantisers reads tables of an identifier and 64 bytes.
func (h *halver) readQuantisers(content []byte) bool {
	for ; len(content) > 64 && int(content[0]) < len(h.quantisers); content = content[1+64:] {
		for k, step := range content[1:][:64] {
			h.quantisers[content[0]][k] = int32(step)
		}
	}
	return len(content) == 0
}

// readTables reads tables of a class and an identifier, the number of codes of each length, and their symbols.
func (h *halver) readTables(content []byte) bool {
	for len(content) > longestCode {
		class, id := int(content[0]>>4), int(content[0]&15)
		if class >= len(h.tables) || id >= len(h.tables[0]) {
			return false
		}
		counts, symbols := content[1:][:longestCode], content[1+longestCode:]
		used, ok := h.tables[class][id].build(counts, symbols)
		if !ok {
			return false
		}
		content = symbols[used:]
	}
	return len(content) == 0
}

// readScanHeader reads a count, each component's identifier and tables, and three bytes that only progressive files use.
func (h *halver) readScanHeader(content []byte) bool {
	if h.components == nil || len(content) != 1+2*len(h.components)+3 {
		return false
	}
	for i := range h.components {
		c, id, tables := &h.components[i], content[1+2*i], content[2+2*i]
		dc, ac := int(tables>>4), int(tables&15)
		if id != c.id || max(dc, ac) >= len(h.tables[0]) {
			return false
		}
		c.quantisers, c.dc, c.ac = &h.quantisers[c.quantiserID], &h.tables[0][dc], &h.tables[1][ac]
	}
	return true
}

func (h *halver) decodeScan(scan []byte) (frame.Image, bool) {
	// No block takes under two bits, so a short file cannot claim a huge image.
	if h.Pixels()/(blockSide*blockSide) > 4*len(scan) {
		return frame.Image{}, false
	}
	im := frame.New(frame.Size{Width: h.Width / 2, Height: h.Height / 2}, len(h.components))
	unitWidth, unitHeight := tileSide*h.components[0].across, tileSide*h.components[0].down
	stride := (im.Width + unitWidth - 1) / unitWidth * unitWidth
	for i := range h.components {
		h.components[i].strip = make([]uint8, stride*unitHeight)
	}
	r := scanReader{rest: scan, plain: make([]byte, 0, len(scan)+scanPadding)}
	r.nextInterval()
	units := 0
	for top := 0; top < im.Height; top += unitHeight {
		for left := 0; left < stride; left += unitWidth {
			if h.interval > 0 && units > 0 && units%h.interval == 0 && !h.restart(&r, units/h.interval-1) {
				return frame.Image{}, false
			}
			if !h.decodeUnit(&r, left, stride) {
				return frame.Image{}, false
			}
			units++
		}
		for y := top; y < min(im.Height, top+unitHeight); y++ {
			h.writeRow(im.Pix[y*im.Width*im.Channels:][:im.Width*im.Channels], (y-top)*stride)
		}
	}
	return im, r.endsWith(endMarker)
}

// restart passes the marker with the given number, which counts from 0 to 7 over and over.
func (h *halver) restart(r *scanReader, number int) bool {
	if !r.endsWith(byte(firstRestartMarker + number%8)) {
		return false
	}
	r.nextInterval()
	for i := range h.components {
		h.components[i].level = 0
	}
	return true
}

// decodeUnit paints a coded unit into the strips. Each block of luma gives one
// tile, and each of chroma gives a tile for every block of luma.
func (h *halver) decodeUnit(r *scanReader, left, stride int) bool {
	luma, bases := &h.components[0], tileBases()
	for i := range h.components {
		c := &h.components[i]
		var terms []term
		for y := range luma.down {
			for x := range luma.across {
				if i == 0 || x+y == 0 {
					if terms = r.block(c); terms == nil {
						return false
					}
				}
				basis := &bases[partOf(y, luma.down > c.down)][partOf(x, luma.across > c.across)]
				paintTile(c.strip[tileSide*(y*stride+x)+left:], stride, terms, basis)
			}
		}
	}
	return true
}

// writeRow fills a row of the image from the strips, starting at an offset into them.
func (h *halver) writeRow(row []uint8, at int) {
	if len(h.components) == 1 {
		copy(row, h.components[0].strip[at:])
		return
	}
	width := len(row) / 3
	luma, blue, red := h.components[0].strip[at:][:width], h.components[1].strip[at:][:width], h.components[2].strip[at:][:width]
	for x := range luma {
		rgb := row[3*x : 3*x+3 : 3*x+3]
		rgb[0], rgb[1], rgb[2] = color.YCbCrToRGB(luma[x], blue[x], red[x])
	}
}
