package shell

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// truth is a command's exit status as far as it is known.
type truth int

const (
	maybe truth = iota
	yes
	no
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

func (t truth) not() truth { return [...]truth{maybe, no, yes}[t] }

// jump is how a statement leaves its block.
type jump int

const (
	none jump = iota
	breaks
	returns
	exits
	fails // exit with a status other than 0
)

type outcome struct {
	status truth
	output source.Value
	jump   jump
}

func silent(status truth) outcome { return outcome{status: status, output: source.Literal("")} }
func unknownOutcome() outcome     { return outcome{output: source.Unknown()} }

func (sh *shell) block(stmts []*syntax.Stmt) outcome {
	confidence, optional := sh.confidence, sh.optional
	defer func() { sh.confidence, sh.optional = confidence, optional }()
	result := silent(yes)
	for _, stmt := range stmts {
		printed := result.output
		result = sh.stmt(stmt)
		result.output = source.Concat(printed, result.output)
		if result.jump != none {
			break
		}
	}
	return result
}

func (sh *shell) stmt(stmt *syntax.Stmt) outcome {
	if sh.steps++; sh.steps > maxSteps || sh.ctx.Err() != nil {
		return outcome{jump: exits}
	}
	stdin := sh.stdin
	targets := sh.redirect(stmt.Redirs)
	result := sh.command(stmt.Cmd)
	sh.stdin = stdin
	for _, target := range targets {
		sh.write(target.name, result.output, target.appends)
		result.output = source.Literal("")
	}
	if stmt.Negated {
		result.status = result.status.not()
	}
	if stmt.Background {
		result.jump = none
	}
	return result
}

type target struct {
	name    string
	appends bool
}

// redirect sets standard input and returns where standard output goes.
func (sh *shell) redirect(redirects []*syntax.Redirect) (targets []target) {
	for _, redirect := range redirects {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			sh.stdin = sh.document(redirect)
		case syntax.WordHdoc:
			sh.stdin = sh.word(redirect.Word)
		case syntax.RdrIn:
			sh.stdin, _ = sh.readFile(sh.word(redirect.Word).Pattern())
		default:
			name := sh.word(redirect.Word).Pattern()
			if redirect.N == nil || redirect.N.Value == "1" {
				targets = append(targets, target{name, redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll})
			}
		}
	}
	return targets
}

func (sh *shell) write(name string, text source.Value, appends bool) {
	name = sh.absolute(name)
	if before, written := sh.files[name]; written && appends {
		text = source.Concat(before, text)
	}
	if name != "/dev/null" {
		sh.files[name] = text
	}
}

func (sh *shell) command(command syntax.Command) outcome {
	switch command := command.(type) {
	case *syntax.CallExpr:
		return sh.call(command)
	case *syntax.DeclClause:
		sh.declare(command)
		return silent(yes)
	case *syntax.BinaryCmd:
		return sh.binary(command)
	case *syntax.Block:
		return sh.block(command.Stmts)
	case *syntax.Subshell:
		return sh.subshell(command.Stmts)
	case *syntax.IfClause:
		return sh.ifClause(command)
	case *syntax.CaseClause:
		switches := sh.switches
		subject := sh.word(command.Word)
		return sh.caseItems(subject, command.Items, sh.switches > switches)
	case *syntax.ForClause:
		return sh.forClause(command)
	case *syntax.WhileClause:
		return sh.whileClause(command)
	case *syntax.FuncDecl:
		if command.Name != nil {
			sh.functions[command.Name.Value] = function{command.Body, sh.script}
		}
		return silent(yes)
	case *syntax.TestClause:
		return silent(sh.testExpr(command.X))
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return sh.stmt(command.Stmt)
		}
	case *syntax.ArithmCmd:
		sh.arithmetic(command.X)
	case *syntax.LetClause:
		for _, expr := range command.Exprs {
			sh.arithmetic(expr)
		}
	}
	return silent(maybe)
}

func (sh *shell) subshell(stmts []*syntax.Stmt) outcome {
	outer := sh.state
	sh.state = outer.clone()
	result := sh.block(stmts)
	sh.state = outer
	result.jump = none
	return result
}

// condition is a tested command, with what its answer hung on.
type condition struct {
	outcome
	// switched is true when it tested a setting whose value is unknown.
	switched bool
	// missing lists the reads of unset variables that it made.
	missing []int
}

func (sh *shell) test(run func() outcome) condition {
	switches, missing := sh.switches, len(sh.missing)
	result := run()
	return condition{result, sh.switches > switches, slices.Clone(sh.missing[missing:])}
}

// choose follows the branch that a condition selects, or both.
func (sh *shell) choose(tested condition, then, otherwise func() outcome) outcome {
	if tested.status == maybe {
		return sh.both(tested.switched, then, otherwise)
	}
	if tested.status == no {
		then, otherwise = otherwise, then
	}
	result := then()
	if result.jump != fails || len(tested.missing) == 0 {
		return result
	}
	// The script refuses to start without a variable. What it does once that is supplied still counts.
	for _, index := range tested.missing {
		sh.behavior.EnvReads[index].Required = !sh.optional
	}
	return otherwise()
}

func (sh *shell) both(switched bool, first, second func() outcome) outcome {
	outer, before := sh.scope, sh.clone()
	sh.optional = true
	if switched {
		sh.confidence = min(sh.confidence, finding.Warning)
	}
	inner := sh.scope
	a := first()
	afterFirst := sh.state
	sh.state, sh.scope = before, inner
	b := second()
	sh.scope = outer
	switch {
	case a.jump != none && b.jump != none:
		return outcome{output: source.Unknown(), jump: min(a.jump, b.jump)}
	case a.jump == none && b.jump == none:
		sh.merge(afterFirst)
		if a.status != b.status {
			a.status = maybe
		}
		a.output = eitherOutput(a.output, b.output)
		return a
	case b.jump != none:
		sh.state, a, b = afterFirst, b, a
	}
	// Only b goes on. What follows is skipped when a leaves quietly, and block restores this.
	if a.jump != fails {
		sh.optional, sh.confidence = true, inner.confidence
		b.status, b.output = maybe, eitherOutput(a.output, b.output)
	}
	return b
}

// eitherOutput prefers a branch that prints lines, which keeps a manifest built in steps readable.
func eitherOutput(a, b source.Value) source.Value {
	switch {
	case a.Pattern() == b.Pattern() || b.Pattern() == "" && isDocument(a):
		return a
	case a.Pattern() == "" && isDocument(b):
		return b
	}
	return source.Unknown()
}

func (sh *shell) ifClause(clause *syntax.IfClause) outcome {
	if clause == nil {
		return silent(yes)
	}
	if len(clause.Cond) == 0 {
		return sh.block(clause.Then)
	}
	return sh.choose(sh.test(func() outcome { return sh.block(clause.Cond) }),
		func() outcome { return sh.block(clause.Then) },
		func() outcome { return sh.ifClause(clause.Else) })
}

func (sh *shell) binary(command *syntax.BinaryCmd) outcome {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		stdin := sh.stdin
		defer func() { sh.stdin = stdin }()
		sh.stdin = sh.subshell([]*syntax.Stmt{command.X}).output
		return sh.subshell([]*syntax.Stmt{command.Y})
	}
	confidence := sh.confidence
	if command.Op == syntax.OrStmt {
		sh.confidence = min(confidence, tolerance(command.Y))
	}
	left := sh.test(func() outcome { return sh.stmt(command.X) })
	sh.confidence = confidence
	if left.jump != none {
		return left.outcome
	}
	right := func() outcome { return sh.stmt(command.Y) }
	if command.Op == syntax.AndStmt {
		result := sh.choose(left, right, func() outcome { return silent(no) })
		result.output = source.Concat(left.output, result.output)
		return result
	}
	when := sh.when
	defer func() { sh.when = when }()
	if left.status == maybe && !left.switched {
		sh.when = fmt.Sprintf("when the command at line %d fails", sh.position(command.X).Line)
	}
	result := sh.choose(left, func() outcome { return silent(yes) }, right)
	if left.status != no {
		result.output = left.output
	}
	return result
}

// tolerance is how much a refused call matters when the fallback is all that follows it.
func tolerance(fallback *syntax.Stmt) finding.Severity {
	if call, ok := fallback.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		switch call.Args[0].Lit() {
		case "true", ":", "/bin/true":
			return finding.Notice
		case "echo", "printf", "continue":
			return finding.Warning
		}
	}
	return finding.Error
}

func (sh *shell) caseItems(subject source.Value, items []*syntax.CaseItem, switched bool) outcome {
	if len(items) == 0 {
		return silent(yes)
	}
	matched := no
	for _, word := range items[0].Patterns {
		matched = or(matched, matches(sh.pattern(word), subject))
	}
	return sh.choose(condition{outcome: silent(matched), switched: switched},
		func() outcome { return sh.block(items[0].Stmts) },
		func() outcome { return sh.caseItems(subject, items[1:], switched) })
}
