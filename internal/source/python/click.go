package python

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
)

// command is a function under click's decorators.
type command struct {
	callee   value
	params   *parser
	children map[string]*command
	// context is true when the function takes click's context first.
	context bool
}

func (in *interpreter) asCommand(v value) *command {
	if c, isCommand := v.(*command); isCommand {
		return c
	}
	c := &command{callee: v, params: in.newParser(positional(0)), children: map[string]*command{}}
	if f, isFunction := v.(*function); isFunction {
		for _, decorator := range f.def.Decorators {
			c.context = c.context || is("pass_context pass_obj", strings.Join(names(decorator.X), ""))
		}
	}
	return c
}

func (in *interpreter) optionDecorator(isFlag bool, args *arguments) value {
	return &native{func(decorated *arguments) value {
		c, o := in.asCommand(decorated.at(0)), newOption(args)
		o.many = args.get(-1, "multiple") == boolean(true) || args.get(-1, "nargs") != nil
		if _, opposite, isPair := strings.Cut(known(args.at(0)), "/"); isFlag && (isPair || args.get(-1, "is_flag") == boolean(true) || args.get(-1, "count") != nil) {
			o.convert = symbol("builtins.bool")
			c.params.addSwitch(o, boolean(true), boolean(false), opposite)
		}
		if variable := args.get(-1, "envvar"); variable != nil {
			o.fallback = in.getenv(variable, o.fallback, args.line)
		}
		c.params.options = slices.Insert(c.params.options, 0, o) // Decorators apply from the bottom up.
		return c
	}}
}

// commandDecorator is click.command or click.group, or the same method of a parent.
func (in *interpreter) commandDecorator(parent *command, args *arguments) value {
	decorate := func(decorated *arguments) value {
		c := in.asCommand(decorated.at(0))
		if parent != nil {
			parent.adopt(c, known(args.get(0, "name")))
		}
		return c
	}
	if isFollowed(args.at(0)) {
		return decorate(args)
	}
	return &native{decorate}
}

func (c *command) adopt(child *command, name string) {
	if f, isFunction := child.callee.(*function); isFunction && name == "" {
		name = strings.ReplaceAll(strings.ToLower(f.def.Name), "_", "-")
	}
	c.children[name], c.params.commands[name] = child, child.params
}

func (in *interpreter) commandAttribute(c *command, name string) value {
	switch name {
	case "command", "group":
		return &native{func(args *arguments) value { return in.commandDecorator(c, args) }}
	case "add_command":
		return &native{func(args *arguments) value {
			c.adopt(in.asCommand(args.at(0)), known(args.get(1, "name")))
			return none{}
		}}
	case "main":
		return c
	}
	return unknown{}
}

func (in *interpreter) runCommand(c *command, argv []value, line int) {
	for c != nil {
		parsed := &instance{attrs: map[string]value{}}
		var chosen *parser
		chosen, argv = in.parse(c.params, argv, parsed.attrs, line)
		args := positional(line)
		if args.named.update(attributesOf(parsed), false); c.context {
			args.positional = []value{unknown{}}
		}
		in.call(c.callee, args)
		if c = c.children[known(parsed.attrs[""])]; chosen == nil {
			break
		}
	}
}

// typerCommand registers a typer command. Its parameters are not worked out from the arguments.
func (in *interpreter) typerCommand(args *arguments) value {
	return &native{func(decorated *arguments) value {
		f, isFunction := decorated.at(0).(*function)
		switch {
		case !isFunction:
			in.escapeAll(decorated)
		case slices.Contains(in.Args, cmp.Or(known(args.get(0, "name")), strings.ReplaceAll(f.def.Name, "_", "-"))),
			len(in.Args) == 0 || strings.HasPrefix(in.Args[0], "-"):
			in.escape(f, finding.Warning)
		}
		return decorated.at(0)
	}}
}
