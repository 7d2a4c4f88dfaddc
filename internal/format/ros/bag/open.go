package bag

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"go.yaml.in/yaml/v3"

	"example.com/diffeolab/internal/naming"
)

const metadataName = "metadata.yaml"

// listing is the files of a recording, with what its metadata promises.
type listing struct {
	files    []string
	messages int
	losses   []string
}

// subject names a file in a note. A lone file's name is left out, since results do not depend on it.
func (l listing) subject(i int) string {
	if len(l.files) == 1 {
		return "The bag"
	}
	return filepath.Base(l.files[i])
}

// Container is a kind of bag file, by its usual extension.
type Container string

// The containers.
const (
	ROS1   Container = ".bag"
	MCAP   Container = ".mcap"
	SQLite Container = ".db3"
)

// Detect returns the container of a bag file, or of the first one in a folder, or else "".
func Detect(path string) Container {
	if files, err := bagFiles(path); err == nil && len(files) > 0 {
		path = files[0]
	}
	switch start, _ := leadingBytes(path); { // Open reports an unreadable file
	case bytes.HasPrefix(start, []byte(ros1Prefix)):
		return ROS1
	case bytes.HasPrefix(start, []byte(mcapMagic)):
		return MCAP
	case bytes.HasPrefix(start, []byte(sqliteMagic)):
		return SQLite
	}
	return containerByName(path)
}

func containerByName(name string) Container {
	name = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".zstd"), ".active")
	if c := Container(filepath.Ext(name)); c == ROS1 || c == MCAP || c == SQLite {
		return c
	}
	return ""
}

// bagFiles lists a folder's bag files, leaving out a compressed one whose plain copy is there too.
func bagFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries { // sorted, so a plain copy comes first
		name := filepath.Join(folder, entry.Name())
		hidden := strings.HasPrefix(entry.Name(), ".")
		if !entry.IsDir() && !hidden && containerByName(name) != "" && !slices.Contains(files, strings.TrimSuffix(name, ".zstd")) {
			files = append(files, name)
		}
	}
	slices.SortFunc(files, naming.CompareNatural)
	return files, nil
}

func list(name string) (listing, error) {
	info, err := os.Stat(name)
	if err != nil {
		return listing{}, err
	}
	if !info.IsDir() {
		return listing{files: []string{name}}, nil
	}
	l, err := listFromMetadata(name)
	if err == nil && len(l.files) == 0 {
		// rosbag2 writes its metadata last, so a crash leaves none.
		l.files, err = bagFiles(name)
	}
	if err == nil && len(l.files) == 0 {
		err = fmt.Errorf("%s holds no .bag, .mcap or .db3 file", name)
	}
	return l, err
}

func listFromMetadata(folder string) (listing, error) {
	name := filepath.Join(folder, metadataName)
	text, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return listing{}, nil
	} else if err != nil {
		return listing{}, err
	}
	var metadata struct {
		Bag struct {
			Files    []string `yaml:"relative_file_paths"`
			Messages int      `yaml:"message_count"`
		} `yaml:"rosbag2_bagfile_information"`
	}
	if err := yaml.Unmarshal(text, &metadata); err != nil {
		return listing{}, fmt.Errorf("%s: %w", name, err)
	}
	l := listing{messages: metadata.Bag.Messages}
	for _, listed := range metadata.Bag.Files {
		// Old versions put the folder's name in front.
		base := path.Base(strings.ReplaceAll(listed, `\`, "/"))
		file := filepath.Join(folder, base)
		if _, err := os.Stat(file); err != nil {
			file = strings.TrimSuffix(file, ".zstd")
		}
		if _, err := os.Stat(file); err != nil {
			l.losses = append(l.losses, fmt.Sprintf("%s lists %s, which is missing.", metadataName, base))
		} else if !slices.Contains(l.files, file) {
			l.files = append(l.files, file)
		}
	}
	if len(l.files) == 0 { // the files were renamed
		l.losses = nil
	}
	return l, nil
}

// leadingBytes returns enough of a file to recognise it.
func leadingBytes(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	start, err := io.ReadAll(io.LimitReader(f, sqliteHeaderSize))
	return start, errors.Join(err, f.Close())
}

func (b *Bag) openPart(name string) (part, error) {
	start, err := leadingBytes(name)
	if err == nil && bytes.HasPrefix(start, zstdMagic) {
		if name, err = b.decompressFile(name); err == nil {
			start, err = leadingBytes(name)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(start, []byte(ros1Magic)):
		return openRecordFile(name, ros1Layout, newROS1Parser, &b.chunks)
	case bytes.HasPrefix(start, []byte(mcapMagic)):
		return openRecordFile(name, mcapLayout, newMCAPParser, &b.chunks)
	case bytes.HasPrefix(start, []byte(sqliteMagic)):
		return b.openSQLite(name, start)
	case bytes.HasPrefix(start, []byte(ros1Prefix)), bytes.HasPrefix(start, []byte("#ROSRECORD")):
		return nil, errors.New("only version 2.0 of the ROS 1 bag format is read; `rosbag fix` upgrades older bags")
	case len(start) < len(sqliteMagic) && len(b.listing.files) > 1:
		return emptyPart{}, nil
	case len(start) == 0:
		return nil, errors.New("the file is empty")
	}
	return nil, errors.New("byte 0: not the start of a ROS 1 bag, an MCAP file or an SQLite database")
}

// decompressFile undoes rosbag2's compression of a whole file, as far as the file goes.
func (b *Bag) decompressFile(name string) (plain string, err error) {
	f, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	decoder, err := zstd.NewReader(f, zstd.WithDecoderMaxMemory(MaxRecord))
	if err != nil {
		return "", err
	}
	defer decoder.Close()
	plain, written, err := b.stash("", decoder)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return plain, nil // the container inside is cut off too, and says so
	} else if err != nil {
		return "", fmt.Errorf("decompressing, after byte %d of the content: %w", written, err)
	}
	return plain, nil
}

// stash copies content into the bag's temporary folder, under the current part's name plus suffix.
func (b *Bag) stash(suffix string, content io.Reader) (name string, written int64, err error) {
	if b.scratch == "" {
		if b.scratch, err = os.MkdirTemp("", "diffeolab-bag-"); err != nil {
			return "", 0, err
		}
	}
	name = filepath.Join(b.scratch, fmt.Sprint(len(b.parts), suffix))
	f, err := os.Create(name)
	if err != nil {
		return "", 0, err
	}
	written, err = io.Copy(f, content)
	return name, written, errors.Join(err, f.Close())
}
