package bagtest

import (
	"bytes"
	"crypto/md5"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	_ "modernc.org/sqlite" // the database/sql driver
)

// Options says how messages are stored.
type Options struct {
	// Compression of chunks: "", "lz4" or "zstd". In SQLite, "zstd" compresses each message.
	Compression string
	// PerChunk is the number of messages in a chunk. For MCAP, 0 means no chunks.
	PerChunk int
}

// Compress returns data compressed by "lz4" or "zstd", or as it is.
func Compress(codec string, data []byte) []byte {
	switch codec {
	case "zstd":
		return zstd.EncodeTo(nil, data)
	case "lz4":
		var packed bytes.Buffer
		w := lz4.NewWriter(&packed)
		optionErr := w.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
		if _, err := w.Write(data); errors.Join(optionErr, err, w.Close()) != nil {
			panic("lz4 cannot write to memory")
		}
		return packed.Bytes()
	}
	return data
}

func u16(v int) []byte                 { return le.AppendUint16(nil, uint16(v)) }
func u32(v int) []byte                 { return le.AppendUint32(nil, uint32(v)) }
func u64(v int) []byte                 { return le.AppendUint64(nil, uint64(v)) }
func prefixed(data []byte) []byte      { return append(u32(len(data)), data...) }
func text(s string) []byte             { return prefixed([]byte(s)) }
func pair(key string, v []byte) []byte { return prefixed(append([]byte(key+"="), v...)) }

// topicIDs numbers topics from 1 as they appear.
type topicIDs []Topic

func (ids *topicIDs) of(topic Topic) (id int, isNew bool) {
	if i := slices.Index(*ids, topic); i >= 0 {
		return i + 1, false
	}
	*ids = append(*ids, topic)
	return len(*ids), true
}

func (t Topic) ros2() (typeName, definition string) {
	return strings.Replace(t.Type, "/", "/msg/", 1), t.Definition + ros2Header
}

func ros1Record(op byte, data []byte, fields ...[]byte) []byte {
	return slices.Concat(prefixed(slices.Concat(append(fields, pair("op", []byte{op}))...)), u32(len(data)), data)
}

func ros1Time(t time.Duration) []byte {
	return append(u32(int(t/time.Second)), u32(int(t%time.Second))...)
}

// ROS1 returns a ROS 1 bag, with its index, of the messages in the given order.
func ROS1(messages []Message, options Options) []byte {
	const magic = "#ROSBAG V2.0\n"
	var ids topicIDs
	var connections, infos []byte
	chunks := 0
	header := func(indexAt int) []byte {
		return ros1Record(3, nil, pair("index_pos", u64(indexAt)), pair("conn_count", u32(len(ids))), pair("chunk_count", u32(chunks)))
	}
	file := append([]byte(magic), header(0)...)
	codec := map[string]string{"": "none", "lz4": "lz4"}[options.Compression]
	for batch := range slices.Chunk(messages, max(1, options.PerChunk)) {
		var chunk, counts []byte
		entries := map[int][]byte{}
		first, last := batch[0].Time, batch[0].Time
		for _, m := range batch {
			id, isNew := ids.of(m.Topic)
			if isNew {
				name := pair("topic", []byte(m.Topic.Name))
				connection := ros1Record(7, slices.Concat(name, pair("type", []byte(m.Topic.Type)), pair("md5sum", fmt.Appendf(nil, "%x", md5.Sum([]byte(m.Topic.Definition)))),
					pair("message_definition", []byte(m.Topic.Definition+ros1Header))), pair("conn", u32(id)), name)
				chunk, connections = append(chunk, connection...), append(connections, connection...)
			}
			entries[id] = slices.Concat(entries[id], ros1Time(m.Time), u32(len(chunk)))
			chunk = append(chunk, ros1Record(2, m.serialise(false), pair("conn", u32(id)), pair("time", ros1Time(m.Time)))...)
			first, last = min(first, m.Time), max(last, m.Time)
		}
		at, version := len(file), pair("ver", u32(1))
		file = append(file, ros1Record(5, Compress(options.Compression, chunk), pair("compression", []byte(codec)), pair("size", u32(len(chunk))))...)
		for id := 1; id <= len(ids); id++ {
			if count := u32(len(entries[id]) / 12); entries[id] != nil {
				file = append(file, ros1Record(4, entries[id], version, pair("conn", u32(id)), pair("count", count))...)
				counts = slices.Concat(counts, u32(id), count)
			}
		}
		infos = append(infos, ros1Record(6, counts, version, pair("chunk_pos", u64(at)),
			pair("start_time", ros1Time(first)), pair("end_time", ros1Time(last)), pair("count", u32(len(entries))))...)
		chunks++
	}
	copy(file[len(magic):], header(len(file)))
	return append(append(file, connections...), infos...)
}

func mcapRecord(op byte, fields ...[]byte) []byte {
	content := slices.Concat(fields...)
	return slices.Concat([]byte{op}, u64(len(content)), content)
}

// MCAP returns an MCAP file of ROS 2 messages, with checksums and no summary.
func MCAP(messages []Message, options Options) []byte {
	const magic = "\x89MCAP0\r\n"
	file := append([]byte(magic), mcapRecord(1, text("ros2"), text("bagtest"))...)
	var ids topicIDs
	for batch := range slices.Chunk(messages, max(1, options.PerChunk)) {
		var records []byte
		for _, m := range batch {
			id, isNew := ids.of(m.Topic)
			if typeName, definition := m.Topic.ros2(); isNew {
				records = append(records, mcapRecord(3, u16(id), text(typeName), text("ros2msg"), text(definition))...)
				records = append(records, mcapRecord(4, u16(id), u16(id), text(m.Topic.Name), text("cdr"), u32(0))...)
			}
			records = append(records, mcapRecord(5, u16(id), u32(0), u64(int(m.Time)), u64(int(m.Time)), m.serialise(true))...)
		}
		if options.PerChunk > 0 {
			packed := Compress(options.Compression, records)
			records = mcapRecord(6, u64(int(batch[0].Time)), u64(int(batch[len(batch)-1].Time)), u64(len(records)),
				u32(int(crc32.ChecksumIEEE(records))), text(options.Compression), u64(len(packed)), packed)
		}
		file = append(file, records...)
	}
	return slices.Concat(file, mcapRecord(0x0F, u32(int(crc32.ChecksumIEEE(file)))), mcapRecord(2, u64(0), u64(0), u32(0)), []byte(magic))
}

// SQLite writes a ROS 2 bag as versions before Iron do, without definitions.
func SQLite(path string, messages []Message, options Options) error {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	return errors.Join(Insert(db, messages, options), db.Close())
}

// Insert makes the tables of a ROS 2 bag in an empty database, and fills them.
func Insert(db *sql.DB, messages []Message, options Options) (err error) {
	db.SetMaxOpenConns(1)
	exec := func(statement string, values ...any) {
		if err == nil {
			_, err = db.Exec(statement, values...)
		}
	}
	exec(`PRAGMA synchronous = OFF; BEGIN;
		CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL, serialization_format TEXT NOT NULL);
		CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL, data BLOB NOT NULL)`)
	var ids topicIDs
	for _, m := range messages {
		id, isNew := ids.of(m.Topic)
		if typeName, _ := m.Topic.ros2(); isNew {
			exec("INSERT INTO topics VALUES (?, ?, ?, 'cdr')", id, m.Topic.Name, typeName)
		}
		exec("INSERT INTO messages VALUES (NULL, ?, ?, ?)", id, int64(m.Time), Compress(options.Compression, m.serialise(true)))
	}
	exec("COMMIT")
	return err
}
