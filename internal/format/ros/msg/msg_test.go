package msg

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
)

const definition = `# A comment = not a constant
uint8 MODE=3
string NAME = a # b
int8 small -1
float64 wide
string<=8 label "x=y"
float64[<=3] none
Empty nothing
pkg/msg/Pair[2] pairs
byte last
================================================================================
MSG: pkg/Empty
================================================================================
MSG: pkg/Pair
bool on
int16[] values
`

// The bytes are written out from the ROS 1 and CDR specifications, with "|" between fields.
var samples = []struct {
	wire      Wire
	hex, last string
}{
	{ROS1, "fe|000000000000f83f|02000000 6869|00000000|01|01000000 fdff|00|00000000|ff", "-1"},
	{CDR, "00010000|fe 00000000000000|000000000000f83f|03000000 686900 00|00000000|00|01 0000|01000000 fdff|00 00|00000000|ff", "255"},
	{CDR, "00000000|fe 00000000000000|3ff8000000000000|00000003 686900 00|00000000|00|01 0000|00000001 fffd|00 00|00000000|ff", "255"},
}

func unhex(t testing.TB, text string) []byte {
	data, err := hex.DecodeString(strings.NewReplacer("|", "", " ", "").Replace(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func describe(message Value) string {
	var text strings.Builder
	leaves := Leaves{MaxArray: 100, Named: true, Visit: func(path []byte, leaf Value) {
		if leaf.IsText() {
			fmt.Fprintf(&text, "%s=%s ", path, leaf.Text())
		} else {
			fmt.Fprintf(&text, "%s=%v ", path, leaf.Number())
		}
	}}
	leaves.Walk(message)
	return strings.TrimSpace(text.String())
}

func TestTheHeaderOfEarlyROS(t *testing.T) {
	schema, err := Parse("pkg/Old", "Header header\n====\nMSG: roslib/Header\nuint32 seq", ROS1)
	if err != nil {
		t.Fatal(err)
	}
	if message, err := new(Decoder).Decode(schema, unhex(t, "07000000")); err != nil || describe(message) != ".header.seq=7" {
		t.Errorf("got %s, %v", describe(message), err)
	}
}

func TestDecode(t *testing.T) {
	var d Decoder
	for _, sample := range samples {
		schema, err := Parse("pkg/msg/Sample", strings.ReplaceAll(definition, "\n", "\r\n"), sample.wire)
		if err != nil {
			t.Fatal(err)
		}
		data := unhex(t, sample.hex)
		message, err := d.Decode(schema, data)
		want := ".small=-2 .wide=1.5 .label=hi .pairs[0].on=1 .pairs[0].values[0]=-3 .pairs[1].on=0 .last=" + sample.last
		if got := describe(message); err != nil || got != want {
			t.Errorf("%s: got %s, %v", sample.hex, got, err)
		}
		for size := range data {
			if message, err := d.Decode(schema, data[:size]); !errors.Is(err, ErrShort) || !strings.HasPrefix(want, describe(message)) {
				t.Errorf("%s cut to %d bytes: got %s, %v", sample.hex, size, describe(message), err)
			}
		}
	}
}

func TestBadDefinitions(t *testing.T) {
	for definition, want := range map[string]string{
		"Sample self":               "contains itself",
		"Other other":               "no .msg definition of pkg/Other",
		"float64":                   "is no field",
		"int8[99999999999] numbers": "too long",
	} {
		if _, err := Parse("pkg/Sample", definition, ROS1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", definition, err)
		}
	}
}

func TestEveryBuiltinResolves(t *testing.T) {
	for name := range builtin() {
		if _, err := Parse(name, "", CDR); err != nil {
			t.Error(err)
		}
	}
}

func TestCountsAreCheckedBeforeAllocating(t *testing.T) {
	for _, fields := range []string{"string[] a", "float64[] a", "Empty[] a", "Empty[2000000000] a", "Many[1000] a"} {
		schema, err := Parse("pkg/Sample", fields+"\nMSG: pkg/Empty\nMSG: pkg/Many\nEmpty[1000] b", ROS1)
		if err != nil {
			t.Fatal(err)
		}
		var d Decoder
		if _, err := d.Decode(schema, []byte{255, 255, 255, 127}); err == nil || cap(d.values) > 10_000 {
			t.Errorf("%s: %v, with room for %d values", fields, err, cap(d.values))
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, sample := range samples {
		f.Add(definition, unhex(f, sample.hex), sample.wire == CDR)
	}
	f.Add("Header header\nwstring[] name\nint64[] position\nMSG: std_msgs/Header\ntime stamp", make([]byte, 32), false)
	f.Fuzz(func(t *testing.T, definition string, data []byte, cdr bool) {
		schema, err := Parse("pkg/Sample", definition, map[bool]Wire{false: ROS1, true: CDR}[cdr])
		if err != nil {
			return
		}
		var d Decoder
		first, _ := d.Decode(schema, data)
		want := fmt.Sprint(describe(first), first.Stamp())
		if second, _ := d.Decode(schema, data); fmt.Sprint(describe(second), second.Stamp()) != want {
			t.Error("a reused decoder gives another result")
		}
	})
}
