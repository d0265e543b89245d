package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/source"
)

// word expands a word where it is not split, as in an assignment.
func (sh *shell) word(word *syntax.Word) source.Value {
	if word == nil {
		return source.Literal("")
	}
	return sh.join(word.Parts, anyCharacter)
}

// The characters that a backslash escapes, by where it stands.
const (
	anyCharacter   = ""
	inDoubleQuotes = "$`\"\\\n"
	inDocument     = "$`\\\n"
)

func (sh *shell) join(parts []syntax.WordPart, escapes string) source.Value {
	values := make([]source.Value, len(parts))
	for i, part := range parts {
		values[i] = sh.part(part, escapes)
	}
	return source.Concat(values...)
}

func (sh *shell) part(part syntax.WordPart, escapes string) source.Value {
	switch part := part.(type) {
	case *syntax.Lit:
		return source.Partial(unescape(part.Value, escapes))
	case *syntax.SglQuoted:
		if part.Dollar {
			return source.Partial(controlCharacters.Replace(part.Value))
		}
		return source.Partial(part.Value)
	case *syntax.DblQuoted:
		return sh.join(part.Parts, inDoubleQuotes)
	case *syntax.ParamExp:
		return sh.parameter(part)
	case *syntax.CmdSubst:
		if len(part.Stmts) == 1 && part.Stmts[0].Cmd == nil { // $(< file)
			stdin := sh.stdin
			defer func() { sh.stdin = stdin }()
			sh.redirect(part.Stmts[0].Redirs)
			return trimNewlines(sh.stdin)
		}
		return trimNewlines(sh.subshell(part.Stmts).output)
	case *syntax.ProcSubst:
		name := fmt.Sprintf("/dev/fd/%d", part.Pos().Offset())
		sh.files[name] = sh.subshell(part.Stmts).output
		return source.Literal(name)
	case *syntax.ArithmExp:
		sh.arithmetic(part.X)
	}
	return source.Unknown()
}

var controlCharacters = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`, `\'`, "'", `\"`, `"`)

func trimNewlines(value source.Value) source.Value {
	value.Text = strings.TrimRight(value.Pattern(), "\n")
	return value
}

func unescape(text, escapes string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (escapes == anyCharacter || strings.IndexByte(escapes, text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

// pattern expands a word as a glob, in which quoted parts match only themselves.
func (sh *shell) pattern(word *syntax.Word) source.Value {
	if word == nil {
		return source.Literal("")
	}
	var values []source.Value
	for _, part := range word.Parts {
		value := sh.part(part, "\n")
		switch part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			value.Text = pattern.QuoteMeta(value.Text, 0)
		}
		values = append(values, value)
	}
	return source.Concat(values...)
}

func (sh *shell) document(redirect *syntax.Redirect) source.Value {
	if redirect.Hdoc == nil {
		return source.Literal("")
	}
	escapes := inDocument
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		escapes = "\x00" // A quoted delimiter leaves the text as it is.
	}
	text := sh.join(redirect.Hdoc.Parts, escapes)
	if redirect.Op == syntax.DashHdoc {
		lines := strings.Split(text.Text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\t")
		}
		text.Text = strings.Join(lines, "\n")
	}
	return text
}

// maxFields bounds the arguments of one command.
const maxFields = 1000

// fields expands words into arguments.
func (sh *shell) fields(words []*syntax.Word) []source.Value {
	var split splitter
	for _, word := range words {
		for _, part := range word.Parts {
			sh.splitPart(&split, part)
		}
		split.end()
	}
	return split.fields[:min(len(split.fields), maxFields)]
}

func (sh *shell) splitPart(split *splitter, part syntax.WordPart) {
	switch part := part.(type) {
	case *syntax.DblQuoted:
		if len(part.Parts) == 0 {
			split.add(source.Literal(""))
		}
		for _, inner := range part.Parts {
			elements, isList := sh.list(inner)
			if !isList {
				split.add(sh.part(inner, inDoubleQuotes))
			}
			for i, element := range elements {
				if i > 0 {
					split.end()
				}
				split.add(element)
			}
		}
	case *syntax.ParamExp, *syntax.CmdSubst:
		separators := " \t\n"
		if ifs, isSet := sh.variables["IFS"]; isSet && ifs.value.Known {
			separators = ifs.value.Text
		}
		split.addSplit(sh.part(part, anyCharacter), separators)
	default:
		split.add(sh.part(part, anyCharacter))
	}
}

// splitter builds fields from the parts of words.
type splitter struct {
	fields  []source.Value
	current []source.Value
}

func (s *splitter) add(value source.Value) { s.current = append(s.current, value) }

func (s *splitter) end() {
	if len(s.current) > 0 {
		s.fields = append(s.fields, source.Concat(s.current...))
		s.current = nil
	}
}

func (s *splitter) addSplit(value source.Value, separators string) {
	text := value.Pattern()
	if text != "" && !strings.ContainsAny(text, separators) {
		s.add(value)
		return
	}
	for text != "" {
		i := strings.IndexAny(text, separators)
		if i < 0 {
			s.add(source.Partial(text))
			return
		}
		if i > 0 {
			s.add(source.Partial(text[:i]))
		}
		s.end()
		text = text[i+1:]
	}
}

// arithmetic notes the variables that an expression reads and assigns. Its value stays unknown.
func (sh *shell) arithmetic(expr syntax.ArithmExpr) {
	switch expr := expr.(type) {
	case *syntax.Word:
		if name := expr.Lit(); syntax.ValidName(name) {
			sh.lookup(name, expr, guarded)
		} else {
			sh.word(expr)
		}
	case *syntax.ParenArithm:
		sh.arithmetic(expr.X)
	case *syntax.UnaryArithm:
		if expr.Op == syntax.Inc || expr.Op == syntax.Dec {
			sh.forget(expr.X)
		}
		sh.arithmetic(expr.X)
	case *syntax.BinaryArithm:
		sh.arithmetic(expr.Y)
		switch expr.Op {
		case syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn, syntax.QuoAssgn:
			sh.forget(expr.X)
		}
		sh.arithmetic(expr.X)
	}
}

func (sh *shell) forget(expr syntax.ArithmExpr) {
	if word, ok := expr.(*syntax.Word); ok && syntax.ValidName(word.Lit()) {
		sh.set(word.Lit(), source.Unknown())
	}
}
