package simd

// TransposeRows is the number of rows that Transpose turns at once.
const TransposeRows = 16

// Transpose takes src to be TransposeRows rows that start pitch bytes apart,
// and writes column i, for each of offsets, to dst[offsets[i]:].
func Transpose(dst []byte, offsets []int32, src []byte, pitch int) {
	var last uint32
	for _, offset := range offsets {
		last = max(last, uint32(offset))
	}
	require(int(last)+TransposeRows <= len(dst) && pitch >= 0 && (TransposeRows-1)*pitch+len(offsets) <= len(src))
	whole := len(offsets) &^ (TransposeRows - 1)
	if whole > 0 {
		active.transpose(dst, offsets[:whole], src, pitch)
	}
	transposePlain(dst, offsets[whole:], src[whole:], pitch)
}

func transposePlain(dst []byte, offsets []int32, src []byte, pitch int) {
	for i, offset := range offsets {
		column := dst[offset:][:TransposeRows]
		for row := range column {
			column[row] = src[row*pitch+i]
		}
	}
}
