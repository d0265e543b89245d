package source

import (
	"strings"

	"crosscheck/internal/finding"
)

// Hole stands, in the Text of a Value that is not Known, for a part that only running the program
// would give. It is a private-use character, so a manifest with holes still parses as YAML.
const Hole = "\uE000"

// Unknown is a Value of which nothing is known.
func Unknown() Value { return Value{Text: Hole} }

// Partial is text that may have holes.
func Partial(text string) Value { return Value{Text: text, Known: !strings.Contains(text, Hole)} }

// Pattern is the text with a Hole for each unknown part.
func (v Value) Pattern() string {
	if !v.Known && v.Text == "" {
		return Hole
	}
	return v.Text
}

// Settled drops the text of a partly known value, as a Call wants it.
func (v Value) Settled() Value {
	if !v.Known {
		v.Text = ""
	}
	return v
}

// Concat joins values. The result keeps an Env only if that variable is all there is to it.
func Concat(parts ...Value) Value {
	var text strings.Builder
	var last Value
	count := 0
	for _, part := range parts {
		if part.Pattern() != "" || len(parts) == 1 {
			text.WriteString(part.Pattern())
			last = part
			count++
		}
	}
	if text.Len() > maxValue {
		return Unknown()
	}
	joined := Partial(text.String())
	if count == 1 {
		joined.Env = last.Env
	}
	return joined
}

// maxValue stops a program that doubles a string in a loop from exhausting memory.
const maxValue = 256 << 10

// Literals makes a known Value of each text.
func Literals(texts ...string) []Value {
	values := make([]Value, len(texts))
	for i, text := range texts {
		values[i] = Literal(text)
	}
	return values
}

// Patterns is the Pattern of each value.
func Patterns(values []Value) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = value.Pattern()
	}
	return texts
}

// Process is a command that a container or a script starts.
type Process struct {
	finding.Position
	// Args start with the command's name.
	Args  []Value
	Env   map[string]Value
	Dir   string
	Stdin Value
	// ReadFile gives the text of a file that the process can see. It may be nil.
	ReadFile func(name string) (Value, bool)
	// Confidence and When apply to every Call of the process.
	Confidence finding.Severity
	When       string
}

// Add takes in another part of the same program, whose calls are at most as certain as limit.
func (b *Behavior) Add(part *Behavior, limit finding.Severity) {
	for _, call := range part.Calls {
		call.Confidence = min(call.Confidence, limit)
		b.Calls = append(b.Calls, call)
	}
	b.EnvReads = append(b.EnvReads, part.EnvReads...)
	b.Unresolved = append(b.Unresolved, part.Unresolved...)
	b.EnvOpen = b.EnvOpen || part.EnvOpen
}
