package kube

import (
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
)

// Verbatim is a document as it is written, offset lines into its file, for reading as Fields.
// It need not be a Kubernetes object.
func Verbatim(file string, node *yaml.Node, offset int) *Object {
	object := &Object{File: file, Node: node, Origin: lineOffset(offset)}
	root := object.Root()
	object.Kind, object.Name = root.Get("kind").Text(), root.Get("metadata", "name").Text()
	return object
}

type lineOffset int

func (o lineOffset) Position(object *Object, node *yaml.Node) finding.Position {
	return finding.Position{Path: object.File, Line: node.Line + int(o)}
}

func (lineOffset) Guards(*Object, *yaml.Node) []string { return nil }
