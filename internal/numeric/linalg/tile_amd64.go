package linalg

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F
)

// tile8 is tilesPlain for 8 columns.
//
//go:noescape
func tile8(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)

// tile16 is tilesPlain for 16 columns. It rounds exactly as tile8 does.
//
//go:noescape
func tile16(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)

func tiles(depth, cols int, a []float64, aRow, aCol int, b []float64, bRow int, c []float64, cRow int) {
	if !hasAVX2 {
		tilesPlain(depth, cols, a, aRow, aCol, b, bRow, c, cRow)
		return
	}
	// The assembly checks no bounds.
	_, _, _ = a[(tileRows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+cols-1], c[(tileRows-1)*cRow+cols-1]
	j := 0
	for ; hasAVX512 && j+2*tileCols <= cols; j += 2 * tileCols {
		tile16(depth, &a[0], aRow, aCol, &b[j], bRow, &c[j], cRow)
	}
	for ; j < cols; j += tileCols {
		tile8(depth, &a[0], aRow, aCol, &b[j], bRow, &c[j], cRow)
	}
}

//go:noescape
func dotsAVX2(depth int, a *float64, aRow int, b *float64, sums *[dotRows][2]float64)

func dots(depth int, a strided, b []float64) (sums [dotRows][2]float64) {
	if !hasAVX2 {
		return dotsPlain(depth, a, b)
	}
	_, _ = a.data[(dotRows-1)*a.row+depth-1], b[2*depth-1]
	dotsAVX2(depth, &a.data[0], a.row, &b[0], &sums)
	return sums
}

// pair16 is tile8 for two rows and pairCols columns.
//
//go:noescape
func pair16(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)

// addPairs adds as many pairs of a few rows as it has a kernel for, and counts those rows.
func addPairs(rows, cols, depth int, a, b, c strided) (done int) {
	for ; hasAVX2 && rows <= thinnest && cols%pairCols == 0 && done+2 <= rows; done += 2 {
		_, _, _ = a.from(done+1, depth-1).data[0], b.from(depth-1, cols-1).data[0], c.from(done+1, cols-1).data[0]
		for j := 0; j < cols; j += pairCols {
			pair16(depth, &a.data[done*a.row], a.row, a.col, &b.data[j], b.row, &c.data[done*c.row+j], c.row)
		}
	}
	return done
}
