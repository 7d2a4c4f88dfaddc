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
