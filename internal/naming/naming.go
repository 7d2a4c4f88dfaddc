// Package naming compares, orders and lists the names that people type, and
// suggests the intended one for a misspelt name.
package naming

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Key is what names are compared by: it ignores letter case, spaces, underscores and Unicode form.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// IsPart reports whether name is an entry of the list or record whole, as
// "pose.x" and "pose[2]" are of "pose".
func IsPart(name, whole string) bool {
	rest, ok := strings.CutPrefix(Key(name), Key(whole))
	return ok && rest != "" && (rest[0] == '.' || rest[0] == '[')
}

// Hint ends a message about an unknown name with the likely one, or else with those there are.
func Hint(name string, known []string) string {
	if best, ok := Closest(name, known); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	if len(known) == 0 {
		return "there are none"
	}
	return "choose from " + List(known)
}

// Closest returns the known name that name most likely stands for, if any is near enough.
func Closest(name string, known []string) (best string, ok bool) {
	key := Key(name)
	// Two edits cover a swap of neighbours; longer names get more.
	const swap = 2
	least := min(max(swap, len(key)/3), len(key)-1) + 1
	for _, candidate := range known {
		other := Key(candidate)
		distance := levenshtein.ComputeDistance(key, other)
		abbreviates := strings.HasSuffix(other, "."+key) || len(key) > swap && strings.HasPrefix(other, key)
		if abbreviates {
			distance = min(distance, swap)
		}
		if distance < least {
			best, ok, least = candidate, true, distance
		}
	}
	return best, ok
}

// List quotes as many names as fit in a few lines of a message.
func List(names []string) string {
	const mostBytes = 500
	text := ""
	for i, name := range names {
		if len(text) > mostBytes {
			return fmt.Sprintf("%s and %d more", text, len(names)-i)
		} else if i > 0 {
			text += ", "
		}
		text += fmt.Sprintf("%.80q", name)
	}
	return text
}
