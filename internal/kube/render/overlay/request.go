package overlay

import (
	"cmp"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// Request gathers the files for the child. It is nil when nothing is left to build.
func (b *Build) Request() (*wire.Overlay, error) {
	request := &wire.Overlay{Dir: b.dir}
	sent := map[string]bool{}
	hasObjects := false
	for _, k := range b.closure {
		text, err := b.rewrite(k)
		if err != nil {
			return nil, err
		}
		request.OwnSchema = request.OwnSchema || k.get("openapi").Exists()
		request.Files, sent[k.File] = append(request.Files, wire.File{Name: k.File, Source: k.File, Data: text}), true
		hasObjects = hasObjects || len(b.Missing) == 0 || len(k.generators()) > 0 ||
			slices.ContainsFunc(k.entries, func(e entry) bool { return e.reach == localFile || e.reach == inline })
	}
	if !hasObjects {
		return nil, nil
	}
	for _, k := range b.closure {
		for _, name := range k.Inputs() {
			entry, err := b.graph.tree.Lookup(name)
			if sent[name] || err != nil || entry.Mode.IsDir() {
				continue
			}
			text, err := b.graph.tree.ReadText(name)
			if err != nil {
				return nil, err
			}
			request.Files, sent[name] = append(request.Files, wire.File{Name: name, Source: entry.Path, Data: []byte(text)}), true
		}
	}
	return request, nil
}

// rewrite prints a kustomization without what was removed, and with the real paths of its bases.
func (b *Build) rewrite(k *Kustomization) ([]byte, error) {
	if !k.root.Exists() || k.root.Node.Kind != yaml.MappingNode {
		text, err := b.graph.tree.ReadText(k.File)
		return []byte(text), err
	}
	renamed := map[*yaml.Node]string{}
	for _, e := range k.entries {
		if e.reach == localFolder {
			relative, _ := filepath.Rel(k.Dir, e.path)
			renamed[e.field.Node] = "./" + filepath.ToSlash(relative)
		}
	}
	root := b.pruned(k.root.Node, renamed)
	for _, entry := range (kube.Field{Node: root}).Get("patches").Items() {
		// Before version 5, kustomize took a bare file name here.
		if name := *entry.Node; name.Kind == yaml.ScalarNode {
			*entry.Node = yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: "path"}, &name}}
		}
	}
	if len(root.Content) < len(k.root.Node.Content) && k.get("resources").Node == nil {
		// Kustomize refuses a kustomization with nothing left in it.
		root.Content = append(root.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: "resources"}, &yaml.Node{Kind: yaml.SequenceNode})
	}
	return yaml.Marshal(root)
}

func (b *Build) pruned(node *yaml.Node, renamed map[*yaml.Node]string) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Tag: node.Tag, Value: cmp.Or(renamed[node], node.Value)}
	if node.Kind == yaml.ScalarNode && node.Style != 0 {
		copied.Style = yaml.DoubleQuotedStyle
	}
	width := 1
	if node.Kind == yaml.MappingNode {
		width = 2
	}
	for member := range slices.Chunk(node.Content, width) {
		if b.removed[member[len(member)-1]] {
			continue
		}
		for _, child := range member {
			copied.Content = append(copied.Content, b.pruned(child, renamed))
		}
	}
	return copied
}
