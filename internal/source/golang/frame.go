package golang

import (
	"go/ast"
	"go/types"
	"slices"

	"crosscheck/internal/source/golang/gocode"
)

// frame is one call of a function.
type frame struct {
	function *closure
	caller   *frame
	site     site
	depth    int
	file     *gocode.File
	// parameters is the scope at the start of the body.
	scope, parameters *scope
	generic           bool

	started, turnStarted, turns int
	// switches is that of the path at the start of the call.
	switches int

	resultTypes []types.Type
	resultNames []string
	results     tuple
	returns     int
	// switched is true when a switch chooses among the returns.
	switched bool
	// failing is true in a block that ends by returning an error, and failed once one has.
	failing, failed bool
	// refused is true when the function seems certain to return an error, which casts doubt on the rest of its caller.
	refused, wasRefused bool
	// fatal is true once the function has ended the program as a failure, which is not taken to stop its caller.
	fatal    bool
	deferred []func()

	// lacks are the unset variables for which the function returns an error. skippedFor are those
	// for which it has skipped a block.
	lacks, skippedFor []*envRead
	// created lists the resources that the function has created.
	created []string
}

func (f *frame) returnsError() bool {
	return len(f.resultTypes) > 0 && f.resultTypes[len(f.resultTypes)-1] == types.Universe.Lookup("error").Type()
}

func (m *machine) activate(c *closure, s site) tuple {
	f := &frame{
		function: c, caller: m.frame, site: s, depth: m.frame.depth + 1, file: c.file, scope: c.scope,
		generic: c.generic, started: m.tick(), switches: m.path.switches,
	}
	f.turnStarted = f.started
	path := m.path
	m.frame = f
	m.bindParameters(c, s)
	m.bindResults(c.signature.Results)
	f.parameters = f.scope
	end := m.block(c.body.List)
	if len(f.skippedFor) == 1 {
		m.failFor(f.skippedFor, m.failureAfterSkip(c.body.List))
	}
	for _, deferred := range slices.Backward(f.deferred) {
		deferred()
	}
	results := m.finish(f)
	m.frame, m.path, m.halted = f.caller, path, end == exited && f.returns == 0 && !f.fatal
	m.frame.wasRefused = m.frame.wasRefused || f.refused
	return results
}

// failureAfterSkip matches a function that ends "if found { return v }; fail".
func (m *machine) failureAfterSkip(body []ast.Stmt) failure {
	if m.frame.returns > 1 || m.frame.returns == 1 && m.failure(body, nil) == noFailure {
		return noFailure
	}
	for i, s := range slices.Backward(body) {
		if test, ok := s.(*ast.IfStmt); ok && len(test.Body.List) > 0 && len(body)-i <= 3 {
			if _, returns := test.Body.List[len(test.Body.List)-1].(*ast.ReturnStmt); returns && m.failure(test.Body.List, test.Cond) == noFailure {
				return m.failure(body[i+1:], nil)
			}
		}
	}
	return noFailure
}

// finish returns a function's results. One that changes the cluster reports on its work, which is no switch.
func (m *machine) finish(f *frame) tuple {
	results := make(tuple, len(f.resultTypes))
	for i, t := range f.resultTypes {
		results[i] = m.coerce(f.results.at(i, len(results)), t)
		if results[i].nilOnError = results[i].nilOnError || f.failed && i < len(results)-1; f.switched && f.returns > 1 && m.lastChange < f.started {
			results[i] = results[i].from(undecided)
		}
	}
	if last := len(results) - 1; len(f.lacks) > 0 && last >= 0 {
		results[last] = results[last].opened().tracing(value{origin: &origin{lacks: f.lacks}})
	}
	return results
}

func (m *machine) bindParameters(c *closure, s site) {
	args, receiver := s.args, c.receiver
	if c.takesReceiver && len(args) > 0 {
		receiver, args = args[0], args[1:]
	}
	if c.decl != nil {
		m.bindTypeParameters(c, receiver, args)
		if c.decl.Recv != nil && len(c.decl.Recv.List) == 1 && len(c.decl.Recv.List[0].Names) == 1 {
			m.declare(c.decl.Recv.List[0].Names[0].Name, tuple{receiver}.first(), m.typeOf(c.decl.Recv.List[0].Type))
		}
	}
	// Types are resolved first, as a parameter may have the name of a package.
	declaredTypes := make([]types.Type, len(c.signature.Params.List))
	for i, parameter := range c.signature.Params.List {
		declaredTypes[i] = m.typeOf(parameter.Type)
	}
	m.resolveResults(c.signature.Results)
	position := 0
	for i, parameter := range c.signature.Params.List {
		for _, name := range parameter.Names {
			v := site{args: args}.arg(position)
			if _, variadic := parameter.Type.(*ast.Ellipsis); variadic && !s.spread && !s.callback {
				v = exactly(m.newSlice(site{args: args}.from(position)...))
			}
			m.declare(name.Name, tuple{v}.first(), declaredTypes[i])
			position++
		}
	}
}

func (m *machine) resolveResults(results *ast.FieldList) {
	for i := 0; results != nil && i < len(results.List); i++ {
		for range max(1, len(results.List[i].Names)) {
			m.frame.resultTypes = append(m.frame.resultTypes, m.typeOf(results.List[i].Type))
		}
	}
}

func (m *machine) bindResults(results *ast.FieldList) {
	for i := 0; results != nil && i < len(results.List); i++ {
		for _, name := range results.List[i].Names {
			t := m.frame.resultTypes[len(m.frame.resultNames)]
			m.frame.resultNames = append(m.frame.resultNames, name.Name)
			m.declare(name.Name, m.zero(t), t)
		}
	}
}
