package prose

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

var vocabularyWord = regexp.MustCompile(`\{[a-z]+\}`)

// expand turns the notation of the phrase tables into one regular expression.
func expand(patterns ...string) string {
	pattern := "(?:" + strings.Join(patterns, "|") + ")"
	for vocabularyWord.MatchString(pattern) {
		pattern = vocabularyWord.ReplaceAllStringFunc(pattern, func(word string) string {
			entry, ok := vocabulary[strings.Trim(word, "{}")]
			if !ok {
				panic("prose: the vocabulary has no " + word)
			}
			return entry
		})
	}
	return strings.ReplaceAll(pattern, "… ", `(?:[^\s;]+ ){0,12}?`)
}

// A pattern is a regular expression in the tables' notation. Compiling them all takes longer than
// the rest of a small review, so one is compiled only for a text that has its words, in order.
type pattern struct {
	outline  func() *syntax.Regexp
	compiled func() *regexp.Regexp
}

// patterns match where any one of them does.
type patterns []pattern

// between puts each of the alternatives between a prefix and a suffix.
func between(prefix, suffix string, alternatives ...string) patterns {
	all := make(patterns, len(alternatives))
	for i, alternative := range alternatives {
		all[i] = pattern{
			outline:  sync.OnceValue(func() *syntax.Regexp { return outlineOf(alternative) }),
			compiled: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expand(prefix + "(?:" + alternative + ")" + suffix)) }),
		}
	}
	return all
}

// phrase makes patterns that start and end at the edges of words. Go's \b will not do, since
// a pattern may start or end with § or punctuation.
func phrase(alternatives ...string) patterns {
	return between(`(?:^|\b|[^\w])`, `(?:$|\b|[^\w])`, alternatives...)
}

func (p pattern) mayMatch(text string) bool { return earliestEnd(p.outline(), text, 0) >= 0 }

func (all patterns) match(text string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool { return p.mayMatch(text) && p.compiled().MatchString(text) })
}

// findAll gives the bounds of the matches from left to right, without those that overlap an earlier one.
func (all patterns) findAll(text string) [][]int {
	var found [][]int
	for _, p := range all {
		if p.mayMatch(text) {
			found = append(found, p.compiled().FindAllStringIndex(text, -1)...)
		}
	}
	slices.SortStableFunc(found, func(a, b []int) int { return a[0] - b[0] })
	var apart [][]int
	for _, at := range found {
		if len(apart) == 0 || at[0] >= apart[len(apart)-1][1] {
			apart = append(apart, at)
		}
	}
	return apart
}

// outlineOf parses a pattern with each word of the vocabulary as an empty group of that name.
func outlineOf(pattern string) *syntax.Regexp {
	pattern = vocabularyWord.ReplaceAllStringFunc(pattern, func(word string) string { return "(?P<" + strings.Trim(word, "{}") + ">)" })
	outline, err := syntax.Parse(strings.ReplaceAll(pattern, "… ", ".*"), syntax.Perl)
	if err != nil {
		panic("prose: " + err.Error())
	}
	return outline
}

var vocabularyOutlines = sync.OnceValue(func() map[string]func() *syntax.Regexp {
	outlines := map[string]func() *syntax.Regexp{}
	for word, entry := range vocabulary {
		outlines[word] = sync.OnceValue(func() *syntax.Regexp { return outlineOf(entry) })
	}
	return outlines
})

// earliestEnd is a place before which no match that starts at or after from can end, or -1 if none is possible.
func earliestEnd(outline *syntax.Regexp, text string, from int) int {
	switch outline.Op {
	case syntax.OpLiteral:
		literal := string(outline.Rune)
		if at := strings.Index(text[from:], literal); at >= 0 {
			return from + at + len(literal)
		}
		return -1
	case syntax.OpCapture:
		if outline.Name != "" {
			return earliestEnd(vocabularyOutlines()[outline.Name](), text, from)
		}
		fallthrough
	case syntax.OpConcat, syntax.OpPlus:
		for _, part := range outline.Sub {
			if from = earliestEnd(part, text, from); from < 0 {
				break
			}
		}
	case syntax.OpAlternate:
		earliest := -1
		for _, alternative := range outline.Sub {
			if end := earliestEnd(alternative, text, from); end >= 0 && (earliest < 0 || end < earliest) {
				earliest = end
			}
		}
		return earliest
	}
	return from
}
