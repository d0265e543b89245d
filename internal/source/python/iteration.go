package python

import (
	"slices"

	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) sequence(x *pysyntax.Sequence) *list {
	result := &list{fixed: x.Fixed}
	for _, item := range x.Items {
		if starred, isUnary := item.(*pysyntax.Unary); isUnary && starred.Op == "*" {
			more := in.iterate(in.eval(starred.X), 0)
			result.open = result.open || more.open
			result.add(more.items...)
		} else {
			result.add(in.eval(item))
		}
	}
	return result
}

func (in *interpreter) extend(items *list, more value, line int) {
	added := in.iterate(more, line)
	items.open = items.open || added.open || in.optional
	items.add(slices.Clone(added.items)...)
}

// iterate gives the items that a loop over a value meets. An open result has at least one.
func (in *interpreter) iterate(v value, line int) *list {
	var result *list
	switch v := v.(type) {
	case *list:
		result = &list{items: v.items, open: v.open || !v.fixed && len(v.items) == 0, fixed: true}
	case *dict:
		result = &list{items: v.keys, open: v.open || !v.fixed && len(v.keys) == 0, fixed: true}
	case *union:
		result = samples()
		for _, option := range v.options {
			if !isNone(option) {
				result.add(in.iterate(option, line).items...)
			}
		}
	case *query:
		return samples(in.runQuery(v, line))
	case symbol:
		in.behavior.EnvOpen = in.behavior.EnvOpen || v == "os.environ"
		result = samples()
	default:
		result = samples()
	}
	if result.open && len(result.items) == 0 {
		return samples(derived(v))
	}
	return result
}

func (in *interpreter) comprehension(x *pysyntax.Comprehension) value {
	items, entries := &list{fixed: true}, &dict{}
	outerScope, outerPath := in.scope, in.path
	in.scope, in.optional = &scope{vars: map[string]value{}, parent: outerScope, module: outerScope.module}, false
	var follow func(clauses []pysyntax.Clause) jump
	follow = func(clauses []pysyntax.Clause) jump {
		switch {
		case len(clauses) == 0 || len(clauses) > maxOptions:
			items.open, entries.open = items.open || in.optional, entries.open || in.optional
			if x.Key != nil {
				entries.set(in.eval(x.Key), in.eval(x.Value), false)
			} else {
				items.add(in.eval(x.Value))
			}
		case clauses[0].Target == nil:
			in.choose(in.test(clauses[0].X), func() jump { return follow(clauses[1:]) }, func() jump { return proceeds })
		default:
			in.forEach(in.iterate(in.eval(clauses[0].X), clauses[0].Line), clauses[0].Target, clauses[0].Line, func() jump { return follow(clauses[1:]) })
		}
		return proceeds
	}
	in.caught = in.caught || outerPath.optional
	follow(x.Clauses)
	in.scope, in.path = outerScope, outerPath
	if x.Key != nil {
		return entries
	}
	return items
}
