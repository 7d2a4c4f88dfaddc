package stages

import (
	"slices"
	"testing"
)

// Without these, a misspelt column would be found only after the sweep has run.
func TestTheMainKindsKnowTheirColumns(t *testing.T) {
	want := map[string]string{"simulate": "pairs", "learn": "map_error", "uncertainty": "iou", "evaluate": "rmse_high"}
	for _, kind := range Kinds {
		if column := want[kind.Name]; column != "" && !slices.Contains(kind.Columns(), column) {
			t.Errorf("%s lists %q, without %s", kind.Name, kind.Columns(), column)
		}
	}
}
