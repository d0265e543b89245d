package golang

import (
	"go/ast"
	"slices"
	"strings"
)

// failure says how a list of statements ends.
type failure int

const (
	noFailure failure = iota
	returnsError
	endsProgram
)

// failure looks at the last statement of a list, which guard, if not nil, leads to.
func (m *machine) failure(list []ast.Stmt, guard ast.Expr) failure {
	if len(list) == 0 {
		return noFailure
	}
	switch last := list[len(list)-1].(type) {
	case *ast.ExprStmt:
		if isFatal(last.X) {
			return endsProgram
		}
	case *ast.ReturnStmt:
		if before, ok := list[max(len(list)-2, 0)].(*ast.ExprStmt); ok && isFatal(before.X) {
			return endsProgram
		}
		if m.frame.returnsError() && len(last.Results) > 0 && m.isError(last.Results[len(last.Results)-1], list, guard) {
			return returnsError
		}
	}
	return noFailure
}

// isError reports whether e, returned at the end of list, is an error for certain.
func (m *machine) isError(e ast.Expr, list []ast.Stmt, guard ast.Expr) bool {
	name, isName := e.(*ast.Ident)
	if !isName {
		return makesError(e)
	}
	for _, s := range slices.Backward(list) {
		if assignment, ok := s.(*ast.AssignStmt); ok && lastName(assignment.Lhs[len(assignment.Lhs)-1]) == name.Name {
			return makesError(assignment.Rhs[0])
		}
	}
	if m.frame.scope.find(name.Name) == nil {
		return name.Name != "nil"
	}
	return guard != nil && mentions(guard, name.Name)
}

func makesError(e ast.Expr) bool {
	name := lastName(e)
	switch e := e.(type) {
	case *ast.CallExpr:
		if selector, ok := e.Fun.(*ast.SelectorExpr); ok && strings.Contains(lastName(selector.X), "err") {
			return true
		}
		return strings.Contains(name, "Err") || strings.HasPrefix(name, "Ignore") || strings.HasPrefix(name, "Wrap")
	case *ast.SelectorExpr:
		return strings.HasPrefix(name, "Err")
	case *ast.UnaryExpr, *ast.CompositeLit:
		return true
	}
	return false
}

func mentions(e ast.Expr, name string) bool {
	for node := range ast.Preorder(e) {
		if mention, ok := node.(*ast.Ident); ok && mention.Name == name {
			return true
		}
	}
	return false
}

// isExit matches calls that do not return.
func isExit(e ast.Expr) bool {
	if _, isCall := e.(*ast.CallExpr); !isCall {
		return false
	}
	switch lastName(e) {
	case "panic", "Exit", "Exitf", "FlushAndExit", "Fatal", "Fatalf", "Fatalln", "Fatalw", "Panic", "Panicf", "Panicln":
		return true
	}
	return false
}

// statusVariables are the usual names for an exit status that may be zero.
var statusVariables = []string{"code", "exitcode", "status", "exitstatus", "rc", "ret", "retcode"}

// isFatal matches calls that end the program as a failure, with log.Fatal().Msg(…) and helpers named so.
func isFatal(e ast.Expr) bool {
	call, isCall := e.(*ast.CallExpr)
	if !isCall {
		return false
	}
	name := strings.ToLower(lastName(call))
	if name == "exit" && len(call.Args) == 1 {
		status, isLiteral := call.Args[0].(*ast.BasicLit)
		_, isComputed := call.Args[0].(*ast.CallExpr)
		isComputed = isComputed || slices.Contains(statusVariables, strings.ToLower(lastName(call.Args[0])))
		return !isComputed && (!isLiteral || status.Value != "0")
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && isFatal(selector.X) {
		return true
	}
	return isExit(call) || name == "die" || name == "fatal" || name == "fatalf"
}
