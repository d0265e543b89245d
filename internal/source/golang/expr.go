package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

func (m *machine) eval(e ast.Expr) value {
	m.descend()
	v := m.evalNode(e)
	m.nesting--
	if v.isNothing() {
		return unknown
	}
	return v
}

func (m *machine) evalNode(e ast.Expr) value {
	switch e := e.(type) {
	case *ast.Ident:
		return m.identifier(e.Name)
	case *ast.BasicLit:
		return basicLiteral(e)
	case *ast.ParenExpr:
		return m.eval(e.X)
	case *ast.SelectorExpr:
		if importPath := m.imported(e.X); importPath != "" {
			return m.qualified(importPath, e.Sel.Name)
		}
		return m.field(m.eval(e.X), e.Sel.Name)
	case *ast.CallExpr, *ast.TypeAssertExpr, *ast.IndexExpr:
		return m.evalTuple(e).first()
	case *ast.IndexListExpr:
		v, _ := m.withTypeArguments(m.eval(e.X), e.Indices)
		return v
	case *ast.CompositeLit:
		return m.composite(e, m.typeOf(e.Type))
	case *ast.FuncLit:
		return exactly(&closure{
			signature: e.Type, body: e.Body, file: m.frame.file, scope: m.frame.scope, generic: m.frame.generic, born: m.tick(),
		})
	case *ast.UnaryExpr:
		return m.unary(e)
	case *ast.BinaryExpr:
		return m.binary(e)
	case *ast.StarExpr:
		return m.dereference(m.eval(e.X))
	case *ast.SliceExpr:
		return m.slice(e)
	case *ast.ArrayType, *ast.MapType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType, *ast.StructType:
		return exactly(typeName{m.typeOf(e)})
	}
	return unknown
}

// evalTuple evaluates an expression that may have several results.
func (m *machine) evalTuple(e ast.Expr) tuple {
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		return m.evalCall(e)
	case *ast.TypeAssertExpr:
		result, ok := m.assert(m.eval(e.X), m.typeOf(e.Type))
		return tuple{result, ok}
	case *ast.IndexExpr:
		container := m.eval(e.X)
		if instance, isGeneric := m.withTypeArguments(container, []ast.Expr{e.Index}); isGeneric {
			return tuple{instance}
		}
		result, ok := m.index(container, m.eval(e.Index))
		return tuple{result, ok}
	}
	return tuple{m.eval(e)}
}

func (m *machine) withTypeArguments(v value, arguments []ast.Expr) (instance value, isGeneric bool) {
	if len(v.atoms) != 1 {
		return v, false
	}
	switch generic := v.atoms[0].(type) {
	case *closure:
		bound := *generic
		bound.typeArguments = m.typesOf(arguments)
		return exactly(&bound), true
	case typeName:
		return exactly(typeName{instantiate(generic.typ, m.typesOf(arguments))}), true
	case *symbol:
		if generic.parent == nil && !generic.called {
			bound := *generic
			bound.typeArguments = m.typesOf(arguments)
			v.atoms = []atom{&bound}
			return v, true
		}
	}
	return v, false
}

func basicLiteral(e *ast.BasicLit) value {
	switch e.Kind {
	case token.STRING:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return exactly(text)
		}
	case token.INT:
		if n, err := strconv.ParseInt(e.Value, 0, 64); err == nil {
			return exactly(n)
		}
	}
	return unknown
}

func (m *machine) composite(e *ast.CompositeLit, t types.Type) value {
	element := func(e ast.Expr, t types.Type) value {
		if inner, ok := e.(*ast.CompositeLit); ok && inner.Type == nil {
			m.descend()
			defer func() { m.nesting-- }()
			return m.composite(inner, t)
		}
		return m.coerce(m.eval(e), t)
	}
	if structOf(t) != nil || elementType(t) == nil && hasFieldKeys(e) {
		return m.structLiteral(e, t, element)
	}
	c := &collection{elem: elementType(t), born: m.tick()}
	var keyType types.Type
	if t != nil {
		if mapType, ok := t.Underlying().(*types.Map); ok {
			c.isMap, keyType = true, mapType.Key()
		}
	}
	for _, part := range e.Elts {
		if pair, ok := part.(*ast.KeyValueExpr); ok {
			c.isMap = true
			c.add(element(pair.Key, keyType), element(pair.Value, c.elem))
		} else {
			c.add(value{}, element(part, c.elem))
		}
	}
	return m.coerce(exactly(c), t)
}

// hasFieldKeys tells a library's struct from its map or slice, whose stubs look alike.
func hasFieldKeys(e *ast.CompositeLit) bool {
	for _, part := range e.Elts {
		pair, ok := part.(*ast.KeyValueExpr)
		if !ok {
			return false
		}
		if name, ok := pair.Key.(*ast.Ident); !ok || !name.IsExported() {
			return false
		}
	}
	return true
}

func (m *machine) structLiteral(e *ast.CompositeLit, t types.Type, element func(ast.Expr, types.Type) value) value {
	o, fields := m.instance(t), structOf(t)
	o.pos = e.Pos()
	for i, part := range e.Elts {
		var name string
		if pair, ok := part.(*ast.KeyValueExpr); ok {
			name, part = lastName(pair.Key), pair.Value
		} else if i < fields.NumFields() {
			name = fields.Field(i).Name()
		}
		fieldType := m.member(o.typ, m.frame.file.Package.Types, name).typ
		if v := element(part, fieldType); isMetadata(name) {
			m.adoptMetadata(o, v, name)
		} else {
			o.put(name, v).typ = fieldType
		}
	}
	return exactly(o)
}

func (m *machine) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.AND:
		return m.address(e.X)
	case token.NOT:
		return negate(m.eval(e.X))
	case token.ARROW:
		return m.anyElement(m.eval(e.X)).opened()
	case token.SUB:
		return m.operate(token.SUB, exactly(int64(0)), m.eval(e.X))
	}
	return unknown.from(m.eval(e.X))
}

func (m *machine) address(e ast.Expr) value {
	var result value
	switch ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr:
		for _, c := range m.cellsOf(e) {
			result = join(result, m.pointerTo(c))
		}
	}
	if result.isNothing() {
		return m.pointerTo(m.newCell(m.eval(e)))
	}
	return result
}

func (m *machine) pointerTo(c *cell) value {
	v := m.read(c)
	_, holdsPointer := pointee(c.typ)
	if objects := each[*object](v); len(objects) > 0 && !holdsPointer && !objects[0].vague {
		return value{atoms: v.atoms, switched: v.switched}
	}
	return value{atoms: []atom{c}, typ: v.typ}
}

func (m *machine) dereference(v value) value {
	if name, ok := only[typeName](v); ok && name.typ != nil {
		return exactly(typeName{types.NewPointer(name.typ)})
	}
	result := value{open: v.open}
	for _, a := range v.atoms {
		switch a := a.(type) {
		case *cell:
			result = join(result, m.read(a))
		case *object:
			result = join(result, exactly(m.clone(a)))
		case null:
		default:
			result = join(result, exactly(a))
		}
	}
	if elem, isPointer := pointee(v.typ); isPointer {
		result = m.coerce(result, elem)
	}
	return result.from(v)
}

// pointed is what v points to if it is a pointer to a variable, and otherwise v.
func (m *machine) pointed(v value) value {
	if len(v.atoms) == 1 {
		if c, ok := v.atoms[0].(*cell); ok {
			return m.read(c)
		}
	}
	return v
}

func (m *machine) slice(e *ast.SliceExpr) value {
	v := m.eval(e.X)
	bound := func(e ast.Expr, otherwise value) (int64, bool) {
		if e != nil {
			otherwise = m.eval(e)
		}
		return only[int64](otherwise)
	}
	size, knownSize := only[int64](m.length(v))
	low, knownLow := bound(e.Low, exactly(int64(0)))
	high, knownHigh := bound(e.High, m.length(v))
	if knownSize && knownLow && knownHigh && 0 <= low && low <= high && high <= size {
		if text, ok := v.text(); ok {
			return exactly(text[low:high])
		}
		if c, ok := only[*collection](v); ok {
			return exactly(&collection{entries: c.entries[low:high:high], elem: c.elem, born: c.born})
		}
	}
	if len(each[*collection](v)) > 0 {
		return v.opened()
	}
	return value{open: true, typ: v.typ}.from(v)
}

// lastName is the name that an expression ends in: c for a.b.c, and for a.c().
func lastName(e ast.Expr) string {
	for {
		switch node := e.(type) {
		case *ast.Ident:
			return node.Name
		case *ast.SelectorExpr:
			return node.Sel.Name
		case *ast.CallExpr:
			e = node.Fun
		case *ast.StarExpr:
			e = node.X
		case *ast.ParenExpr:
			e = node.X
		default:
			return ""
		}
	}
}
