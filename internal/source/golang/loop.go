package golang

import (
	"go/ast"
	"go/token"
	"go/types"
)

const (
	// maxTurns bounds how many turns of nested loops are followed one by one in one function.
	maxTurns = 300
	// maxUncertainTurns is how many elements that may not be there get a turn each.
	maxUncertainTurns = 6
)

func (m *machine) forLoop(s *ast.ForStmt) flow {
	if s.Init != nil {
		m.exec(s.Init)
	}
	m.forgetAssigned(s)
	test := unknown
	if s.Cond != nil {
		test = m.eval(s.Cond)
	}
	m.turn(true, test.switched, s.Cond == nil, func() flow { return m.block(s.Body.List) })
	return next
}

func (m *machine) rangeLoop(s *ast.RangeStmt) flow {
	over := m.eval(s.X)
	items := m.rangeItems(over)
	m.frame.turns += len(items)
	if fewer := condense(items, m.frame.turns > maxTurns || m.steps > coarseAfter); len(fewer) < len(items) {
		items, over.open = fewer, true
	}
	for i, it := range items {
		if i == len(items)-1 && it.maybe && (over.open || it.value.open) {
			m.forgetAssigned(s.Body)
		}
		result := m.turn(it.maybe, it.maybe && it.value.switched, false, func() flow {
			outer := m.frame.scope
			m.bindRange(s, it)
			result := m.block(s.Body.List)
			m.frame.scope = outer
			return result
		})
		if result == broke {
			break
		}
		if result >= returned {
			return result
		}
	}
	return next
}

// condense joins the uncertain items, or all of them, so that one turn stands for many.
func condense(items []item, all bool) []item {
	var single, joined []item
	count := 0
	for _, it := range items {
		last := len(joined) - 1
		switch {
		case !it.maybe && !all:
			single = append(single, it)
			continue
		case last < 0 || len(joined[last].value.atoms)+len(it.value.atoms) >= maxAtoms:
			joined = append(joined, item{it.key, it.value, true})
		default:
			joined[last].key, joined[last].value = join(joined[last].key, it.key), join(joined[last].value, it.value)
		}
		count++
	}
	if count <= maxUncertainTurns && !all {
		return items
	}
	return append(single, joined...)
}

func (m *machine) rangeItems(over value) []item {
	if len(each[*collection](over)) == 0 && !over.open && !over.is(null{}) {
		m.escape(over, site{})
		over = unknown // A number, a string or an iterator.
	}
	items := m.items(over)
	if over.typ != nil {
		if _, isChannel := over.typ.Underlying().(*types.Chan); isChannel {
			for i := range items {
				items[i].key = items[i].value
			}
		}
	}
	return items
}

func (m *machine) bindRange(s *ast.RangeStmt, it item) {
	for i, target := range []ast.Expr{s.Key, s.Value} {
		switch v := (tuple{it.key, it.value})[i]; {
		case target == nil:
		case s.Tok == token.DEFINE:
			m.declare(lastName(target), v, nil)
		default:
			m.assign(target, v)
		}
	}
}

// turn runs a loop's body once. A break or continue in it casts no doubt on what comes after.
func (m *machine) turn(maybe, switched, entered bool, body func() flow) flow {
	before, started, returns := m.path, m.frame.turnStarted, m.frame.returns
	m.frame.turnStarted = m.tick()
	var result flow
	if maybe {
		m.fork(switched, arm{}, arm{run: func() flow {
			if entered {
				m.path.maybe = before.maybe
			}
			body()
			return next
		}})
	} else {
		result = body()
	}
	// A search that returned early has made the rest of the function depend on its test.
	if m.frame.returns == returns {
		m.path = before
	}
	m.frame.turnStarted = started
	return result
}

// forgetAssigned opens the variables that a loop changes, as its body stands for every turn.
func (m *machine) forgetAssigned(loop ast.Node) {
	for _, target := range m.catalog.assignedIn(loop) {
		index, isElement := target.(*ast.IndexExpr)
		if isElement {
			target = index.X
		}
		if !isPlainPath(target) {
			continue
		}
		for _, c := range m.cellsOf(target) {
			collections := each[*collection](c.value)
			for _, container := range collections {
				container.open = container.open || isElement
			}
			if len(collections) == 0 {
				m.overwrite(c, c.value.opened())
			}
		}
	}
}

// isPlainPath matches a.b.c, which can be evaluated with no effect.
func isPlainPath(e ast.Expr) bool {
	for {
		selector, ok := e.(*ast.SelectorExpr)
		if !ok {
			_, isName := e.(*ast.Ident)
			return isName
		}
		e = selector.X
	}
}

func assignedIn(node ast.Node) []ast.Expr {
	var targets []ast.Expr
	ast.Inspect(node, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.AssignStmt:
			if node.Tok != token.DEFINE {
				targets = append(targets, node.Lhs...)
			}
		case *ast.IncDecStmt:
			targets = append(targets, node.X)
		}
		return true
	})
	return targets
}
