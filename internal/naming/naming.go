// Package naming compares the names that people give to variables, keys, containers and objects.
package naming

import (
	"slices"
	"strings"
	"unicode"

	"crosscheck/internal/suggest"
)

// Words splits a name at punctuation and at camel-case humps, in lower case.
func Words(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Holds reports whether the words of part appear in name, side by side.
func Holds(name, part string) bool {
	words, wanted := Words(name), Words(part)
	for start := range words {
		if len(wanted) > 0 && startsWith(words[start:], wanted) {
			return true
		}
	}
	return false
}

// Leads reports whether name starts with the words of prefix and goes on after them.
func Leads(name, prefix string) bool {
	words, wanted := Words(name), Words(prefix)
	return len(wanted) > 0 && len(words) > len(wanted) && startsWith(words, wanted)
}

func startsWith(words, prefix []string) bool {
	return len(words) >= len(prefix) && slices.Equal(words[:len(prefix)], prefix)
}

// Misspelt reports whether two different names differ only by case, punctuation or a slip of the
// keyboard. Names that differ in their digits are members of a series, not slips.
func Misspelt(a, b string) bool {
	if a == b {
		return false
	}
	x, y := strings.Join(Words(a), ""), strings.Join(Words(b), "")
	if x == y {
		return true
	}
	if digits(x) != digits(y) || min(len(x), len(y)) < 5 || differInShortWord(Words(a), Words(b)) {
		return false
	}
	distance := suggest.Distance(x, y)
	return distance <= 1 || distance == 2 && sortedLetters(x) == sortedLetters(y)
}

// differInShortWord tells DB_HOST from DC_HOST and HTTP_PORT from HTTPS_PORT: in a short word, one
// letter is the whole meaning. Swapped letters are a slip at any length.
func differInShortWord(a, b []string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i] != b[i] && min(len(a[i]), len(b[i])) <= 4 && sortedLetters(a[i]) != sortedLetters(b[i]) {
			return true
		}
	}
	return false
}

func sortedLetters(word string) string {
	letters := []rune(word)
	slices.Sort(letters)
	return string(letters)
}

func digits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, text)
}

// Prefixed reports whether long is short with one more word in front: APP_PORT and PORT.
func Prefixed(long, short string) bool {
	words := Words(long)
	return len(words) > 1 && slices.Equal(words[1:], Words(short))
}

// Alike reports whether one name was probably meant for the other: it is misspelt, abbreviated
// (user, username), or has lost or gained up to two words (dirs_to_scan, host_dirs_to_scan).
func Alike(a, b string) bool {
	if a == b {
		return false
	}
	short, long := Words(a), Words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	if Misspelt(a, b) || abbreviated(short, long) {
		return true
	}
	extra := len(long) - len(short)
	return len(short) > 0 && extra > 0 && extra <= min(2, len(short)) && subsequence(short, long)
}

// abbreviated reports whether the names differ in one word, of which one form starts the other.
func abbreviated(a, b []string) bool {
	if len(a) != len(b) {
		return false
	}
	differences := 0
	for i := range a {
		if a[i] == b[i] {
			continue
		}
		differences++
		short, long := a[i], b[i]
		if len(short) > len(long) {
			short, long = long, short
		}
		if len(short) < 3 || short == "http" || digits(short) != digits(long) || !strings.HasPrefix(long, short) {
			return false
		}
	}
	return differences == 1
}

func subsequence(short, long []string) bool {
	for _, word := range long {
		if len(short) > 0 && short[0] == word {
			short = short[1:]
		}
	}
	return len(short) == 0
}

// Closest returns the candidate that is Alike the name and the fewest edits from it.
func Closest(name string, candidates []string) (closest string, found bool) {
	for _, candidate := range candidates {
		if Alike(name, candidate) && (!found || suggest.Distance(name, candidate) < suggest.Distance(name, closest)) {
			closest, found = candidate, true
		}
	}
	return closest, found
}
