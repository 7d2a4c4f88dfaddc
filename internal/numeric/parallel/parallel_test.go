package parallel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestEachVisitsEveryPieceOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 1000} {
		visits := make([]int, n)
		Each(n, func(i int) { visits[i]++ })
		for i, count := range visits {
			if count != 1 {
				t.Fatalf("n = %d: piece %d ran %d times", n, i, count)
			}
		}
	}
}

func TestForReportsTheLowestFailure(t *testing.T) {
	for range 100 {
		err := For(t.Context(), 100, func(i int) error {
			if i >= 40 {
				return fmt.Errorf("piece %d", i)
			}
			return nil
		})
		if err == nil || err.Error() != "piece 40" {
			t.Fatalf("got %v, want piece 40", err)
		}
	}
}

func TestForStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := For(ctx, 10, func(int) error { return errors.New("ran") })
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want cancellation", err)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if r := fmt.Sprint(recover()); !strings.Contains(r, "boom") {
			t.Fatalf("recovered %q", r)
		}
	}()
	Each(50, func(i int) {
		if i == 33 {
			panic("boom")
		}
	})
}
