package kube

import (
	"iter"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
)

// Object is one rendered Kubernetes object.
type Object struct {
	APIVersion string
	Kind       string
	Name       string
	// Namespace is the effective one, and empty for cluster-scoped kinds.
	Namespace string
	// File is the template or manifest that declares the object. It is known without tracing.
	File string
	// Node is the object's mapping, with duplicate keys kept and aliases and merge keys expanded.
	// Renderings share the nodes of equal documents, so it must not be changed.
	Node   *yaml.Node
	Origin Origin
	// Partial marks a kustomize patch that stands in for an object of a remote base. What it
	// holds will be deployed; what it lacks proves nothing.
	Partial bool
}

// Origin traces rendered nodes back to their source. Tracing costs more than rendering, so ask
// only for what a finding needs.
type Origin interface {
	// Position is the template, patch or values line that produced the node.
	Position(object *Object, node *yaml.Node) finding.Position
	// Guards are the values paths that decide whether the node is rendered, innermost last.
	Guards(object *Object, node *yaml.Node) []string
}

// Root is the object as a Field.
func (o *Object) Root() Field { return Field{Object: o, Node: o.Node} }

// Field is a place in an object. Its methods are safe on an absent field, so look-ups chain.
type Field struct {
	Object *Object
	// Key is the mapping key that holds Node, if any.
	Key  *yaml.Node
	Node *yaml.Node
}

// Exists reports whether the field is present and not null.
func (f Field) Exists() bool { return f.Node != nil && f.Node.ShortTag() != "!!null" }

// Get follows mapping keys. Of duplicate keys the last wins, as it does when applied.
func (f Field) Get(keys ...string) Field {
	for _, key := range keys {
		next := Field{Object: f.Object}
		for name, value := range f.Entries() {
			if name == key {
				next = value
			}
		}
		f = next
	}
	return f
}

// Entries yields a mapping's entries in order, duplicates included.
func (f Field) Entries() iter.Seq2[string, Field] {
	return func(yield func(string, Field) bool) {
		if f.Node == nil || f.Node.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(f.Node.Content); i += 2 {
			key := f.Node.Content[i]
			if !yield(key.Value, Field{Object: f.Object, Key: key, Node: f.Node.Content[i+1]}) {
				return
			}
		}
	}
}

// Items returns a sequence's items.
func (f Field) Items() []Field {
	if f.Node == nil || f.Node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]Field, len(f.Node.Content))
	for i, node := range f.Node.Content {
		items[i] = Field{Object: f.Object, Node: node}
	}
	return items
}

// Text returns a scalar as written, and "" for anything else.
func (f Field) Text() string {
	if !f.Exists() || f.Node.Kind != yaml.ScalarNode {
		return ""
	}
	return f.Node.Value
}

// Texts returns a sequence of scalars.
func (f Field) Texts() []string {
	var texts []string
	for _, item := range f.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Position traces the field to its source line; an absent field gives its object's.
func (f Field) Position() finding.Position { return f.Object.Origin.Position(f.Object, f.start()) }

// Guards traces the values paths that decide whether the field is rendered.
func (f Field) Guards() []string { return f.Object.Origin.Guards(f.Object, f.start()) }

func (f Field) start() *yaml.Node {
	switch {
	case f.Key != nil:
		return f.Key
	case f.Node != nil:
		return f.Node
	}
	return f.Object.Node
}
