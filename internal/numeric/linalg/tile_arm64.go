package linalg

import "golang.org/x/sys/cpu"

// tile8 is tilesPlain for 8 columns.
//
//go:noescape
func tile8(depth int, a *float64, aRow, aCol int, b *float64, bRow int, c *float64, cRow int)

func tiles(depth, cols int, a []float64, aRow, aCol int, b []float64, bRow int, c []float64, cRow int) {
	if !cpu.ARM64.HasASIMD {
		tilesPlain(depth, cols, a, aRow, aCol, b, bRow, c, cRow)
		return
	}
	// The assembly checks no bounds.
	_, _, _ = a[(tileRows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+cols-1], c[(tileRows-1)*cRow+cols-1]
	for j := 0; j < cols; j += tileCols {
		tile8(depth, &a[0], aRow, aCol, &b[j], bRow, &c[j], cRow)
	}
}
