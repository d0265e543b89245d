package python

import (
	"slices"
	"strings"

	"crosscheck/internal/source"
)

func (in *interpreter) textMethod(s str, name string, args *arguments) value {
	operand := args.get(0, "")
	switch name {
	case "format":
		return format(s, args)
	case "encode", "decode", "get_secret_value":
		return s
	case "join":
		items := in.iterate(join(operand), args.line)
		if items.open {
			return derived(items.items...)
		}
		var parts []value
		for _, item := range items.items {
			parts = append(parts, s, item)
		}
		return concat(parts[min(1, len(parts)):]...)
	}
	if !s.Known && is("strip lstrip rstrip lower upper casefold", name) {
		return s
	}
	if _, isTuple := operand.(*list); !s.Known || operand != nil && !isTuple && !asText(operand).Known {
		return derived(s, operand)
	}
	cutset := " \t\r\n"
	if operand != nil {
		cutset = known(operand)
	}
	switch name {
	case "lower", "casefold":
		s.Text = strings.ToLower(s.Text)
	case "upper":
		s.Text = strings.ToUpper(s.Text)
	case "strip":
		s.Text = strings.Trim(s.Text, cutset)
	case "lstrip":
		s.Text = strings.TrimLeft(s.Text, cutset)
	case "rstrip":
		s.Text = strings.TrimRight(s.Text, cutset)
	case "removeprefix":
		s.Text = strings.TrimPrefix(s.Text, cutset)
	case "removesuffix":
		s.Text = strings.TrimSuffix(s.Text, cutset)
	case "replace":
		if with := asText(args.at(1)); len(args.positional) == 2 && len(s.Text)*len(with.Text) < 1<<20 {
			return str{Value: source.Concat(source.Partial(strings.ReplaceAll(s.Text, cutset, with.Pattern())))}
		}
		return unknown{}
	case "startswith", "endswith":
		has := map[string]func(s, part string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix}[name]
		if _, isTuple := operand.(*list); !isTuple {
			return boolean(has(s.Text, cutset))
		}
		return unknown{}
	case "split":
		return split(s, cutset, operand == nil, args.get(1, "maxsplit"))
	default:
		return unknown{}
	}
	return s
}

func split(s str, separator string, atBlanks bool, limit value) value {
	pieces := strings.Fields(s.Text)
	if n, isLimited := limit.(number); isLimited && n >= 0 && n < maxItems {
		pieces = strings.SplitN(s.Text, separator, int(n)+1)
	} else if !atBlanks {
		pieces = strings.Split(s.Text, separator)
	}
	result := tuple()
	for _, piece := range pieces {
		result.add(text(piece))
	}
	return result
}

func (in *interpreter) listMethod(items *list, name string, args *arguments) value {
	switch name {
	case "append", "add", "insert", "put", "put_nowait", "appendleft":
		items.open = items.open || in.optional || name == "insert"
		items.add(args.at(max(len(args.positional)-1, 0)))
		return none{}
	case "extend", "update":
		in.extend(items, args.at(0), args.line)
		return none{}
	case "remove", "discard", "clear", "sort", "reverse", "pop", "popleft", "get", "get_nowait":
		items.open = true
		return join(join(items.items...), unknown{})
	case "copy":
		return &list{items: slices.Clone(items.items), open: items.open}
	}
	return unknown{}
}

func (in *interpreter) dictMethod(d *dict, name string, args *arguments) value {
	switch name {
	case "get", "pop":
		fallback := args.get(1, "default")
		if fallback == nil && name == "get" {
			fallback = none{}
		}
		return d.get(args.at(0), fallback)
	case "setdefault":
		if d.index(args.at(0)) < 0 {
			d.set(args.at(0), args.at(1), true)
		}
		return d.get(args.at(0), nil)
	case "update":
		for _, from := range append(slices.Clone(args.positional), args.named) {
			d.update(from, in.optional)
		}
		return none{}
	case "copy":
		copied := &dict{}
		copied.update(d, false)
		return copied
	case "keys":
		return in.iterate(d, args.line)
	case "values", "items":
		result := &list{open: d.open || !d.fixed && len(d.keys) == 0, fixed: true}
		for i, v := range d.values {
			if name == "items" {
				v = tuple(d.keys[i], v)
			}
			result.add(v)
		}
		return result
	}
	return unknown{}
}
