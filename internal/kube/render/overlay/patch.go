package overlay

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
)

// source is YAML text with its place in the repository.
type source struct {
	file   string
	offset int
	text   string
}

// document is one parsed document of a source.
type document struct {
	root       kube.Field
	kind, name string
	file       string
	offset     int
}

func (d document) position(field kube.Field) finding.Position {
	node := field.Node
	if field.Key != nil {
		node = field.Key
	}
	return finding.Position{Path: d.file, Line: d.offset + node.Line}
}

// source reads a file; one that cannot be read is empty.
func (g *Graph) source(file string) source {
	entry, err := g.tree.Lookup(file)
	if err != nil {
		return source{file: file}
	}
	text, _ := g.tree.ReadText(file)
	return source{file: entry.Path, text: text}
}

func (g *Graph) parse(from source) []document {
	var documents []document
	for _, parsed := range g.reader.File(from.text) {
		root := kube.Field{Node: parsed.Node}
		members := []kube.Field{root}
		if strings.HasSuffix(root.Get("kind").Text(), "List") {
			members = root.Get("items").Items()
		}
		for _, member := range members {
			if member.Exists() {
				documents = append(documents, document{
					root: member, kind: member.Get("kind").Text(), name: member.Get("metadata", "name").Text(),
					file: from.file, offset: from.offset + parsed.Offset,
				})
			}
		}
	}
	return documents
}

// patch is one entry of a kustomization's lists of patches.
type patch struct {
	source
	entry  kube.Field
	target kube.Field
	// lacking is set when its file is not in the repository.
	lacking bool
}

func (g *Graph) patches(k *Kustomization) []patch {
	var patches []patch
	for _, list := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for _, entry := range k.get(list).Items() {
			p := patch{entry: entry, target: entry.Get("target")}
			body := entry.Get("patch")
			name := entry.Get("path").Text() + entry.Text()
			if strings.Contains(name, "\n") {
				body = entry
			}
			if body.Exists() {
				p.source = source{file: k.File, offset: k.offset + body.Node.Line - 1, text: body.Text()}
				if body.Node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
					p.offset++
				}
			} else if file, found := g.namedFile(k, name); found {
				p.source = g.source(file)
			} else {
				p.lacking = true
			}
			patches = append(patches, p)
		}
	}
	return patches
}

// aimsAt reports whether a document of the patch is for an object. Names are compared loosely,
// since each level of kustomizations may have added a prefix or a suffix.
func (p patch) aimsAt(body document, kind, name string) bool {
	if !p.target.Exists() {
		return body.kind == kind && alike(body.name, name)
	}
	matches := func(key, text string) bool {
		pattern := p.target.Get(key).Text()
		matched, _ := regexp.MatchString(pattern, text)
		return matched || key == "name" && alike(pattern, text)
	}
	return matches("kind", kind) && matches("name", name)
}

func alike(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) }

// hitsAny reports whether every document of the patch has a target among the objects.
func (g *Graph) hitsAny(p patch, objects []document, exactly bool) bool {
	return !slices.ContainsFunc(g.parse(p.source), func(body document) bool {
		return !slices.ContainsFunc(objects, func(object document) bool {
			return p.aimsAt(body, object.kind, object.name) && (!exactly || p.target.Exists() || body.name == object.name)
		})
	})
}
