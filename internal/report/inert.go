// Package report writes a review for people and for programs: text, Markdown, JSON and SARIF.
// Whatever a pull request wrote stays text in each of them.
package report

import (
	"regexp"
	"strings"
	"unicode"
)

// Printable replaces what could steer a terminal or reorder a line: control characters and
// direction marks. Newlines and tabs are kept.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func oneLine(text string) string { return Printable(strings.Join(strings.Fields(text), " ")) }

// span is a run of prose, either words or code.
type span struct {
	text string
	code bool
}

// spans splits prose at its backticks. One left over is an ordinary character.
func spans(prose string) []span {
	var all []span
	for rest := oneLine(prose); rest != ""; {
		words, after, _ := strings.Cut(rest, "`")
		code, tail, closed := strings.Cut(after, "`")
		if !closed {
			return append(all, span{text: rest})
		}
		all, rest = append(all, span{text: words}, span{text: code, code: true}), tail
	}
	return all
}

// Plain is prose on one line without its backticks, for places that take no Markdown.
func Plain(prose string) string {
	var text strings.Builder
	for _, span := range spans(prose) {
		text.WriteString(span.text)
	}
	return text.String()
}

// InertTitle is prose for an issue's title, which takes no Markdown but may take a mention.
func InertTitle(prose string) string { return strings.ReplaceAll(Plain(prose), "@", "@"+joiner) }

// joiner is invisible, and keeps a forge from seeing a mention, an address, an emoji or a marker.
const joiner = "\u2060"

var (
	wordEscaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`+joiner, "]", `\]`, "~", `\~`, "|", `\|`, "$", `\$`,
		"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@"+joiner,
	)
	linkStart  = regexp.MustCompile(`(?i)(:|\bwww)(\S)`)
	blockStart = regexp.MustCompile(`^(\d*)([#+=.)-])`)
	markerText = strings.NewReplacer("<!--", "<"+joiner+"!--")
)

func escapeWords(words string) string {
	return linkStart.ReplaceAllString(wordEscaper.Replace(words), "${1}"+joiner+"${2}")
}

func codeSpan(code string) string {
	return "`" + markerText.Replace(strings.ReplaceAll(oneLine(code), "`", "'")) + "`"
}

// Inert turns prose into Markdown in which code stays code and all the rest is literal text.
func Inert(prose string) string { return inertLinked(prose, nil) }

// inertLinked also links each piece of code that has an address.
func inertLinked(prose string, addresses map[string]string) string {
	var text strings.Builder
	afterCode := false
	for _, span := range spans(prose) {
		switch {
		case strings.TrimSpace(span.text) == "" && span.code, span.text == "":
			continue
		case !span.code:
			text.WriteString(escapeWords(span.text))
		case afterCode:
			// Two backticks side by side would open a span of another length.
			text.WriteString(" ")
			fallthrough
		default:
			// After "!" a link is an image, and after a word the backtick can be read as part of an address.
			if before := text.String(); before != "" && !strings.HasSuffix(before, " ") && !strings.HasSuffix(before, "(") {
				text.WriteString(joiner)
			}
			text.WriteString(link(codeSpan(span.text), addresses[span.text]))
		}
		afterCode = span.code
	}
	markdown := strings.TrimSpace(text.String())
	if startsWithReference.MatchString(markdown) {
		return markdown
	}
	return blockStart.ReplaceAllString(markdown, `${1}\${2}`)
}

var (
	startsWithReference = regexp.MustCompile(`^#\d`)
	addressEscaper      = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "|", "%7C", "<", "%3C", ">", "%3E", "`", "%60", `\`, "%5C")
)

func link(markdown, address string) string {
	if address == "" {
		return markdown
	}
	return "[" + markdown + "](" + addressEscaper.Replace(oneLine(address)) + ")"
}

// cell makes Markdown safe in a table, where a bar ends the cell even inside code.
func cell(markdown string) string {
	parts := strings.Split(markdown, "|")
	for i, part := range parts[:len(parts)-1] {
		if trailing := len(part) - len(strings.TrimRight(part, `\`)); trailing%2 == 0 {
			parts[i] += `\`
		}
	}
	return strings.Join(parts, "|")
}

var (
	backticks    = regexp.MustCompile("`+")
	languageName = regexp.MustCompile(`^\w*`)
)

// fence shows text as a block that nothing in it can close.
func fence(language, text string) string {
	length := 3
	for _, run := range backticks.FindAllString(text, -1) {
		length = max(length, len(run)+1)
	}
	mark := strings.Repeat("`", length)
	return mark + languageName.FindString(language) + "\n" + verbatim(strings.TrimRight(text, "\n")) + "\n" + mark
}

func verbatim(text string) string { return markerText.Replace(Printable(text)) }
