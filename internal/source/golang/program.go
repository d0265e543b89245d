// Package golang works out what a Go program asks of the Kubernetes API, and which variables it
// reads, when it is started with given arguments and environment.
//
// It interprets the repository's code from main, over sets of possible values. Nothing is run and
// no dependency is read: libraries are described by the models and tables in this package.
// docs/go-programs.md says what is understood.
//
// The interpreter is machine.go, with expr.go, stmt.go and call.go; fork.go follows both arms of a
// branch, and recall.go keeps the work bounded. Every call that leaves the repository goes through
// callLibrary in library.go. To teach it a library's hidden requests, add a row to table.go.
package golang

import (
	"context"
	"go/ast"
	"go/types"
	"slices"
	"sync"

	"crosscheck/internal/git"
	"crosscheck/internal/source"
	"crosscheck/internal/source/golang/gocode"
)

// Program is a main package, parsed and ready to be asked about. It is safe for concurrent use.
type Program struct {
	mutex   sync.Mutex
	code    *gocode.Code
	catalog *catalog
	members map[memberKey]member
	types   map[ast.Expr]types.Type
	runs    []run
}

// run is a finished analysis, with the variables that it depended on.
type run struct {
	invocation source.Invocation
	consulted  map[string]bool
	behavior   source.Behavior
	err        error
}

// Mains lists the folders that hold a main package.
func Mains(tree *git.Tree) []string { return gocode.Mains(tree) }

// MainDir finds the folder of an import path, in any module of the repository.
func MainDir(tree *git.Tree, importPath string) (dir string, found bool) {
	return gocode.FolderOf(tree, importPath)
}

// Inputs lists every file that the analysis of a main package may read.
func Inputs(tree *git.Tree, mainDir string) ([]string, error) {
	files, err := gocode.Inputs(context.Background(), tree, mainDir)
	return slices.Concat(files, manifestFiles(tree, definitionPath), manifestFiles(tree, rolePath)), err
}

// Load parses a main package and the packages of the repository that it imports.
func Load(ctx context.Context, tree *git.Tree, mainDir string) (*Program, error) {
	code, err := gocode.Load(ctx, tree, mainDir)
	if err != nil {
		return nil, err
	}
	return &Program{code: code, catalog: newCatalog(tree, code), members: map[memberKey]member{}, types: map[ast.Expr]types.Type{}}, nil
}

// Behavior is what the program does when started in the given way. Invocations that differ only in
// variables that the program never reads share one analysis. The error is ErrTooComplex, or the context's.
func (p *Program) Behavior(ctx context.Context, invocation source.Invocation) (source.Behavior, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at := slices.IndexFunc(p.runs, func(r run) bool { return r.covers(invocation) })
	if at < 0 {
		m := newMachine(ctx, p, invocation)
		done := run{invocation: invocation, consulted: m.consulted, err: m.run()}
		if err := ctx.Err(); err != nil {
			return source.Behavior{}, err
		}
		if done.err == nil {
			done.behavior = source.Behavior{Calls: m.calls(), EnvReads: m.envReads(), EnvOpen: m.envOpen, Unresolved: m.unresolved}
		}
		at, p.runs = len(p.runs), append(p.runs, done)
	}
	behavior := p.runs[at].behavior
	behavior.Calls, behavior.EnvReads = slices.Clone(behavior.Calls), slices.Clone(behavior.EnvReads)
	behavior.Unresolved = slices.Clone(behavior.Unresolved)
	return behavior, p.runs[at].err
}

func (r run) covers(other source.Invocation) bool {
	if r.invocation.Name != other.Name || !slices.Equal(r.invocation.Args, other.Args) ||
		r.invocation.Namespace != other.Namespace || r.invocation.EnvOpen != other.EnvOpen {
		return false
	}
	for name := range r.consulted {
		before, wasSet := r.invocation.Env[name]
		if now, isSet := other.Env[name]; isSet != wasSet || now != before {
			return false
		}
	}
	return true
}
