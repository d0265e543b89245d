package helm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"crosscheck/internal/kube/render/logic"
)

// sources holds the texts that the engine gets in place of the chart's own. They render the same,
// but call back to say where they are.
type sources struct {
	// sites are the nodes that the texts name by index.
	sites  []site
	plain  map[*logic.File][]byte
	traced map[*logic.File][]byte
	// stubs defines the helpers that only an absent subchart could.
	stubs []byte
}

type site struct {
	file *logic.File
	node parse.Node
}

func (s *sources) site(file *logic.File, node parse.Node) int {
	s.sites = append(s.sites, site{file, node})
	return len(s.sites) - 1
}

// beginMark opens each file. An error names the helper that failed, but not who called it.
const beginMark = "{{crosscheckBegin .}}"

func (s *sources) prepare(templates []*logic.Template, lacksSubcharts bool) {
	s.plain, s.traced = map[*logic.File][]byte{}, map[*logic.File][]byte{}
	for _, template := range templates {
		if s.plain[template.File] == nil {
			s.plain[template.File] = s.locateRefusals(template.File)
		}
	}
	if lacksSubcharts {
		s.stubs = stubs(templates)
	}
}

func inspectFile(file *logic.File, visit func(parse.Node)) {
	logic.Inspect(file.Body, visit)
	for _, name := range slices.Sorted(maps.Keys(file.Defines)) {
		logic.Inspect(file.Defines[name], visit)
	}
}

// locateRefusals has each fail and required pass its own site. No line moves.
func (s *sources) locateRefusals(file *logic.File) []byte {
	var calls []*parse.CommandNode
	inspectFile(file, func(node parse.Node) {
		if command, ok := node.(*parse.CommandNode); ok && located[logic.FunctionOf(command)] != "" {
			calls = append(calls, command)
		}
	})
	slices.SortFunc(calls, func(a, b *parse.CommandNode) int { return int(a.Pos - b.Pos) })
	text, copied := []byte(beginMark), 0
	for _, call := range calls {
		name, at := logic.FunctionOf(call), int(call.Args[0].Position())
		text = fmt.Appendf(text, "%s%s %d", file.Text[copied:at], located[name], s.site(file, call))
		copied = at + len(name)
	}
	return append(text, file.Text[copied:]...)
}

var located = map[string]string{"fail": "crosscheckFail", "required": "crosscheckRequired"}

// text is what the engine gets for a file. A dropped one keeps its defines and prints nothing.
func (s *sources) text(file *logic.File, dropped, traced bool) []byte {
	switch {
	case dropped:
		var text []byte
		for name, body := range file.Defines {
			text = fmt.Appendf(text, "{{define %q}}%s{{end}}", name, body)
		}
		return append(text, beginMark...)
	case !traced:
		return s.plain[file]
	case s.traced[file] == nil:
		s.traced[file] = s.instrument(file)
	}
	return s.traced[file]
}

// instrument rewrites a file so that every piece of output passes through the tracer.
func (s *sources) instrument(file *logic.File) []byte {
	var text strings.Builder
	var write func(*parse.ListNode)
	write = func(list *parse.ListNode) {
		for _, node := range list.Nodes {
			switch node := node.(type) {
			case *parse.TextNode:
				fmt.Fprintf(&text, "{{crosscheckText %d}}", s.site(file, node))
			case *parse.TemplateNode:
				dot := "nil"
				if node.Pipe != nil {
					dot = "(" + node.Pipe.String() + ")"
				}
				fmt.Fprintf(&text, "{{include %q %s | crosscheckValue %d}}", node.Name, dot, s.site(file, node))
			case *parse.ActionNode:
				if len(node.Pipe.Decl) > 0 {
					fmt.Fprintf(&text, "%s{{crosscheckKeep %d}}", node, s.site(file, node))
				} else {
					fmt.Fprintf(&text, "{{%s | crosscheckValue %d}}", node.Pipe, s.site(file, node))
				}
			default:
				branch := logic.BranchOf(node)
				if branch == nil {
					text.WriteString(node.String())
					continue
				}
				fmt.Fprintf(&text, "{{%s %s}}", keywords[branch.NodeType], branch.Pipe)
				write(branch.List)
				if branch.ElseList != nil {
					text.WriteString("{{else}}")
					write(branch.ElseList)
				}
				text.WriteString("{{end}}")
			}
		}
	}
	framed := func(list *parse.ListNode) {
		text.WriteString("{{crosscheckEnter}}")
		write(list)
		text.WriteString("{{crosscheckLeave}}")
	}
	text.WriteString(beginMark)
	framed(file.Body)
	for name, body := range file.Defines {
		// An empty define gives way to any other of its name, so it must stay empty.
		if text.WriteString("{{define " + strconv.Quote(name) + "}}"); !parse.IsEmptyTree(body) {
			framed(body)
		}
		text.WriteString("{{end}}")
	}
	return []byte(text.String())
}

var keywords = map[parse.NodeType]string{parse.NodeIf: "if", parse.NodeWith: "with", parse.NodeRange: "range"}

// passValue stands in for the common helper that renders the "value" of a dict.
const passValue = `{{if kindIs "map" .}}{{with .value}}{{if kindIs "string" .}}{{.}}{{else}}{{toYaml .}}{{end}}{{end}}{{end}}`

// stubs defines each helper that is used and not defined: as a made-up name where it is part of
// a line, and as nothing where it would bring lines of its own or is only tested.
func stubs(templates []*logic.Template) []byte {
	bodies := map[string]string{}
	for _, template := range templates {
		inspectFile(template.File, func(statement parse.Node) {
			for name, body := range stubsFor(template.File, statement) {
				if known, seen := bodies[name]; !seen || known != passValue && body == "" {
					bodies[name] = body
				}
			}
		})
	}
	for _, template := range templates {
		delete(bodies, template.Name)
		for name := range template.Defines {
			delete(bodies, name)
		}
	}
	var text []byte
	for name, body := range bodies {
		text = fmt.Appendf(text, `{{define %q}}{{""}}%s{{end}}`, name, body)
	}
	return text
}

func stubsFor(file *logic.File, statement parse.Node) map[string]string {
	var pipe parse.Node
	isScalar := false
	switch node := statement.(type) {
	case *parse.TemplateNode:
		if startsLine(file, node) {
			return map[string]string{node.Name: ""}
		}
		return map[string]string{node.Name: logic.Placeholder(node.Name)}
	case *parse.ActionNode:
		pipe, isScalar = node.Pipe, len(node.Pipe.Decl) > 0 || !startsLine(file, node)
	default:
		branch := logic.BranchOf(node)
		if branch == nil {
			return nil
		}
		pipe = branch.Pipe
	}
	var names []string
	passes := false
	logic.Inspect(pipe, func(node parse.Node) {
		switch node := node.(type) {
		case *parse.StringNode:
			passes = passes || node.Text == "value"
		case *parse.CommandNode:
			switch function := logic.FunctionOf(node); {
			case function == "indent" || function == "nindent" || strings.HasPrefix(function, "from"):
				isScalar = false
			case function == "include" && len(node.Args) > 1:
				if name, isText := node.Args[1].(*parse.StringNode); isText {
					names = append(names, name.Text)
				}
			}
		}
	})
	bodies := map[string]string{}
	for _, name := range names {
		switch {
		case passes:
			bodies[name] = passValue
		case strings.Contains(strings.ToLower(name), "version") && isScalar:
			bodies[name] = "v1"
		case isScalar:
			bodies[name] = logic.Placeholder(name)
		default:
			bodies[name] = ""
		}
	}
	return bodies
}

// startsLine reports whether only blanks precede an action on its line.
func startsLine(file *logic.File, node parse.Node) bool {
	before := file.Text[:node.Position()]
	before = before[:max(0, strings.LastIndex(before, "{{"))]
	return strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == ""
}
