package bag

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/diffeolab/internal/format/ros/bagtest"
)

type stored struct {
	topic *Topic
	time  int64
	data  []byte
}

// readAll returns every message, having checked that Scan and Read agree on it.
func readAll(t testing.TB, path string) (messages []stored, b *Bag, err error) {
	if b, err = Open(path); err != nil {
		return nil, nil, err
	}
	defer func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	}()
	var places []Location
	err = b.Scan(t.Context(), func(m Message) error {
		data, err := b.Data(m)
		messages, places = append(messages, stored{m.Topic, m.Time, bytes.Clone(data)}), append(places, m.At)
		return err
	})
	for i := 0; i < len(places) && err == nil; i += 1 + len(places)/200 {
		var data []byte
		if data, err = b.Read(places[i]); err != nil {
			err = fmt.Errorf("%s: %w", b.Position(places[i]), err)
		} else if !bytes.Equal(data, messages[i].data) {
			t.Errorf("Read and Scan differ on message %d", i)
		}
	}
	return messages, b, err
}

// texts returns messages that each hold their own index, then padding random letters.
func texts(count, padding int) []bagtest.Message {
	random := rand.New(rand.NewPCG(1, 2))
	messages := make([]bagtest.Message, count)
	for i := range messages {
		text := fmt.Appendf(nil, "<%d>", i)
		for range padding * (i % 2) {
			text = append(text, byte('a'+random.IntN(26)))
		}
		messages[i] = bagtest.Text(fmt.Sprint("/topic", i%2), time.Duration(i+1)*time.Second, string(text)+"!")
	}
	return messages
}

// checkPrefix checks that messages are the first of texts, and whole.
func checkPrefix(t *testing.T, messages []stored) {
	t.Helper()
	for i, m := range messages {
		if m.time != int64(i+1)*1e9 || m.topic.Name != fmt.Sprint("/topic", i%2) ||
			!bytes.Contains(m.data, fmt.Appendf(nil, "<%d>", i)) || !bytes.HasSuffix(bytes.TrimRight(m.data, "\x00"), []byte("!")) {
			t.Fatalf("message %d is %s at %d: %.40q", i, m.topic.Name, m.time, m.data)
		}
	}
}

func recordFiles(messages []bagtest.Message) map[string][]byte {
	return map[string][]byte{
		"plain.bag":      bagtest.ROS1(messages, bagtest.Options{PerChunk: 3}),
		"lz4.bag":        bagtest.ROS1(messages, bagtest.Options{PerChunk: 3, Compression: "lz4"}),
		"unchunked.mcap": bagtest.MCAP(messages, bagtest.Options{}),
		"plain.mcap":     bagtest.MCAP(messages, bagtest.Options{PerChunk: 3}),
		"lz4.mcap":       bagtest.MCAP(messages, bagtest.Options{PerChunk: 3, Compression: "lz4"}),
		"zstd.mcap":      bagtest.MCAP(messages, bagtest.Options{PerChunk: 3, Compression: "zstd"}),
	}
}

func TestEveryWayOfStoring(t *testing.T) {
	messages := texts(100, 9000)
	files := recordFiles(messages)
	files["plain.db3"] = bagtest.SQLiteBytes(t, messages, bagtest.Options{})
	files["messages #1 100% é.db3"] = bagtest.SQLiteBytes(t, messages, bagtest.Options{Compression: "zstd"})
	files["file.db3.zstd"] = bagtest.Compress("zstd", files["plain.db3"])
	files["file.mcap.zstd"] = bagtest.Compress("zstd", files["plain.mcap"])
	for name, content := range files {
		path := bagtest.Save(t, name, content)
		for _, path := range []string{path, filepath.Dir(path)} {
			got, b, err := readAll(t, path)
			if err != nil || len(got) != len(messages) || len(b.Losses) > 0 || Detect(path) == "" {
				t.Fatalf("%s: %d messages, %v", name, len(got), err)
			}
			checkPrefix(t, got)
		}
	}
}

func TestCutAnywhere(t *testing.T) {
	messages := texts(9, 0)
	for name, content := range recordFiles(messages) {
		path, most := bagtest.Save(t, name, content), len(messages)
		for size := len(content) - 1; size >= len(ros1Magic); size -= 3 {
			if err := os.Truncate(path, int64(size)); err != nil {
				t.Fatal(err)
			}
			got, b, err := readAll(t, path)
			if err != nil || len(b.Losses) != 1 || len(got) > most {
				t.Fatalf("%s cut to %d bytes: %d messages after %d, %v", name, size, len(got), most, err)
			}
			checkPrefix(t, got)
			most = len(got)
			// The next message ends in its index, "!" and, in CDR, a zero.
			next := fmt.Sprintf("<%d>!%s", len(got), map[bool]string{true: "\x00"}[strings.HasSuffix(name, "mcap")])
			if !strings.Contains(name, "z") && bytes.Contains(content[:size], []byte(next)) {
				t.Fatalf("%s cut to %d bytes: message %d is complete, but was not read", name, size, len(got))
			}
			if strings.Contains(b.Losses[0], "no message was lost") && len(got) != len(messages) {
				t.Fatalf("%s cut to %d bytes has %d messages, but: %s", name, size, len(got), b.Losses[0])
			}
		}
	}
}

func TestZerosAfterAPowerCut(t *testing.T) {
	content := bagtest.MCAP(texts(9, 20), bagtest.Options{PerChunk: 3, Compression: "zstd"})
	const ending = 13 + 29 + 8 // data end, footer, magic
	for zeroed, want := range map[int]int{0: 9, 20: 6} {
		got, b, err := readAll(t, bagtest.Save(t, "a.mcap", slices.Concat(content[:len(content)-ending-zeroed], make([]byte, 50_000))))
		if err != nil || len(got) != want || !strings.Contains(b.Losses[0], "50 kB") {
			t.Errorf("%d messages, want %d; %v", len(got), want, err)
		}
	}
}

func TestAnIndexEndsWithItsEntriesWhateverItsLength(t *testing.T) {
	content := bagtest.ROS1(texts(9, 20), bagtest.Options{PerChunk: 3})
	const indexKind = "op=\x04" // the header's last field, before the data's length
	content[bytes.Index(content, []byte(indexKind))+len(indexKind)] += 16
	if got, b, err := readAll(t, bagtest.Save(t, "a.bag", content)); err != nil || len(got) != 9 || len(b.Losses) > 0 {
		t.Errorf("%d messages, %v", len(got), err)
	}
}

func TestCutSQLite(t *testing.T) {
	content := bagtest.SQLiteBytes(t, texts(200, 6000), bagtest.Options{})
	for _, share := range []float64{0.31, 0.5, 0.999} {
		got, b, err := readAll(t, bagtest.Save(t, "a.db3", content[:int(share*float64(len(content)))]))
		if err != nil || float64(len(got)) < 200*share-10 || len(b.Losses) != 1 {
			t.Fatalf("%v of the file: %d messages, %v", share, len(got), err)
		}
		checkPrefix(t, got)
	}
}

func TestWriteAheadLogIsReadAndLeftAlone(t *testing.T) {
	live := filepath.Join(t.TempDir(), "a.db3")
	db, err := sql.Open("sqlite", live+"?_pragma=journal_mode(wal)")
	if err == nil {
		err = bagtest.Insert(db, texts(10, 10), bagtest.Options{})
	}
	if err != nil {
		t.Fatal(err)
	}
	crashed, log := bagtest.Save(t, "a.db3", bagtest.Load(t, live)), bagtest.Load(t, live+"-wal")
	if err := os.WriteFile(crashed+"-wal", log, 0o644); err != nil || db.Close() != nil {
		t.Fatal(err)
	}
	if got, _, err := readAll(t, filepath.Dir(crashed)); err != nil || len(got) != 10 {
		t.Errorf("%d messages, %v", len(got), err)
	}
	if !bytes.Equal(bagtest.Load(t, crashed+"-wal"), log) {
		t.Error("the log was changed")
	}
}

func TestCorruptionNamesFileAndPosition(t *testing.T) {
	files := recordFiles(texts(9, 20))
	set := func(name, after string, value ...byte) []byte {
		content := slices.Clone(files[name])
		copy(content[bytes.Index(content, []byte(after))+len(after):], value)
		return content
	}
	for want, content := range map[string][]byte{
		"its content does not match its checksum": set("plain.mcap", "<4>", 'X'),
		"before this point does not match":        set("unchunked.mcap", "<4>", 'X'),
		"a chunk of 4294967295 bytes is over":     set("lz4.bag", "size=", 255, 255, 255, 255),
		"is not the 1000000000 bytes":             set("lz4.bag", "size=", 0x00, 0xCA, 0x9A, 0x3B),
		"unknown compression":                     set("lz4.bag", "compression=", 'x'),
		"lz4:":                                    set("lz4.bag", "<4>", 'X'),
		"which no record declares":                set("plain.bag", "conn=", 9),
		"runs past the end":                       set("plain.bag", "<0>!", 0, 0, 1),
		"is over the limit":                       set("plain.bag", "<0>!", 0, 0, 0, 0x7F),
		"not the start of":                        []byte("this is some other kind of file"),
	} {
		_, _, err := readAll(t, bagtest.Save(t, "broken", content))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "broken: ") || !strings.Contains(err.Error(), "byte ") {
			t.Errorf("want %q with a file and position, got %v", want, err)
		}
	}
}

func TestSplitFolder(t *testing.T) {
	folder, messages := t.TempDir(), texts(24, 0)
	write := func(name string, content []byte) {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	metadata := "rosbag2_bagfile_information:\n  message_count: 26\n  relative_file_paths:\n"
	for i := range 13 {
		if metadata += fmt.Sprintf("  - run/run_%d.mcap\n", i); i < 12 {
			write(fmt.Sprintf("run_%d.mcap", i), bagtest.MCAP(messages[2*i:2*i+2], bagtest.Options{}))
		}
	}
	for _, losses := range [][]string{nil, {"metadata.yaml lists run_12.mcap, which is missing.", "2 of the 26 messages that metadata.yaml lists are lost."}} {
		got, b, err := readAll(t, folder)
		if err != nil || len(got) != 24 || len(b.Topics) != 2 || !slices.Equal(b.Losses, losses) {
			t.Fatalf("%d messages, %v, %+v", len(got), err, b)
		}
		checkPrefix(t, got)
		write(metadataName, []byte(metadata))
	}
}

func fuzzFile(f *testing.F, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(seed[:len(seed)*2/3])
	}
	path := filepath.Join(f.TempDir(), "fuzzed")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, _, err := readAll(t, path); err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzROS1(f *testing.F) {
	files := recordFiles(texts(4, 5))
	fuzzFile(f, files["plain.bag"], files["lz4.bag"])
}

func FuzzMCAP(f *testing.F) {
	files := recordFiles(texts(4, 5))
	fuzzFile(f, files["unchunked.mcap"], files["plain.mcap"], files["zstd.mcap"], bagtest.Compress("zstd", files["lz4.mcap"]))
}

func FuzzSQLite(f *testing.F) {
	fuzzFile(f, bagtest.SQLiteBytes(f, texts(4, 5), bagtest.Options{Compression: "zstd"}))
}
