// Package spelling finds the word that was likely meant.
package spelling

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longest = 100 // bytes; a longer text is no slip of the hand

// Nearest returns the other word that is a slip or two away from word, or "" if there is none. Of two that are equally
// near it returns the first in sorted order.
func Nearest(word string, words []string) string {
	best, least := "", 2
	if len(word) > 7 {
		least = 3
	}
	for _, other := range slices.Sorted(slices.Values(words)) {
		if other == word || len(word) < 3 || len(word) > longest {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(other)); d < least {
			best, least = other, d
		}
	}
	return best
}

// Hint returns the question to append to a message about word, or "" if no word is near.
func Hint(word string, words []string) string {
	if near := Nearest(word, words); near != "" {
		return fmt.Sprintf(": did you mean %q?", near)
	}
	return ""
}

// distance counts the letters to add, drop or change. Two that have changed places are one slip.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return d
}
