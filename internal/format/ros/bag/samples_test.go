package bag

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/format/ros/bagtest"
	"example.com/diffeolab/internal/format/sampledata"
)

// expectedRecord is a record as the MCAP conformance suite describes it.
type expectedRecord struct {
	Type   string
	Fields [][2]json.RawMessage
}

// field returns a text or number, or the bytes that a list of numbers stands for.
func (r expectedRecord) field(name string) string {
	for _, pair := range r.Fields {
		if string(pair[0]) != `"`+name+`"` {
			continue
		}
		var list []json.Number
		if json.Unmarshal(pair[1], &list) != nil {
			return strings.Trim(string(pair[1]), `"`)
		}
		var data []byte
		for _, number := range list {
			value, _ := number.Int64()
			data = append(data, byte(value))
		}
		return string(data)
	}
	return ""
}

func TestMCAPConformance(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(sampledata.Path(t, "mcap-conformance"), "*", "*.mcap"))
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		var expected struct{ Records []expectedRecord }
		if err := json.Unmarshal(bagtest.Load(t, strings.TrimSuffix(path, "mcap")+"json"), &expected); err != nil {
			t.Fatal(err)
		}
		schemas, channels := map[string]Topic{}, map[string]Topic{}
		var want, got []string
		for _, r := range expected.Records {
			switch r.Type {
			case "Schema":
				schemas[r.field("id")] = Topic{Type: r.field("name"), Language: r.field("encoding"), Definition: r.field("data")}
			case "Channel":
				topic := schemas[r.field("schema_id")]
				topic.Name, topic.Encoding = r.field("topic"), r.field("message_encoding")
				channels[r.field("id")] = topic
			case "Message":
				want = append(want, fmt.Sprintf("%q %s %q", channels[r.field("channel_id")], r.field("log_time"), r.field("data")))
			}
		}
		messages, b, err := readAll(t, path)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range messages {
			got = append(got, fmt.Sprintf("%q %d %q", *m.topic, m.time, m.data))
		}
		if !slices.Equal(got, want) || len(b.Topics) != len(channels) || len(b.Losses) > 0 {
			t.Errorf("%s:\n got %v, losses %v\nwant %v", path, got, b.Losses, want)
		}
	}
	t.Logf("%d cases", len(paths))
}

// The counts are those of `rosbag info` and of each bag's metadata.yaml.
func TestSampleCounts(t *testing.T) {
	for name, want := range map[string]int{
		"ros1/turtlesim/example.bag": 8647, "ros1/turtlesim/example-bz2.bag": 8647, "ros1/turtlesim/example-lz4.bag": 8647,
		"ros1/turtlesim/example-unsorted-chunks.bag": 3, "ros1/turtlesim/no-messages.bag": 0,
		"ros2/rosbag2/mcap/wbag": 6074, "ros2/rosbag2/sqlite3/wbag": 6074, "ros2/rosbag2/mcap/talker": 20, "ros2/rosbag2/sqlite3/talker": 20,
		"ros2/all-types/test_bag_mcap": 188, "ros2/all-types/test_bag_sqlite3": 188,
	} {
		if got, b, err := readAll(t, sampledata.Path(t, name)); err != nil || len(got) != want || len(b.Losses) > 0 {
			t.Errorf("%s: %d messages, want %d; %v", name, len(got), want, err)
		}
	}
}
