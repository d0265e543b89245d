package golang

import (
	"go/ast"
	"go/token"
	"go/types"
)

// flow says where control goes after a statement.
type flow int

const (
	next flow = iota
	broke
	continued
	returned
	exited
)

func (m *machine) block(list []ast.Stmt) flow {
	outer := m.frame.scope
	result := next
	for _, s := range list {
		if result = m.exec(s); result != next {
			break
		}
		if m.frame.wasRefused {
			m.frame.wasRefused = false
			m.path.switches++
		}
	}
	m.frame.scope = outer
	return result
}

func (m *machine) exec(s ast.Stmt) flow {
	m.descend()
	result := m.execNode(s)
	m.nesting--
	return result
}

func (m *machine) execNode(s ast.Stmt) flow {
	switch s := s.(type) {
	case *ast.ExprStmt:
		m.halted = false
		m.discard(m.evalTuple(s.X)...)
		if m.halted || isExit(s.X) {
			m.frame.fatal = m.frame.fatal || isFatal(s.X)
			return exited
		}
	case *ast.AssignStmt:
		m.assignment(s)
	case *ast.IncDecStmt:
		m.assign(s.X, unknown)
	case *ast.DeclStmt:
		m.declaration(s.Decl.(*ast.GenDecl))
	case *ast.ReturnStmt:
		m.returning(s)
		return returned
	case *ast.BlockStmt:
		return m.block(s.List)
	case *ast.LabeledStmt:
		return m.exec(s.Stmt)
	case *ast.BranchStmt:
		return branchFlow(s)
	case *ast.GoStmt:
		m.spawn(m.prepareCall(s.Call))
	case *ast.DeferStmt:
		m.deferring(s.Call)
	case *ast.SendStmt:
		m.storeIndex(m.eval(s.Chan), unknown, m.eval(s.Value))
	default:
		outer := m.frame.scope
		result := m.control(s)
		m.frame.scope = outer
		return result
	}
	return next
}

// control runs the statements that have a scope of their own.
func (m *machine) control(s ast.Stmt) flow {
	switch s := s.(type) {
	case *ast.IfStmt:
		return m.ifStatement(s)
	case *ast.SwitchStmt:
		return m.switchStatement(s)
	case *ast.TypeSwitchStmt:
		return m.typeSwitch(s)
	case *ast.SelectStmt:
		return m.selectStatement(s)
	case *ast.ForStmt:
		return m.forLoop(s)
	case *ast.RangeStmt:
		return m.rangeLoop(s)
	}
	return next
}

func branchFlow(s *ast.BranchStmt) flow {
	switch {
	case s.Tok == token.CONTINUE, s.Tok == token.BREAK && s.Label != nil:
		return continued // A label is taken to end only this turn, which rules nothing out.
	case s.Tok == token.BREAK:
		return broke
	}
	return next
}

func (m *machine) declaration(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			m.declareType(spec)
		case *ast.ValueSpec:
			t := m.typeOf(spec.Type)
			for i, name := range spec.Names {
				m.declare(name.Name, m.initial(spec, i, t), t)
			}
		}
	}
}

func (m *machine) evalAll(list []ast.Expr, want int) tuple {
	if len(list) == 1 && want > 1 {
		return m.evalTuple(list[0]).resized(want)
	}
	values := make(tuple, want)
	for i := range values {
		if values[i] = unknown; i < len(list) {
			values[i] = m.eval(list[i])
		}
	}
	return values
}

func (m *machine) assignment(s *ast.AssignStmt) {
	values := m.evalAll(s.Rhs, len(s.Lhs))
	for i, target := range s.Lhs {
		name, _ := target.(*ast.Ident)
		switch {
		case name != nil && name.Name == "_":
			m.discard(values[i])
		case s.Tok == token.DEFINE && name != nil:
			m.declare(name.Name, values[i], nil)
		case s.Tok == token.ASSIGN:
			m.assign(target, values[i])
		case s.Tok == token.ADD_ASSIGN:
			m.assign(target, m.operate(token.ADD, m.eval(target), values[i]))
		default:
			m.assign(target, unknown)
		}
	}
}

func (m *machine) assign(target ast.Expr, v value) {
	switch target := ast.Unparen(target).(type) {
	case *ast.IndexExpr:
		m.storeIndex(m.container(target.X, v), m.eval(target.Index), v)
		return
	case *ast.StarExpr:
		m.storeThrough(m.eval(target.X), v)
		return
	case *ast.SelectorExpr:
		if isMetadata(target.Sel.Name) {
			for _, o := range each[*object](m.eval(target.X)) {
				m.adoptMetadata(o, v, target.Sel.Name)
			}
			return
		}
	}
	cells := m.cellsOf(target)
	if m.storeInAny(cells, v); len(cells) == 0 {
		m.escapeIntoField(target, v)
	}
}

// escapeIntoField hands v to the library whose value has the field.
func (m *machine) escapeIntoField(field ast.Expr, v value) {
	m.escape(v, site{pos: field.Pos(), name: "With" + lastName(field)})
}

// container evaluates the map in e[key] = element, and makes one if it was not traced.
func (m *machine) container(e ast.Expr, element value) value {
	v := m.eval(e)
	if _, isField := e.(*ast.SelectorExpr); isField && len(each[*collection](v)) == 0 {
		if len(each[*symbol](v)) > 0 {
			m.escapeIntoField(e, element)
		}
		v = value{atoms: []atom{&collection{isMap: true, open: true, elem: elementType(v.typ), born: m.tick()}}, typ: v.typ}
		m.storeInAny(m.cellsOf(e), v)
	}
	return v
}

func (m *machine) storeInAny(cells []*cell, v value) {
	for _, c := range cells {
		stored := m.coerce(v, c.typ)
		if len(cells) > 1 {
			stored = join(c.value, stored)
		}
		m.store(c, stored)
	}
}

// storeThrough evaluates *pointer = v.
func (m *machine) storeThrough(pointer, v value) {
	m.storeInAny(each[*cell](pointer), v)
	for _, o := range each[*object](pointer) {
		from, traced := only[*object](v)
		if !traced {
			m.forget(exactly(o), v.switched)
			continue
		}
		o.open, o.switched = o.open || from.open, o.switched || from.switched
		for _, f := range from.fields {
			m.store(m.fieldCell(o, f.name, f.cell.typ), f.cell.value)
		}
	}
}

func (m *machine) returning(s *ast.ReturnStmt) {
	f := m.frame
	var results tuple
	if len(s.Results) > 0 {
		results = m.evalAll(s.Results, len(f.resultTypes))
	} else {
		for _, name := range f.resultNames {
			results = append(results, m.identifier(name))
		}
	}
	for i, t := range f.resultTypes[:len(results)] {
		// What comes with an error is not used, but the false of a failed probe is an answer.
		if f.failing && i < len(results)-1 && t != types.Typ[types.Bool] {
			results[i] = value{}
			continue
		}
		results[i] = m.coerce(results[i], t)
		passOn(results[i])
	}
	f.returns++
	f.failed = f.failed || f.failing
	f.switched = f.switched || m.path.switches > f.switches && (!f.failing || len(results) > 1 && f.resultTypes[0] == types.Typ[types.Bool])
	f.results = f.results.join(results)
}

// deferring runs a deferred call now, which is how an early return would find things. A function
// literal runs again at the end.
func (m *machine) deferring(call *ast.CallExpr) {
	run, f, path := m.prepareCall(call), m.frame, m.path
	_, isLiteral := call.Fun.(*ast.FuncLit)
	weakly := func() {
		before := m.path
		m.path = path
		m.path.weakBefore, m.path.weakSwitches = m.tick(), path.switches
		for _, name := range f.resultNames {
			if c := f.parameters.find(name); c != nil && isLiteral {
				m.overwrite(c, c.value.opened())
			}
		}
		run()
		m.path, m.halted = before, false
	}
	if weakly(); isLiteral {
		f.deferred = append(f.deferred, weakly)
	}
}
