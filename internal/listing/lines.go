package listing

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube"
)

// line is one line of an object as YAML, and where it comes from.
type line struct {
	Text string `json:"text"`
	place
}

// secretName matches the keys and variables whose values are taken for credentials.
var secretName = regexp.MustCompile(`(?i)(password|passwd|token|secret|credentials?|(api|access|private|secret)[-_]?key)$`)

// plainWord matches texts that read the same without quotes. Shorter ones may be yes, no or true.
var plainWord = regexp.MustCompile(`^[A-Za-z/][\w./-]{5,}$`)

const hidden = "(hidden)"

type printer struct{ lines []line }

// linesOf prints an object with one field on each line, duplicate keys included.
func linesOf(object *kube.Object) []line {
	p := &printer{}
	for key, field := range object.Root().Entries() {
		p.field(field, "", key+":", object.Kind == "Secret" && (key == "data" || key == "stringData"))
	}
	return p.lines
}

func (p *printer) field(field kube.Field, indent, label string, isSecret bool) {
	add := func(text string) {
		p.lines = append(p.lines, line{strings.TrimRight(indent+label+" "+text, " "), placeOf(field.Position())})
	}
	switch {
	case len(field.Node.Content) == 0:
		add(scalarText(field.Node, isSecret))
		return
	case label == "-" && field.Node.Kind == yaml.MappingNode:
		// The item's first key shares the line of its dash.
		first := len(p.lines)
		defer func() { p.lines[first].Text = indent + "- " + strings.TrimLeft(p.lines[first].Text, " ") }()
	default:
		add("")
	}
	for _, item := range field.Items() {
		p.field(item, indent+"  ", "-", isSecret)
	}
	for key, value := range field.Entries() {
		name := key
		if key == "value" {
			name = field.Get("name").Text()
		}
		p.field(value, indent+"  ", key+":", isSecret || value.Text() != "" && secretName.MatchString(name))
	}
}

func scalarText(node *yaml.Node, isSecret bool) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "{}"
	case node.Kind == yaml.SequenceNode:
		return "[]"
	case isSecret && node.ShortTag() != "!!bool":
		return hidden
	case node.Style != 0 && !plainWord.MatchString(node.Value) || strings.Contains(node.Value, "\n"):
		return strconv.Quote(node.Value)
	}
	return node.Value
}
