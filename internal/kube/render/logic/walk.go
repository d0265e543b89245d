package logic

import (
	"slices"
	"strings"
	"text/template/parse"
)

// walker runs one template on expressions in place of values, through every branch.
type walker struct {
	*Analysis
	definitions map[string]definition
	steps       *int
	scope       Path
	footprint   *footprint
	outline     outline
	branch      *branch
	frame
	// including names the defines being read, to cut recursion.
	including []string
	// inArchive is set past the switches of a packed subchart's template.
	inArchive bool
}

// frame is what an include starts afresh.
type frame struct {
	file      *File
	trail     Trail
	dot       *expr
	variables []variable
	// statement is the action being read, which any include in it is traced to.
	statement parse.Pos
	// inline is set while the output is part of a scalar, not lines of YAML.
	inline bool
}

type variable struct {
	name  string
	value *expr
	// branch is where it was declared.
	branch *branch
}

const maxIncludeDepth = 12

func (w *walker) template(template *Template) {
	first := len(w.branches)
	w.enter(constant(true))
	for _, path := range template.Switches {
		w.enter(&expr{op: opValue, path: path, nested: true})
	}
	w.inArchive = template.Packed
	w.scope, w.footprint = template.Scope, &footprint{reads: map[string]Path{}}
	w.footprints[template] = w.footprint
	chart, _, _ := strings.Cut(template.Name, "/templates/")
	root := &expr{op: opRoot, path: template.Scope, value: chart + "/templates"}
	w.frame = frame{file: template.File, trail: template.Start(), dot: root, variables: []variable{{name: "$", value: root}}}
	w.inline = !template.IsManifest()
	w.list(template.Body)
	if *w.steps < 0 {
		w.footprint.opaque, w.mutated = true, append(w.mutated, w.scope)
	}

	best := rankNone
	for _, branch := range w.branches[first:] {
		best = max(best, branch.rank)
	}
	for _, branch := range w.branches[first:] {
		if branch.assigns && best >= rankDetail {
			branch.rank = max(branch.rank, rankDetail)
		}
	}
}

// enter opens a branch inside the current one.
func (w *walker) enter(condition *expr) *branch {
	w.branch = &branch{parent: w.branch, condition: condition, packed: w.inArchive}
	w.branches = append(w.branches, w.branch)
	return w.branch
}

// aside records a branch that has no lines of its own: a condition worth making true.
func (w *walker) aside(condition *expr, worth rank) {
	branch := w.enter(condition)
	line := w.file.Line(w.statement)
	branch.rank, branch.spans = worth, []span{{w.file, line, line}}
	w.branch = branch.parent
}

// list walks the nodes and returns what they print, less the blanks around each piece.
func (w *walker) list(list *parse.ListNode) *expr {
	if list == nil {
		return emptyText
	}
	var pieces []*expr
	for _, node := range list.Nodes {
		if *w.steps--; *w.steps < 0 {
			return unknown
		}
		if piece := w.node(node); piece != emptyText {
			pieces = append(pieces, piece)
		}
	}
	switch len(pieces) {
	case 0:
		return emptyText
	case 1:
		return pieces[0]
	}
	return apply(opText, pieces...)
}

func (w *walker) node(node parse.Node) *expr {
	w.statement = node.Position()
	w.guards[w.trail.To(w.file, w.statement)] = w.branch
	switch node := node.(type) {
	case *parse.TextNode:
		return w.text(node)
	case *parse.ActionNode:
		w.own(node.Pos, lastPosition(node))
		return w.action(node.Pipe)
	case *parse.TemplateNode:
		w.own(node.Pos, node.Pos)
		dot := constant(nil)
		if node.Pipe != nil {
			dot = w.pipeline(node.Pipe)
		}
		return w.include(node.Name, dot, w.inline || w.outline.indent < 0)
	}
	if branch := BranchOf(node); branch != nil {
		return w.conditional(branch)
	}
	return emptyText
}

// own gives the lines between two bytes to the current branch.
func (w *walker) own(from, to parse.Pos) {
	first := w.file.Line(from)
	w.branch.spans = append(w.branch.spans, span{w.file, first, w.file.Line(to)})
	if facts := w.factsOf(w.file, first); len(facts.branches) < maxLineFacts {
		facts.branches = append(facts.branches, w.branch)
	}
}

// maxLineFacts bounds what is kept for a line of a helper that is included everywhere.
const maxLineFacts = 16

func lastPosition(node parse.Node) parse.Pos {
	last := node.Position()
	Inspect(node, func(inner parse.Node) { last = max(last, inner.Position()) })
	return last
}

func (w *walker) text(node *parse.TextNode) *expr {
	text := w.file.Text[node.Pos:][:len(node.Text)]
	if !w.inline {
		w.branch.rank = max(w.branch.rank, w.outline.read(text))
	}
	trimmed := strings.TrimSpace(text)
	if trimmed == "" {
		return emptyText
	}
	start := node.Pos + parse.Pos(strings.Index(text, trimmed))
	w.own(start, start+parse.Pos(len(trimmed)-1))
	return constant(trimmed)
}

func (w *walker) action(pipe *parse.PipeNode) *expr {
	if len(pipe.Decl) > 0 {
		w.bind(pipe, w.silently(pipe))
		return emptyText
	}
	indent, isBlock := blockIndent(pipe)
	if !isBlock && w.outline.indent >= 0 {
		indent, isBlock = w.outline.indent, true
	}
	if w.inline || !isBlock {
		return w.scalar(pipe)
	}
	w.outline.shift += indent
	w.outline.indent = 0
	under := w.outline.keyAbove(w.outline.shift)
	value := w.pipeline(pipe)
	w.outline.shift -= indent
	w.outline.indent = -1
	for _, path := range value.sources() {
		w.block(path, under)
	}
	return value
}

// block notes a value that is printed as lines of its own.
func (w *walker) block(path Path, under string) {
	usage := w.usageOf(path)
	if usage.asYAML = true; !usage.dumped {
		return
	}
	usage.under = under
	worth := rankProbe
	if under == "env" {
		worth = rankDetail
	}
	if w.outline.detail {
		w.aside(&expr{op: opValue, path: path, nested: true}, worth)
	}
	if (w.branch.rank > worth || w.outline.detail) && len(w.branch.spans) <= 2 && under != "" {
		// The branch is a key and the user's own YAML, which could replace a command or add a grant.
		w.branch.rank = worth
	}
}

// scalar walks an action that prints part of a line.
func (w *walker) scalar(pipe *parse.PipeNode) *expr {
	wasInline := w.inline
	w.inline = true
	value := w.pipeline(pipe)
	w.inline = wasInline
	for _, path := range value.sources() {
		w.usageOf(path).printed = true
	}
	if worth := w.outline.rank(); !wasInline && worth > rankProbe {
		w.branch.rank = max(w.branch.rank, worth)
		w.alternatives(value, worth)
	}
	return value
}

// alternatives records the other things that a scalar of some importance could be: a switch
// handed to the program, or a kind or verb that a helper chooses.
func (w *walker) alternatives(value *expr, worth rank) {
	switch {
	case value.op == opChoice && w.outline.key() != "name" && w.outline.key() != "serviceAccountName":
		w.aside(value.args[0], worth)
		w.aside(apply(opNot, value.args[0]), worth)
	case value.op == opValue && worth == rankDetail:
		w.aside(apply(opEqual, value, constant(true)), worth)
	case (value.op == opText || value.op == opDerived) && len(value.args) == 1:
		w.alternatives(value.args[0], worth)
	}
}

// blockIndent reads the indentation that a pipeline gives its output.
func blockIndent(pipe *parse.PipeNode) (indent int, found bool) {
	for _, command := range pipe.Cmds {
		if name := FunctionOf(command); (name == "indent" || name == "nindent") && len(command.Args) > 1 {
			if width, ok := command.Args[1].(*parse.NumberNode); ok {
				indent += int(width.Int64)
			}
			found = true
		}
	}
	return indent, found
}

// silently evaluates a pipeline that prints nothing here. An include in it may still build YAML
// for later, so it gets an outline of its own.
func (w *walker) silently(pipe *parse.PipeNode) *expr {
	around := w.outline
	w.outline = outline{}
	value := w.pipeline(pipe)
	w.outline = around
	return value
}

func (w *walker) bind(pipe *parse.PipeNode, value *expr) {
	name := pipe.Decl[len(pipe.Decl)-1].Ident[0]
	if !pipe.IsAssign {
		w.variables = append(w.variables, variable{name, value, w.branch})
		return
	}
	w.branch.assigns = w.branch.assigns || !w.inline
	if assigned := w.variable(name); assigned != nil {
		for inner := w.branch; inner != nil && inner != assigned.branch; inner = inner.parent {
			value = apply(opChoice, inner.condition, value, assigned.value)
		}
		assigned.value = value
	}
}

func (w *walker) variable(name string) *variable {
	for i := range slices.Backward(w.variables) {
		if w.variables[i].name == name {
			return &w.variables[i]
		}
	}
	return nil
}

func (w *walker) conditional(node *parse.BranchNode) *expr {
	outer, dot, declared := w.branch, w.dot, len(w.variables)
	wasInline := w.inline
	w.inline = true
	condition := w.pipeline(node.Pipe)
	w.inline = wasInline

	bound := condition
	if node.NodeType == parse.NodeRange {
		bound = w.ranged(node.Pipe, condition)
	}
	if len(node.Pipe.Decl) > 0 {
		w.bind(node.Pipe, bound)
	}
	if node.NodeType != parse.NodeIf {
		w.dot = bound
	}
	before := w.outline
	before.keys = slices.Clone(before.keys)
	w.enter(condition)
	w.own(node.Pos, lastPosition(node.Pipe))
	then, otherwise := w.list(node.List), emptyText
	w.branch, w.dot = outer, dot
	if node.ElseList != nil {
		w.outline = before
		w.enter(apply(opNot, condition))
		w.own(node.Pos, lastPosition(node.Pipe))
		otherwise = w.list(node.ElseList)
	}
	w.branch, w.variables = outer, w.variables[:declared]
	if then == emptyText && otherwise == emptyText {
		return emptyText
	}
	return apply(opChoice, condition, then, otherwise)
}

func (w *walker) ranged(pipe *parse.PipeNode, collection *expr) (item *expr) {
	keyed := false
	w.footprint.opaque = w.footprint.opaque || collection.op == opRoot
	if len(pipe.Decl) == 2 {
		name := pipe.Decl[0].Ident[0]
		w.variables = append(w.variables, variable{name, unknown, w.branch})
		keyed = !slices.Contains([]string{"$_", "$i", "$j", "$n", "$idx", "$index"}, name)
	}
	for _, path := range collection.sources() {
		usage := w.usageOf(path)
		usage.ranged, usage.keyed = true, usage.keyed || keyed
	}
	return collection.item()
}

func (w *walker) include(name string, dot *expr, inline bool) *expr {
	definition, defined := w.definitions[name]
	if !defined || len(w.including) >= maxIncludeDepth || slices.Contains(w.including, name) {
		w.footprint.opaque = w.footprint.opaque || defined
		return apply(opUnknown, dot)
	}
	if definition.body == definition.file.Body {
		w.footprint.files = append(w.footprint.files, name)
	}
	caller := w.frame
	w.including = append(w.including, name)
	w.frame = frame{
		file: definition.file, trail: w.trail.To(w.file, w.statement), dot: dot, inline: inline,
		variables: []variable{{"$", dot, w.branch}},
	}
	output := w.list(definition.body)
	w.frame, w.including = caller, w.including[:len(w.including)-1]
	if output.op == opValue {
		return apply(opText, output)
	}
	return output
}
