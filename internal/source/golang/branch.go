package golang

import (
	"cmp"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// switchName matches names that turn a feature on or off, wherever the value comes from.
var switchName = regexp.MustCompile(`(?i)enable|feature|support|installed|openshift|^(has|have).*(crd|api)|(crd|api).*(exists?|available|present)`)

// condition evaluates a test. If it is not decided, its wording may show that it is a switch.
func (m *machine) condition(e ast.Expr) value {
	v := m.eval(e)
	if _, decided := only[bool](v); decided {
		v.switched = false
	} else if !v.switched {
		v.switched = m.catalog.namesSwitch(e)
	}
	return v
}

func namesSwitch(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.UnaryExpr:
		return namesSwitch(e.X)
	case *ast.StarExpr:
		return namesSwitch(e.X)
	case *ast.BinaryExpr:
		return e.Op != token.LAND && e.Op != token.LOR && namesSwitch(e.X)
	case *ast.CallExpr:
		return namesSwitch(e.Fun) || len(e.Args) > 0 && lastName(e.Fun) == "Deref" && namesSwitch(e.Args[0])
	case *ast.SelectorExpr:
		return switchName.MatchString(e.Sel.Name) || strings.Contains(strings.ToLower(lastName(e.X)), "feature")
	}
	return switchName.MatchString(lastName(e))
}

func (m *machine) ifStatement(s *ast.IfStmt) flow {
	if s.Init != nil {
		m.exec(s.Init)
	}
	test := m.condition(s.Cond)
	trace := test.trace()
	then := arm{run: func() flow { return m.block(s.Body.List) }, when: trace.ifTrue}
	otherwise := arm{when: trace.ifFalse}
	thenEnds, elseEnds := m.failure(s.Body.List, s.Cond), noFailure
	if s.Else != nil {
		otherwise.run = func() flow { return m.exec(s.Else) }
		if block, ok := s.Else.(*ast.BlockStmt); ok {
			elseEnds = m.failure(block.List, s.Cond)
		}
	}
	then.fails, otherwise.fails = thenEnds != noFailure, elseEnds != noFailure
	m.noteHandling(trace, s)
	noteTested(trace.reads, then.fails || otherwise.fails)

	truth, decided := only[bool](test)
	if !decided {
		m.failFor(trace.lacks, max(thenEnds, elseEnds))
		result := m.fork(test.switched, then, otherwise)
		m.ruleOutRejected(s)
		return result
	}
	taken, ends := then, thenEnds
	if !truth {
		taken, ends = otherwise, elseEnds
	}
	if ends == noFailure {
		return m.decidedArm(taken, trace.reads)
	}
	// A certain failure is more often a gap in this model, or a missing setting, than a way to
	// switch a feature off. So the code behind it is followed too.
	m.failFor(append(unsetAmong(trace.reads), trace.lacks...), ends)
	if result := m.fork(false, taken, arm{}); result != next {
		return result
	}
	if ends == returnsError && len(unsetAmong(trace.reads)) == 0 {
		m.path.switches++
		m.frame.refused = m.task != nil && m.path.switches == m.frame.switches+1
	}
	return next
}

// ruleOutRejected evaluates "if !enabled && spec.Feature != nil { return }", after which the
// feature is known not to be asked for.
func (m *machine) ruleOutRejected(s *ast.IfStmt) {
	both, ok := ast.Unparen(s.Cond).(*ast.BinaryExpr)
	if !ok || both.Op != token.LAND || len(s.Body.List) == 0 {
		return
	}
	if _, returns := s.Body.List[len(s.Body.List)-1].(*ast.ReturnStmt); !returns {
		return
	}
	for _, sides := range [][2]ast.Expr{{both.X, both.Y}, {both.Y, both.X}} {
		setting, request, otherwise := sides[0], sides[1], no
		if negation, ok := setting.(*ast.UnaryExpr); ok {
			setting = negation.X
		}
		if pointer, ok := setting.(*ast.StarExpr); ok {
			setting = pointer.X
		}
		if test, ok := request.(*ast.BinaryExpr); ok && test.Op == token.NEQ && lastName(test.Y) == "nil" {
			request, otherwise = test.X, exactly(null{})
		}
		if isPlainPath(setting) && isPlainPath(request) && m.eval(sides[0]).is(true) {
			m.storeInAny(m.cellsOf(request), otherwise)
		}
	}
}

// decidedArm runs the only way through a statement. If that skips a return for want of a variable,
// as in "if v != "" { return v }", a failure that follows is due to that variable.
func (m *machine) decidedArm(taken arm, reads []*envRead) flow {
	if taken.run != nil {
		return taken.run()
	}
	m.frame.skippedFor = append(m.frame.skippedFor, unsetAmong(reads)...)
	return next
}

func (m *machine) switchStatement(s *ast.SwitchStmt) flow {
	if s.Init != nil {
		m.exec(s.Init)
	}
	tag := yes
	if s.Tag != nil {
		tag = m.eval(s.Tag)
	}
	return m.choose(s.Body.List, func(e ast.Expr) value {
		if s.Tag == nil {
			return m.condition(e)
		}
		return m.equal(tag, m.eval(e))
	}, func(clause *ast.CaseClause) { m.narrow(s.Tag, clause) })
}

// narrow gives the variable of a switch the values that a case lists, if it was not known.
func (m *machine) narrow(tag ast.Expr, clause *ast.CaseClause) {
	name, isVariable := tag.(*ast.Ident)
	if !isVariable || clause.List == nil {
		return
	}
	var listed value
	for _, e := range clause.List {
		listed = join(listed, m.eval(e))
	}
	if len(each[string](listed)) > 0 && !slices.ContainsFunc(assignedIn(clause), func(e ast.Expr) bool { return lastName(e) == name.Name }) {
		m.declare(name.Name, listed, nil)
	}
}

func (m *machine) typeSwitch(s *ast.TypeSwitchStmt) flow {
	if s.Init != nil {
		m.exec(s.Init)
	}
	name, guard := "_", ast.Expr(nil)
	switch assign := s.Assign.(type) {
	case *ast.AssignStmt:
		name, guard = lastName(assign.Lhs[0]), assign.Rhs[0]
	case *ast.ExprStmt:
		guard = assign.X
	}
	subject := m.eval(guard.(*ast.TypeAssertExpr).X)
	return m.choose(s.Body.List, func(e ast.Expr) value {
		_, ok := m.assert(subject, m.typeOf(e))
		return ok
	}, func(clause *ast.CaseClause) {
		narrowed := subject
		if len(clause.List) == 1 {
			narrowed, _ = m.assert(subject, m.typeOf(clause.List[0]))
			// Which of the cases ever comes is a guess when the value was not traced.
			if !slices.ContainsFunc(subject.atoms, isTraced) {
				m.path.switches++
			}
		}
		m.declare(name, narrowed, nil)
	})
}

// choose runs the clauses of a switch that may match.
func (m *machine) choose(clauses []ast.Stmt, matches func(ast.Expr) value, enter func(*ast.CaseClause)) flow {
	armOf := func(i int, when string) arm {
		clause := clauses[i].(*ast.CaseClause)
		return arm{when: when, fails: m.failure(clause.Body, cmp.Or(clause.List...)) != noFailure, run: func() flow {
			outer, switches := m.frame.scope, m.path.switches
			enter(clause)
			entered := m.path.switches - switches
			result := m.clauseBody(clauses, i)
			m.frame.scope = outer
			m.path.switches -= entered
			return result
		}}
	}
	var arms []arm
	fallback, switched, certain := arm{}, false, false
	for i := 0; i < len(clauses) && !certain; i++ {
		clause := clauses[i].(*ast.CaseClause)
		if clause.List == nil {
			fallback = armOf(i, "")
		}
		possible, when := false, ""
		for _, e := range clause.List {
			match := matches(e)
			possible, certain, switched = possible || !match.is(false), certain || match.is(true), switched || match.switched
			when = match.trace().ifTrue
			m.noteForbidden(match.trace(), m.failure(clause.Body, e))
		}
		if possible {
			arms = append(arms, armOf(i, when))
		}
	}
	if !certain {
		arms = append(arms, fallback)
	}
	if len(arms) == 1 {
		return m.decidedArm(arms[0], nil)
	}
	return m.fork(switched, arms...)
}

func (m *machine) clauseBody(clauses []ast.Stmt, i int) flow {
	for ; i < len(clauses); i++ {
		body := clauses[i].(*ast.CaseClause).Body
		if result := m.block(body); result != next || len(body) == 0 {
			return leaveSwitch(result)
		}
		if last, ok := body[len(body)-1].(*ast.BranchStmt); !ok || last.Tok != token.FALLTHROUGH {
			break
		}
	}
	return next
}

func leaveSwitch(result flow) flow {
	if result == broke {
		return next
	}
	return result
}

func (m *machine) selectStatement(s *ast.SelectStmt) flow {
	arms := []arm{{}}
	for _, clause := range s.Body.List {
		clause := clause.(*ast.CommClause)
		arms = append(arms, arm{run: func() flow {
			if clause.Comm == nil {
				return leaveSwitch(m.block(clause.Body))
			}
			return leaveSwitch(m.block(append([]ast.Stmt{clause.Comm}, clause.Body...)))
		}})
	}
	return m.fork(false, arms...)
}
