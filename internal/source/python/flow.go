package python

import (
	"maps"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

// scope holds the variables of a module, a class or a running function.
type scope struct {
	vars   map[string]value
	parent *scope
	module *module
	// outer maps each global and nonlocal name to the scope that holds it.
	outer map[string]*scope
}

// frame is a running function or module.
type frame struct {
	scope *scope
	path
	function *function
	self     value
	// certain is true when every run of the program gets here.
	certain  bool
	returned value
	yielded  *list
	// unset lists the reads of unset variables that conditions have tested.
	unset []*source.EnvRead
	// own lists the API calls that it makes itself, and branched those of them that it may skip.
	own, branched []finding.Position
	// ended is set by a call that does not return.
	ended jump
}

// path is what holds for the statement being followed, given that its function is called.
type path struct {
	confidence finding.Severity
	when       string
	// optional is true where a run may never arrive, and caught where a failure may be handled.
	optional, caught bool
}

// jump is how a statement leaves its block.
type jump int

const (
	proceeds jump = iota
	continues
	breaks
	returns
	raises
	exits
	fails // exits with a status other than 0
)

func (in *interpreter) inFrame(s *scope, run func()) effects {
	outer, calls, required := in.frame, len(in.calls), len(in.required)
	in.frame = &frame{scope: s, path: path{confidence: finding.Error}, certain: outer.certain && !outer.optional}
	run()
	in.frame = outer
	own := effects{distinct(in.calls[calls:]), slices.Clone(in.required[required:])}
	in.calls, in.required = in.calls[:calls], in.required[:required]
	return own
}

// apply takes in the effects of a call, as they are on the present path.
func (in *interpreter) apply(e effects) {
	in.steps += len(e.calls)
	for _, call := range e.calls {
		in.record(call)
	}
	for _, read := range e.required {
		in.require(read)
	}
}

func (in *interpreter) record(call source.Call) {
	if call.Confidence = min(call.Confidence, in.confidence); call.When == "" {
		call.When = in.when
	}
	in.calls = append(in.calls, call)
}

func (in *interpreter) require(read *source.EnvRead) {
	if !in.optional && !in.caught && len(in.required) < maxItems*maxOptions {
		in.required = append(in.required, read)
	}
}

func (in *interpreter) block(body []pysyntax.Stmt) jump {
	if in.depth++; in.depth > maxDepth {
		body = nil
	}
	defer func() { in.depth-- }()
	for _, stmt := range body {
		if left := in.stmt(stmt); left != proceeds {
			return left
		}
	}
	return proceeds
}

func (in *interpreter) stmt(stmt pysyntax.Stmt) jump {
	if in.exhausted() {
		return exits
	}
	switch stmt := stmt.(type) {
	case *pysyntax.Eval:
		in.ended = proceeds
		in.eval(stmt.X)
		return in.ended
	case *pysyntax.Assign:
		in.assignment(stmt)
	case *pysyntax.If:
		return in.choose(in.test(stmt.Test), func() jump { return in.block(stmt.Body) }, func() jump { return in.block(stmt.Else) })
	case *pysyntax.Loop:
		return in.loop(stmt)
	case *pysyntax.Try:
		return in.try(stmt)
	case *pysyntax.With:
		return in.with(stmt)
	case *pysyntax.Match:
		return in.cases(in.eval(stmt.Subject), stmt.Cases)
	case *pysyntax.Def:
		in.setName(stmt.Name, in.decorate(in.newFunction(stmt), stmt.Decorators))
	case *pysyntax.Class:
		in.setName(stmt.Name, in.decorate(in.newClass(stmt), stmt.Decorators))
	case *pysyntax.Import:
		in.importStatement(stmt)
	case *pysyntax.Outer:
		in.declareOuter(stmt)
	case *pysyntax.Jump:
		return in.jump(stmt)
	}
	return proceeds
}

func (in *interpreter) jump(stmt *pysyntax.Jump) jump {
	var result value = none{}
	if stmt.X != nil {
		result = in.eval(stmt.X)
	}
	switch stmt.Keyword {
	case "continue":
		return continues
	case "break":
		return breaks
	case "raise":
		if in.ended >= exits {
			return in.ended
		}
		return raises
	}
	// A result that a setting chose is itself a setting.
	if in.returned = join(in.returned, result); in.confidence < finding.Error {
		in.returned = join(in.returned, doubting(in.confidence))
	}
	return returns
}

// condition is a tested value with the reads of unset variables that went into it.
type condition struct {
	value
	unset []*source.EnvRead
}

func (in *interpreter) test(x pysyntax.Expr) condition {
	before := len(in.unset)
	v := in.eval(x)
	in.noteTested(v)
	return condition{v, slices.Clone(in.unset[before:])}
}

func (in *interpreter) noteTested(v value) {
	var read *source.EnvRead
	switch v := v.(type) {
	case none:
		read = v.unset
	case str:
		read = v.unset
	}
	if read != nil {
		in.unset = append(in.unset, read)
	}
}

// choose follows the branch that a condition selects, or both.
func (in *interpreter) choose(tested condition, then, otherwise func() jump) jump {
	isTrue, known := truth(tested.value)
	if !known {
		return in.both(doubtOf(tested.value), then, otherwise)
	}
	if !isTrue {
		then, otherwise = otherwise, then
	}
	left := then()
	if left != raises && left != fails || len(in.unset) == 0 {
		return left
	}
	// The program refuses to start without a variable. What it does once that is supplied still counts.
	for _, read := range tested.unset {
		in.require(read)
	}
	for name, v := range in.scope.vars {
		if absent, isAbsent := v.(none); isAbsent && absent.unset != nil {
			in.scope.vars[name] = unknown{}
		} else if empty, isText := v.(str); isText && empty.unset != nil {
			in.scope.vars[name] = unknown{}
		}
	}
	return otherwise()
}

func (in *interpreter) both(doubt finding.Severity, first, second func() jump) jump {
	outer, s := in.path, in.scope
	inner := outer
	inner.optional, inner.confidence = true, min(outer.confidence, doubt)
	before := maps.Clone(s.vars)
	in.steps += len(before) / 8
	in.path = inner
	a := first()
	afterFirst := s.vars
	s.vars, in.path = before, inner
	b := second()
	in.path, in.ended = outer, proceeds
	switch {
	case a != proceeds && b == proceeds:
		b = a
	case b != proceeds && a == proceeds:
		s.vars, afterFirst = afterFirst, s.vars
	default:
		merge(s.vars, afterFirst, doubt)
		return min(a, b)
	}
	// Only one branch goes on. What follows is skipped when the other leaves quietly, as b says.
	if b <= breaks {
		merge(s.vars, afterFirst, doubt)
	}
	if b != raises && b != fails {
		in.path = inner
	}
	return proceeds
}

func merge(into, other map[string]value, doubt finding.Severity) {
	for name, theirs := range other {
		ours, has := into[name]
		if ours == theirs {
			continue
		}
		if into[name] = join(ours, theirs); has && doubt < finding.Error {
			if _, isConstant := constant(theirs); isConstant {
				into[name] = join(into[name], unknown{doubt})
			}
		}
	}
}

// perhaps follows code that may or may not run, and after which the path is as before.
func (in *interpreter) perhaps(doubt finding.Severity, run func()) {
	in.both(doubt, func() jump { run(); return proceeds }, func() jump { return proceeds })
}

func (in *interpreter) loop(loop *pysyntax.Loop) jump {
	if loop.Target == nil {
		in.widen(loop.Assigned)
		if isTrue, known := truth(in.eval(loop.X)); known && isTrue {
			outer := in.path
			in.block(loop.Body)
			in.path = outer
		} else if !known {
			in.perhaps(finding.Error, func() { in.block(loop.Body) })
		}
		return in.block(loop.Else)
	}
	items := in.iterate(in.eval(loop.X), loop.Line)
	if items.open {
		in.widen(loop.Assigned)
	}
	left := in.forEach(items, loop.Target, loop.Line, func() jump { return in.block(loop.Body) })
	if left == proceeds {
		in.perhaps(finding.Error, func() { in.block(loop.Else) })
	}
	if left <= breaks {
		return proceeds
	}
	return left
}

func (in *interpreter) forEach(items *list, target pysyntax.Expr, line int, body func() jump) jump {
	outer := in.path
	defer func() { in.path = outer }()
	for _, item := range slices.Clone(items.items) {
		if in.path = outer; in.exhausted() {
			break
		}
		in.assign(target, item, line)
		if items.open {
			in.perhaps(finding.Error, func() { body() })
		} else if left := body(); left > continues && in.path == outer {
			return left
		}
	}
	return proceeds
}

// widen allows for the values that a later round of a loop gives to flags and counters.
func (in *interpreter) widen(names []string) {
	for _, name := range names {
		if v, has := in.scope.vars[name]; has && isSimple(v) {
			in.scope.vars[name] = join(v, unknown{})
		}
	}
}

// isSimple reports whether a value is of the sort that state starts out as.
func isSimple(v value) bool {
	switch v := v.(type) {
	case none, boolean, number:
		return true
	case str:
		return v.Known && v.Text == ""
	}
	return false
}

func (in *interpreter) cases(subject value, cases []pysyntax.Case) jump {
	if len(cases) == 0 || in.depth > maxDepth {
		return proceeds
	}
	in.depth++
	defer func() { in.depth-- }()
	matched := in.matches(subject, cases[0].Pattern)
	if isTrue, known := truth(matched); cases[0].Guard != nil && (isTrue || !known) {
		if guard := in.eval(cases[0].Guard); known {
			matched = guard
		}
	}
	return in.choose(condition{value: matched}, func() jump { return in.block(cases[0].Body) }, func() jump { return in.cases(subject, cases[1:]) })
}

func (in *interpreter) matches(subject value, pattern pysyntax.Expr) value {
	switch pattern := pattern.(type) {
	case *pysyntax.Name:
		if !is("None True False", pattern.ID) {
			in.setName(pattern.ID, subject)
			return boolean(true)
		}
	case *pysyntax.Binary:
		if pattern.Op == "as" {
			in.matches(subject, pattern.Y)
			return in.matches(subject, pattern.X)
		}
		if _, chained := pattern.X.(*pysyntax.Binary); chained && in.depth > maxDepth {
			return derived(subject)
		}
		in.depth++
		a, b := in.matches(subject, pattern.X), in.matches(subject, pattern.Y)
		if in.depth--; a == boolean(true) || b == boolean(false) {
			return a
		}
		return b
	case *pysyntax.Call, *pysyntax.Sequence, *pysyntax.Dict:
		return derived(subject)
	}
	return compare("==", subject, in.eval(pattern))
}
