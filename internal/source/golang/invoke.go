package golang

import (
	"go/types"
	"slices"
	"strings"
)

// maxGuesses bounds the types that a call through an untraced interface may go to.
const maxGuesses = 8

// invoke calls the method, or the function in the field, that s names.
func (m *machine) invoke(v value, s site) tuple {
	if function := m.visibleMember(v.typ, s.name).function; function != nil && (structOf(v.typ) == nil || v.is(null{})) {
		if len(m.visibleMember(v.typ, s.name).index) == 1 {
			return m.callClosure(method(function, v), s)
		}
	}
	m.descend()
	before := m.path
	if v = m.pointed(v); v.switched && len(v.atoms) > 1 || v.is(null{}) {
		m.path.switches++
	}
	v = m.usable(v)
	m.path.maybe = m.path.maybe || len(v.atoms) > 1
	var results tuple
	for _, a := range v.atoms {
		switch a := a.(type) {
		case *object:
			results = results.join(m.invokeOnObject(a, s))
		case handle:
			results = results.join(m.invokeOnHandle(a, s))
		case *symbol:
			results = results.join(m.callLibrary(a.member(s.name), s))
		case *collection:
			results = results.join(m.invokeOnSet(a, s))
		}
	}
	if !slices.ContainsFunc(v.atoms, isTraced) {
		results = results.join(m.invokeUntraced(v, s))
	}
	m.path = before
	m.nesting--
	return results.from(v)
}

func (t tuple) from(input value) tuple {
	if !input.switched {
		return t
	}
	marked := tuple{t.first().from(input)}
	if len(t) > 1 {
		marked = append(marked, t[1:]...)
	}
	return marked
}

func (m *machine) invokeOnObject(o *object, s site) tuple {
	found := m.visibleMember(o.typ, s.name)
	switch {
	case len(found.index) > 1:
		return m.invoke(m.embedded(o, found.index[0]), s)
	case found.function != nil:
		return m.callClosure(method(found.function, exactly(o)), s)
	case found.typ != nil:
		return m.call(m.read(m.fieldCell(o, s.name, found.typ)), s)
	}
	if results, handled := m.objectMethod(o, s); handled {
		return results
	}
	if structOf(o.typ) == nil {
		return m.invokeOnLibraryObject(o, s)
	}
	// Which of several embedded libraries has the method is not known. One that is modelled wins.
	var fallback value
	for _, i := range libraryEmbeds(o.typ) {
		if provided, isGetter := strings.CutSuffix(structOf(o.typ).Field(i).Name(), "Getter"); isGetter && provided != s.name {
			continue
		}
		inner := m.usable(m.embedded(o, i))
		if m.nesting < maxNesting/2 && slices.ContainsFunc(inner.atoms, func(a atom) bool { return m.responds(a, s.name, 4) }) {
			return m.invoke(inner, s)
		}
		if isLibrary(structOf(o.typ).Field(i).Type()) && len(each[handle](inner)) == 0 && !slices.Contains(inner.atoms, atom(o)) {
			fallback = inner
		}
	}
	if m.nesting >= maxNesting/2 {
		return nil
	}
	return m.invoke(fallback.opened(), s)
}

func (m *machine) responds(a atom, name string, depth int) bool {
	switch a := a.(type) {
	case handle:
		return a.has(name)
	case *object:
		return m.visibleMember(a.typ, name).index != nil || depth > 0 && slices.ContainsFunc(libraryEmbeds(a.typ), func(i int) bool {
			return slices.ContainsFunc(m.usable(m.embedded(a, i)).atoms, func(a atom) bool { return m.responds(a, name, depth-1) })
		})
	}
	return false
}

// invokeUntraced calls a method on a value of which at most the interface is known: on the
// structs that the program has made and that implement it.
func (m *machine) invokeUntraced(v value, s site) tuple {
	var candidates []*object
	if found := m.visibleMember(v.typ, s.name); found.isMethod {
		if methods, ok := v.typ.Underlying().(*types.Interface); ok {
			m.steps += len(m.instances)
			for _, o := range m.instances {
				if m.implements(o.typ, methods) {
					candidates = append(candidates, o)
				}
			}
		}
	}
	if len(candidates) == 0 || len(candidates) > maxGuesses || m.guessing[v.typ] {
		if len(each[*symbol](v))+len(each[*object](v)) > 0 {
			return nil
		}
		return m.callLibrary((&symbol{}).member(s.name), s)
	}
	var results tuple
	m.guessing[v.typ] = true
	m.doubting(len(candidates) > 1 || !v.open, func() {
		for _, o := range candidates {
			results = results.join(m.invokeOnObject(o, s))
		}
	})
	delete(m.guessing, v.typ)
	return results
}
