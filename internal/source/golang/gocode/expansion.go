package gocode

import (
	"fmt"
	"go/ast"
	"go/token"
)

// maxExpansion is far above what real declarations reach.
const maxExpansion = 200_000

// expansions holds how large each type and constant is when the names in it are written out.
// go/types walks that form and cannot be interrupted, so forty declarations that each use the
// one before twice would hold it for hours.
type expansions map[qualified]int

type qualified struct{ pkg, name string }

type definition struct {
	file  *File
	parts []ast.Expr
}

func (e expansions) check(pkg *Package) error {
	definitions := map[string]definition{}
	var names []string
	define := func(name *ast.Ident, file *File, parts ...ast.Expr) {
		names = append(names, name.Name)
		definitions[name.Name] = definition{file, parts}
	}
	for _, file := range pkg.Files {
		for _, decl := range file.Syntax.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok != token.VAR {
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						define(spec.Name, file, spec.Type)
					case *ast.ValueSpec:
						for _, name := range spec.Names {
							define(name, file, spec.Values...)
						}
					}
				}
			}
		}
	}
	for _, name := range names {
		if e.measure(qualified{pkg.Path, name}, definitions) >= maxExpansion {
			return fmt.Errorf("the declaration of %s is too large to check", name)
		}
	}
	return nil
}

func (e expansions) measure(name qualified, definitions map[string]definition) int {
	defined, found := definitions[name.name]
	if size, measured := e[name]; measured || !found {
		return size
	}
	e[name] = 1 // A cycle counts once.
	size := 1
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.StarExpr, *ast.FuncType, *ast.MapType, *ast.ChanType:
			return false
		case *ast.ArrayType:
			return node.Len != nil
		case *ast.Field:
			before := size
			ast.Inspect(node.Type, visit)
			size += (size - before) * max(len(node.Names)-1, 0)
			return false
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok {
				size += e[qualified{defined.file.Imports[pkg.Name], node.Sel.Name}]
			}
			return false
		case *ast.Ident:
			size += e.measure(qualified{name.pkg, node.Name}, definitions)
		}
		return size < maxExpansion
	}
	for _, part := range defined.parts {
		ast.Inspect(part, visit)
	}
	e[name] = min(size, maxExpansion)
	return e[name]
}
