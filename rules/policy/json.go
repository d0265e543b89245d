package policy

import (
	"regexp"
	"sort"
	"strconv"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// The quoted text after "invalid literal" is left out: it may be a secret that lacks its quotes.
var jsonMistake = regexp.MustCompile(`^hujson: line (\d+), column \d+: ([^:]*)`)

// parseJSON reads JSON, with or without comments and trailing commas, into the nodes that YAML gives.
func parseJSON(text string) (*yaml.Node, error) {
	value, err := hujson.Parse([]byte(text))
	if err != nil {
		if match := jsonMistake.FindStringSubmatch(err.Error()); match != nil {
			line, _ := strconv.Atoi(match[1])
			return nil, &syntaxError{line, match[2]}
		}
		return nil, err
	}
	var breaks lineBreaks
	for offset := range len(text) {
		if text[offset] == '\n' {
			breaks = append(breaks, offset)
		}
	}
	return breaks.node(value), nil
}

// lineBreaks holds the offset of each newline.
type lineBreaks []int

func (b lineBreaks) node(value hujson.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: 1 + sort.SearchInts(b, value.StartOffset)}
	switch content := value.Value.(type) {
	case *hujson.Object:
		node.Kind = yaml.MappingNode
		for _, member := range content.Members {
			node.Content = append(node.Content, b.node(member.Name), b.node(member.Value))
		}
	case *hujson.Array:
		node.Kind = yaml.SequenceNode
		for _, element := range content.Elements {
			node.Content = append(node.Content, b.node(element))
		}
	case hujson.Literal:
		node.Value = string(content) // YAML spells numbers, booleans and null as JSON does
		if content.Kind() == '"' {
			node.Tag, node.Value = "!!str", content.String()
		}
	}
	return node
}
