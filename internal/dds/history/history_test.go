package history

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"

	"example.com/diffeolab/internal/frame"
	"example.com/diffeolab/internal/store/robotlog"
)

func TestDistancesEqualSumsOverFrames(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, c := range []struct{ channels, pairs int }{{3, 1}, {3, 37}, {1, 64}, {3, 700}, {1, 1100}} {
		header := robotlog.Header{Size: frame.Size{Width: 1 + random.IntN(20), Height: 1 + random.IntN(6)}, Channels: c.channels}
		frames := make([]byte, (c.pairs+9)*header.FrameBytes())
		for i := range frames {
			frames[i] = byte(random.Uint32())
		}
		spill := filepath.Join(t.TempDir(), "spill")
		tempDir := func() (string, error) { return spill, os.Mkdir(spill, 0o777) }
		builder := Builder{Header: header, TempDir: tempDir, Frame: func(i int, pix []uint8) error {
			copy(pix, frames[i*len(pix):])
			return nil
		}}
		starts := random.Perm(c.pairs + 8)[:c.pairs]
		for _, inMemory := range []int{residentBytes, 0, residentBytes} {
			// A larger history leaves its values in the memory that this one reuses.
			if err := builder.With(t.Context(), random.Perm(c.pairs+8), func(*Pairs) error { return nil }); err != nil {
				t.Fatal(err)
			}
			pairs, err := builder.open(t.Context(), starts, inMemory)
			if err != nil {
				t.Fatal(err)
			}
			for range 20 {
				target, source, want := random.IntN(pairs.Pixels()), random.IntN(pairs.Pixels()), 0
				for _, k := range starts {
					for channel := range c.channels {
						d := int(frames[k*header.FrameBytes()+source*c.channels+channel]) - int(frames[(k+1)*header.FrameBytes()+target*c.channels+channel])
						want += max(d, -d)
					}
				}
				distance := func(p *Pairs, target, source int) uint64 {
					lists := Lists{Sources: []uint32{uint32(source)}}
					lists.End(target)
					lists.Measure(p, OnePixel)
					return lists.Costs[0].Distance()
				}
				got, swapped := distance(pairs, target, source), distance(pairs.Swapped(), source, target)
				if got != uint64(want) || swapped != got {
					t.Fatalf("%+v: distances are %d and %d, want %d", c, got, swapped, want)
				}
			}
			if err := pairs.Close(); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(spill); err == nil {
				t.Errorf("%+v: the files outlive their histories", c)
			}
		}
	}
}

func TestArrowReadsTheFiles(t *testing.T) {
	histories := bytes.Repeat([]byte("0123456"), 3*64)
	path := filepath.Join(t.TempDir(), "history.arrows")
	if err := writeFile(path, histories, 192); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := ipc.NewReader(bytes.NewReader(stored))
	if err != nil || !reader.Next() {
		t.Fatalf("no record (%v)", err)
	}
	column := reader.Record().Column(0).(*array.FixedSizeBinary)
	if column.Len() != 7 || !bytes.Equal(column.Value(6), histories[6*192:]) {
		t.Errorf("Arrow read %d rows, the last being %q", column.Len(), column.Value(column.Len()-1))
	}
}
