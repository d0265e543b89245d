package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"

	"crosscheck/internal/source/golang/gocode"
)

// typeOf resolves a type as it is written in a function. It returns nil if it cannot.
func (m *machine) typeOf(e ast.Expr) types.Type {
	if e == nil {
		return nil
	}
	if m.frame.generic {
		return m.resolveType(e)
	}
	t, cached := m.types[e]
	if !cached {
		t = m.resolveType(e)
		m.types[e] = t
	}
	return t
}

func (m *machine) resolveType(e ast.Expr) types.Type {
	m.descend()
	defer func() { m.nesting-- }()
	part := func(e ast.Expr) types.Type {
		if t := m.typeOf(e); t != nil {
			return t
		}
		return types.Typ[types.Invalid]
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return m.typeOf(e.X)
	case *ast.Ident:
		name, _ := only[typeName](m.identifier(e.Name))
		return name.typ
	case *ast.SelectorExpr:
		importPath := m.imported(e.X)
		if importPath == "" {
			return nil
		}
		if m.code.Package(importPath) == nil {
			return m.code.LibraryType(importPath, e.Sel.Name)
		}
		name, _ := only[typeName](m.qualified(importPath, e.Sel.Name))
		return name.typ
	case *ast.StarExpr:
		return types.NewPointer(part(e.X))
	case *ast.ArrayType:
		return types.NewSlice(part(e.Elt))
	case *ast.Ellipsis:
		return types.NewSlice(part(e.Elt))
	case *ast.MapType:
		return types.NewMap(part(e.Key), part(e.Value))
	case *ast.ChanType:
		return types.NewChan(types.SendRecv, part(e.Value))
	case *ast.FuncType:
		return types.NewSignatureType(nil, nil, nil, nil, nil, false)
	case *ast.InterfaceType:
		return types.Universe.Lookup("any").Type()
	case *ast.StructType:
		return m.structType(e, part)
	case *ast.IndexExpr:
		return instantiate(m.typeOf(e.X), m.typesOf([]ast.Expr{e.Index}))
	case *ast.IndexListExpr:
		return instantiate(m.typeOf(e.X), m.typesOf(e.Indices))
	}
	return nil
}

func (m *machine) typesOf(list []ast.Expr) []types.Type {
	resolved := make([]types.Type, len(list))
	for i, e := range list {
		resolved[i] = m.typeOf(e)
	}
	return resolved
}

func (m *machine) structType(e *ast.StructType, part func(ast.Expr) types.Type) types.Type {
	var fields []*types.Var
	var tags []string
	seen := map[string]bool{}
	for _, f := range e.Fields.List {
		t, names, tag := part(f.Type), f.Names, ""
		if named := namedOf(t); names == nil && named != nil {
			names = []*ast.Ident{ast.NewIdent(named.Obj().Name())}
		}
		if f.Tag != nil {
			tag, _ = strconv.Unquote(f.Tag.Value) // The parser has checked the literal.
		}
		for _, name := range names {
			if !seen[name.Name] {
				seen[name.Name] = true
				fields = append(fields, types.NewField(f.Pos(), m.frame.file.Package.Types, name.Name, t, f.Names == nil))
				tags = append(tags, tag)
			}
		}
	}
	return types.NewStruct(fields, tags)
}

func instantiate(generic types.Type, arguments []types.Type) types.Type {
	named, ok := generic.(*types.Named)
	if !ok || named.TypeParams().Len() != len(arguments) || named.TypeArgs().Len() > 0 || slices.Contains(arguments, nil) {
		return generic
	}
	instance, err := types.Instantiate(nil, named, arguments, false)
	if err != nil {
		return generic
	}
	return instance
}

// pointee is t without its pointer.
func pointee(t types.Type) (elem types.Type, isPointer bool) {
	t = types.Unalias(t)
	if pointer, ok := t.(*types.Pointer); ok {
		return types.Unalias(pointer.Elem()), true
	}
	return t, false
}

func namedOf(t types.Type) *types.Named {
	t, _ = pointee(t)
	named, _ := t.(*types.Named)
	return named
}

// libraryName returns the package and name of a library's type, or of a pointer to one.
func libraryName(t types.Type) (importPath, name string) {
	if named := namedOf(t); named != nil && gocode.IsLibrary(named) {
		return named.Obj().Pkg().Path(), named.Obj().Name()
	}
	return "", ""
}

func isLibrary(t types.Type) bool {
	importPath, _ := libraryName(t)
	return importPath != ""
}

func structOf(t types.Type) *types.Struct {
	if t, _ = pointee(t); t == nil {
		return nil
	}
	fields, _ := t.Underlying().(*types.Struct)
	return fields
}

func isUsable(t types.Type) bool {
	_, isParameter := t.(*types.TypeParam)
	return t != nil && t != types.Typ[types.Invalid] && !isParameter
}

// declareType binds a type that a function declares.
func (m *machine) declareType(spec *ast.TypeSpec) {
	t := m.typeOf(spec.Type)
	if fields, ok := t.(*types.Struct); ok && spec.Assign == token.NoPos {
		if t = m.types[spec.Name]; t == nil {
			t = types.NewNamed(types.NewTypeName(spec.Pos(), m.frame.file.Package.Types, spec.Name.Name, nil), fields, nil)
			m.types[spec.Name] = t
		}
	}
	m.declare(spec.Name.Name, exactly(typeName{t}), nil)
}
