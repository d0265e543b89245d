package logic

import (
	"slices"
	"strings"
	"text/template/parse"
)

func (w *walker) pipeline(pipe *parse.PipeNode) *expr {
	var value *expr
	for _, command := range pipe.Cmds {
		name := FunctionOf(command)
		var args []*expr
		for _, arg := range command.Args[1:] {
			args = append(args, w.operand(arg))
		}
		if value != nil {
			args = append(args, value)
		}
		switch {
		case name != "":
			value = w.call(name, args)
		case len(args) > 0:
			value = apply(opUnknown, args...)
		default:
			value = w.operand(command.Args[0])
		}
	}
	return value
}

func (w *walker) operand(node parse.Node) *expr {
	switch node := node.(type) {
	case *parse.DotNode:
		return w.read(w.dot)
	case *parse.FieldNode:
		return w.read(w.dot, node.Ident...)
	case *parse.VariableNode:
		if variable := w.variable(node.Ident[0]); variable != nil {
			return w.read(variable.value, node.Ident[1:]...)
		}
	case *parse.ChainNode:
		return w.read(w.operand(node.Node), node.Field...)
	case *parse.PipeNode:
		return w.pipeline(node)
	case *parse.IdentifierNode:
		return w.call(node.Ident, nil)
	case *parse.StringNode:
		return constant(node.Text)
	case *parse.BoolNode:
		return constant(node.True)
	case *parse.NumberNode:
		return constant(node.Float64)
	case *parse.NilNode:
		return constant(nil)
	}
	return unknown
}

// read selects fields, and notes the values that the current line reads.
func (w *walker) read(value *expr, fields ...string) *expr {
	value = w.descend(value, fields)
	for _, path := range value.sources() {
		w.usageOf(path)
		facts := w.factsOf(w.file, w.file.Line(w.statement))
		if len(facts.reads) < maxLineFacts && !slices.ContainsFunc(facts.reads, func(known Path) bool { return slices.Equal(known, path) }) {
			facts.reads = append(facts.reads, path)
		}
	}
	return value
}

// call models the functions that charts use in conditions, or to pass values along.
func (w *walker) call(name string, args []*expr) *expr {
	switch name {
	case "dict":
		return dict(args)
	case "list", "tuple":
		return apply(opList, args...)
	case "lookup":
		return constant(nil)
	}
	if len(args) == 0 {
		return unknown
	}
	first, last := args[0], args[len(args)-1]
	w.noteTypes(name, args)
	w.noteEffects(name, args)
	switch name {
	case "fail":
		w.refusals = append(w.refusals, w.branch)
		return emptyText
	case "not", "empty":
		return apply(opNot, last)
	case "and", "all":
		return apply(opAnd, args...)
	case "or", "any", "coalesce", "concat", "merge", "mustMerge":
		return apply(opOr, args...)
	case "default", "mergeOverwrite", "mustMergeOverwrite":
		slices.Reverse(args)
		return apply(opOr, args...)
	case "deepCopy", "mustDeepCopy":
		copied := *last
		copied.copied = true
		return &copied
	case "required", "lower", "trim", "indent", "nindent", "uniq", "compact", "sortAlpha":
		return last
	case "toString", "print":
		return apply(opText, args...)
	case "int", "int64", "float64":
		return last
	case "toYaml", "toYamlPretty", "mustToYaml", "toJson", "quote", "squote", "upper", "b64enc", "join", "trimSuffix", "trimPrefix", "trunc", "replace", "splitList", "keys":
		return apply(opDerived, last)
	case "tpl", "omit", "fromYaml", "fromJson":
		return apply(opDerived, first)
	case "len":
		return apply(opLength, last)
	case "printf":
		return format(first, args[1:])
	case "index", "get":
		return w.selected(first, args[1:])
	}
	return w.callWithTwo(name, args)
}

func (w *walker) callWithTwo(name string, args []*expr) *expr {
	if len(args) < 2 {
		return apply(opUnknown, args...)
	}
	first, second, last := args[0], args[1], args[len(args)-1]
	switch name {
	case "include":
		if template, known := first.eval(nil); known && len(first.paths()) == 0 {
			return w.include(printed(template), second, w.inline)
		}
		w.footprint.opaque = true
	case "eq":
		var options []*expr
		for _, option := range args[1:] {
			options = append(options, apply(opEqual, first, option))
		}
		return apply(opOr, options...)
	case "ne":
		return apply(opNot, apply(opEqual, first, second))
	case "gt":
		return apply(opGreater, first, second)
	case "lt":
		return apply(opGreater, second, first)
	case "ge":
		return apply(opNot, apply(opGreater, second, first))
	case "le":
		return apply(opNot, apply(opGreater, first, second))
	case "has", "mustHas", "contains":
		return apply(opHas, first, second)
	case "hasKey":
		// A key that is there but empty is rare enough to be judged by rendering.
		return apply(opOr, w.selected(first, args[1:2]), constant(false))
	case "ternary":
		return apply(opChoice, last, first, second)
	case "dig":
		return apply(opOr, w.selected(last, args[:len(args)-2]), args[len(args)-2])
	case "append", "mustAppend", "prepend":
		return apply(opList, second)
	case "set":
		w.branch.assigns = w.branch.assigns || !w.inline
		if key, isText := second.constant().(string); isText && first.op == opDict {
			first.fields[key] = unknown
			if last.op == opRoot || last.op == opValue {
				first.fields[key] = last
			}
		}
		return first
	}
	return apply(opUnknown, args...)
}

// noteTypes learns the types of values from the functions that they are given to.
func (w *walker) noteTypes(name string, args []*expr) {
	first, last := args[0], args[len(args)-1]
	isText := func(u *usage) { u.printed = true }
	isList := func(u *usage) { u.ranged = true }
	isTable := func(u *usage) { u.keyed = true }
	switch name {
	case "int", "int64", "float64", "add", "sub", "mul", "div", "gt", "ge", "lt", "le", "until":
		for _, arg := range args {
			w.note(arg, func(u *usage) { u.numeric = true })
		}
	case "toYaml", "toYamlPretty", "mustToYaml", "toJson":
		w.note(last, func(u *usage) { u.dumped = true })
	case "eq", "ne":
		if first.op == opConst {
			first, last = last, first
		}
		if last.op == opConst {
			w.note(first, func(u *usage) { u.compared = last.value })
		}
	case "tpl":
		w.note(first, isText)
	case "indent", "nindent", "quote", "squote", "b64enc", "b64dec", "lower", "upper", "trim", "trunc", "replace", "contains",
		"trimSuffix", "trimPrefix", "hasPrefix", "hasSuffix", "split", "splitList", "sha256sum", "semverCompare", "regexMatch":
		if last.op != opDerived {
			w.note(last, isText)
		}
	case "has", "mustHas", "join", "first", "last", "uniq", "compact", "sortAlpha", "concat":
		if last.op != opDerived {
			w.note(last, isList)
		}
	case "append", "mustAppend", "prepend", "without":
		w.note(first, isList)
	case "keys", "values", "hasKey", "omit", "pick", "get", "set":
		w.note(first, isTable)
	case "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite":
		for _, arg := range args {
			w.note(arg, isTable)
		}
	}
}

func (w *walker) note(value *expr, record func(*usage)) {
	for _, path := range value.sources() {
		record(w.usageOf(path))
	}
}

func (w *walker) selected(value *expr, keys []*expr) *expr {
	for _, key := range keys {
		switch index := key.constant().(type) {
		case string:
			value = w.descend(value, []string{index})
		case float64:
			if value.op == opList && index >= 0 && index < float64(len(value.args)) {
				value = value.args[int(index)]
			} else {
				value = value.item()
			}
		default:
			w.footprint.opaque = w.footprint.opaque || value.holdsContext()
			return apply(opUnknown, value, key)
		}
	}
	return w.read(value)
}

func dict(args []*expr) *expr {
	fields := map[string]*expr{}
	for i := 0; i+1 < len(args); i += 2 {
		if key, isText := args[i].constant().(string); isText {
			fields[key] = args[i+1]
		}
	}
	return &expr{op: opDict, fields: fields}
}

// format models printf where each verb just prints its argument.
func format(layout *expr, args []*expr) *expr {
	text, isText := layout.constant().(string)
	between := strings.Split(strings.NewReplacer("%v", "%s", "%d", "%s", "%t", "%s").Replace(text), "%s")
	if !isText || len(between) != len(args)+1 {
		return apply(opUnknown, args...)
	}
	var pieces []*expr
	for i, literal := range between {
		if literal != "" {
			pieces = append(pieces, constant(literal))
		}
		if i < len(args) {
			pieces = append(pieces, args[i])
		}
	}
	return apply(opText, pieces...)
}
