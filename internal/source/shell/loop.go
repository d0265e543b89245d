package shell

import (
	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/source"
)

func (sh *shell) forClause(clause *syntax.ForClause) outcome {
	loop, overWords := clause.Loop.(*syntax.WordIter)
	if !overWords {
		if loop, ok := clause.Loop.(*syntax.CStyleLoop); ok {
			sh.arithmetic(loop.Init)
			sh.arithmetic(loop.Cond)
		}
		return sh.perhaps(clause.Do)
	}
	items := sh.args[1:]
	if loop.InPos.IsValid() {
		items = sh.fields(loop.Items)
	}
	result := silent(yes)
	for _, item := range items[:min(len(items), maxIterations)] {
		sh.set(loop.Name.Value, item)
		follow := sh.block
		if !item.Known { // It stands for any number of items.
			follow = sh.perhaps
		}
		step := follow(clause.Do)
		result.output = source.Concat(result.output, step.output)
		if step.jump > breaks {
			result.jump = step.jump
			break
		}
	}
	return result
}

func (sh *shell) whileClause(clause *syntax.WhileClause) outcome {
	for range maxIterations {
		status := sh.block(clause.Cond).status
		if clause.Until {
			status = status.not()
		}
		if status == no {
			return silent(yes)
		}
		// A loop is followed round by round only while it consumes known arguments.
		if status == maybe || !shifts(clause) {
			break
		}
		args := len(sh.args)
		if step := sh.block(clause.Do); step.jump != none || len(sh.args) == args {
			return unknownOutcome()
		}
	}
	return sh.perhaps(clause.Do)
}

// perhaps follows the body of a loop that runs an unknown number of times.
func (sh *shell) perhaps(body []*syntax.Stmt) outcome {
	// A variable that the body assigns may hold a later round's value from the start.
	for _, stmt := range body {
		for _, name := range assigned(stmt) {
			if before, isSet := sh.variables[name]; isSet && !before.fromEnv && before.elements == nil {
				before.value = source.Unknown()
				sh.variables[name] = before
			}
		}
	}
	return sh.both(false, func() outcome {
		result := sh.block(body)
		result.jump = none
		return result
	}, func() outcome { return silent(yes) })
}

func assigned(root syntax.Node) (names []string) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if assign, ok := node.(*syntax.Assign); ok && assign.Name != nil {
			names = append(names, assign.Name.Value)
		}
		return true
	})
	return names
}

func shifts(root syntax.Node) (found bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "shift" {
			found = true
		}
		return !found
	})
	return found
}
