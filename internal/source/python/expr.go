package python

import (
	"strconv"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) eval(x pysyntax.Expr) value {
	if in.depth > maxDepth || in.exhausted() {
		return unknown{}
	}
	in.depth++
	v := in.evalNode(x)
	in.depth--
	return v
}

func (in *interpreter) evalNode(x pysyntax.Expr) value {
	switch x := x.(type) {
	case *pysyntax.Name:
		return in.name(x.ID)
	case *pysyntax.String:
		return text(x.Text)
	case *pysyntax.Number:
		return parseNumber(x.Text)
	case *pysyntax.Format:
		parts := make([]value, len(x.Parts))
		for i, part := range x.Parts {
			parts[i] = in.eval(part)
		}
		return concat(parts...)
	case *pysyntax.Attribute:
		return in.namedAt(in.attribute(in.eval(x.X), x.Name), x)
	case *pysyntax.Index:
		return in.index(x)
	case *pysyntax.Call:
		callee, args := in.eval(x.Func), in.arguments(x.Args, x.Line)
		in.ended = proceeds
		return in.call(callee, args)
	case *pysyntax.Unary:
		return in.unary(x)
	case *pysyntax.Binary:
		return in.binary(x)
	case *pysyntax.Conditional:
		return in.either(in.test(x.Test).value, func() value { return in.eval(x.Then) }, func() value { return in.eval(x.Else) })
	case *pysyntax.Sequence:
		return in.sequence(x)
	case *pysyntax.Dict:
		result := &dict{}
		for i, key := range x.Keys {
			if key == nil {
				result.update(in.eval(x.Values[i]), false)
			} else {
				result.set(in.eval(key), in.eval(x.Values[i]), false)
			}
		}
		return result
	case *pysyntax.Comprehension:
		return in.comprehension(x)
	case *pysyntax.Lambda:
		return in.newFunction(x.Def)
	}
	return unknown{}
}

func parseNumber(written string) value {
	if n, err := strconv.ParseFloat(strings.TrimSpace(written), 64); err == nil && !strings.ContainsAny(written, "nN") {
		return number(n)
	}
	return unknown{}
}

func (in *interpreter) name(id string) value {
	switch id {
	case "None":
		return none{}
	case "True", "False":
		return boolean(id == "True")
	}
	for s := in.scope; s != nil; s = s.parent {
		if v, has := s.vars[id]; has && s != in.scope {
			return in.current(id, v)
		} else if has {
			return v
		}
	}
	return symbol("builtins." + id)
}

// current allows for code that changes a global or an attribute at a time that is not followed.
func (in *interpreter) current(name string, v value) value {
	if toggles, isRebound := in.rebound[name]; isRebound && (v == none{} || toggles && isSimple(v)) {
		return join(v, unknown{})
	}
	return v
}

// isCertain reports whether every run gets here, so that what is stored replaces what was there.
func (in *interpreter) isCertain() bool { return in.certain && !in.optional }

func (in *interpreter) setName(name string, v value) {
	if holder := in.scope.outer[name]; holder == nil {
		in.scope.vars[name] = v
	} else if in.isCertain() {
		holder.vars[name] = v
	} else {
		holder.vars[name] = join(holder.vars[name], v)
	}
}

func (in *interpreter) declareOuter(stmt *pysyntax.Outer) {
	if in.scope.outer == nil {
		in.scope.outer = map[string]*scope{}
	}
	for _, name := range stmt.Names {
		holder := in.scope.parent
		for holder != nil && holder.parent != nil && (stmt.Global || holder.vars[name] == nil) {
			holder = holder.parent
		}
		in.scope.outer[name] = holder
	}
}

func (in *interpreter) assignment(stmt *pysyntax.Assign) {
	if stmt.Value == nil {
		return
	}
	v := in.eval(stmt.Value)
	if stmt.Op != "" {
		before := in.eval(stmt.Targets[0])
		if items, isList := before.(*list); isList && stmt.Op == "+" && !items.fixed {
			in.extend(items, v, stmt.Line)
			return
		}
		v = in.arithmetic(stmt.Op, before, v, stmt.Line)
	}
	for _, target := range stmt.Targets {
		in.assign(target, v, stmt.Line)
	}
}

func (in *interpreter) assign(target pysyntax.Expr, v value, line int) {
	switch target := target.(type) {
	case *pysyntax.Name:
		in.setName(target.ID, v)
	case *pysyntax.Attribute:
		for _, owner := range options(in.eval(target.X)) {
			in.setAttribute(owner, target.Name, v)
		}
	case *pysyntax.Index:
		key := in.eval(target.Key)
		for _, owner := range options(in.eval(target.X)) {
			switch owner := owner.(type) {
			case *dict:
				owner.set(key, v, in.optional)
			case *list:
				owner.open = true
				owner.add(v)
			case symbol:
				if owner == "os.environ" && known(key) != "" {
					in.assignedEnv[known(key)] = v
				}
			default:
				in.escape(v, finding.Error)
			}
		}
	case *pysyntax.Unary:
		in.assign(target.X, samples(v), line)
	case *pysyntax.Sequence:
		for i, item := range target.Items {
			in.assign(item, each(v, func(v value) value {
				items := in.iterate(v, line)
				if !items.open && len(items.items) == len(target.Items) {
					return items.items[i]
				}
				return join(derived(v), join(items.items...))
			}), line)
		}
	}
}

func (in *interpreter) index(x *pysyntax.Index) value {
	owner := in.eval(x.X)
	if slice, isSlice := x.Key.(*pysyntax.Slice); isSlice {
		bounds := make([]value, 3)
		for i, part := range []pysyntax.Expr{slice.Low, slice.High, slice.Step} {
			if part != nil {
				bounds[i] = in.eval(part)
			}
		}
		return each(owner, func(owner value) value { return cut(owner, bounds[0], bounds[1], bounds[2]) })
	}
	key := in.eval(x.Key)
	return each(owner, func(owner value) value {
		switch owner := owner.(type) {
		case *dict:
			return owner.get(key, nil)
		case *list:
			n, isNumber := key.(number)
			if n < 0 {
				n += number(len(owner.items))
			}
			if isNumber && !owner.open && n >= 0 && n < number(len(owner.items)) {
				return owner.items[int(n)]
			}
			return join(join(owner.items...), unknown{})
		case *instance:
			return in.call(in.attribute(owner, "__getitem__"), positional(x.Line, key))
		case *class:
			if !isEnum(owner) {
				return owner // A generic class with its parameters.
			}
			return joinOr(owner.scope.vars[known(key)], derived(key))
		case symbol:
			if owner == "os.environ" {
				return in.getenv(key, nil, x.Line)
			}
			if items, isTuple := key.(*list); isTuple && len(items.items) > 0 && owner.last() == "Annotated" {
				return items.items[0]
			} else if owner.last() == "Optional" {
				return key
			}
			return member{of: owner, name: known(key)}
		}
		return derived(owner)
	})
}

func (in *interpreter) unary(x *pysyntax.Unary) value {
	var operand value = none{}
	if x.X != nil {
		operand = in.eval(x.X)
	}
	switch x.Op {
	case "await":
		return operand
	case "not":
		in.noteTested(operand)
		return not(operand)
	case "-":
		if n, isNumber := operand.(number); isNumber {
			return -n
		}
	case "yield", "yield from":
		if in.yielded != nil && x.Op == "yield" {
			in.yielded.add(operand)
		} else if in.yielded != nil {
			in.extend(in.yielded, operand, 0)
		}
		return unknown{}
	}
	return derived(operand)
}

func (in *interpreter) binary(x *pysyntax.Binary) value {
	if x.Op == ":=" {
		v := in.eval(x.Y)
		in.assign(x.X, v, x.Line)
		return v
	}
	left := in.eval(x.X)
	switch x.Op {
	case "and", "or":
		return in.logical(x, left)
	case "in", "not in":
		container := in.eval(x.Y)
		found := in.contains(container, left, x.Line)
		if x.Op == "not in" {
			return not(found)
		}
		return found
	case "==", "!=", "is", "is not", "<", "<=", ">", ">=":
		right := in.eval(x.Y)
		if isSimple(right) {
			in.noteTested(left)
		}
		return compare(x.Op, left, right)
	}
	return in.arithmetic(x.Op, left, in.eval(x.Y), x.Line)
}

// either evaluates the expression that a condition selects, or both.
func (in *interpreter) either(tested value, then, otherwise func() value) value {
	if isTrue, known := truth(tested); known && isTrue {
		return then()
	} else if known {
		return otherwise()
	}
	outer := in.path
	in.optional, in.confidence = true, min(in.confidence, doubtOf(tested))
	result := join(then(), otherwise())
	if in.path, in.ended = outer, proceeds; doubtOf(tested) < doubtOf(result) {
		return join(result, derived(tested))
	}
	return result
}

func (in *interpreter) logical(x *pysyntax.Binary, left value) value {
	in.noteTested(left)
	decides := x.Op == "or"
	var deciding []value
	for _, option := range options(left) {
		if isTrue, known := truth(option); !known || isTrue == decides {
			deciding = append(deciding, option)
		}
	}
	var right value
	first, second := func() value { return join(deciding...) }, func() value { right = in.eval(x.Y); return right }
	if !decides {
		first, second = second, first
	}
	result := in.either(left, first, second)
	// "unknown and False" is false, and "unknown or True" true, whichever operand decides.
	if settled, isBoolean := right.(boolean); isBoolean && bool(settled) == decides || !decides && right != nil && asBoolean(right) == boolean(false) {
		return right
	}
	return result
}
