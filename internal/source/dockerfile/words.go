package dockerfile

import (
	"regexp"
	"strings"
)

// Variables gives the value of a build argument or variable, and whether it has one.
type Variables func(name string) (value string, isSet bool)

var reference = regexp.MustCompile(`^\$(?:(\w+)|\{(\w+)(?:(:?[-+?])((?:[^{}]|\{[^{}]*\})*)|[^}]*)\})`)

// maxWord keeps variables that double each other from exhausting memory.
const maxWord = 16 << 10

// Words splits text at blanks outside quotes, removes the quotes and expands variables.
func Words(text string, variables Variables) []string {
	var words []string
	var word strings.Builder
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && (c == ' ' || c == '\t'):
			if started {
				words = append(words, word.String())
			}
			word.Reset()
			started = false
			continue
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == quote:
			quote = 0
		case c == '\\' && quote != '\'' && i+1 < len(text):
			i++
			word.WriteByte(text[i])
		case c == '$' && quote != '\'':
			match := reference.FindStringSubmatch(text[i:])
			if match == nil {
				word.WriteByte(c)
				break
			}
			if word.Len() < maxWord {
				word.WriteString(substitute(match, variables))
			}
			i += len(match[0]) - 1
		default:
			word.WriteByte(c)
		}
		started = true
	}
	if started {
		words = append(words, word.String())
	}
	return words
}

// Expand is Words for text that is one word, whatever blanks it has.
func Expand(text string, variables Variables) string {
	return strings.Join(Words(text, variables), " ")
}

func substitute(match []string, variables Variables) string {
	value, isSet := variables(match[1] + match[2])
	op, alternative := match[3], match[4]
	if strings.HasPrefix(op, ":") {
		isSet = isSet && value != ""
	}
	switch {
	case strings.HasSuffix(op, "-") && !isSet, strings.HasSuffix(op, "+") && isSet:
		return Expand(alternative, variables)
	case strings.HasSuffix(op, "+"):
		return ""
	}
	return value
}

// Pair is one name of an ENV, ARG or LABEL.
type Pair struct {
	Name, Value string
	// HasValue is false for an ARG with no default.
	HasValue bool
}

// Pairs reads the names and values of an ENV, ARG or LABEL, in either of their forms.
func (i Instruction) Pairs(variables Variables) []Pair {
	if name, rest := cutWord(i.Text); i.Name != "ARG" && !strings.Contains(name, "=") {
		return []Pair{{name, Expand(rest, variables), true}}
	}
	var pairs []Pair
	for _, word := range Words(i.Text, variables) {
		name, value, hasValue := strings.Cut(word, "=")
		pairs = append(pairs, Pair{name, value, hasValue})
	}
	return pairs
}
