package golang

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/source"
)

// client is controller-runtime's Client, or a part of it: a reader, a cache, a subresource writer.
type client struct {
	link
	reads       reading
	cache       *cacheOptions
	subresource source.Value
	// confined is true for a client that puts a namespace of its own on every request.
	confined bool
}

// reading says where a client's reads go.
type reading int

const (
	readsServer reading = iota
	readsCache
	// readsOnlyCache is a cache itself, which has no exceptions.
	readsOnlyCache
	readsEitherWay
)

var clientVerbs = map[string]string{
	"Get": "get", "List": "list", "Watch": "watch", "Create": "create", "Update": "update", "Patch": "patch",
	"Apply": "patch", "Delete": "delete", "DeleteAllOf": "deletecollection",
}

func (client) has(method string) bool {
	return clientVerbs[method] != "" || method == "Status" || method == "SubResource" || method == "IndexField" || method == "GetInformer"
}

func (c client) call(m *machine, s site) tuple {
	switch s.name {
	case "Status":
		c.subresource = source.Literal("status")
		return tuple{exactly(c)}
	case "SubResource":
		if c.subresource = s.arg(0).public(); !c.subresource.Known {
			return tuple{unknown}
		}
		return tuple{exactly(c)}
	case "IndexField", "GetInformer":
		watched := s.arg(1)
		if len(s.args) == 1 || s.name == "IndexField" && len(s.args) == 3 {
			watched = s.arg(0) // Early releases took no context.
		}
		m.eachTarget(s, c.cluster, watched, "watch", func(t target, _ *object) { c.inform(m, s, t, source.Call{Via: "an informer"}) })
		return tuple{(&symbol{name: s.name, called: true}).value(), unknown}
	case "GroupVersionKindFor":
		results, _ := m.apimachineryCall(&symbol{}, s)
		return results
	}
	// The line that matters is not in the program's own wrapper of the client, but in its caller.
	for f := m.frame; f.function != nil && f.function.decl != nil && f.function.decl.Name.Name == s.name && isWrapper(f, s); f = f.caller {
		s.pos = f.site.pos
	}
	switch verb := clientVerbs[s.name]; {
	case verb == "":
		return nil
	case c.subresource.Text == "" && (verb == "get" || verb == "list"):
		return tuple{c.read(m, s, verb)}
	default:
		err := c.write(m, s, verb)
		if verb == "watch" {
			return tuple{unknown, err}
		}
		return tuple{err}
	}
}

// lookalikeCall evaluates Create(ctx, object) and the like on a client that some other library has
// made. The API object among the arguments is what tells it from any other Create.
func (m *machine) lookalikeCall(f *symbol, s site) (results tuple, handled bool) {
	if f.parent == nil || clientVerbs[s.name] == "" || !slices.ContainsFunc(each[*object](objectArgument(s)), func(o *object) bool { return isData(o.typ) }) {
		return nil, false
	}
	c := client{link: link{m.clusterOfSymbol(f.parent)}, reads: readsEitherWay}
	if f.parent.name == "Status" {
		c.subresource = source.Literal("status")
	}
	m.doubting(true, func() { results = c.call(m, s) })
	return results, true
}

func objectArgument(s site) value {
	if s.name == "Get" {
		return s.arg(2)
	}
	return s.arg(1)
}

// isWrapper reports whether a method was given the very object that it passes on.
func isWrapper(f *frame, s site) bool {
	passed := objectArgument(s).atoms
	return f.function.decl.Recv != nil && !f.site.callback && len(passed) > 0 && slices.Equal(objectArgument(f.site).atoms, passed)
}

// eachTarget visits each resource that the object of a call may belong to.
func (m *machine) eachTarget(s site, where cluster, v value, verb string, visit func(target, *object)) {
	objects := each[*object](m.pointed(v))
	resolved := false
	for _, o := range objects {
		for _, t := range m.targetsOf(o) {
			resolved = true
			m.doubting(v.switched && len(v.atoms) > 1, func() { visit(t, o) })
		}
	}
	if resolved || v.is(null{}) {
		return
	}
	m.leaveUnresolved(s, where, "the kind of its object is not known without running the program")
	if len(objects) > 0 && isUnstructured(objects[0]) {
		for _, t := range m.markedTargets(verb) {
			visit(t, objects[0])
		}
	}
}

func isUnstructured(o *object) bool {
	importPath, _ := libraryName(o.typ)
	return importPath == unstructuredPackage
}

// readingOf says where a read of one resource goes.
func (c client) readingOf(t target, o *object) reading {
	if c.reads != readsCache {
		return c.reads
	}
	if c.cache == nil {
		return readsEitherWay
	}
	at := slices.IndexFunc(c.cache.uncached, func(u target) bool { return u.group == t.group && u.resource == t.resource })
	switch {
	case at >= 0 && !c.cache.uncached[at].guessed, isUnstructured(o) && c.cache.unstructured.is(false) && !c.cache.unsure:
		return readsServer
	case at >= 0, c.cache.unsure, isUnstructured(o) && !c.cache.unstructured.is(true):
		return readsEitherWay
	}
	return readsCache
}

// inform records the informer behind a cache.
func (c client) inform(m *machine, s site, t target, call source.Call) {
	namespaces := []source.Value{{}}
	if c.cache != nil && !slices.ContainsFunc(c.cache.narrowed, func(u target) bool { return u.resource == t.resource }) {
		namespaces, call.Name = c.cache.namespaces, everywhere
	}
	for _, call.Namespace = range namespaces {
		m.inform(s.pos, c.cluster, t, call)
	}
}

func (c client) read(m *machine, s site, verb string) value {
	call, into := source.Call{Verb: verb}, s.arg(1)
	name, namespace := unknown, unknown
	if verb == "get" {
		name, namespace, into = m.option(s.arg(1), "Name", unknown), m.option(s.arg(1), "Namespace", unknown), s.arg(2)
		call.Name, call.Namespace = name.public(), namespace.public()
	} else {
		call.Name, call.Namespace = m.listScope(m.variadic(s, 2))
	}
	if c.confined {
		call.Namespace = source.Value{}
	}
	var answers []*answer
	probing := false
	m.eachTarget(s, c.cluster, into, verb, func(t target, o *object) {
		probing = probing || t.resource == "customresourcedefinitions"
		switch direct := call; c.readingOf(t, o) {
		case readsCache, readsOnlyCache:
			c.inform(m, s, t, source.Call{Via: "a read through the cache"})
		case readsEitherWay:
			// Whichever way it goes, it needs this much.
			if direct.Name, direct.Namespace = (source.Value{}), (source.Value{}); verb == "get" {
				direct.AnyOf = []string{"list"}
			}
			answers = append(answers, m.request(s.pos, c.cluster, t, direct))
		case readsServer:
			answers = append(answers, m.request(s.pos, c.cluster, t, direct))
		}
	})
	var by *answer
	if len(answers) == 1 {
		by = answers[0]
	}
	m.fetched(into, name, namespace, by)
	err := errorOf(answers...)
	err.switched = probing
	return err
}

// listScope reads the options of List and DeleteAllOf.
func (m *machine) listScope(options []item) (name, namespace source.Value) {
	name, namespace = everywhere, everywhere
	for _, option := range options {
		given := unknown
		_, optionName := libraryName(cmp.Or(dynamicType(option.value), option.value.typ))
		if calls := each[*symbol](option.value); len(option.value.atoms) == 1 && len(calls) == 1 {
			given, optionName = calls[0].arg(0), calls[0].name
		}
		switch {
		case optionName == "ListOptions":
			given = m.option(option.value, "Namespace", exactly(""))
			name.Known = m.option(option.value, "FieldSelector", exactly(null{})).is(null{})
		case strings.Contains(optionName, "Fields"):
			name.Known = false
			continue
		case strings.Contains(optionName, "Labels"), optionName == "Limit", optionName == "Continue", optionName == "PropagationPolicy":
			continue
		case optionName != "InNamespace":
			given, name.Known = unknown, false
		}
		given.open = given.open || option.maybe
		namespace = given.public()
	}
	return name, namespace
}

func (c client) write(m *machine, s site, verb string) value {
	var answers []*answer
	isApply := s.name == "Apply" || verb == "patch" && isApplyPatch(s.arg(2))
	m.eachTarget(s, c.cluster, s.arg(1), verb, func(t target, o *object) {
		call := m.identityOf(exactly(o))
		if call.Verb = verb; verb == "deletecollection" || verb == "watch" {
			call.Name, call.Namespace = m.listScope(m.variadic(s, 2))
		}
		if c.confined {
			call.Namespace = source.Value{}
		}
		if t = t.sub(c.subresource.Text); isApply {
			answers = append(answers, m.apply(s.pos, c.cluster, t, call))
		} else {
			answers = append(answers, m.request(s.pos, c.cluster, t, call))
		}
		if strings.HasSuffix(t.resource, "accessreviews") {
			m.forget(exactly(o), true)
		}
	})
	return errorOf(answers...)
}

func isApplyPatch(patch value) bool {
	return len(patch.atoms) == 1 && slices.ContainsFunc(each[*symbol](patch), func(f *symbol) bool {
		return f.name == "Apply" || f.name == "RawPatch" && f.arg(0).is(applyPatch)
	})
}

// onBehalf makes a call that a library makes for the program, through the program's own client.
func (m *machine) onBehalf(via, when string, ceiling finding.Severity, run func()) {
	first := len(m.answers)
	run()
	for _, a := range m.answers[first:] {
		if a.Confidence = min(a.Confidence, ceiling); a.Via == "" {
			a.Via = via
		}
		if when != "" {
			a.When = when
		}
	}
}

// createOrChange evaluates controllerutil's CreateOrUpdate and CreateOrPatch(ctx, client, object, mutate).
func (m *machine) createOrChange(s site) tuple {
	ctx, c, o, via := s.arg(0), s.arg(1), s.arg(2), finding.Code(s.name)
	key := m.libraryObject(controllerRuntimeModule, "ObjectKey", map[string]value{
		"Name": m.option(o, "Name", unknown), "Namespace": m.option(o, "Namespace", unknown),
	})
	m.onBehalf(via, "", finding.Error, func() { m.invoke(c, s.calling("Get", ctx, key, o)) })
	m.call(s.arg(3), s.calling(""))
	m.onBehalf(via, "", finding.Error, func() { m.invoke(c, s.calling("Create", ctx, o)) })
	// The library writes an object that exists only if it has changed.
	if !doesNothing(s.arg(3)) {
		m.onBehalf(via, alreadyExists, finding.Error, func() { m.invoke(c, s.calling(strings.TrimPrefix(s.name, "CreateOr"), ctx, o, unknown)) })
	}
	return tuple{unknown, unknown}
}

// doesNothing matches nil, and a function that only returns nil.
func doesNothing(function value) bool {
	c, known := only[*closure](function)
	if !known || len(c.body.List) != 1 {
		return function.is(null{})
	}
	end, returns := c.body.List[0].(*ast.ReturnStmt)
	return returns && len(end.Results) == 1 && types.ExprString(end.Results[0]) == "nil"
}
