package python

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

func (in *interpreter) libraryAttribute(owner symbol, name string) value {
	full := owner + "." + symbol(name)
	switch {
	case full == "sys.argv":
		return &list{items: append([]value{unknown{}}, in.argv()...), fixed: true}
	case full == "typing.TYPE_CHECKING":
		return boolean(false)
	case full == "click.command" || full == "click.group":
		return &native{func(args *arguments) value { return in.commandDecorator(nil, args) }}
	case owner.library() == "kopf" && is(kopfHandlers, name):
		return &native{func(args *arguments) value { return in.kopfDecorator(name, args) }}
	case len(full) > maxModuleName:
		return unknown{}
	}
	if _, isKind := in.kindOf(owner); isKind {
		return in.kindAttribute(owner, owner, name)
	}
	return full
}

// runners call the function at the given position with the arguments that follow it.
var runners = map[string]int{
	"to_thread": 0, "submit": 0, "run_in_executor": 1, "run_sync": 0, "run_in_threadpool": 0, "call_soon": 0, "call_later": 1,
	"add_task": 0, "spawn": 0, "start_soon": 0, "register": 0, "retry_call": 0,
}

func (in *interpreter) callLibrary(name symbol, args *arguments) value {
	first := args.at(0)
	switch name {
	case "os.getenv", "os.environ.get", "os.environ.pop":
		return in.getenv(join(args.get(0, "key")), joinOr(args.get(1, "default"), none{}), args.line)
	case "os.environ.setdefault":
		v := in.getenv(first, args.at(1), args.line)
		in.assignedEnv[known(first)] = v
		return v
	case "os.environ.copy", "os.environ.items", "os.environ.keys", "os.path.expandvars":
		in.behavior.EnvOpen = true
		return unknown{finding.Warning}
	case "sys.exit", "os._exit":
		in.exit(args)
		return unknown{}
	case "importlib.import_module":
		if known(first) == "" || strings.HasPrefix(known(first), ".") {
			in.behavior.EnvOpen = true
			return unknown{}
		}
		return in.importModule(known(first))
	case "uvicorn.run":
		if module, _, isName := strings.Cut(known(first), ":"); isName {
			in.importModule(module)
		}
	case "functools.partial":
		return in.partial(first, args.from(1))
	case "copy.copy", "copy.deepcopy", "asyncio.run", "asyncio.wait_for", "asyncio.create_task", "asyncio.ensure_future", "contextlib.closing":
		return first
	case "pydantic.AliasChoices":
		return tuple(args.positional...)
	case "functools.wraps", "inspect.signature", "inspect.iscoroutinefunction", "asyncio.iscoroutinefunction":
		return unknown{} // These look at a function and do not call it.
	case "typing.cast":
		return args.at(1)
	case "collections.defaultdict", "collections.OrderedDict":
		return in.newMapping(name, args)
	case "collections.deque", "queue.Queue", "asyncio.Queue":
		return samples()
	case "pathlib.Path":
		return in.openFile(first)
	case "shlex.split":
		return each(first, func(v value) value { return split(str{Value: asText(v)}, " ", true, nil) })
	case "yaml.safe_load", "yaml.load", "json.loads":
		return decode(first)
	case "distutils.util.strtobool":
		return each(first, parseBoolean)
	case "argparse.ArgumentParser":
		return in.newParser(args)
	case "click.option", "click.argument":
		return in.optionDecorator(name == "click.option", args)
	case "decouple.config":
		return in.typedEnv(first, args.get(1, "default"), args.get(2, "cast"), args.line)
	}
	if name.library() == "builtins" {
		return in.callBuiltin(strings.TrimPrefix(string(name), "builtins."), args)
	}
	if name.library() == "subprocess" || is("os.system os.popen os.execvp os.execv asyncio.create_subprocess_exec asyncio.create_subprocess_shell", string(name)) {
		return in.startProcess(name, args)
	}
	if result := in.callKubernetes(name, args); result != nil {
		return result
	}
	return in.callOpaque(name, name.last(), args)
}

// callOpaque allows for what a function that is not modelled may do with its arguments.
func (in *interpreter) callOpaque(callee value, name string, args *arguments) value {
	position, isRunner := runners[name]
	if target := args.get(-1, "target"); target != nil {
		passed := in.iterate(joinOr(args.get(-1, "args"), tuple()), args.line)
		rest := &arguments{named: &dict{fixed: true}, open: passed.open, line: args.line}
		if rest.named.update(joinOr(args.get(-1, "kwargs"), &dict{}), false); !passed.open {
			rest.positional = passed.items
		}
		in.perhaps(finding.Error, func() { in.call(target, rest) })
	} else if first, isMethod := args.at(0).(member); isRunner && position < len(args.positional) || isMethod && parseOperation(first.name) != nil {
		var result value
		in.perhaps(finding.Error, func() { result = in.call(args.at(position), args.from(position+1)) })
		return result
	} else {
		in.escapeAll(args)
	}
	if slices.Contains(args.all(), value(symbol("os.environ"))) {
		in.behavior.EnvOpen = true
	}
	maker, isSymbol := callee.(symbol)
	if !isSymbol || name == strings.ToLower(name) && !is("field new_client_from_config new_client_from_config_dict", name) {
		return derived(append(args.all(), callee)...)
	}
	return in.construct(maker, args)
}

// construct makes a library's object, whose attributes are taken to be its keyword arguments.
func (in *interpreter) construct(maker symbol, args *arguments) *instance {
	made := &instance{class: maker, attrs: map[string]value{}}
	for i, key := range args.named.keys {
		made.attrs[known(key)] = args.named.values[i]
	}
	if first := args.get(0, ""); first != nil && first != symbol("builtins....") {
		made.attrs[firstParameter(maker)] = first
	}
	if maker.last() == "Dynaconf" {
		in.noteRead(source.EnvRead{Position: in.position(args.line), Name: dynaconfPrefix(made), Prefix: true, Defaulted: true})
	}
	return made
}

func firstParameter(maker symbol) string {
	switch name := maker.last(); {
	case name == "Field":
		return "default"
	case name == "ApiClient":
		return "configuration"
	case strings.HasSuffix(name, "Api") || name == "DynamicClient":
		return "api_client"
	}
	return "first"
}

func (in *interpreter) callMember(m member, args *arguments) value {
	switch owner := m.of.(type) {
	case str:
		return in.textMethod(owner, m.name, args)
	case *list:
		return in.listMethod(owner, m.name, args)
	case *dict:
		return in.dictMethod(owner, m.name, args)
	case *query:
		return in.queryMethod(owner, m.name, args)
	case *parser:
		return in.parserMethod(owner, m.name, args)
	case *instance:
		if result := in.libraryMethod(owner, m.name, args); result != nil {
			return result
		}
	}
	if result := in.callKubernetesMethod(m, args); result != nil {
		return result
	}
	result := in.callOpaque(m, m.name, args)
	if self, isInstance := m.of.(*instance); isInstance && !isFollowed(self) {
		return result
	}
	return join(result, in.callByName(m.name, args))
}

// libraryMethod models the objects of settings and command-line libraries, and gives nil for others.
func (in *interpreter) libraryMethod(self *instance, name string, args *arguments) value {
	maker, _ := self.class.(symbol)
	switch {
	case maker.last() == "Dynaconf" && (is("get __getitem__", name) || strings.HasPrefix(name, "as_")):
		fallback := joinOr(args.get(1, "default"), unknown{})
		return join(in.getenv(concat(text(dynaconfPrefix(self)), args.at(0)), fallback, args.line), unknown{finding.Warning})
	case is("environs.Env environ.Env starlette.config.Config", string(maker)) && is("__call__ str bool int float list dict json url get", name):
		return in.typedEnv(args.at(0), args.get(1, "default"), joinOr(args.get(-1, "cast"), symbol("builtins."+name)), args.line)
	case maker == "typer.Typer" && name == "command":
		return in.typerCommand(args)
	}
	return nil
}

func dynaconfPrefix(settings *instance) string {
	if settings.attrs["envvar_prefix"] == boolean(false) {
		return ""
	}
	return known(joinOr(settings.attrs["envvar_prefix"], text("DYNACONF"))) + "_"
}

// joinOr is a value that may be absent, or else the fallback.
func joinOr(v, fallback value) value {
	if v == nil {
		return fallback
	}
	return v
}

func (in *interpreter) partial(callee value, preset *arguments) value {
	return &native{func(args *arguments) value {
		all := &arguments{positional: slices.Concat(preset.positional, args.positional), named: &dict{fixed: true}, open: preset.open || args.open, line: args.line}
		all.named.update(preset.named, false)
		all.named.update(args.named, false)
		return in.call(callee, all)
	}}
}

func (in *interpreter) newMapping(name symbol, args *arguments) value {
	if name != "collections.defaultdict" {
		return in.callBuiltin("dict", args)
	}
	mapping := &dict{}
	mapping.set(unknown{}, in.call(args.at(0), positional(args.line)), true)
	if len(args.positional) > 1 {
		mapping.update(args.at(1), false)
	}
	return mapping
}

func attributesOf(v value) value {
	self, isInstance := v.(*instance)
	if !isInstance {
		return derived(v)
	}
	result := &dict{fixed: true}
	for _, name := range slices.Sorted(maps.Keys(self.attrs)) {
		result.set(text(name), self.attrs[name], false)
	}
	return result
}

// decode reads YAML or JSON that is written in the program or given to it.
func decode(v value) value {
	var root yaml.Node
	written := asText(v)
	if written.Pattern() == source.Hole || yaml.Unmarshal([]byte(written.Text), &root) != nil || len(root.Content) == 0 {
		return derived(v)
	}
	return fromYAML(root.Content[0], !written.Known)
}

func fromYAML(node *yaml.Node, hasHoles bool) value {
	switch node.Kind {
	case yaml.MappingNode:
		result := &dict{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			result.set(text(node.Content[i].Value), fromYAML(node.Content[i+1], hasHoles), false)
		}
		return result
	case yaml.SequenceNode:
		result := &list{open: hasHoles, fixed: true}
		for _, item := range node.Content {
			result.add(fromYAML(item, hasHoles))
		}
		return result
	}
	switch node.ShortTag() {
	case "!!str":
		return text(node.Value)
	case "!!bool":
		return parseBoolean(text(node.Value))
	}
	return unknown{}
}
