package finding

import (
	"fmt"
	"strings"
)

// Prose, in this program, is plain text in which backticks mark code and nothing else is markup.
// The reports escape all of it, so text from a pull request cannot become a mention or a link.

// maxCode keeps one hostile name from filling a comment.
const maxCode = 300

// Code marks a name, path or value as code in prose.
func Code(text string) string {
	text = strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ")
	if text == "" {
		text = `""`
	}
	return "`" + Truncate(text, maxCode) + "`"
}

// Codes marks each text as code and joins them as a list: `a`, `b` and `c`.
func Codes(texts ...string) string {
	marked := make([]string, len(texts))
	for i, text := range texts {
		marked[i] = Code(text)
	}
	return List(marked...)
}

// List joins items as a sentence does: a, b and c.
func List(items ...string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Count writes a number with its noun: 1 finding, 2 findings.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Truncate cuts text to at most limit characters, the last being an ellipsis.
func Truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	runes := []rune(text)
	if len(runes) <= limit {
		return text
	}
	return string(runes[:limit-1]) + "…"
}
