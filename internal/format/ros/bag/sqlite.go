package bag

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	_ "modernc.org/sqlite" // the database/sql driver
)

// rosbag2's SQLite storage: tables of topics and messages and, since ROS 2 Iron,
// of message definitions.

const (
	sqliteMagic      = "SQLite format 3\x00"
	sqliteHeaderSize = 100
)

type sqliteFile struct {
	db      *sql.DB
	missing int64 // bytes that the header counts and the file lacks
}

// openSQLite never writes to the user's files: a database that needs repair is copied first.
func (b *Bag) openSQLite(name string, header []byte) (part, error) {
	if len(header) < sqliteHeaderSize {
		return emptyPart{}, nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	page := int64(binary.BigEndian.Uint16(header[16:]))
	if page <= 1 { // the format's way to write 65536
		page = 1 << 16
	}
	whole := info.Size() - info.Size()%page
	f := &sqliteFile{missing: max(0, page*int64(binary.BigEndian.Uint32(header[28:]))-whole)}
	options := "immutable=1"
	if log, err := os.Stat(name + "-wal"); err == nil && log.Size() > 0 {
		// The latest messages of a crashed recording are still in its write-ahead log.
		if _, err := b.stashStart(name+"-wal", ".db3-wal", log.Size()); err != nil {
			return nil, err
		}
		options, f.missing = "mode=rw", 0
	}
	if options == "mode=rw" || whole < info.Size() { // SQLite would fill a partial page with zeros
		if name, err = b.stashStart(name, ".db3", whole); err != nil {
			return nil, err
		}
	}
	if f.missing > 0 {
		options += "&_pragma=writable_schema(1)" // makes SQLite accept a file shorter than its header says
	}
	if name, err = filepath.Abs(name); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(name), "/"), RawQuery: options}
	if f.db, err = sql.Open("sqlite", address.String()); err != nil {
		return nil, err
	}
	return f, nil
}

// stashStart copies the first size bytes of a file to the bag's temporary folder.
func (b *Bag) stashStart(name, suffix string, size int64) (string, error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	copied, _, err := b.stash(suffix, io.LimitReader(f, size))
	return copied, errors.Join(err, f.Close())
}

func (f *sqliteFile) close() error { return f.db.Close() }

// each runs a query and calls visit after scanning each row into columns.
func (f *sqliteFile) each(ctx context.Context, query string, visit func() error, columns ...any) error {
	rows, err := f.db.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(columns...); err == nil {
			err = visit()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

func (f *sqliteFile) readTopics(ctx context.Context, topics *topicSet) (map[int64]*Topic, error) {
	tables := map[string]bool{}
	var table string
	err := f.each(ctx, "SELECT name FROM sqlite_master WHERE type = 'table'", func() error { tables[table] = true; return nil }, &table)
	if err != nil {
		return nil, err
	}
	if !tables["topics"] || !tables["messages"] {
		return nil, errors.New("the database lacks the tables of a ROS 2 bag, topics and messages")
	}
	definitions := map[string]Topic{}
	var t Topic
	if tables["message_definitions"] {
		err := f.each(ctx, "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions",
			func() error { definitions[t.Type] = t; return nil }, &t.Type, &t.Language, &t.Definition)
		if err != nil && f.missing == 0 {
			return nil, err
		}
	}
	byID := map[int64]*Topic{}
	var id int64
	err = f.each(ctx, "SELECT id, name, type, serialization_format FROM topics ORDER BY id", func() error {
		t.Language, t.Definition = definitions[t.Type].Language, definitions[t.Type].Definition
		byID[id] = topics.intern(t)
		return nil
	}, &id, &t.Name, &t.Type, &t.Encoding)
	if f.missing > 0 && len(byID) > 0 {
		err = nil
	}
	return byID, err
}

func (f *sqliteFile) scan(ctx context.Context, topics *topicSet, visit func(Message) error) (string, error) {
	byID, err := f.readTopics(ctx, topics)
	if err != nil && f.missing > 0 {
		return "", fmt.Errorf("the file is cut off before its list of topics; its last %s are missing", humanize.Bytes(uint64(f.missing)))
	} else if err != nil {
		return "", fmt.Errorf("reading the list of topics: %w", err)
	}
	var id, topic, time int64
	var data sql.RawBytes
	err = f.each(ctx, "SELECT id, topic_id, timestamp, data FROM messages ORDER BY id", func() error {
		if byID[topic] == nil {
			return fmt.Errorf("its topic, %d, is not in the list of topics", topic)
		}
		return visit(Message{Topic: byID[topic], Time: time, At: Location{offset: id}, Head: data, whole: true})
	}, &id, &topic, &time, &data)
	switch {
	case errors.As(err, new(locatedError)) || ctx.Err() != nil:
		return "", errors.Join(err, ctx.Err())
	case f.missing > 0:
		return describeLoss(0, f.missing), nil
	case err != nil:
		return "", fmt.Errorf("at or after row %d of messages: %w", id, err)
	}
	return "", nil
}

func (f *sqliteFile) read(at Location) (data []byte, err error) {
	err = f.db.QueryRow("SELECT data FROM messages WHERE id = ?", at.offset).Scan(&data)
	return data, err
}

func (f *sqliteFile) position(at Location) string {
	return fmt.Sprintf("row %d of messages", at.offset)
}
