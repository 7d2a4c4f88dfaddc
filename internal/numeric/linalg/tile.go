package linalg

// A tile is the block of a product that fits in the vector registers.
const (
	tileRows = 6
	tileCols = 8
)

// tilesPlain is the plain twin of the assembly kernels. For i < tileRows and
// j < cols, a multiple of tileCols, it computes
//
//	c[i*cRow+j] += sum over p < depth of a[i*aRow+p*aCol] * b[p*bRow+j]
func tilesPlain(depth, cols int, a []float64, aRow, aCol int, b []float64, bRow int, c []float64, cRow int) {
	for i := 0; i < tileRows; i += 2 {
		for j := 0; j < cols; j += 4 {
			var s0, s1, s2, s3, t0, t1, t2, t3 float64
			for p := range depth {
				u, v := a[i*aRow+p*aCol], a[(i+1)*aRow+p*aCol]
				w := b[p*bRow+j:][:4]
				s0, s1, s2, s3 = s0+u*w[0], s1+u*w[1], s2+u*w[2], s3+u*w[3]
				t0, t1, t2, t3 = t0+v*w[0], t1+v*w[1], t2+v*w[2], t3+v*w[3]
			}
			s, t := c[i*cRow+j:][:4], c[(i+1)*cRow+j:][:4]
			s[0], s[1], s[2], s[3] = s[0]+s0, s[1]+s1, s[2]+s2, s[3]+s3
			t[0], t[1], t[2], t[3] = t[0]+t0, t[1]+t1, t[2]+t2, t[3]+t3
		}
	}
}
