package imagefile

import (
	"bytes"
	"encoding/binary"
)

const (
	// longestCode is JPEG's limit, in bits.
	longestCode = 16
	// quickBits finds over 99% of a photograph's codes in one look, with a table that stays in the nearest cache.
	quickBits = 10
)

// code is a Huffman code with its meaning: a run of zeros, and then a value of size bits, which follow the code.
type code struct {
	// total counts the code's bits and the value's. It is 0 if there is no such code.
	total, length, run, size uint8
}

type huffmanTable struct {
	quick [1 << quickBits]code
	// long has the other codes, each with the least 16 bits that lie past it.
	long []longCode
}

type longCode struct {
	code
	end int
}

// build takes the number of codes of each length, and reports how many of the symbols they use.
func (t *huffmanTable) build(counts, symbols []byte) (used int, ok bool) {
	*t = huffmanTable{}
	next := 0 // the next code, in the top of 16 bits
	for i, count := range counts {
		length := uint8(i + 1)
		for range count {
			end := next + 1<<(longestCode-length)
			if used == len(symbols) || end > 1<<longestCode {
				return 0, false
			}
			size := symbols[used] & 15
			c := code{total: length + size, length: length, run: symbols[used] >> 4, size: size}
			if length > quickBits {
				t.long = append(t.long, longCode{c, end})
			}
			for at := next; length <= quickBits && at < end; at += 1 << (longestCode - quickBits) {
				t.quick[at>>(longestCode-quickBits)] = c
			}
			next = end
			used++
		}
	}
	return used, true
}

// findLong returns the long code at the top of bits.
func (t *huffmanTable) findLong(bits uint64) code {
	for _, long := range t.long {
		if int(bits>>(64-longestCode)) < long.end {
			return long.code
		}
	}
	return code{}
}

// scanPadding lets a block be read with no look at the data's end: it has at most 64 codes of under 4 bytes.
const scanPadding = 64*4 + 8

// scanReader reads the blocks of a scan.
type scanReader struct {
	// plain is the data up to the next marker, without its stuffed bytes, and then the padding.
	plain []byte
	// rest starts at that marker.
	rest []byte
	// at counts the bits that have been read.
	at    uint
	terms [64]term
}

// nextInterval starts on the data up to the next marker. In it, 0xff is written as 0xff 0x00.
func (r *scanReader) nextInterval() {
	r.plain, r.at = r.plain[:0], 0
	for {
		end := bytes.IndexByte(r.rest, 0xff)
		if end < 0 || end+1 == len(r.rest) {
			r.rest = nil
			break
		}
		r.plain, r.rest = append(r.plain, r.rest[:end]...), r.rest[end:]
		if r.rest[1] != 0 {
			break
		}
		r.plain, r.rest = append(r.plain, 0xff), r.rest[2:]
	}
	r.plain = append(r.plain, make([]byte, scanPadding)...)
}

// bytesLeft is negative once the padding has been read.
func (r *scanReader) bytesLeft() int { return len(r.plain) - scanPadding - int(r.at+7)/8 }

// endsWith passes a marker, if the blocks have used up exactly the data before it.
func (r *scanReader) endsWith(marker byte) (ok bool) {
	r.rest, ok = bytes.CutPrefix(r.rest, []byte{0xff, marker})
	return ok && r.bytesLeft() == 0
}

// bitsAt returns 57 bits or more. No code with its value takes over 31.
func (r *scanReader) bitsAt(at uint) uint64 {
	return binary.BigEndian.Uint64(r.plain[at/8:at/8+8]) << (at % 8)
}

// block returns the first coefficient of the next block and those others that are not zero, or nil.
func (r *scanReader) block(c *component) []term {
	const sixteenZeros = 15 // the run of the code that has no value, and does not end the block
	if r.bytesLeft() < 0 {
		return nil
	}
	at, table, count := r.at, c.dc, 0
	ahead := r.bitsAt(at)
	for k := 0; k < 64; k++ {
		// The code is looked up in what the last load left over, so as not to wait for this one.
		found, bits := table.quick[ahead>>(64-quickBits)], r.bitsAt(at)
		if found.total == 0 {
			if found = table.findLong(bits); found.total == 0 {
				return nil
			}
		}
		value := signed(bits<<(found.length&63), found.size)
		ahead = bits << (found.total & 63)
		at += uint(found.total)
		if k == 0 {
			c.level += value
			value, table = c.level, c.ac
		} else if found.size == 0 && found.run != sixteenZeros {
			break
		}
		if k += int(found.run); k >= 64 {
			return nil
		}
		r.terms[count&63] = term{int16(value * c.quantisers[k]), uint16(k)}
		count++
	}
	r.at = at
	return r.terms[:count]
}

// signed reads the top size bits as a value. One that starts with 0 is negative, and stored as its complement.
func signed(bits uint64, size uint8) int32 {
	negative := int64(^bits) >> 63
	magnitude := int64((bits ^ uint64(negative)) >> 1 >> (^size & 63))
	return int32((magnitude ^ negative) - negative)
}
