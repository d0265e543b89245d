package python

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/source"
)

// argv is the program's arguments, with a hole for what the manifests leave open.
func (in *interpreter) argv() []value {
	args := make([]value, len(in.Args))
	for i, arg := range in.Args {
		args[i] = text(arg)
		if start := strings.Index(arg, "$("); start >= 0 || kube.IsPlaceholder(arg) {
			flag, _, isFlag := strings.Cut(arg, "=")
			if !isFlag || !strings.HasPrefix(flag, "-") {
				flag = ""
			} else {
				flag += "="
			}
			args[i] = text(flag + source.Hole)
		}
	}
	return args
}

// parser is an argparse parser, or the parameters of a click command.
type parser struct {
	options  []*option
	defaults map[string]value
	// commands are the subcommands, and command the attribute that gets the chosen one's name.
	commands map[string]*parser
	command  string
}

type option struct {
	// flags is empty for an operand.
	flags []string
	dest  string
	// stored is what a switch stores, and nil for an option that takes a value.
	stored, fallback, convert value
	many                      bool
}

func (in *interpreter) newParser(args *arguments) *parser {
	p := &parser{defaults: map[string]value{}, commands: map[string]*parser{}}
	for _, parent := range in.iterate(joinOr(args.get(-1, "parents"), tuple()), args.line).items {
		if parent, isParser := parent.(*parser); isParser {
			p.options = append(p.options, parent.options...)
		}
	}
	return p
}

// newOption reads the names that argparse and click both take first.
func newOption(args *arguments) *option {
	o := &option{fallback: joinOr(args.get(-1, "default"), none{}), convert: args.get(-1, "type")}
	long := ""
	for _, arg := range args.positional {
		name, _, _ := strings.Cut(known(arg), "/")
		if !strings.HasPrefix(name, "-") {
			o.dest = strings.ToLower(name)
			continue
		}
		if o.flags = append(o.flags, name); !strings.HasPrefix(long, "--") {
			long = name
		}
	}
	o.dest = strings.ReplaceAll(cmp.Or(known(args.get(-1, "dest")), o.dest, strings.TrimLeft(long, "-")), "-", "_")
	return o
}

// addSwitch adds a flag that takes no value, and the one that undoes it, if any.
func (p *parser) addSwitch(o *option, stored, fallback value, opposite string) {
	if o.stored = stored; isNone(o.fallback) {
		o.fallback = fallback
	}
	if opposite != "" {
		p.options = append(p.options, &option{flags: []string{opposite}, dest: o.dest, stored: boolean(false), fallback: o.fallback})
	}
}

func (in *interpreter) parserMethod(p *parser, name string, args *arguments) value {
	switch name {
	case "add_argument":
		o := newOption(args)
		action := args.get(-1, "action")
		switch o.many = args.get(-1, "nargs") != nil && known(args.get(-1, "nargs")) != "?" || is("append extend", known(action)); {
		case is("store_true store_false", known(action)):
			p.addSwitch(o, boolean(known(action) == "store_true"), boolean(known(action) != "store_true"), "")
		case is("store_const count version help", known(action)):
			p.addSwitch(o, join(args.get(-1, "const")), none{}, "")
		case action == symbol("argparse.BooleanOptionalAction"):
			p.addSwitch(o, boolean(true), none{}, "--no-"+strings.ReplaceAll(o.dest, "_", "-"))
		}
		p.options = append(p.options, o)
	case "add_subparsers":
		p.command = known(args.get(-1, "dest"))
		return p
	case "add_argument_group", "add_mutually_exclusive_group":
		return p
	case "add_parser":
		p.commands[known(args.at(0))] = in.newParser(args)
		return p.commands[known(args.at(0))]
	case "set_defaults":
		for i, key := range args.named.keys {
			p.defaults[known(key)] = args.named.values[i]
		}
	case "parse_args", "parse_known_args":
		argv := in.argv()
		if given, isList := args.get(0, "args").(*list); isList && !given.open {
			argv = given.items
		}
		parsed := &instance{class: symbol("argparse.Namespace"), attrs: map[string]value{}}
		for p != nil {
			p, argv = in.parse(p, argv, parsed.attrs, args.line)
		}
		if name == "parse_known_args" {
			return tuple(parsed, unknown{})
		}
		return parsed
	case "error":
		in.ended = fails
	}
	return unknown{}
}

// parse reads arguments up to a subcommand, and returns that with the arguments that follow it.
func (in *interpreter) parse(p *parser, argv []value, into map[string]value, line int) (*parser, []value) {
	var operands []*option
	for _, o := range p.options {
		if into[o.dest] = joinOr(p.defaults[o.dest], in.convert(o.fallback, o.convert, line)); len(o.flags) == 0 {
			operands = append(operands, o)
		}
	}
	for name, v := range p.defaults {
		into[name] = v
	}
	if p.command != "" {
		into[p.command] = none{}
	}
	given := map[string]*list{}
	store := func(o *option, v value) {
		if !asText(v).Known {
			v = unknown{finding.Warning}
		}
		if into[o.dest] = in.convert(v, o.convert, line); o.many {
			given[o.dest] = cmp.Or(given[o.dest], tuple())
			given[o.dest].add(into[o.dest])
			into[o.dest] = given[o.dest]
		}
	}
	var previous *option
	for i := 0; i < len(argv); i++ {
		word := asText(argv[i]).Pattern()
		flag, attached, hasValue := strings.Cut(word, "=")
		at := slices.IndexFunc(p.options, func(o *option) bool { return slices.Contains(o.flags, flag) })
		switch {
		case at >= 0 && p.options[at].stored != nil:
			into[p.options[at].dest] = p.options[at].stored
		case at >= 0 && hasValue:
			store(p.options[at], text(attached))
		case at >= 0 && i+1 < len(argv):
			i++
			previous = p.options[at]
			store(previous, argv[i])
		case p.commands[word] != nil:
			into[p.command] = text(word)
			return p.commands[word], argv[i+1:]
		case strings.HasPrefix(word, "-"):
		case len(operands) > 0:
			if store(operands[0], argv[i]); !operands[0].many {
				operands = operands[1:]
			}
		case word == source.Hole:
			// The chart lets its users add any argument here, so any option may be set.
			for _, o := range p.options {
				into[o.dest] = join(into[o.dest], unknown{finding.Notice})
			}
		case previous != nil && previous.many:
			store(previous, argv[i])
		}
	}
	return nil, nil
}
