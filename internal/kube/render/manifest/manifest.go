// Package manifest reads streams of YAML documents into nodes that are safe to walk: aliases and
// merge keys are expanded within a budget, and duplicate keys are kept.
package manifest

import (
	"errors"
	"regexp"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Document is one document of a stream.
type Document struct {
	// Offset counts the lines of the stream above the document; its nodes count from there.
	Offset int
	// Node is nil if Err is set.
	Node *yaml.Node
	Err  *Error
}

// Error is why a document cannot be read.
type Error struct {
	// Line counts within the document.
	Line    int
	Message string
	// Limit is set when the document may be valid, but is too large or too deep to expand.
	Limit bool
	// Templated is set when it looks as if another tool fills in the line before it is applied.
	Templated bool
}

// Reader parses each distinct document once: the configurations of a chart share most of theirs.
// The zero value is ready, and it is safe for concurrent use.
type Reader struct {
	parsed sync.Map
	// surplus counts the nodes beyond what documents of their size have.
	surplus atomic.Int64
}

// File reads a manifest as kubectl does. Empty documents are left out.
func (r *Reader) File(text string) []Document { return r.read(text, false) }

// Template reads a template's output as Helm does, which cuts at every line that starts with
// three dashes and ignores the indentation of a document's first line.
func (r *Reader) Template(text string) []Document { return r.read(text, true) }

func (r *Reader) read(text string, asHelm bool) []Document {
	var documents []Document
	offset := 0
	for text != "" {
		if asHelm {
			trimmed := strings.TrimLeftFunc(text, unicode.IsSpace)
			offset += strings.Count(text[:len(text)-len(trimmed)], "\n")
			text = trimmed
		}
		body, rest := cutDocument(text, asHelm)
		if document := r.parse(body); document.Node != nil || document.Err != nil {
			document.Offset = offset
			documents = append(documents, document)
		}
		offset += strings.Count(body, "\n")
		text = rest
	}
	return documents
}

func cutDocument(text string, asHelm bool) (body, rest string) {
	for at := 0; ; {
		after, isMarker := strings.CutPrefix(text[at:], "---")
		if isMarker && (asHelm || after == "" || unicode.IsSpace(rune(after[0]))) {
			return text[:at], strings.TrimLeft(after, " \t")
		}
		next := strings.Index(text[at:], "\n---")
		if next < 0 {
			return text, ""
		}
		at += next + 1
	}
}

func (r *Reader) parse(body string) Document {
	if body == "" || strings.HasPrefix(body, "%") {
		return Document{}
	}
	if known, ok := r.parsed.Load(body); ok {
		return known.(Document)
	}
	document := r.Parse(body)
	r.parsed.Store(body, document)
	return document
}

// templateMarks are the signs of Jinja, ytt, envsubst, sed and their like.
var templateMarks = regexp.MustCompile(`\{\{|\{%|<%|#@|\$[{(]?[A-Z_]{2}|[{<@%]_*[A-Z][A-Z_]+[}>@%]|__[A-Z]|%[sdv]\b|(?m)^\s*[$%]`)

// nearTemplateMark looks at a line and its neighbours. Marks elsewhere may be for the cluster,
// as in an alert rule or a script.
func nearTemplateMark(text string, line int) bool {
	lines := strings.Split(text, "\n")
	return templateMarks.MatchString(strings.Join(lines[max(0, line-2):min(len(lines), line+1)], "\n"))
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// Parse reads a single document. An empty one has neither Node nor Err.
func (r *Reader) Parse(text string) Document {
	if len(text) > maxBytes {
		return Document{Err: &Error{Line: 1, Message: errTooLong.Error(), Limit: true}}
	}
	root, message := decode(text)
	if message != "" {
		if strings.Contains(message, "exceeded max depth") {
			return Document{Err: &Error{Line: 1, Message: errTooDeep.Error(), Limit: true}}
		}
		line := firstBadLine(text, message)
		return Document{Err: &Error{Line: line, Message: message, Templated: nearTemplateMark(text, line)}}
	}
	if len(root.Content) == 0 || root.Content[0].ShortTag() == "!!null" {
		return Document{}
	}
	usual := usualNodes + len(text)/bytesPerNode
	allowed := usual + int(max(0, min(documentSurplus, readerSurplus-r.surplus.Load())))
	e := &expander{budget: allowed}
	node, err := e.expand(root.Content[0], 0, false)
	r.surplus.Add(int64(max(0, allowed-e.budget-usual)))
	if err != nil {
		return Document{Err: &Error{Line: 1, Message: err.Error(), Limit: true}}
	}
	return Document{Node: node}
}

func decode(text string) (root *yaml.Node, message string) {
	root = new(yaml.Node)
	if err := yaml.Unmarshal([]byte(text), root); err != nil {
		return nil, errorPrefix.ReplaceAllString(err.Error(), "")
	}
	return root, ""
}

// firstBadLine finds the shortest run of lines with the same error. The parser's own line is
// that of the enclosing block, which may be far above.
func firstBadLine(text, message string) int {
	var ends []int
	end := 0
	for line := range strings.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, partial := decode(text[:ends[i]])
		return partial == message
	})
}

const (
	// maxBytes is several times what the API server stores.
	maxBytes = 8 << 20
	maxDepth = 200
	// A document may have as many nodes as is usual for its size, and some more. What all the
	// documents have beyond the usual is bounded too, or many small bombs would do for one large.
	usualNodes      = 500
	bytesPerNode    = 6
	documentSurplus = 100_000
	readerSurplus   = 2_000_000
)

var (
	errTooDeep  = errors.New("the document is nested more than 200 levels deep")
	errTooLong  = errors.New("the document is larger than 8 MiB")
	errTooLarge = errors.New("the document expands to far more nodes than its size explains")
)

type expander struct{ budget int }

// expand replaces aliases and merge keys. Nodes under an alias are copied, so that each node has
// one place in the result, and keep the lines where their text is.
func (e *expander) expand(node *yaml.Node, depth int, copied bool) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if node.Kind == yaml.AliasNode {
		return e.expand(node.Alias, depth+1, true)
	}
	if e.budget--; e.budget < 0 {
		return nil, errTooLarge
	}
	if copied {
		clone := *node
		clone.Content, clone.Anchor = append([]*yaml.Node(nil), node.Content...), ""
		node = &clone
	}
	for i, child := range node.Content {
		expanded, err := e.expand(child, depth+1, copied)
		if err != nil {
			return nil, err
		}
		node.Content[i] = expanded
	}
	if node.Kind == yaml.MappingNode {
		mergeKeys(node)
	}
	return node, nil
}

// mergeKeys replaces each << entry by the entries it brings that the mapping lacks.
func mergeKeys(mapping *yaml.Node) {
	var sources []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Tag != "!!merge" {
			i += 2
			continue
		}
		if value.Kind == yaml.SequenceNode {
			sources = append(sources, value.Content...)
		} else {
			sources = append(sources, value)
		}
		mapping.Content = append(mapping.Content[:i], mapping.Content[i+2:]...)
	}
	if sources == nil {
		return
	}
	present := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		present[mapping.Content[i].Value] = true
	}
	for _, source := range sources {
		for i := 0; source.Kind == yaml.MappingNode && i+1 < len(source.Content); i += 2 {
			if key := source.Content[i]; !present[key.Value] {
				present[key.Value] = true
				mapping.Content = append(mapping.Content, key, source.Content[i+1])
			}
		}
	}
}
