package python

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) noteRead(read source.EnvRead) *source.EnvRead {
	if in.reads[read] == nil {
		in.reads[read] = &read
	}
	return in.reads[read]
}

// getenv reads a variable. With no fallback the program fails when it is unset.
func (in *interpreter) getenv(name, fallback value, line int) value {
	return each(name, func(name value) value {
		written := asText(name)
		read := source.EnvRead{Position: in.position(line), Name: written.Text, Defaulted: fallback != nil && !isNone(fallback) && fallback != text("")}
		if written.Known {
			return in.readEnv(read, fallback)
		}
		if read.Name, _, _ = strings.Cut(written.Pattern(), source.Hole); read.Name == "" {
			in.behavior.EnvOpen = true
		} else {
			read.Prefix = true
			in.noteRead(read)
		}
		return unknown{finding.Warning}
	})
}

func (in *interpreter) readEnv(read source.EnvRead, fallback value) value {
	noted := in.noteRead(read)
	if assigned, wasAssigned := in.assignedEnv[read.Name]; wasAssigned {
		return assigned
	}
	if fallback == nil {
		in.require(noted)
	}
	spellings := []string{read.Name}
	if read.AnyCase {
		spellings = append(spellings, strings.ToLower(read.Name))
	}
	for _, name := range spellings {
		in.consulted[name] = true
		if given, isSet := in.Env[name]; isSet {
			given.Text, given.Env = given.Pattern(), cmp.Or(given.Env, name)
			return str{Value: given}
		}
	}
	switch empty, isText := fallback.(str); {
	case in.EnvOpen:
		return str{Value: source.Value{Text: source.Hole, Env: read.Name}}
	case fallback == nil || is("HOME HOSTNAME PATH", read.Name) || strings.Contains(read.Name, "_SERVICE_HOST") || strings.Contains(read.Name, "_SERVICE_PORT"):
		return unknown{}
	case isNone(fallback):
		return none{noted}
	case isText && empty.Known && empty.Text == "":
		return str{empty.Value, noted}
	}
	return fallback
}

func parseBoolean(v value) value {
	if s, isText := v.(str); isText && s.Known {
		return boolean(is("1 true t yes y on", strings.ToLower(strings.TrimSpace(s.Text))))
	} else if isText {
		return derived(v)
	}
	return v
}

// convert turns a variable's or a flag's text into the type that a library was asked for.
func (in *interpreter) convert(v, to value, line int) value {
	return each(v, func(v value) value {
		if _, isText := v.(str); !isText || to == nil {
			return v
		}
		switch name, _ := to.(symbol); {
		case is("str __call__ get SecretStr STRING", name.last()):
			return v
		case is("bool BOOL", name.last()):
			return parseBoolean(v)
		case is("int float", name.last()) || isFollowed(to):
			return in.call(to, positional(line, v))
		}
		return unknown{finding.Warning}
	})
}

func (in *interpreter) typedEnv(name, fallback, to value, line int) value {
	return in.convert(in.getenv(name, fallback, line), to, line)
}

// loadSettings fills a pydantic settings object from the environment.
func (in *interpreter) loadSettings(self *instance, args *arguments) {
	classes := lineage(self.class)
	setting := func(name string) value {
		if legacy, isClass := inherited(classes, "Config").(*class); isClass && legacy.scope.vars[name] != nil {
			return legacy.scope.vars[name]
		}
		return field(inherited(classes, "model_config"), name)
	}
	prefix := asText(joinOr(setting("env_prefix"), text("")))
	in.behavior.EnvOpen = in.behavior.EnvOpen || !prefix.Known
	for _, f := range fieldsOf(self.class) {
		if self.attrs[f.name] = args.get(-1, f.name); self.attrs[f.name] != nil || f.name == "model_config" || strings.HasPrefix(f.name, "_") {
			self.attrs[f.name] = join(self.attrs[f.name])
			continue
		}
		fallback := in.defaultOf(f)
		if fallback == nil && (setting("env_file") != nil || setting("secrets_dir") != nil || args.open || isOptional(f.Annotation)) {
			fallback = unknown{}
		}
		read := source.EnvRead{Position: f.of.scope.module.script.Locate(f.Line), Defaulted: fallback != nil, AnyCase: setting("case_sensitive") != boolean(true)}
		spellings := in.aliasesOf(f)
		if len(spellings) == 0 {
			spellings = []string{prefix.Text + f.name}
		} else if len(spellings) > 1 {
			fallback = joinOr(fallback, unknown{})
		}
		outer := in.scope
		in.scope = f.of.scope
		declared := in.eval(f.Annotation)
		in.scope = outer
		v := fallback
		for _, read.Name = range slices.Backward(spellings) {
			if read.AnyCase {
				read.Name = strings.ToUpper(read.Name)
			}
			if _, isModel := declared.(*class); isModel && setting("env_nested_delimiter") != nil {
				nested := read
				nested.Prefix, v = true, unknown{finding.Warning}
				in.noteRead(nested)
			}
			v = in.readEnv(read, v)
		}
		if _, isClass := declared.(*class); isClass {
			declared = nil
		}
		self.attrs[f.name] = in.convert(v, declared, f.Line)
	}
}

// isOptional reports whether an annotation allows None, which in pydantic 1 is then the default.
func isOptional(annotation pysyntax.Expr) bool {
	if index, isIndex := annotation.(*pysyntax.Index); isIndex {
		return slices.Contains(names(index.X), "Optional")
	}
	union, isUnion := annotation.(*pysyntax.Binary)
	return isUnion && slices.Contains(names(union.Y), "None")
}

func (in *interpreter) aliasesOf(f declaredField) (aliases []string) {
	described, _ := f.of.scope.vars[f.name].(*instance)
	if described == nil {
		return nil
	}
	alias := cmp.Or(described.attrs["validation_alias"], described.attrs["env"], described.attrs["alias"])
	choices := []value{alias}
	if several, isList := alias.(*list); isList {
		choices = several.items
	}
	for _, choice := range choices {
		if known(choice) != "" {
			aliases = append(aliases, known(choice))
		}
	}
	return aliases
}
