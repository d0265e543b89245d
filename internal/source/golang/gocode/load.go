package gocode

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
)

// Code is a main package with the packages of the repository that it imports. It is not safe
// for concurrent use, since stubs are made on demand.
type Code struct {
	// Packages are in the order in which Go initialises them, so main is last.
	Packages []*Package
	// ReadsKubeconfig is true if any of the code, reachable or not, makes a client from the text of a kubeconfig.
	ReadsKubeconfig bool

	fset     *token.FileSet
	byPath   map[string]*Package
	stubs    map[string]*types.Package
	methods  map[token.Pos]*Func
	versions map[string]string
}

// Package is a package of the repository.
type Package struct {
	Path    string
	Types   *types.Package
	Files   []*File
	Funcs   map[string]*Func
	Inits   []*Func
	Globals map[string]*Global
	// Vars are the variables among Globals, in source order.
	Vars []*Global
	// UsesKubernetes is true if the package imports a library of Kubernetes, directly or not.
	UsesKubernetes bool
}

// File is one parsed file.
type File struct {
	Syntax  *ast.File
	Package *Package
	// Imports maps the names that the file gives to packages to their paths.
	Imports    map[string]string
	DotImports []string
}

// Func is a declared function or method.
type Func struct {
	Decl *ast.FuncDecl
	File *File
}

// Global is a package's variable or constant: name number Index of Spec.
type Global struct {
	Spec  *ast.ValueSpec
	Index int
	File  *File
}

// Load parses a main package and its imports. Only declarations are type-checked, and type
// errors are ignored, since the libraries are stubs.
func Load(ctx context.Context, tree *git.Tree, mainDir string) (*Code, error) {
	w, err := walk(ctx, tree, mainDir)
	if err != nil {
		return nil, err
	}
	c := &Code{
		fset: token.NewFileSet(), byPath: map[string]*Package{}, stubs: map[string]*types.Package{},
		methods: map[token.Pos]*Func{}, versions: w.versions,
	}
	sizes := expansions{}
	for _, folder := range w.folders {
		if folder.generatedClient || len(folder.files) == 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pkg, err := c.parse(folder)
		if err != nil {
			return nil, err
		}
		if err := sizes.check(pkg); err != nil {
			return nil, fmt.Errorf("%s: %w", folder.dir, err)
		}
		c.check(pkg)
		c.Packages = append(c.Packages, pkg)
		c.byPath[pkg.Path] = pkg
	}
	if main := c.byPath["main"]; main == nil || main.Funcs["main"] == nil {
		return nil, fmt.Errorf("%s is not a Go main package", mainDir)
	}
	return c, nil
}

func (c *Code) parse(folder *sourceFolder) (*Package, error) {
	pkg := &Package{Path: folder.importPath, Funcs: map[string]*Func{}, Globals: map[string]*Global{}}
	for _, source := range folder.files {
		c.ReadsKubeconfig = c.ReadsKubeconfig || strings.Contains(source.text, "RESTConfigFromKubeConfig(") || strings.Contains(source.text, "NewClientConfigFromBytes(")
		mode := parser.SkipObjectResolution
		if strings.Contains(source.text, "+kubebuilder:") || strings.Contains(source.text, "+groupName") {
			mode |= parser.ParseComments
		}
		syntax, err := parser.ParseFile(c.fset, source.path, source.text, mode|parser.AllErrors)
		if err != nil && !isNewerSyntax(err) {
			return nil, fmt.Errorf("parse Go: %w", err)
		}
		file := &File{Syntax: syntax, Package: pkg, Imports: map[string]string{}}
		c.nameImports(file)
		c.index(file)
		pkg.Files = append(pkg.Files, file)
	}
	return pkg, nil
}

// isNewerSyntax matches the generic methods of later Go releases, which the parser refuses but reads in full.
func isNewerSyntax(err error) bool {
	var list scanner.ErrorList
	return errors.As(err, &list) && !slices.ContainsFunc(list, func(e *scanner.Error) bool {
		return !strings.Contains(e.Msg, "must have no type parameters")
	})
}

// nameImports gives every import an explicit name, as a stub has none of its own.
func (c *Code) nameImports(file *File) {
	for _, spec := range file.Syntax.Imports {
		importPath := pathOf(spec)
		if own := c.byPath[importPath]; own != nil && own.UsesKubernetes || own == nil && kubernetesLibrary.MatchString(importPath) {
			file.Package.UsesKubernetes = true
		}
		if spec.Name == nil {
			spec.Name = ast.NewIdent(c.packageName(importPath))
		}
		if spec.Name.Name == "." {
			file.DotImports = append(file.DotImports, importPath)
		} else {
			file.Imports[spec.Name.Name] = importPath
		}
	}
}

var (
	kubernetesLibrary = regexp.MustCompile(`k8s\.io/(api|client-go|controller-runtime)|/clientset/|/generated/`)
	majorVersion      = regexp.MustCompile(`/v([2-9]|[1-9]\d)$`)
	nameNoise         = regexp.MustCompile(`^go-|[-.]go$|\.v\d+$|-`)
)

func (c *Code) packageName(importPath string) string {
	if pkg := c.byPath[importPath]; pkg != nil {
		return pkg.Files[0].Syntax.Name.Name
	}
	// The v2 of a module is not its name, but the v2 of an API group is.
	if c.versions[importPath] != "" || !strings.Contains(importPath, ".") {
		importPath = majorVersion.ReplaceAllString(importPath, "")
	}
	return nameNoise.ReplaceAllString(path.Base(importPath), "")
}

func (c *Code) index(file *File) {
	pkg := file.Package
	for _, decl := range file.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			switch function := (&Func{Decl: decl, File: file}); {
			case decl.Body == nil:
			case decl.Recv != nil:
				c.methods[decl.Name.Pos()] = function
			case decl.Name.Name == "init":
				pkg.Inits = append(pkg.Inits, function)
			default:
				pkg.Funcs[decl.Name.Name] = function
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if spec, ok := spec.(*ast.ValueSpec); ok {
					for i, name := range spec.Names {
						global := &Global{Spec: spec, Index: i, File: file}
						pkg.Globals[name.Name] = global
						if decl.Tok == token.VAR {
							pkg.Vars = append(pkg.Vars, global)
						}
					}
				}
			}
		}
	}
}

// Package returns the package of the repository at an import path, or nil for a library.
func (c *Code) Package(importPath string) *Package { return c.byPath[importPath] }

// Main is the program's entry.
func (c *Code) Main() *Func { return c.byPath["main"].Funcs["main"] }

// Method returns a method's declaration, or nil for the method of an interface.
func (c *Code) Method(method *types.Func) *Func { return c.methods[method.Pos()] }

// FunctionAt is the name of the function that holds a position, or "".
func (c *Code) FunctionAt(pos token.Pos) string {
	for _, pkg := range c.Packages {
		for name, function := range pkg.Funcs {
			if function.Decl.Pos() <= pos && pos < function.Decl.End() {
				return name
			}
		}
	}
	return ""
}

// Version is the version of a module that the main module requires, or "".
func (c *Code) Version(module string) string { return c.versions[module] }

// Position is where a piece of syntax is, whatever //line directives say.
func (c *Code) Position(pos token.Pos) finding.Position {
	position := c.fset.PositionFor(pos, false)
	return finding.Position{Path: position.Filename, Line: position.Line}
}
