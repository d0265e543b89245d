package pysyntax

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

type kind int

const (
	endOfFile kind = iota
	newline
	indent
	dedent
	word
	number
	operator
	literal
)

type token struct {
	kind kind
	text string
	line int
	// pieces are those of a literal.
	pieces []piece
}

// piece is a run of a string's text or, with tokens, a field of an f-string.
type piece struct {
	text      string
	tokens    []token
	formatted bool
}

// Error is a syntax error. It never quotes the source, which may hold a secret.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// maxNesting bounds recursion. CPython's own limits are lower.
const maxNesting = 1000

type scanner struct {
	text      string
	pos, line int
	nesting   int
}

func (s *scanner) fail(problem string) { panic(&Error{s.line, problem}) }

func (s *scanner) rest() string { return s.text[s.pos:] }

func (s *scanner) file() []token {
	tokens := make([]token, 0, len(s.text)/6)
	levels := []int{0}
	for {
		column := s.indentation()
		if s.pos < len(s.text) && s.text[s.pos] == '\n' {
			s.pos++
			s.line++
			continue
		}
		if s.pos == len(s.text) {
			column = 0
		}
		if column > levels[len(levels)-1] {
			levels, tokens = append(levels, column), append(tokens, token{kind: indent, line: s.line})
		}
		for column < levels[len(levels)-1] {
			levels, tokens = levels[:len(levels)-1], append(tokens, token{kind: dedent, line: s.line})
		}
		if column != levels[len(levels)-1] {
			s.fail("the indentation matches no outer level")
		}
		if s.pos == len(s.text) {
			return append(tokens, token{kind: endOfFile, line: s.line})
		}
		tokens = append(s.run(tokens, false), token{kind: newline, line: s.line})
	}
}

// indentation skips blanks and any comment, and gives the column that it reached.
func (s *scanner) indentation() (column int) {
	for ; s.pos < len(s.text); s.pos++ {
		switch s.text[s.pos] {
		case ' ':
			column++
		case '\t':
			column += 8 - column%8
		case '\f':
			column = 0
		case '#':
			s.skipComment()
			return column
		default:
			return column
		}
	}
	return column
}

func (s *scanner) skipComment() {
	comment, _, _ := strings.Cut(s.rest(), "\n")
	s.pos += len(comment)
}

// run scans to the end of a logical line or, in an f-string, to the end of a field's expression.
func (s *scanner) run(tokens []token, inField bool) []token {
	depth := 0
	for s.pos < len(s.text) {
		switch c := s.text[s.pos]; {
		case c == '\n' && depth == 0 && !inField:
			return tokens
		case inField && depth == 0 && (c == '}' || c == ':' || c == '!' && !strings.HasPrefix(s.rest(), "!=")):
			return tokens
		case c == '\n':
			s.pos++
			s.line++
		case c == ' ' || c == '\t' || c == '\f':
			s.pos++
		case c == '#':
			s.skipComment()
		case strings.HasPrefix(s.rest(), "\\\n"):
			s.pos += 2
			s.line++
		default:
			next := s.token()
			if next.kind == operator && strings.Contains("([{", next.text) {
				depth++
			} else if next.kind == operator && strings.Contains(")]}", next.text) {
				depth = max(depth-1, 0)
			}
			tokens = append(tokens, next)
		}
	}
	return tokens
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= utf8.RuneSelf }

var operators = strings.Fields(`**= //= >>= <<= ... -> := == != <= >= += -= *= /= %= &= |= ^= @= ** // << >>`)

func (s *scanner) token() token {
	start, c := s.pos, s.text[s.pos]
	switch {
	case isLetter(c):
		for s.pos < len(s.text) && (isLetter(s.text[s.pos]) || isDigit(s.text[s.pos])) {
			s.pos++
		}
		text := s.text[start:s.pos]
		if len(text) <= 2 && s.pos < len(s.text) && (s.text[s.pos] == '"' || s.text[s.pos] == '\'') && strings.Trim(text, "rbuftRBUFT") == "" {
			return s.literal(strings.ToLower(text))
		}
		return token{kind: word, text: text, line: s.line}
	case c == '"' || c == '\'':
		return s.literal("")
	case isDigit(c) || c == '.' && s.pos+1 < len(s.text) && isDigit(s.text[s.pos+1]):
		return s.number()
	case !strings.Contains("+-*/%@&|^~<>()[]{},:.;=!", s.text[start:start+1]):
		s.fail("unexpected character")
	}
	size := 1
	if s.pos+1 < len(s.text) && strings.IndexByte("=*/<>.", s.text[s.pos+1]) >= 0 {
		for _, op := range operators {
			if strings.HasPrefix(s.rest(), op) {
				size = len(op)
				break
			}
		}
	}
	s.pos += size
	return token{kind: operator, text: s.text[start:s.pos], line: s.line}
}

func (s *scanner) number() token {
	start := s.pos
	const afterPoint = "0123456789_jJ"
	digits := afterPoint + "."
	if len(s.rest()) > 1 && s.text[s.pos] == '0' && strings.IndexByte("xXoObB", s.text[s.pos+1]) >= 0 {
		digits, s.pos = "0123456789_abcdefABCDEF", s.pos+2
	}
	for s.pos < len(s.text) {
		rest := s.rest()
		if strings.IndexByte(digits, rest[0]) >= 0 {
			if s.pos++; rest[0] == '.' {
				digits = afterPoint
			}
		} else if len(rest) > 1 && rest[0]|0x20 == 'e' && (isDigit(rest[1]) || rest[1] == '+' || rest[1] == '-') {
			digits, s.pos = afterPoint, s.pos+2
		} else {
			break
		}
	}
	return token{kind: number, text: s.text[start:s.pos], line: s.line}
}

func (s *scanner) literal(prefix string) token {
	result := token{kind: literal, line: s.line}
	quote := s.text[s.pos : s.pos+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.rest(), triple) {
		quote = triple
	}
	s.pos += len(quote)
	raw, hasFields := strings.Contains(prefix, "r"), strings.ContainsAny(prefix, "ft")
	var text strings.Builder
	for !strings.HasPrefix(s.rest(), quote) {
		if s.pos == len(s.text) || s.text[s.pos] == '\n' && len(quote) == 1 {
			s.fail("a string is not closed")
		}
		switch c := s.text[s.pos]; {
		case c == '\\':
			s.escape(&text, raw)
		case hasFields && (strings.HasPrefix(s.rest(), "{{") || strings.HasPrefix(s.rest(), "}}")):
			text.WriteByte(c)
			s.pos += 2
		case hasFields && c == '{':
			result.pieces = append(result.pieces, piece{text: text.String()}, s.field())
			text.Reset()
		default:
			if c == '\n' {
				s.line++
			}
			text.WriteByte(c)
			s.pos++
		}
	}
	s.pos += len(quote)
	result.pieces = append(result.pieces, piece{text: text.String()})
	return result
}

func (s *scanner) escape(text *strings.Builder, raw bool) {
	rest := s.rest()
	size := min(2, len(rest))
	switch escaped := rest[1:size]; {
	case escaped == "{" || escaped == "}":
		text.WriteByte('\\')
		size = 1
	case escaped == "\n":
		if s.line++; raw {
			text.WriteString(rest[:size])
		}
	case raw:
		text.WriteString(rest[:size])
	case escaped == "'" || escaped == `"`:
		text.WriteString(escaped)
	case strings.HasPrefix(rest, `\N{`):
		size = max(strings.IndexByte(rest[:min(len(rest), 100)], '}')+1, size)
		text.WriteRune(utf8.RuneError)
	default:
		if c, _, tail, err := strconv.UnquoteChar(rest, 0); err == nil {
			text.WriteRune(c)
			size = len(rest) - len(tail)
		} else {
			text.WriteString(rest[:size])
		}
	}
	s.pos += size
}

// field scans from an f-string's { to its }.
func (s *scanner) field() piece {
	if s.nesting++; s.nesting > maxNesting {
		s.fail("too deeply nested")
	}
	s.pos++
	result := piece{tokens: s.run(nil, true)}
	if n := len(result.tokens); n > 0 && result.tokens[n-1].kind == operator && result.tokens[n-1].text == "=" {
		result.tokens, result.formatted = result.tokens[:n-1], true
	}
	result.tokens = append(result.tokens, token{kind: endOfFile, line: s.line})
	for !strings.HasPrefix(s.rest(), "}") {
		result.formatted = true
		switch {
		case s.pos == len(s.text):
			s.fail("an f-string's field is not closed")
		case s.text[s.pos] == '{':
			s.field()
		case s.text[s.pos] == '\n':
			s.line++
			s.pos++
		default:
			s.pos++
		}
	}
	s.pos++
	s.nesting--
	return result
}
