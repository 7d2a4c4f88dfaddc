package embed

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/diffeolab/internal/embed/embedding"
	"example.com/diffeolab/internal/store/series"
)

func TestReadLabels(t *testing.T) {
	s := &series.Series{Samples: make([]series.Sample, 240)}
	for i := range s.Samples {
		s.Samples[i].Number = i
	}
	s.Samples[0].Number, s.Samples[5].Number = 5, 0
	read := func(text string) (*embedding.Labels, error) {
		path := filepath.Join(t.TempDir(), "labels.csv")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		return readLabels(path, s)
	}
	labels, err := read("Sample;episode;time;x;y;remark\n5;0;0,5;1,5;2;left\n9;0;0,9;;;\n7;0;0,7;3;4;by door 2\n5;0;0,5;1,5;2;again\n")
	if err != nil || !slices.Equal(labels.Rows, []int{0, 7}) || !slices.Equal(labels.Names, []string{"x", "y"}) || !slices.Equal(labels.Values.RawMatrix().Data, []float64{1.5, 2, 3, 4}) {
		t.Errorf("read %+v (error: %v)", labels, err)
	}
	for text, want := range map[string]string{
		"frame,x\n1,2\n":          `no column "sample"`,
		"sample,x\n240,2\n":       "from 0 to 239",
		"sample,x\n1.5,2\n":       "no sample",
		"sample,x\n1,2\n1,3\n":    "line 3: sample 1 already",
		"sample,x,y\n1,2,3\n2,,3": `"x" is empty`,
		"sample,episode\n1,0\n":   "no labels",
		"sample,x\n1,2 cm\n":      "line 2",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, not %q", text, err, want)
		}
	}
}
