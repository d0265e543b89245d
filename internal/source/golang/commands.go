package golang

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// childrenField holds the subcommands that AddCommand gave to a cobra command.
const childrenField = "#children"

func isCommand(importPath, name string) bool {
	return strings.HasSuffix(importPath, "/cobra") && name == "Command" || isURFave(importPath) && (name == "App" || name == "Command")
}

func isURFave(importPath string) bool {
	return strings.Contains(importPath, "urfave/cli") || strings.Contains(importPath, "codegangsta/cli")
}

// commandMethod evaluates the methods of cobra's and urfave/cli's commands. It returns nil for others.
func (m *machine) commandMethod(o *object, importPath, name string, s site) tuple {
	if isURFave(importPath) && (name == "Context" || name == "Command") && len(s.args) == 1 {
		text, _ := s.arg(0).text()
		switch f := m.flags[text]; {
		case f == nil:
		case strings.HasSuffix(s.name, "IsSet"):
			return tuple{exactly(f.given)}
		default:
			return tuple{f.value}
		}
	}
	if !isCommand(importPath, name) {
		return nil
	}
	switch {
	case s.name == "AddCommand":
		children := m.fieldCell(o, childrenField, nil)
		m.store(children, m.appended(m.orIfUnset(children.value, exactly(null{})), m.variadic(s, 0)))
		return tuple{unknown}
	case strings.HasPrefix(s.name, "Execute"), strings.HasPrefix(s.name, "Run"):
		err := m.execute(o, s)
		return tuple{err, err}
	case strings.HasSuffix(s.name, "Flags"):
		return tuple{exactly(flagSet{})}
	case s.name == "Root":
		return tuple{exactly(o)}
	}
	return tuple{unknown}
}

// execute runs the subcommand that the command line selects, and returns its error.
func (m *machine) execute(root *object, s site) value {
	return m.runCommand([]*object{root}, m.invocation.Args, s).opened()
}

func (m *machine) runCommand(chain []*object, words []string, s site) value {
	command := exactly(chain[len(chain)-1])
	m.defineCommandFlags(command, s)
	children := m.subcommands(chain)
	var unnamed []*object
	for i := 0; i < len(words); i++ {
		if strings.HasPrefix(words[i], "-") {
			if f := m.flags[strings.TrimLeft(words[i], "-")]; f != nil && f.kind != "Bool" {
				i++
			}
			continue
		}
		var likely []*object
		for _, child := range children {
			if names, known := m.commandNames(child); slices.Contains(names, words[i]) {
				return m.runCommand(append(slices.Clip(chain), child), words[i+1:], s)
			} else if !known && m.isMadeFor(child, words[i]) {
				likely = append(likely, child)
			} else if (!known || argument(words[i]).open && i == 0) && !slices.Contains(unnamed, child) {
				unnamed = append(unnamed, child)
			}
		}
		if len(likely) == 1 {
			return m.runCommand(append(slices.Clip(chain), likely[0]), words[i+1:], s)
		}
		unnamed = append(unnamed, likely...)
	}
	if len(unnamed) == 0 {
		return m.runHooks(chain, s)
	}
	var err value
	m.doubting(true, func() {
		for _, child := range unnamed {
			err = join(err, m.runCommand(append(slices.Clip(chain), child), words, s))
		}
	})
	return err
}

// subcommands lists the children of the last command of a chain.
func (m *machine) subcommands(chain []*object) []*object {
	var children []*object
	for _, field := range []string{childrenField, "Commands", "Subcommands"} {
		for _, it := range m.items(m.option(exactly(chain[len(chain)-1]), field, exactly(null{}))) {
			children = append(children, each[*object](it.value)...)
		}
	}
	return slices.DeleteFunc(children, func(child *object) bool { return slices.Contains(chain, child) })
}

// isMadeFor guesses the name of a command that computes it, from the function that makes it: NewCleanUp for cleanup.
func (m *machine) isMadeFor(command *object, word string) bool {
	maker := strings.ToLower(m.code.FunctionAt(command.pos))
	return strings.Contains(maker, punctuation.Replace(word))
}

func (m *machine) commandNames(command *object) (names []string, known bool) {
	v := exactly(command)
	use, known := m.option(v, "Use", m.option(v, "Name", unknown)).text()
	aliases, _ := m.texts(m.items(m.option(v, "Aliases", exactly(null{}))))
	name, _, _ := strings.Cut(use, " ")
	return append(aliases, name), known
}

func (m *machine) runHooks(chain []*object, s site) value {
	command := chain[len(chain)-1]
	call := s.calling("", exactly(command), m.argumentList(m.positionals()[min(len(chain)-1, len(m.positionals())):]))
	if importPath, _ := libraryName(command.typ); isURFave(importPath) {
		call.args = nil
	}
	var err value
	run := func(o *object, hooks ...string) (found bool) {
		for _, hook := range hooks {
			if function := m.option(exactly(o), hook, exactly(null{})); !function.is(null{}) && len(function.atoms) > 0 {
				results := m.call(function, call)
				err, found = join(err, results.at(max(len(results), 1)-1, max(len(results), 1))), true
			}
		}
		return found
	}
	// cobra runs only the nearest persistent hook; urfave/cli runs each Before from the top.
	for _, o := range slices.Backward(chain) {
		if run(o, "PersistentPreRun", "PersistentPreRunE") {
			break
		}
	}
	for _, o := range chain {
		run(o, "Before")
	}
	run(command, "PreRun", "PreRunE", "Run", "RunE", "Action", "PostRun", "PostRunE", "After")
	m.halted = false
	return err
}

// defineCommandFlags defines the flags that an urfave/cli command lists.
func (m *machine) defineCommandFlags(command value, s site) {
	for _, it := range m.items(m.option(command, "Flags", exactly(null{}))) {
		for _, o := range each[*object](it.value) {
			_, typeName := libraryName(o.typ)
			kind, definition := strings.TrimSuffix(typeName, "Flag"), exactly(o)
			fallback := m.option(definition, "Value", m.typedSetting(kind, exactly("")))
			fromEnv := false
			for _, variable := range m.flagVariables(definition) {
				if read, v, isSet := m.readEnv(cmp.Or(o.pos, s.pos), variable); !isSet.is(false) && !fromEnv {
					fallback, fromEnv = m.typedSetting(kind, v), true
				} else {
					read.Defaulted = o.find("Value") != nil
				}
			}
			names, known := m.option(definition, "Name", unknown).text()
			name, short, _ := strings.Cut(strings.ReplaceAll(names, " ", ""), ",")
			if known {
				m.defineFlag(kind, exactly(name), short, fallback, m.option(definition, "Destination", exactly(null{})))
				m.flags[name].given = m.flags[name].given || fromEnv
			}
		}
	}
}

func (m *machine) flagVariables(definition value) []string {
	names, _ := m.texts(m.items(m.option(definition, "EnvVars", exactly(null{}))))
	list, _ := m.option(definition, "EnvVar", exactly("")).text()
	for _, sources := range each[*symbol](m.option(definition, "Sources", unknown)) {
		more, _ := m.texts(m.variadic(site{args: sources.args}, 0))
		names = append(names, more...)
	}
	return append(names, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
}

// runTaggedCommand runs the Run method of the struct that kong selects by its cmd tag.
func (m *machine) runTaggedCommand(command value, words []string, s site) {
	for _, o := range each[*object](command) {
		fields := structOf(o.typ)
		for i := 0; fields != nil && i < fields.NumFields(); i++ {
			f, tag := fields.Field(i), reflect.StructTag(fields.Tag(i))
			name := cmp.Or(tag.Get("name"), strings.ToLower(splitWords(f.Name(), "-")))
			if _, isCommand := tag.Lookup("cmd"); !isCommand {
				continue
			}
			if at := slices.Index(words, name); at >= 0 {
				m.runTaggedCommand(m.embedded(o, i), words[at+1:], s)
			} else if len(words) == 0 && tag.Get("default") != "" {
				m.descend()
				m.runTaggedCommand(m.embedded(o, i), nil, s)
				m.nesting--
			}
		}
		if m.member(o.typ, nil, "Run").isMethod {
			m.later(func() tuple { return m.invokeOnObject(o, site{pos: s.pos, name: "Run", callback: true}) })
		}
	}
}
