package imagefile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"

	"example.com/diffeolab/internal/format/recording"
	"example.com/diffeolab/internal/frame"
)

// netpbmChannels has the formats by their first word: PGM and PPM as text, and in binary.
var netpbmChannels = map[string]int{"P2": 1, "P3": 3, "P5": 1, "P6": 3}

func isNetpbm(data []byte) bool {
	return len(data) > 2 && netpbmChannels[string(data[:2])] > 0 && isSpace(data[2])
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// ReadNetpbm reads one PGM or PPM image, or a PAM image as ffmpeg writes it, that is at most limit bytes long.
func ReadNetpbm(r *bufio.Reader, limit int) (recording.Picture, error) {
	w := netpbmWords{Reader: r}
	kind := w.word()
	var im frame.Image
	var most int
	if kind == "P7" {
		fields := map[string]*int{"WIDTH": &im.Width, "HEIGHT": &im.Height, "DEPTH": &im.Channels, "MAXVAL": &most}
		for key := w.word(); key != "ENDHDR" && w.err == nil; key = w.word() {
			if field := fields[key]; field != nil {
				*field = w.number()
			}
		}
	} else {
		im.Channels, im.Width, im.Height, most = netpbmChannels[kind], w.number(), w.number(), w.number()
	}
	if w.err == nil {
		w.err = im.Check()
	}
	count, width := im.Pixels()*im.Channels, 1+min(1, most>>8)
	switch {
	case w.err != nil:
		return recording.Picture{}, w.err
	case im.Channels != 1 && im.Channels != 3 || most == 0:
		return recording.Picture{}, fmt.Errorf("%d channels with values up to %d are neither grey nor RGB", im.Channels, most)
	case count*width > limit:
		return recording.Picture{}, io.ErrUnexpectedEOF
	}
	im.Pix = make([]byte, count*width)
	if kind == "P2" || kind == "P3" {
		w.numbers(im.Pix, width)
	} else if _, err := io.ReadFull(r, im.Pix); err != nil {
		w.err = io.ErrUnexpectedEOF
	}
	if width == 2 {
		return wide(im.Size, im.Channels, im.Pix), w.err
	}
	for i := 0; most < 255 && i < count; i++ {
		im.Pix[i] = uint8(min(255, (255*int(im.Pix[i])+most/2)/most))
	}
	return recording.Picture{Image: im}, w.err
}

// netpbmWords reads text in which "#" starts a comment. The first failure sticks.
type netpbmWords struct {
	*bufio.Reader
	err error
}

// word returns the next word, and takes the one space that ends it.
func (w *netpbmWords) word() string {
	var word []byte
	for inComment := false; w.err == nil; {
		c, err := w.ReadByte()
		inComment = c == '#' || inComment && !slices.Contains([]byte("\r\n"), c)
		switch {
		case len(word) > 0 && (err != nil || !inComment && isSpace(c)):
			return string(word)
		case err != nil:
			w.err = io.ErrUnexpectedEOF
		case !inComment && !isSpace(c):
			word = append(word, c)
		}
	}
	return ""
}

func (w *netpbmWords) number() int {
	word := w.word()
	n, err := strconv.ParseUint(word, 10, 16)
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("%.20q is not a number from 0 to 65535", word)
	}
	return int(n)
}

// numbers fills pix with big-endian values of one or two bytes.
func (w *netpbmWords) numbers(pix []byte, width int) {
	for ; len(pix) > 0 && w.err == nil; pix = pix[width:] {
		if width == 2 {
			binary.BigEndian.PutUint16(pix, uint16(w.number()))
		} else {
			pix[0] = uint8(min(255, w.number()))
		}
	}
}
