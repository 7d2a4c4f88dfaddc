package usertable

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/parquet-go/parquet-go"
)

const cleanTable = "time,name,pan angle\n0.5,été,1.25\n1,tilt up,-0.75\n1.5,été,1234.5\n2,b,1.125\n"

func utf16LE(text string) string {
	out := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func savedForms() map[string]string {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }
	return map[string]string{
		"clean":              cleanTable,
		"BOM and CRLF":       "\ufeff" + replace("\n", "\r\n"),
		"CR":                 replace("\n", "\r"),
		"UTF-16 with tabs":   utf16LE(replace(",", "\t")),
		"decimal commas":     replace(",", ";", ".", ","),
		"grouped by points":  replace("1234.5", "1.234,5", ",", ";", ".", ","),
		"grouped by spaces":  replace("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
		"grouped by commas":  replace("1234.5", `"1,234.5"`),
		"header":             replace("time,name,pan angle", " Time , NAME,Pan_Angle "),
		"numpy header":       "# " + cleanTable,
		"blank rows":         replace("\n1,", "\n\n  \n,,\n1,") + ",,\n\n",
		"title":              "Run 7\n\n" + cleanTable,
		"padded title":       "Run 7,,\n,,\n" + cleanTable,
		"details":            "Robot,orbit\nVersion,3\nTime,12:30\n\n" + cleanTable,
		"group names":        "when,what,\n" + cleanTable,
		"units":              replace("angle\n", "angle\n[s],,deg\n"),
		"dashes for units":   replace("angle\n", "angle\n-,-,-\n"),
		"sep line":           "sep=;\n" + replace(",", ";"),
		"fence":              "```csv\n" + cleanTable + "```\n",
		"trailing separator": replace("\n", ",\n"),
		"spaces and quotes":  replace(",tilt up,", `, "tilt up", `),
		"no-break space":     replace("tilt up", "tilt\u00a0up"),
		"decomposed":         replace("é", "e\u0301"),
		"typographic":        replace("-0.75", "−０.75"),
		"no final newline":   strings.TrimSpace(cleanTable),
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	for form, text := range savedForms() {
		for _, known := range [][]string{nil, {"time", "name"}} {
			table, err := Parse("t.csv", []byte(text), Options{Known: known})
			if err != nil {
				t.Errorf("%s: %v", form, err)
				continue
			}
			if len(table.Columns) != 3 || table.Find("pan angle") == nil || table.FindTime() == nil {
				t.Errorf("%s: columns %q", form, table.Names())
				continue
			}
			angles, err := table.Find("pan angle").Numbers()
			times, _ := table.FindTime().Times()
			got := fmt.Sprint(times, table.Find("name").Text(), angles, err)
			if want := "[500ms 1s 1.5s 2s] [été tilt up été b] [1.25 -0.75 1234.5 1.125] <nil>"; got != want {
				t.Errorf("%s: got %s", form, got)
			}
		}
	}
}

func TestHeaderlessTablesKeepEveryRowAndName(t *testing.T) {
	for _, separator := range []string{",", "   ", "\t"} {
		text := strings.ReplaceAll("1.5,000000000202,-87\n2.5,b827eb4521b4,-77\n3.5,1e3,-70\n", ",", separator)
		table, err := Parse("t", []byte(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		names, err := table.Select("2")
		if err != nil || !table.Headerless || names[0].IsNumeric() || !table.Find("column 3").IsNumeric() ||
			!slices.Equal(names[0].Text(), []string{"000000000202", "b827eb4521b4", "1e3"}) {
			t.Errorf("%q: got %q, %v", separator, table.Columns[1].Text(), err)
		}
	}
}

func TestCommentsAmongNumbersAreNoHeader(t *testing.T) {
	const rows = "1 2 3\n# a pause\n4 5 6\n7 8 9\n"
	for comments, want := range map[string]string{
		"# the path of the robot\n": "column1", "# two words\n": "column1", "# the path of the robot\n# t x y\n": "t",
	} {
		table, err := Parse("t", []byte(comments+rows), Options{})
		if err != nil || len(table.Columns) != 3 || table.Columns[0].Name != want || table.Rows() != 3 {
			t.Errorf("%q: got %+v, %v", comments, table, err)
		}
	}
}

func TestPandasHeaders(t *testing.T) {
	for text, want := range map[string]string{"0,1,2\n.5,6,7\n8,9,1\n": "0 1 2", ",0,1\n0,6,7\n1,9,1\n": "index 0 1", "t,101,102\n1,2,3\n4,5,6\n": "t 101 102"} {
		table, err := Parse("t", []byte(text), Options{})
		if err != nil || strings.Join(table.Names(), " ") != want || table.Rows() != 2 {
			t.Errorf("%q: got %+v, %v", text, table, err)
		}
	}
}

func TestMessagesNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "t.csv is empty",
		"a,b\n1,2\n3,about 4\n":    `line 3, column "b": "about 4" is not a number`,
		"a,b\n1,\"1,234\"\n3,4\n":  "decimal comma or a thousands separator",
		"b\n1,5\n2,5\n3,5\n":       "two whole numbers or one with a decimal comma",
		"a,b\n1,2\n3,4,5\n6,7\n":   "line 3 has 3 cells",
		"a,b\n1,2\n3\n6,7\n":       "line 3 has 1 cells",
		"b,b\n1,2\n":               "two columns named",
		"a,b\n1,2\nx\xe9,3\n":      "line 3: this is not UTF-8",
		"a,b\n1,2\n\"3,4\n5,6\n":   "line 3",
		"a,b\nx,2\ny,4\nTotal,6\n": "line 4 is a row of totals",
		"a,bb1\n1,2\n":             `choose from "a", "bb1"`,
	} {
		table, err := Parse("t.csv", []byte(text), Options{})
		var columns []*Column
		if err == nil {
			columns, err = table.Select("b")
		}
		if err == nil {
			_, err = columns[0].Numbers()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestACutOffRowIsLeftOutAndNoted(t *testing.T) {
	table, err := Parse("t.csv", []byte("a,b,c\n1,2,3\n4,5,6\n7,8"), Options{})
	if err != nil || table.Rows() != 2 || len(table.Notes) != 1 {
		t.Errorf("got %+v, %v", table, err)
	}
}

func TestTimes(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"time_ms\n10\n35\n":                                        25 * time.Millisecond,
		"t,x\nms,m\n10,1\n35,1\n":                                  25 * time.Millisecond,
		"t [us]\n10\n35\n":                                         25 * time.Microsecond,
		"timestamp\n1602421393803\n1602421393808\n":                5 * time.Millisecond,
		"time\n0:59.5\n1:00:00\n":                                  59*time.Minute + time.Second/2,
		"time\n2024-12-31 23:59:59.5\n2025-01-01T01:00:00+01:00\n": time.Second / 2,
	} {
		table, err := Parse("t", []byte(text), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if times, err := table.FindTime().Times(); err != nil || times[1]-times[0] != want {
			t.Errorf("%q: got %v, %v", text, times, err)
		}
	}
}

func writeSampleParquet(t testing.TB) string {
	type row struct {
		When   time.Time `parquet:"time,timestamp(microsecond)"`
		Name   *string   `parquet:"name,dict,snappy"`
		Action []float32 `parquet:"action,list"`
		Image  struct {
			Bytes []byte `parquet:"bytes"`
		} `parquet:"image"`
		Done bool `parquet:"done"`
	}
	rows := []row{{When: time.Unix(5, 0)}, {When: time.Unix(6, 5e8), Name: new("007"), Action: []float32{1.5, -2}, Done: true}}
	rows[1].Image.Bytes = []byte{1, 2}
	path := filepath.Join(t.TempDir(), "table")
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestParquet(t *testing.T) {
	table, err := Read(writeSampleParquet(t), Options{})
	if err != nil {
		t.Fatal(err)
	}
	times, _ := table.FindTime().Times()
	action, _ := table.Select("action")
	second, _ := action[1].Numbers()
	got := fmt.Sprint(table.Names(), times, table.Find("name").Text(), second, table.Find("done").Text())
	if want := "[time name action[0] action[1] image.bytes done] [5s 6.5s] [ 007] [NaN -2] [0 1]"; got != want {
		t.Errorf("got %s", got)
	}
	var blobs [][]byte
	err = table.Find("image.bytes").Blobs([]int{1}, func(_ int, data []byte) error { blobs = append(blobs, data); return nil })
	if err != nil || !reflect.DeepEqual(blobs, [][]byte{{1, 2}}) {
		t.Errorf("got %v, %v", blobs, err)
	}
}

func checkColumns(t *testing.T, table *Table) {
	for _, c := range table.Columns {
		numbers, err := c.Numbers()
		if len(c.Text()) != table.Rows() || err == nil && len(numbers) != table.Rows() {
			t.Fatalf("column %q is not %d rows long", c.Name, table.Rows())
		}
		if slices.ContainsFunc(numbers, func(v float64) bool { return math.IsInf(v, 0) }) {
			t.Fatalf("column %q holds an infinity", c.Name)
		}
		_, _ = c.Times()
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range savedForms() {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, options := range []Options{{}, {Known: []string{"time", "name"}, Ragged: true}} {
			if table, err := Parse("t", data, options); err == nil {
				checkColumns(t, table)
			}
		}
	})
}

func FuzzParquet(f *testing.F) {
	seed, err := os.ReadFile(writeSampleParquet(f))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add(seed[:len(seed)/2])
	f.Add(load(f, "testdata/types.parquet"))
	path := filepath.Join(f.TempDir(), "table")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if table, err := Read(path, Options{}); err == nil {
			checkColumns(t, table)
		}
	})
}
