package content

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryByteCountsAndIsCopied(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	path, copyPath := filepath.Join(t.TempDir(), "file"), filepath.Join(t.TempDir(), "copy")
	seen := map[string]bool{}
	for _, size := range []int{1, chunkSize - 1, chunkSize, chunkSize + 1, 3 * chunkSize} {
		data := make([]byte, size)
		_, _ = random.Read(data)
		for _, at := range []int{0, size / 2, size - 1} {
			data[at]++
			check(t, os.WriteFile(path, data, 0o666))
			dst, err := os.Create(copyPath)
			check(t, err)
			hash, _, err := Copy(t.Context(), dst, path)
			check(t, err)
			check(t, dst.Close())
			if copied, _ := os.ReadFile(copyPath); seen[hash] || !bytes.Equal(copied, data) {
				t.Fatalf("byte %d of %d", at, size)
			}
			seen[hash] = true
		}
	}
}

func TestScanFollowsContentAlone(t *testing.T) {
	home := t.TempDir()
	root := filepath.Join(home, "log")
	frame := filepath.Join(root, "frames", "1.png")
	check(t, os.MkdirAll(filepath.Dir(frame), 0o777))
	check(t, os.MkdirAll(filepath.Join(root, "results"), 0o777))
	data := make([]byte, memoBytes)
	check(t, os.WriteFile(frame, data, 0o666))
	// Each scan is as if by a new process, after the stamps have settled enough to be remembered.
	scan := func() string {
		stamp, _ := StampOf(frame)
		time.Sleep(min(2*stamp.tick(), 50*time.Millisecond))
		scanner := Scanner{MemoDir: home, TempDir: home, Skip: []string{filepath.Join(root, "results")}}
		snapshot, err := scanner.Scan(t.Context(), root)
		check(t, err)
		return snapshot.Hash
	}
	original, past := scan(), time.Unix(1e9, 0)

	check(t, os.Chtimes(frame, past, past))
	check(t, os.WriteFile(filepath.Join(root, "results", "table.csv"), nil, 0o666))
	check(t, os.WriteFile(filepath.Join(root, ".DS_Store"), nil, 0o666))
	_ = os.Symlink(root, filepath.Join(root, "frames", "loop"))
	if scan() != original {
		t.Error("a touch, the run's own output, clutter or a loop changed the hash")
	}

	data[len(data)/2] = 1
	check(t, os.WriteFile(frame, data, 0o666))
	check(t, os.Chtimes(frame, past, past))
	edited := scan()
	if edited == original {
		t.Error("an edit with the same size and time went unseen")
	}

	check(t, os.Rename(frame, filepath.Join(root, "frames", "2.png")))
	if scan() == edited {
		t.Error("a rename within the folder went unseen")
	}
}
