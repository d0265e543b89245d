package logic

import (
	"fmt"
	"slices"
	"strings"
)

// op is the kind of an expr.
type op int

const (
	// opUnknown cannot be evaluated; its arguments say which values it depends on.
	opUnknown op = iota
	// opRoot is a chart's top context. Its path leads to the chart's values, and its value is
	// the folder of its templates.
	opRoot
	opValue
	opConst
	opDict
	opList
	opNot
	opAnd
	opOr
	opEqual
	opGreater
	opLength
	// opHas asks whether its second argument, a list or a text, holds its first.
	opHas
	// opChoice is its second argument if the first is true, else its third.
	opChoice
	// opText prints its arguments one after another.
	opText
	// opDerived is some function of its argument that is empty when the argument is.
	opDerived
)

// expr is what a template expression is known to be, in terms of the chart's values.
type expr struct {
	op     op
	path   Path
	value  any
	args   []*expr
	fields map[string]*expr
	// nested marks an opValue below a chart's own .Values.
	nested bool
	// copied is set on a deep copy, which may be written to freely.
	copied bool
	// size counts the nodes as a tree. Variables share them, so it can double with each line.
	size int
}

const maxExprSize = 300

var (
	unknown   = &expr{}
	emptyText = constant("")
)

func constant(value any) *expr { return &expr{op: opConst, value: value} }

func apply(operation op, args ...*expr) *expr {
	size := 1
	for _, arg := range args {
		size += max(1, arg.size)
	}
	if size > maxExprSize {
		return unknown
	}
	return &expr{op: operation, args: args, size: size}
}

// constant is the expression's value if it is a literal, and nil otherwise.
func (e *expr) constant() any {
	if e.op != opConst {
		return nil
	}
	return e.value
}

// field selects a key of the expression.
func (e *expr) field(name string) *expr {
	switch e.op {
	case opRoot:
		if name == "Values" {
			return &expr{op: opValue, path: e.path}
		}
		if name == "Template" {
			return &expr{op: opDict, fields: map[string]*expr{"BasePath": constant(e.value), "Name": unknown}}
		}
	case opValue:
		switch {
		case name == "AsMap":
			return e
		case name == "global" && !e.nested:
			// Helm copies the top chart's globals into every subchart.
			return &expr{op: opValue, path: Path{name}, nested: true}
		}
		return &expr{op: opValue, path: e.path.child(name), nested: true}
	case opDict:
		if value, ok := e.fields[name]; ok {
			return value
		}
		return constant(nil)
	case opOr:
		var selected []*expr
		for _, arg := range e.args {
			if field := arg.field(name); field.op != opConst || field.value != nil {
				selected = append(selected, field)
			}
		}
		if len(selected) == 1 {
			return selected[0]
		}
		return apply(opOr, selected...)
	case opChoice:
		return apply(opChoice, e.args[0], e.args[1].field(name), e.args[2].field(name))
	case opDerived:
		return e.args[0].field(name)
	}
	return unknown
}

// item is what a range over the expression looks at.
func (e *expr) item() *expr {
	if e.op == opList && len(e.args) > 0 {
		return e.args[0]
	}
	return e.field(anyItem)
}

// paths lists the values that the expression depends on.
func (e *expr) paths() []Path {
	if e.op == opValue && len(e.path) > 0 {
		return []Path{e.path}
	}
	var paths []Path
	for _, arg := range e.args {
		paths = append(paths, arg.paths()...)
	}
	return paths
}

// sources lists the values that the expression may be, as opposed to those that it only tests.
func (e *expr) sources() []Path {
	switch e.op {
	case opValue:
		return e.paths()
	case opChoice:
		return append(e.args[1].sources(), e.args[2].sources()...)
	case opOr, opDerived, opText:
		var paths []Path
		for _, arg := range e.args {
			paths = append(paths, arg.sources()...)
		}
		return paths
	}
	return nil
}

// verdict is a truth value that may be unknown.
type verdict int

const (
	maybe verdict = iota
	no
	yes
)

func verdictOf(truth bool) verdict {
	if truth {
		return yes
	}
	return no
}

// test evaluates the expression as a condition.
func (e *expr) test(values any) verdict {
	switch e.op {
	case opRoot:
		return yes
	case opDict:
		return maybeEmpty(len(e.fields))
	case opList:
		return maybeEmpty(len(e.args))
	case opDerived, opLength:
		return e.args[0].test(values)
	case opNot:
		if inner := e.args[0].test(values); inner != maybe {
			return verdictOf(inner == no)
		}
		return maybe
	case opAnd:
		return testUntil(no, yes, e.args, values)
	case opOr:
		return testUntil(yes, no, e.args, values)
	case opChoice:
		if taken := e.taken(values); taken != nil {
			return taken.test(values)
		}
		return maybe
	}
	if value, known := e.eval(values); known {
		return verdictOf(isTrue(value))
	}
	if e.op == opText && testUntil(yes, no, e.args, values) == yes {
		return yes
	}
	return maybe
}

// maybeEmpty judges a collection that the template built, and may have added to since.
func maybeEmpty(length int) verdict {
	if length > 0 {
		return yes
	}
	return maybe
}

func testUntil(decisive, otherwise verdict, args []*expr, values any) verdict {
	for _, arg := range args {
		switch arg.test(values) {
		case decisive:
			return decisive
		case maybe:
			otherwise = maybe
		}
	}
	return otherwise
}

// taken is the side of a choice that the values select, or nil if that is unknown.
func (e *expr) taken(values any) *expr {
	switch e.args[0].test(values) {
	case yes:
		return e.args[1]
	case no:
		return e.args[2]
	}
	return nil
}

func (e *expr) eval(values any) (value any, known bool) {
	switch e.op {
	case opConst:
		return e.value, true
	case opValue:
		return lookup(values, e.path), true
	case opNot:
		truth := e.test(values)
		return truth == yes, truth != maybe
	case opAnd, opOr:
		for i, arg := range e.args {
			switch truth := arg.test(values); {
			case i == len(e.args)-1 || truth == verdictOf(e.op == opOr):
				return arg.eval(values)
			case truth == maybe:
				return nil, false
			}
		}
	case opChoice:
		if taken := e.taken(values); taken != nil {
			return taken.eval(values)
		}
	case opDerived:
		value, known = e.args[0].eval(values)
		return value, known && !isTrue(value)
	case opList, opText, opEqual, opGreater, opLength, opHas:
		args := make([]any, len(e.args))
		for i, arg := range e.args {
			if args[i], known = arg.eval(values); !known {
				return nil, false
			}
		}
		return compute(e.op, args), true
	}
	return nil, false
}

func compute(operation op, args []any) any {
	switch operation {
	case opText:
		var text strings.Builder
		for _, arg := range args {
			text.WriteString(printed(arg))
		}
		return text.String()
	case opEqual:
		return printed(args[0]) == printed(args[1])
	case opGreater:
		return number(args[0]) > number(args[1])
	case opLength:
		return float64(length(args[0]))
	case opHas:
		if list, ok := args[1].([]any); ok {
			return slices.ContainsFunc(list, func(item any) bool { return printed(item) == printed(args[0]) })
		}
		return strings.Contains(printed(args[1]), printed(args[0]))
	}
	return args
}

func printed(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case map[string]any, []any:
		return strings.Repeat("…", min(1, length(value)))
	}
	return fmt.Sprint(value)
}

func number(value any) float64 {
	n, _ := value.(float64)
	return n
}

func length(value any) int {
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		return len(value)
	case map[string]any:
		return len(value)
	}
	return 0
}

func isTrue(value any) bool {
	switch value := value.(type) {
	case bool:
		return value
	case float64:
		return value != 0
	}
	return length(value) > 0
}
