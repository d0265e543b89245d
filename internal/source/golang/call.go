package golang

import (
	"go/ast"
	"go/token"
	"go/types"
	"math"

	"crosscheck/internal/source/golang/gocode"
)

const (
	// maxCallDepth is where a chain of calls is cut, to go on as a task of its own.
	maxCallDepth = 200
	// maxRecursion is how often a function may be on the stack, with different arguments.
	maxRecursion = 3
)

// closure is a function of the repository, with what it has captured.
type closure struct {
	signature *ast.FuncType
	body      *ast.BlockStmt
	file      *gocode.File
	scope     *scope
	born      int
	// decl is nil for a function literal.
	decl          *ast.FuncDecl
	receiver      value
	takesReceiver bool
	typeArguments []types.Type
	generic       bool
}

func declared(f *gocode.Func) *closure {
	return &closure{signature: f.Decl.Type, body: f.Decl.Body, file: f.File, decl: f.Decl}
}

func method(f *gocode.Func, receiver value) *closure {
	c := declared(f)
	c.receiver = receiver
	return c
}

// site is one call, with its arguments evaluated.
type site struct {
	pos  token.Pos
	name string
	args []value
	// inner holds all the results of g in f(g()), of which args has the first.
	inner tuple
	// spread is true when the last argument is followed by "...".
	spread bool
	// callback is true when a library makes the call, so the arguments are not known.
	callback bool
}

// arg is argument i, or unknown if there is none.
func (s site) arg(i int) value {
	if i >= 0 && i < len(s.args) {
		return s.args[i]
	}
	return unknown
}

func (s site) last() value { return s.arg(len(s.args) - 1) }

func (s site) from(i int) []value { return s.args[min(i, len(s.args)):] }

// calling is another call that a library makes on behalf of this one.
func (s site) calling(name string, args ...value) site {
	return site{pos: s.pos, name: name, args: args}
}

func (m *machine) evalCall(e *ast.CallExpr) tuple { return m.prepareCall(e)() }

// prepareCall evaluates the function and its arguments, and returns the call to be made.
func (m *machine) prepareCall(e *ast.CallExpr) func() tuple {
	s := site{pos: e.Lparen, name: lastName(e.Fun), spread: e.Ellipsis.IsValid()}
	selector, isMethod := e.Fun.(*ast.SelectorExpr)
	var callee value
	if isMethod = isMethod && m.imported(selector.X) == ""; isMethod {
		callee = m.receiver(selector)
	} else {
		callee = m.eval(e.Fun)
	}
	if builtin, ok := only[*symbol](callee); ok && builtin.pkg == builtinPackage {
		return func() tuple { return tuple{m.builtin(builtin.name, e)} }
	}
	if len(e.Args) == 1 && isCall(e.Args[0]) {
		s.inner = m.evalTuple(e.Args[0])
		s.args = tuple{s.inner.first()}
	} else {
		s.args = m.evalAll(e.Args, len(e.Args))
	}
	if _, isType := only[typeName](callee); isMethod && isType {
		callee, isMethod = m.field(callee, s.name), false
	}
	if isMethod && isCalledRemote(selector.X) {
		return func() tuple {
			before := m.path.remote
			m.path.remote = true
			results := m.invoke(callee, s)
			m.path.remote = before
			return results
		}
	}
	if isMethod {
		return func() tuple { return m.invoke(callee, s) }
	}
	return func() tuple { return m.call(callee, s) }
}

func isCall(e ast.Expr) bool {
	_, ok := e.(*ast.CallExpr)
	return ok
}

// receiver evaluates x in x.name(), as a pointer if x is a named slice or the like and the method wants one.
func (m *machine) receiver(selector *ast.SelectorExpr) value {
	v := m.eval(selector.X)
	if _, isPointer := pointee(v.typ); !isPointer && structOf(v.typ) == nil && isPlainPath(selector.X) && len(each[*cell](v)) == 0 {
		if f := m.visibleMember(v.typ, selector.Sel.Name).function; f != nil {
			if _, wantsPointer := f.Decl.Recv.List[0].Type.(*ast.StarExpr); wantsPointer {
				return m.address(selector.X)
			}
		}
	}
	return v
}

// call calls whatever callee may be.
func (m *machine) call(callee value, s site) tuple {
	m.descend()
	before := m.path
	if callee.switched && len(callee.atoms) > 1 {
		m.path.switches++
	}
	m.path.maybe = m.path.maybe || len(callee.atoms) > 1
	var results tuple
	for _, a := range callee.atoms {
		switch a := a.(type) {
		case *closure:
			results = results.join(m.callClosure(a, s))
		case boundMethod:
			file := m.frame.file
			s.name, m.frame.file = a.name, a.file
			results = results.join(m.invoke(*a.receiver, s))
			m.frame.file = file
		case *symbol:
			results = results.join(m.callLibrary(a, s))
		case typeName:
			results = results.join(tuple{m.convert(s.arg(0), a.typ)})
		}
	}
	if results == nil && callee.open && len(each[*closure](callee)) == 0 {
		results = m.callLibrary(&symbol{}, s)
	}
	m.path = before
	m.nesting--
	return results.from(callee)
}

func (m *machine) convert(v value, t types.Type) value {
	if v.is(null{}) && structOf(t) == nil && isLibrary(t) {
		return m.coerce(unknown, t)
	}
	if basic, ok := t.(*types.Basic); ok {
		if v.typ = nil; basic.Kind() == types.String && len(each[string](v)) < len(v.atoms) {
			return unknown.tracing(v)
		}
	}
	return m.coerce(v, t)
}

func (m *machine) callClosure(c *closure, s site) tuple {
	if err := m.ctx.Err(); err != nil {
		panic(abort{err})
	}
	if m.frame.depth >= maxCallDepth {
		if key := (entryKey{body: c.body}); !m.entered[key] {
			m.entered[key] = true
			m.later(func() tuple { return m.callClosure(c, s) })
		}
		return nil
	}
	if n := c.signature.Params.NumFields(); n > 1 && len(s.inner) > 1 && !isVariadic(c.signature) {
		s.args = s.inner.resized(n)
	}
	u := m.usageOf(c)
	key, results, reuse := m.recall(u, c, s)
	if reuse {
		return results
	}
	oldestWrite, started, steps, charged := m.oldestWrite, m.clock, m.steps, m.charged
	m.oldestWrite = math.MaxInt
	u.active++
	u.ran++
	results = m.activate(c, s)
	u.active--
	own := m.steps - steps - (m.charged - charged)
	u.steps, m.charged = u.steps+own, m.charged+own
	u.mutates = u.mutates || m.oldestWrite <= started
	m.oldestWrite = min(m.oldestWrite, oldestWrite)
	if key != "" {
		u.results[key] = results
	}
	return results
}

func isVariadic(signature *ast.FuncType) bool {
	_, variadic := signature.Params.List[len(signature.Params.List)-1].Type.(*ast.Ellipsis)
	return variadic
}
