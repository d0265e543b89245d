// Package suggest finds the known word that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxLength keeps a hostile word from costing quadratic time.
const maxLength = 200

// Distance counts the edits between two words, whatever their letter case.
func Distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), maxLength)]), strings.ToLower(b[:min(len(b), maxLength)]))
}

// Nearest returns the known word with the fewest edits, however many; the first wins a tie.
func Nearest(word string, known []string) string {
	nearest, least := "", 0
	for _, candidate := range known {
		if distance := Distance(word, candidate); nearest == "" || distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Typo returns the nearest known word if it is near enough to be a slip: one edit in a short
// word, two in a longer one.
func Typo(word string, known []string) (string, bool) {
	nearest := Nearest(word, known)
	allowed := 1
	if len(word) > 5 {
		allowed = 2
	}
	return nearest, nearest != "" && Distance(word, nearest) <= allowed
}

// Unknown is the error for a word that is not among the known ones, such as an unknown "rule".
func Unknown(kind, word string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q", kind, word)
	}
	return fmt.Errorf("unknown %s %q; the nearest known one is %q", kind, word, Nearest(word, known))
}
