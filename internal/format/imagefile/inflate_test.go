package imagefile

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

// deflated has bytes of very unequal frequency, with matches at every kind of offset.
func deflated(t testing.TB, random *rand.Rand, size, level int) (plain, packed []byte) {
	for len(plain) < size {
		plain = append(plain, byte(3*random.ExpFloat64()*random.ExpFloat64()))
		offset := 1 + random.IntN(min(len(plain), 1<<random.IntN(16)))
		if random.IntN(50) == 0 {
			for range random.IntN(300) {
				plain = append(plain, plain[len(plain)-offset])
			}
		}
	}
	var file bytes.Buffer
	w, err := flate.NewWriter(&file, level)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(plain) // a buffer takes every write
	_ = w.Close()
	return plain, file.Bytes()
}

func TestInflateUndoesEveryLevel(t *testing.T) {
	random, z := rand.New(rand.NewPCG(1, 2)), new(inflater)
	for level := flate.HuffmanOnly; level <= flate.BestCompression; level++ {
		for _, size := range []int{1, 30, 1000, 200_000} {
			plain, packed := deflated(t, random, size, level)
			z.input = bytes.Clone(packed)
			if got, err := z.inflate(len(plain)); err != nil || !bytes.Equal(got, plain) {
				t.Fatalf("%d bytes at level %d differ (%v)", size, level, err)
			}
			for _, short := range [][]byte{packed, packed[:len(packed)/2]} {
				z.input = bytes.Clone(short)
				if _, err := z.inflate(len(plain) + 1); err == nil {
					t.Fatalf("%d bytes at level %d give one more", size, level)
				}
			}
		}
	}
}

// FuzzInflate demands the standard library's bytes, as far as that can read.
func FuzzInflate(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for i, level := range []int{flate.NoCompression, flate.BestCompression, flate.HuffmanOnly, flate.BestCompression} {
		_, packed := deflated(f, random, 20<<(2*i), level)
		f.Add(packed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		want, _ := io.ReadAll(flate.NewReader(bytes.NewReader(data)))
		// In a PNG file a checksum follows, which a look for two literals may reach into.
		z := &inflater{input: slices.Concat(data, make([]byte, 4))}
		if got, err := z.inflate(len(want)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes differ (%v)", len(want), err)
		}
		z.input = bytes.Clone(data)
		_, _ = z.inflate(len(want) + 1000) // and what it cannot read must not panic
	})
}
