package golang

import (
	"go/ast"
	"go/types"
)

const builtinPackage = "builtin"

func (m *machine) builtin(name string, e *ast.CallExpr) value {
	if len(e.Args) == 0 {
		return unknown
	}
	switch name {
	case "new":
		if t := m.typeOf(e.Args[0]); t != nil {
			return m.pointerTo(&cell{value: m.fresh(t), born: m.tick()})
		}
		return m.pointerTo(m.newCell(m.eval(e.Args[0])))
	case "make":
		return m.made(e)
	}
	s := site{args: m.evalAll(e.Args, len(e.Args)), spread: e.Ellipsis.IsValid()}
	switch name {
	case "len":
		return m.length(s.arg(0))
	case "append":
		return m.appended(s.arg(0), m.variadic(s, 1))
	case "copy":
		for _, it := range m.items(s.arg(1)) {
			m.storeIndex(s.arg(0), unknown, it.value)
		}
	case "delete":
		for _, c := range each[*collection](s.arg(0)) {
			for _, entry := range c.entries {
				if same := m.equal(entry.key, s.arg(1)); same.is(true) {
					m.store(entry.cell, exactly(absent{}))
				} else if !same.is(false) {
					m.store(entry.cell, join(entry.cell.value, exactly(absent{})).from(same))
				}
			}
		}
	case "panic":
		m.requireFor(s.args)
	}
	return unknown
}

// fresh is the value that new(t) points to. A library's type is taken to be a struct.
func (m *machine) fresh(t types.Type) value {
	if isLibrary(t) {
		return exactly(m.instance(t))
	}
	return m.zero(t)
}

func (m *machine) made(e *ast.CallExpr) value {
	t := m.typeOf(e.Args[0])
	c := &collection{elem: elementType(t), born: m.tick(), isMap: true, open: true}
	if t != nil {
		switch t.Underlying().(type) {
		case *types.Map:
			c.open = false
		case *types.Slice:
			c.isMap, c.open = false, len(e.Args) < 2 || !isLiteralZero(e.Args[1])
		case *types.Chan:
			c.isMap = false
		}
	}
	return m.coerce(exactly(c), t)
}

func isLiteralZero(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Value == "0"
}

// variadic lists a call's arguments from number i on, with a spread slice written out.
func (m *machine) variadic(s site, i int) []item {
	if s.spread && len(s.args) == i+1 {
		return m.items(s.last())
	}
	var list []item
	for _, arg := range s.from(i) {
		list = append(list, item{value: arg})
	}
	return list
}
