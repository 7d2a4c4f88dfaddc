//go:build !amd64 && !arm64

package linalg

func tiles(depth, cols int, a []float64, aRow, aCol int, b []float64, bRow int, c []float64, cRow int) {
	tilesPlain(depth, cols, a, aRow, aCol, b, bRow, c, cRow)
}
