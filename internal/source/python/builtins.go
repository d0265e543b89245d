package python

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

func (in *interpreter) callBuiltin(name string, args *arguments) value {
	first := args.at(0)
	switch name {
	case "str":
		return each(first, func(v value) value {
			if _, isText := v.(str); isText {
				return v
			}
			return concat(v)
		})
	case "bool":
		return asBoolean(first)
	case "int", "float":
		return each(first, func(v value) value {
			if _, isNumber := v.(number); isNumber {
				return v
			}
			return derived(v).or(parseNumber(known(v)))
		})
	case "len":
		return each(first, length)
	case "list", "tuple", "set", "frozenset", "sorted", "iter", "reversed":
		in.escape(args.get(-1, "key"), finding.Error)
		if len(args.positional) == 0 {
			return &list{fixed: name == "tuple" || name == "frozenset"}
		}
		items := in.iterate(first, args.line)
		return &list{items: slices.Clone(items.items), open: items.open || name == "reversed", fixed: name != "list" && name != "set" || len(items.items) == 0}
	case "dict":
		result := &dict{}
		if in.behavior.EnvOpen = in.behavior.EnvOpen || first == symbol("os.environ"); len(args.positional) > 0 {
			result.update(first, false)
		}
		result.update(args.named, false)
		return result
	case "next", "anext", "min", "max":
		return join(join(in.iterate(first, args.line).items...), args.get(1, "default"), unknown{})
	case "any", "all":
		return in.quantify(in.iterate(first, args.line), name == "any")
	case "enumerate":
		return in.mapped(first, args.line, func(item value) value { return tuple(unknown{}, item) })
	case "map":
		return in.mapped(args.at(1), args.line, func(item value) value { return in.call(first, positional(args.line, item)) })
	case "filter":
		in.escape(first, finding.Error)
		return samples(slices.Clone(in.iterate(args.at(1), args.line).items)...)
	case "zip":
		row := tuple()
		for _, column := range args.positional {
			row.add(join(in.iterate(column, args.line).items...))
		}
		return samples(row)
	case "getattr":
		return in.getattr(args)
	case "setattr":
		for _, owner := range options(first) {
			in.setAttribute(owner, known(args.at(1)), args.at(2))
		}
		return none{}
	case "vars":
		return attributesOf(first)
	case "type":
		return in.attribute(first, "__class__")
	case "super":
		if in.function != nil && in.function.class != nil {
			return super{in.function.class, in.self}
		}
	case "open":
		return in.openFile(first)
	case "exit", "quit", "SystemExit":
		in.exit(args)
	case "__import__", "exec", "eval":
		in.behavior.EnvOpen = true
	case "isinstance", "issubclass", "hasattr", "print", "repr", "callable", "id":
	default:
		if !strings.HasSuffix(name, "Error") && name != "Exception" {
			in.escapeAll(args)
		}
	}
	return unknown{}
}

// or is the other value if that is known.
func (u unknown) or(other value) value {
	if other == (unknown{}) {
		return u
	}
	return other
}

func length(v value) value {
	switch v := v.(type) {
	case str:
		if v.Known {
			return number(len(v.Text))
		}
	case *list:
		if _, known := truth(v); known {
			return number(len(v.items))
		}
		return derived(v.items...)
	}
	return derived(v)
}

// quantify answers any, which one true item settles, or all, which one false item does.
func (in *interpreter) quantify(items *list, settles bool) value {
	var result value = boolean(!settles)
	for _, item := range items.items {
		in.noteTested(item)
		if isTrue, known := truth(item); known && isTrue == settles && !items.open {
			return boolean(settles)
		} else if !known || items.open {
			result = derived(result, item)
		}
	}
	return result
}

func (in *interpreter) mapped(v value, line int, change func(value) value) value {
	items := in.iterate(v, line)
	result := &list{open: items.open, fixed: true}
	for _, item := range slices.Clone(items.items) {
		result.add(change(item))
	}
	return result
}

func (in *interpreter) getattr(args *arguments) value {
	return each(args.at(1), func(name value) value {
		if known(name) != "" {
			found := in.attribute(args.at(0), known(name))
			if _, isAbsent := found.(member); isAbsent {
				return join(found, args.get(2, ""))
			}
			return found
		}
		for _, owner := range options(args.at(0)) {
			if self, isInstance := owner.(*instance); isInstance && isAPI(self) {
				in.unresolved(in.position(args.line), "the client's method is chosen by a name that is known only when it runs")
			} else if isInstance {
				in.perhaps(finding.Warning, func() { in.escapeMethods(self) })
			}
		}
		return derived(name)
	})
}

func (in *interpreter) exit(args *arguments) {
	if in.ended = fails; len(args.positional) == 0 || args.at(0) == number(0) || isNone(args.at(0)) {
		in.ended = exits
	}
}

// openFile knows the one file whose content a pod's manifest settles.
func (in *interpreter) openFile(name value) value {
	var content value = unknown{}
	if strings.HasSuffix(asText(name).Text, "serviceaccount/namespace") {
		content = text(in.Namespace)
	}
	read := &native{func(*arguments) value { return content }}
	return &instance{class: symbol("io.File"), attrs: map[string]value{"read": read, "readline": read, "read_text": read}}
}
