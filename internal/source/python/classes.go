package python

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source/python/pysyntax"
)

func (in *interpreter) newClass(def *pysyntax.Class) *class {
	outer := in.scope
	c := &class{def: def, bases: in.arguments(def.Bases, def.Line).positional, scope: &scope{vars: map[string]value{}, parent: outer, module: outer.module}}
	in.scope = c.scope
	in.block(def.Body)
	in.scope = outer
	for _, name := range slices.Sorted(maps.Keys(c.scope.vars)) {
		in.methods[name] = append(in.methods[name], c)
		if f, isFunction := c.scope.vars[name].(*function); isFunction && f.scope == c.scope {
			f.class, f.scope = c, outer // A method does not see the names of its class.
		}
	}
	return c
}

// lineage lists a class and its bases, the nearest first.
func lineage(v value) []value {
	all := []value{v}
	for i := 0; i < len(all) && len(all) < maxItems; i++ {
		if c, isOurs := all[i].(*class); isOurs {
			for _, base := range c.bases {
				for _, option := range options(base) {
					if !slices.Contains(all, option) {
						all = append(all, option)
					}
				}
			}
		}
	}
	return all
}

// inherited finds an attribute in the repository's own classes of a lineage, and gives nil if none has it.
func inherited(classes []value, name string) value {
	for _, ancestor := range classes {
		if c, isOurs := ancestor.(*class); isOurs && c.scope.vars[name] != nil {
			return c.scope.vars[name]
		}
	}
	return nil
}

// descendsFrom finds the first library class of a lineage that the test accepts.
func descendsFrom(v value, accept func(symbol) bool) (symbol, bool) {
	for _, ancestor := range lineage(v) {
		if name, isLibrary := ancestor.(symbol); isLibrary && accept(name) {
			return name, true
		}
	}
	return "", false
}

// method gives an instance's method, if the repository defines it, and otherwise nil.
func (in *interpreter) method(self *instance, name string) value {
	if found := inherited(lineage(self.class), name); found != nil {
		return in.bindTo(found, self, self.class)
	}
	return nil
}

// bindTo makes a class's attribute that of an instance or, with no self, of the class.
func (in *interpreter) bindTo(attribute, self, of value) value {
	return each(attribute, func(attribute value) value {
		f, isFunction := attribute.(*function)
		switch {
		case !isFunction || f.kind == "staticmethod":
			return attribute
		case f.kind == "classmethod":
			return bound{f, of}
		case self == nil:
			return f
		case f.kind == "property":
			return in.call(f, positional(f.def.Line, self))
		}
		return bound{f, self}
	})
}

// super is what super() gives.
type super struct {
	after *class
	self  value
}

func (in *interpreter) attribute(owner value, name string) value {
	switch owner := owner.(type) {
	case *union:
		return each(owner, func(option value) value {
			if isNone(option) {
				return nil
			}
			return in.attribute(option, name)
		})
	case symbol:
		return in.libraryAttribute(owner, name)
	case *module:
		if v, has := owner.scope.vars[name]; has {
			return in.current(name, v)
		}
		if inner, isOurs := in.importModule(owner.name + "." + name).(*module); isOurs {
			return inner
		}
		return member{of: unknown{}, name: name}
	case *class:
		if found := inherited(lineage(owner), name); found != nil {
			return in.current(name, in.bindTo(found, nil, owner))
		}
		return in.kindAttribute(owner, owner, name)
	case *instance:
		if v, has := owner.attrs[name]; has {
			return in.current(name, v)
		}
		if name == "__class__" {
			return owner.class
		}
		if found := in.method(owner, name); found != nil {
			return in.current(name, found)
		}
		if maker, _ := owner.class.(symbol); maker.last() == "Dynaconf" && name == strings.ToUpper(name) {
			return unknown{finding.Warning}
		}
		return in.kindAttribute(owner, owner.class, name)
	case super:
		if found := inherited(lineage(owner.after)[1:], name); found != nil {
			return in.bindTo(found, owner.self, owner.after)
		}
		return member{of: owner.self, name: name}
	case str:
		if name == "value" { // An enum's member.
			return owner
		}
	case *command:
		return in.commandAttribute(owner, name)
	case member:
		if _, isDeep := owner.of.(member); isDeep {
			return member{of: derived(owner), name: name}
		}
	}
	return member{of: owner, name: name}
}

func (in *interpreter) setAttribute(owner value, name string, v value) {
	var attrs map[string]value
	replaces := in.isCertain()
	switch owner := owner.(type) {
	case *instance:
		attrs = owner.attrs
		replaces = replaces || !in.optional && in.function != nil && in.function.def.Name == "__init__"
	case *class:
		attrs = owner.scope.vars
	case *module:
		attrs = owner.scope.vars
	case member:
		in.kopf.noteSetting(owner.name, name, v)
	}
	if attrs == nil {
		in.escape(v, finding.Error)
	} else if replaces {
		attrs[name] = v
	} else {
		attrs[name] = join(attrs[name], v)
	}
}

func (in *interpreter) instantiate(c *class, args *arguments) value {
	self := &instance{class: c, attrs: map[string]value{}}
	c.latest = self
	if isEnum(c) {
		return args.at(0)
	}
	if _, isKind := in.kindOf(c); isKind {
		in.describeObject(self, args)
	}
	if _, isSettings := descendsFrom(c, func(name symbol) bool { return name.last() == "BaseSettings" }); isSettings {
		given := *args
		given.open = given.open || in.method(self, "__init__") != nil // It may supply any field.
		in.loadSettings(self, &given)
	} else if constructor := in.method(self, "__init__"); constructor != nil {
		in.call(constructor, args)
	} else {
		in.fillFields(self, args)
	}
	if in.servesLibrary(c) {
		in.escapeMethods(self)
	}
	return self
}

// isEnum reports whether a class is an enumeration, whose members are taken to be their values.
func isEnum(c *class) bool {
	_, found := descendsFrom(c, func(name symbol) bool { return name.library() == "enum" })
	return found
}

// declaredField is an annotated name in a class's body.
type declaredField struct {
	*pysyntax.Assign
	name string
	of   *class
}

// fieldsOf lists the fields of a dataclass or a model, those of its bases first.
func fieldsOf(c value) (fields []declaredField) {
	for _, ancestor := range slices.Backward(lineage(c)) {
		owner, isOurs := ancestor.(*class)
		if !isOurs {
			continue
		}
		for _, stmt := range owner.def.Body {
			if assign, isAssign := stmt.(*pysyntax.Assign); isAssign && assign.Annotation != nil {
				name := strings.Join(names(assign.Targets[0]), "")
				fields = slices.DeleteFunc(fields, func(f declaredField) bool { return f.name == name })
				fields = append(fields, declaredField{assign, name, owner})
			}
		}
	}
	return fields
}

// defaultOf looks through field() and Field(), and gives nil for a field with no default.
func (in *interpreter) defaultOf(f declaredField) value {
	v := f.of.scope.vars[f.name]
	described, isInstance := v.(*instance)
	if !isInstance {
		return v
	}
	if maker, _ := described.class.(symbol); !is("field Field", maker.last()) {
		return v
	}
	if factory := described.attrs["default_factory"]; factory != nil {
		return in.call(factory, positional(f.Line))
	}
	return described.attrs["default"]
}

func (in *interpreter) fillFields(self *instance, args *arguments) {
	for i, f := range fieldsOf(self.class) {
		v := args.get(i, f.name)
		if v == nil {
			if v = in.defaultOf(f); args.open {
				v = join(v, unknown{})
			}
		}
		self.attrs[f.name] = join(v)
	}
	if hook := in.method(self, "__post_init__"); hook != nil {
		in.call(hook, positional(args.line))
	}
}

// typical is an instance of a class, for a value of which nothing else is known.
func (in *interpreter) typical(c *class) *instance {
	if c.latest == nil {
		c.latest = &instance{class: c, attrs: map[string]value{}}
		for _, f := range fieldsOf(c) {
			c.latest.attrs[f.name] = unknown{}
		}
	}
	return c.latest
}

// servesLibrary reports whether a library calls a class's methods, as it does a thread's or a handler's.
func (in *interpreter) servesLibrary(c *class) bool {
	_, found := descendsFrom(c, func(name symbol) bool {
		return !is("builtins abc typing enum pydantic pydantic_settings pykube kr8s collections", name.library())
	})
	return found
}

func (in *interpreter) escapeMethods(self *instance) {
	for _, ancestor := range lineage(self.class) {
		c, isOurs := ancestor.(*class)
		if !isOurs {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(c.scope.vars)) {
			if _, isFunction := c.scope.vars[name].(*function); !isFunction || strings.HasPrefix(name, "_") {
				continue
			}
			limit := finding.Warning
			if is("run get post put patch delete handle collect", name) || strings.HasPrefix(name, "do_") || strings.HasPrefix(name, "on_") {
				limit = finding.Error
			}
			in.escape(bound{c.scope.vars[name], self}, limit)
		}
	}
}

// commonMethods belong to built-in types, so a call of one says nothing about the repository's classes.
const commonMethods = `get set add append extend insert pop remove clear copy update items keys values join split strip format
	read write close open put start stop wait info debug warning error exception encode decode replace index count sort json`

// maxNamesakes bounds the classes that a method's name alone may stand for.
const maxNamesakes = 4

// callByName follows a method of an unknown receiver into each class that defines it.
func (in *interpreter) callByName(name string, args *arguments) value {
	classes := in.methods[name]
	if len(classes) == 0 || len(classes) > maxNamesakes || is(commonMethods, name) || strings.HasPrefix(name, "__") {
		return nil
	}
	var results []value
	in.perhaps(finding.Warning, func() {
		for _, c := range slices.Clone(classes) {
			results = append(results, in.call(in.method(in.typical(c), name), args))
		}
	})
	return join(results...)
}
