package golang

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"
)

func (m *machine) binary(e *ast.BinaryExpr) value {
	if e.Op == token.LAND || e.Op == token.LOR {
		return m.logical(e)
	}
	return m.operate(e.Op, m.eval(e.X), m.eval(e.Y))
}

func (m *machine) operate(op token.Token, x, y value) value {
	switch op {
	case token.EQL:
		return m.equal(x, y).tracing(x, y)
	case token.NEQ:
		return negate(m.equal(x, y)).tracing(x, y)
	case token.LSS, token.LEQ, token.GTR, token.GEQ:
		return combine(x, y, func(a, b atom) value { return order(op, a, b) }).tracing(x, y)
	}
	result := combine(x, y, func(a, b atom) value { return arithmetic(op, a, b) })
	if prefix := knownPrefix(x); op == token.ADD && result.open && prefix != "" {
		result.atoms = []atom{textStart(prefix)}
	}
	return result
}

// textStart is a string of which only the start is known.
type textStart string

func knownPrefix(v value) string {
	if len(v.atoms) == 1 {
		if start, ok := v.atoms[0].(textStart); ok {
			return string(start)
		}
	}
	text, _ := v.text()
	return text
}

// combine applies an operation to every pair of possibilities.
func combine(x, y value, operation func(a, b atom) value) value {
	if x.open || y.open || len(x.atoms)*len(y.atoms) > maxAtoms {
		return unknown.from(x, y)
	}
	var result value
	for _, a := range x.atoms {
		for _, b := range y.atoms {
			result = join(result, operation(a, b))
		}
	}
	return result.from(x, y)
}

func arithmetic(op token.Token, a, b atom) value {
	switch a := a.(type) {
	case string:
		if b, ok := b.(string); ok && op == token.ADD {
			return exactly(a + b)
		}
	case int64:
		if b, ok := b.(int64); ok {
			switch op {
			case token.ADD:
				return exactly(a + b)
			case token.SUB:
				return exactly(a - b)
			case token.MUL:
				return exactly(a * b)
			}
		}
	}
	return unknown
}

func order(op token.Token, a, b atom) value {
	x, xIsNumber := a.(int64)
	y, yIsNumber := b.(int64)
	if !xIsNumber || !yIsNumber {
		return unknown
	}
	switch op {
	case token.LSS:
		return exactly(x < y)
	case token.LEQ:
		return exactly(x <= y)
	case token.GTR:
		return exactly(x > y)
	}
	return exactly(x >= y)
}

func (m *machine) equal(x, y value) value {
	if text, known := x.text(); known {
		if other, known := y.text(); known {
			return exactly(text == other)
		}
	}
	if x.nilOnError && y.is(null{}) && !x.is(null{}) {
		return unknown.from(x)
	}
	return combine(x, y, func(a, b atom) value {
		if a == (null{}) {
			a, b = b, a
		}
		switch a := a.(type) {
		case string, bool, int64, null:
			if _, isStruct := b.(*object); !isStruct {
				return exactly(a == b)
			}
		case *collection:
			// An empty slice may be nil or not.
			if b == (null{}) && (a.isMap || a.isExact() && len(a.entries) > 0) {
				return no
			}
		case *object:
			if other, ok := b.(*object); ok {
				return m.equalNames(a, other)
			}
			if b == (null{}) {
				return no
			}
		default:
			if b == (null{}) {
				return no
			}
		}
		return unknown
	})
}

// equalNames compares two group-version-kinds or the like, which programs use as keys.
func (m *machine) equalNames(a, b *object) value {
	if importPath, _ := libraryName(a.typ); importPath != schemaPackage || a.typ != b.typ || a.open || b.open {
		return unknown
	}
	result := yes
	for _, name := range []string{"Group", "Version", "Kind", "Resource"} {
		x, xKnown := m.option(exactly(a), name, exactly("")).text()
		y, yKnown := m.option(exactly(b), name, exactly("")).text()
		if !xKnown || !yKnown {
			result = unknown
		} else if x != y {
			return no
		}
	}
	return result
}

func negate(v value) value {
	result := unknown
	if truth, decided := only[bool](v); decided {
		result = exactly(!truth)
	}
	result = result.tracing(v)
	if o := v.trace(); o.ifTrue != o.ifFalse {
		o.ifTrue, o.ifFalse = o.ifFalse, o.ifTrue
		result.origin = &o
	}
	return result
}

// logical evaluates && and ||, whose right side runs only if the left leaves the answer open.
func (m *machine) logical(e *ast.BinaryExpr) value {
	settles := e.Op == token.LOR
	x := m.condition(e.X)
	if x.is(settles) {
		return m.alsoLacking(x, e)
	}
	var y value
	m.doubting(x.switched, func() { y = m.condition(e.Y) })
	result := unknown.from(x, y)
	if y.is(settles) || x.is(!settles) {
		result = y
	}
	if x.origin == nil && y.origin == nil {
		return result
	}
	left, right, merged := x.trace(), y.trace(), *x.origin.merge(y.origin)
	if merged.ifTrue, merged.ifFalse = cmp.Or(left.ifTrue, right.ifTrue), ""; settles {
		merged.ifTrue, merged.ifFalse = "", cmp.Or(left.ifFalse, right.ifFalse)
	}
	switch {
	case y.is(settles):
		merged.reads = right.reads
	case slices.ContainsFunc(left.reads, (*envRead).isUnset) && slices.ContainsFunc(right.reads, (*envRead).isUnset):
		merged.reads = nil // Either variable would do, so neither is required.
	}
	result.origin = &merged
	return result
}

// alsoLacking looks past the first test in a == "" || b == "", where both variables are required.
func (m *machine) alsoLacking(x value, e *ast.BinaryExpr) value {
	if _, isComparison := e.Y.(*ast.BinaryExpr); e.Op == token.LOR && isComparison && len(x.trace().reads) > 0 {
		if y := m.eval(e.Y); y.is(true) {
			return x.tracing(y)
		}
	}
	return x
}
