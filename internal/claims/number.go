package claims

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const maxVersionLength = 100

var (
	digits = regexp.MustCompile(`\d+`)
	// versionShape splits a version into its prefix, its dotted numbers and the rest.
	versionShape = regexp.MustCompile(`^([vV]?)(\d+(?:[._]\d+)*)([\w.+!~-]*)$`)
	mutable      = regexp.MustCompile(`(?i)^[-.+]?(snapshot|dev|devel|development|next|unreleased)0?$`)
)

func splitVersion(version string) (prefix, core, rest string) {
	if parts := versionShape.FindStringSubmatch(version); parts != nil {
		return parts[1], parts[2], parts[3]
	}
	return "", "", version
}

// isVersion is false for expressions, and for 0.0.0, which stands for "set at release time".
func isVersion(text string) bool {
	_, core, _ := splitVersion(text)
	return len(text) <= maxVersionLength && strings.Trim(core, "0._") != ""
}

// IsMutable reports whether a version is one that many changes share by design: 2.0-SNAPSHOT.
func IsMutable(version string) bool {
	_, _, rest := splitVersion(version)
	return mutable.MatchString(rest)
}

// IsPlain reports whether a version has numbers and nothing after them.
func IsPlain(version string) bool {
	_, _, rest := splitVersion(version)
	return rest == ""
}

// canonical gives one spelling to numbers that tools take as equal: 007 and 7, 1_2 and 1.2.0.
func canonical(number string) string {
	parts := digits.FindAllString(number, -1)
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part, "0")
	}
	return strings.TrimRight(strings.Join(parts, "."), ".")
}

// Compare orders two versions or sequence numbers. It gives 0 when neither is known to be greater.
func Compare(a, b string) int {
	_, coreA, restA := splitVersion(a)
	_, coreB, restB := splitVersion(b)
	if order := compareNumbers(coreA, coreB); order != 0 {
		return order
	}
	// rc9 comes before rc10 to people, though not to semver.
	if digits.ReplaceAllString(restA, "0") == digits.ReplaceAllString(restB, "0") {
		return compareNumbers(restA, restB)
	}
	semverA, errA := semver.NewVersion(a)
	semverB, errB := semver.NewVersion(b)
	if errA != nil || errB != nil {
		return 0
	}
	return semverA.Compare(semverB)
}

func compareNumbers(a, b string) int {
	return slices.CompareFunc(strings.Split(canonical(a), "."), strings.Split(canonical(b), "."), func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}

// Next gives the value after from, in the style of the claim: a minor bump leads to another minor
// bump, a release candidate to the next candidate, and a number keeps its width.
func (c Claim) Next(from string) string {
	prefix, core, rest := splitVersion(from)
	if _, _, ownRest := splitVersion(c.Value); digits.MatchString(rest) && digits.MatchString(ownRest) {
		return prefix + core + raise(rest, len(rest))
	}
	if IsPlain(c.Value) {
		rest = ""
	}
	return prefix + raise(core, c.bumpedPart()) + rest
}

// bumpedPart is the index of the first number that the claim changed, or past the last.
func (c Claim) bumpedPart() int {
	before, after := digits.FindAllString(c.Previous, -1), digits.FindAllString(c.Value, -1)
	for i := range min(len(before), len(after)) {
		if before[i] != after[i] {
			return i
		}
	}
	return maxVersionLength
}

// raise adds one to a number of the text, the last if there are too few, and resets those after it.
func raise(text string, part int) string {
	part = min(part, len(digits.FindAllString(text, -1))-1)
	index := -1
	return digits.ReplaceAllStringFunc(text, func(number string) string {
		switch index++; {
		case index < part:
			return number
		case index > part:
			return "0"
		}
		value, _ := new(big.Int).SetString(number, 10)
		return fmt.Sprintf("%0*d", len(number), value.Add(value, big.NewInt(1)))
	})
}
