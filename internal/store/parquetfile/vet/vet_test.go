package vet

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestAHugeLengthAnywhereAllocatesLittle(t *testing.T) {
	type row struct {
		Name   string    `parquet:"name,dict"`
		Values []float64 `parquet:"values,list"`
	}
	var sound bytes.Buffer
	if err := parquet.Write(&sound, []row{{"a", []float64{1, 2}}, {"b", nil}}); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "table.parquet")
	read := func(data []byte) (err error) {
		defer Recover(path, &err)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := File(path); err != nil {
			return err
		}
		_, err = parquet.Read[row](bytes.NewReader(data), int64(len(data)))
		return err
	}
	if err := read(sound.Bytes()); err != nil {
		t.Fatal(err)
	}
	for at := range sound.Len() {
		damaged := bytes.Clone(sound.Bytes())
		copy(damaged[at:], "\xfc\xff\xff\xff\x07") // a long list, string or size
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_ = read(damaged)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<20 {
			t.Fatalf("damage at byte %d took %d MiB", at, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}
