package golang

import (
	"fmt"
	"go/ast"
	"slices"
	"strconv"
)

// Following every call afresh would take time exponential in the depth of the program. So a
// function runs freely a few times, and from then on once for each shape of its arguments.
const (
	// A function runs freely until it has run maxFree times, or has taken freeSteps of its own.
	maxFree, freeSteps = 24, 600
	// A function that changes its arguments is worth more runs, as a recalled result lacks the change.
	mutatingBonus = 6
	// After coarseSteps of its own, only the types of the arguments tell calls apart. After
	// lastSteps, it no longer runs.
	coarseSteps, lastSteps = 8_000, 40_000
	// smallSteps is the size of a helper.
	smallSteps = 40
	// shapeAtoms is how much of one argument counts.
	shapeAtoms = 64
)

// usage is how a function has been called so far.
type usage struct {
	// runs counts the calls, and ran those that were followed.
	runs, ran, active int
	// steps counts those in the function itself, without its callees.
	steps   int
	mutates bool
	results map[string]tuple
}

func (m *machine) usageOf(c *closure) *usage {
	return cached(m.functions, c.body, func(*ast.BlockStmt) *usage { return &usage{} })
}

// recall returns the results of an earlier call that is like this one, or else the key, if any,
// under which to keep this one's.
func (m *machine) recall(u *usage, c *closure, s site) (key string, results tuple, found bool) {
	u.runs++
	bonus := 1
	if u.mutates {
		bonus = mutatingBonus
	}
	if u.active == 0 && u.runs <= maxFree*bonus && u.steps < freeSteps*bonus && m.steps < coarseAfter {
		return "", nil, false
	}
	if u.active >= maxRecursion || u.steps >= lastSteps || m.isSpent(u, c, s) {
		return "", nil, true
	}
	shape := shaper{machine: m, coarse: u.steps >= coarseSteps || m.steps >= coarseAfter}
	shape.out = strconv.AppendBool(append(shape.out, m.path.when...), m.path.switches > 0)
	shape.room = shapeAtoms
	shape.closure(c, 3)
	for _, arg := range s.args {
		shape.room = shapeAtoms
		shape.value(arg, 3)
	}
	m.steps += len(shape.out) / 64
	if results, found = u.results[string(shape.out)]; found {
		fresh := make(tuple, len(results))
		for i, result := range results {
			fresh[i] = m.copiedIfData(result)
		}
		return "", fresh, true
	}
	if u.results == nil {
		u.results = map[string]tuple{}
	}
	key = string(shape.out)
	u.results[key] = nil // A recursive call of the same shape ends here.
	return key, nil, false
}

// isSpent reports whether the program is so large that a function has had its share.
func (m *machine) isSpent(u *usage, c *closure, s site) bool {
	if m.steps > onceAfter {
		return u.steps > freeSteps
	}
	return m.steps > plainAfter && !c.file.Package.UsesKubernetes && u.ran > 0 && u.steps/u.ran > smallSteps &&
		!slices.ContainsFunc(s.args, func(arg value) bool { return len(each[*closure](arg))+len(each[boundMethod](arg)) > 0 })
}

// copiedIfData copies API objects, which callers go on to fill, and shares anything else.
func (m *machine) copiedIfData(v value) value {
	if t := dynamicType(v); t != nil && (isLibrary(t) || isKind(t)) {
		return m.copied(v)
	}
	return v
}

// shaper writes what matters about values, so that equal text means an equal call.
type shaper struct {
	*machine
	out    []byte
	coarse bool
	// room is how many more atoms of this argument to write.
	room int
}

func (s *shaper) number(n int) { s.out = append(strconv.AppendInt(s.out, int64(n), 36), ',') }

func (s *shaper) value(v value, depth int) {
	s.out = append(s.out, '(')
	if v.open {
		s.out = append(s.out, '?')
	}
	if v.switched {
		s.out = append(s.out, '!')
	}
	for _, a := range v.atoms {
		if s.room--; s.room > 0 || depth == 3 {
			s.atom(a, depth)
		}
	}
}

func (s *shaper) atom(a atom, depth int) {
	switch a := a.(type) {
	case string:
		if !s.coarse || len(a) < 64 && depth == 3 && s.steps < coarseAfter {
			s.out = append(append(s.out, a...), 0)
		}
	case bool:
		s.out = strconv.AppendBool(s.out, a)
	case int64:
		if !s.coarse {
			s.number(int(a))
		}
	case null:
		s.out = append(s.out, '0')
	case *closure:
		s.closure(a, depth)
	case boundMethod:
		s.out = append(s.out, a.name...)
	case *flag, *patchHelper, *broadcaster:
		s.out = fmt.Appendf(s.out, "%p", a)
	case handle:
		s.out = fmt.Appendf(s.out, "%T%v", a, a)
	case *cell:
		if depth > 0 {
			s.value(a.value, depth-1)
		}
	case *object:
		s.object(a, depth)
	case *collection:
		for i := 0; depth > 0 && s.room > 0 && i < len(a.entries); i++ {
			s.value(a.entries[i].key, depth-1)
			s.value(a.entries[i].cell.value, depth-1)
		}
	}
}

func (s *shaper) closure(c *closure, depth int) {
	s.number(int(c.body.Pos()))
	if !s.coarse {
		s.number(c.born)
	}
	for _, t := range c.typeArguments {
		s.out = fmt.Appendf(s.out, "%p", namedOf(t))
	}
	if depth > 0 {
		s.value(c.receiver, depth-1)
	}
}

func (s *shaper) object(o *object, depth int) {
	importPath, name := libraryName(o.typ)
	s.out = append(append(s.out, importPath...), name...)
	if named := namedOf(o.typ); named != nil {
		s.number(int(named.Obj().Pos()))
	}
	isData := isData(o.typ)
	if !isData && s.task != nil && o.born < s.task.started && !s.coarse {
		s.number(o.born)
		return
	}
	for _, f := range o.fields {
		// A field that was only read holds an unknown, which says nothing.
		if v := f.cell.value; depth > 0 && s.room > 0 && (!isData || isIdentityField(f.name)) && (!v.open || !isData && len(v.atoms) > 0) {
			s.out = append(s.out, f.name...)
			s.value(v, depth-1)
		}
	}
}
