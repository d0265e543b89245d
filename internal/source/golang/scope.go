package golang

import (
	"go/ast"
	"go/constant"
	"go/types"

	"crosscheck/internal/source/golang/gocode"
)

// scope is a local name, in front of those that were declared before it.
type scope struct {
	name  string
	cell  *cell
	outer *scope
}

func (s *scope) find(name string) *cell {
	for ; s != nil; s = s.outer {
		if s.name == name {
			return s.cell
		}
	}
	return nil
}

func (m *machine) declare(name string, v value, t types.Type) {
	if name != "_" {
		m.frame.scope = &scope{name, &cell{value: m.coerce(v, t), typ: t, born: m.tick(), local: true}, m.frame.scope}
	}
}

// variable finds the cell behind a name, local or not.
func (m *machine) variable(name string) *cell {
	if c := m.frame.scope.find(name); c != nil {
		return c
	}
	if global := m.frame.file.Package.Globals[name]; global != nil {
		return m.global(global)
	}
	return nil
}

func (m *machine) identifier(name string) value {
	if c := m.frame.scope.find(name); c != nil {
		return m.read(c)
	}
	if v, found := m.packageMember(m.frame.file.Package, name); found {
		return v
	}
	switch name {
	case "true", "false":
		return exactly(name == "true")
	case "nil":
		return exactly(null{})
	}
	switch predeclared := types.Universe.Lookup(name).(type) {
	case *types.TypeName:
		return exactly(typeName{predeclared.Type()})
	case *types.Builtin:
		return exactly(&symbol{pkg: builtinPackage, name: name})
	}
	for _, importPath := range m.frame.file.DotImports {
		if pkg := m.code.Package(importPath); pkg != nil {
			if v, found := m.packageMember(pkg, name); found {
				return v
			}
		}
	}
	return unknown
}

// imported returns the import path that an expression names, or "".
func (m *machine) imported(e ast.Expr) string {
	if name, ok := e.(*ast.Ident); ok {
		if importPath := m.frame.file.Imports[name.Name]; importPath != "" && m.frame.scope.find(name.Name) == nil {
			return importPath
		}
	}
	return ""
}

func (m *machine) qualified(importPath, name string) value {
	pkg := m.code.Package(importPath)
	if pkg == nil {
		return m.libraryValue(importPath, name)
	}
	if v, found := m.packageMember(pkg, name); found {
		return v
	}
	return unknown
}

func (m *machine) packageMember(pkg *gocode.Package, name string) (v value, found bool) {
	if function := pkg.Funcs[name]; function != nil {
		return exactly(declared(function)), true
	}
	if global := pkg.Globals[name]; global != nil {
		return m.read(m.global(global)), true
	}
	if declaredType, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName); ok {
		return exactly(typeName{declaredType.Type()}), true
	}
	return value{}, false
}

// global initialises a package's variable or constant on first use.
func (m *machine) global(g *gocode.Global) *cell {
	if c := m.globals[g]; c != nil {
		return c
	}
	c := &cell{value: unknown}
	m.globals[g] = c
	outer, path := m.frame, m.path
	m.frame, m.path = &frame{file: g.File}, reach{}
	c.typ = m.typeOf(g.Spec.Type)
	if checked, ok := g.File.Package.Types.Scope().Lookup(g.Spec.Names[g.Index].Name).(*types.Const); ok {
		c.value = m.constant(checked, g)
	} else {
		c.value = m.initial(g.Spec, g.Index, c.typ)
	}
	m.frame, m.path = outer, path
	return c
}

// constant takes numbers from the type checker, which knows iota. It evaluates the others, since
// the checker gives up on any that involve a library.
func (m *machine) constant(checked *types.Const, g *gocode.Global) value {
	if checked.Val().Kind() == constant.Int {
		if n, exact := constant.Int64Val(checked.Val()); exact {
			return m.coerce(exactly(n), checked.Type())
		}
	}
	if len(g.Spec.Values) == 0 {
		return unknown
	}
	return m.initial(g.Spec, g.Index, checked.Type())
}

func (m *machine) initial(spec *ast.ValueSpec, i int, t types.Type) value {
	switch len(spec.Values) {
	case 0:
		return m.zero(t)
	case len(spec.Names):
		return m.coerce(m.eval(spec.Values[i]), t)
	}
	return m.coerce(m.evalTuple(spec.Values[0]).at(i, len(spec.Names)), t)
}
