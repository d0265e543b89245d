// Package logic reads a chart's templates without running them, to learn which values guard
// which lines, and chooses the configurations that show the lines that matter.
package logic

import (
	"path"
	"sort"
	"strings"
	"text/template/parse"

	"crosscheck/internal/finding"
)

// File is a parsed template file.
type File struct {
	// Index tells the file apart from the others of its chart.
	Index int
	// Source is its path in the repository.
	Source string
	// Packed is set inside an archive, where lines cannot be pointed at.
	Packed bool
	Text   string
	// Body is what lies outside every define.
	Body    *parse.ListNode
	Defines map[string]*parse.ListNode

	lineStarts []int
}

// bodyName is a name that no define can have.
const bodyName = "\x00"

// Parse fills in Body and Defines. On an error both stay empty.
func (f *File) Parse() error {
	f.Body, f.Defines, f.lineStarts = &parse.ListNode{}, map[string]*parse.ListNode{}, []int{0}
	for line := range strings.Lines(f.Text) {
		f.lineStarts = append(f.lineStarts, f.lineStarts[len(f.lineStarts)-1]+len(line))
	}
	tree, trees := parse.New(bodyName), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(f.Text, "", "", trees); err != nil {
		return err
	}
	for name, tree := range trees {
		if name == bodyName {
			f.Body = tree.Root
		} else {
			f.Defines[name] = tree.Root
		}
	}
	return nil
}

// Line is the line that holds a byte of the file.
func (f *File) Line(at parse.Pos) int { return sort.SearchInts(f.lineStarts, int(at)+1) }

// Position is a line of the file as findings name it.
func (f *File) Position(line int) finding.Position {
	if f.Packed {
		line = 0
	}
	return finding.Position{Path: f.Source, Line: line}
}

// Template is a file in its place in a chart. A subchart with two aliases has two for each file.
type Template struct {
	*File
	// Name is what Helm calls it, such as app/charts/db/templates/secret.yaml.
	Name string
	// Scope leads to the values of its chart.
	Scope Path
	// Switches hold the value, if any, that turns on each subchart on the way to it.
	Switches []Path
}

// IsManifest reports whether Helm takes the template's output for Kubernetes objects.
func (t *Template) IsManifest() bool {
	return !strings.HasPrefix(path.Base(t.Name), "_") && !strings.HasSuffix(t.Name, "NOTES.txt")
}

// Trail identifies a node together with the includes that led to it.
type Trail uint64

// Start is the trail of the template itself.
func (t *Template) Start() Trail {
	trail := Trail(0)
	for _, letter := range []byte(t.Name) {
		trail = trail.mix(uint64(letter))
	}
	return trail
}

// To extends the trail by a node.
func (t Trail) To(file *File, at parse.Pos) Trail { return t.mix(uint64(file.Index)).mix(uint64(at)) }

func (t Trail) mix(word uint64) Trail {
	const fnvPrime = 1099511628211
	return (t ^ Trail(word+1)) * fnvPrime
}

// Inspect visits a node and all beneath it, parents first.
func Inspect(node parse.Node, visit func(parse.Node)) {
	visit(node)
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			Inspect(child, visit)
		}
	case *parse.ActionNode:
		Inspect(node.Pipe, visit)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			Inspect(node.Pipe, visit)
		}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			Inspect(command, visit)
		}
	case *parse.CommandNode:
		for _, arg := range node.Args {
			Inspect(arg, visit)
		}
	case *parse.ChainNode:
		Inspect(node.Node, visit)
	default:
		if branch := BranchOf(node); branch != nil {
			Inspect(branch.Pipe, visit)
			Inspect(branch.List, visit)
			if branch.ElseList != nil {
				Inspect(branch.ElseList, visit)
			}
		}
	}
}

// BranchOf returns the common part of an if, a with or a range, and nil for any other node.
func BranchOf(node parse.Node) *parse.BranchNode {
	switch node := node.(type) {
	case *parse.IfNode:
		return &node.BranchNode
	case *parse.WithNode:
		return &node.BranchNode
	case *parse.RangeNode:
		return &node.BranchNode
	}
	return nil
}

// FunctionOf names the function that a command calls, if it calls one.
func FunctionOf(command *parse.CommandNode) string {
	if identifier, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return identifier.Ident
	}
	return ""
}
