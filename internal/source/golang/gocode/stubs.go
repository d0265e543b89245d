package gocode

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
)

// check type-checks the types, constants and signatures of a package.
func (c *Code) check(pkg *Package) {
	var files []*ast.File
	for _, file := range pkg.Files {
		declarations := *file.Syntax
		declarations.Decls = nil
		for _, decl := range file.Syntax.Decls {
			if general, ok := decl.(*ast.GenDecl); !ok || general.Tok != token.VAR {
				declarations.Decls = append(declarations.Decls, decl)
				c.stubNames(file, decl)
			}
		}
		files = append(files, &declarations)
	}
	config := types.Config{IgnoreFuncBodies: true, Importer: importer{c}, Error: func(error) {}}
	pkg.Types, _ = config.Check(pkg.Path, c.fset, files, nil) // Errors are expected: the imports are stubs.
}

// stubNames declares each library name that a declaration mentions.
func (c *Code) stubNames(file *File, decl ast.Decl) {
	declare := func(e ast.Expr, typeParams int) {
		if selector, ok := e.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok {
				if importPath := file.Imports[name.Name]; importPath != "" && c.byPath[importPath] == nil {
					c.stubType(importPath, selector.Sel.Name, typeParams)
				}
			}
		}
	}
	ast.Inspect(decl, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BlockStmt:
			return false
		case *ast.IndexExpr:
			declare(node.X, 1)
		case *ast.IndexListExpr:
			declare(node.X, len(node.Indices))
		case *ast.SelectorExpr:
			declare(node, 0)
		}
		return true
	})
}

// LibraryType returns the stub of a library's type. All that is known of it is its name.
func (c *Code) LibraryType(importPath, name string) types.Type {
	return c.stubType(importPath, name, 0)
}

func (c *Code) stubType(importPath, name string, typeParams int) types.Type {
	pkg := c.stub(importPath)
	if object := pkg.Scope().Lookup(name); object != nil {
		return object.Type()
	}
	// An empty interface draws the fewest complaints: it can be embedded, compared and assigned to.
	anything := types.NewInterfaceType(nil, nil).Complete()
	object := types.NewTypeName(token.NoPos, pkg, name, nil)
	named := types.NewNamed(object, anything, nil)
	if typeParams > 0 {
		params := make([]*types.TypeParam, typeParams)
		for i := range params {
			params[i] = types.NewTypeParam(types.NewTypeName(token.NoPos, pkg, "_", nil), anything)
		}
		named.SetTypeParams(params)
	}
	pkg.Scope().Insert(object)
	return named
}

func (c *Code) stub(importPath string) *types.Package {
	if c.stubs[importPath] == nil {
		c.stubs[importPath] = types.NewPackage(importPath, path.Base(importPath))
		c.stubs[importPath].MarkComplete()
	}
	return c.stubs[importPath]
}

// IsLibrary reports whether a named type is a stub.
func IsLibrary(named *types.Named) bool {
	return named.Obj().Pkg() != nil && !named.Obj().Pos().IsValid()
}

type importer struct{ code *Code }

func (i importer) Import(importPath string) (*types.Package, error) {
	if pkg := i.code.byPath[importPath]; pkg != nil {
		return pkg.Types, nil
	}
	return i.code.stub(importPath), nil
}
