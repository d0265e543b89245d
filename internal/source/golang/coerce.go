package golang

import (
	"go/types"
	"slices"

	"crosscheck/internal/source/golang/gocode"
)

// zero is the value of a variable that was never assigned.
func (m *machine) zero(t types.Type) value {
	if !isUsable(t) {
		return unknown
	}
	if _, isPointer := pointee(t); isPointer {
		return value{atoms: []atom{null{}}, typ: t}
	}
	if importPath, name := libraryName(t); importPath != "" {
		if handleOfType(importPath, name, someCluster) != nil || isLibraryInterface(name) {
			return value{atoms: []atom{null{}}, typ: t}
		}
		o := m.newObject(namedOf(t))
		o.vague = !isAPIPackage(importPath)
		return value{atoms: []atom{o}, open: true} // It may be a string or an interface.
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		return exactly(m.instance(t))
	case *types.Slice:
		return value{atoms: []atom{&collection{elem: under.Elem(), born: m.tick()}}, typ: t}
	case *types.Array:
		return value{atoms: []atom{&collection{elem: under.Elem(), born: m.tick(), open: true}}, typ: t}
	case *types.Basic:
		switch {
		case under.Info()&types.IsString != 0:
			return m.coerce(exactly(""), t)
		case under.Info()&types.IsBoolean != 0:
			return m.coerce(no, t)
		case under.Info()&types.IsInteger != 0:
			return m.coerce(exactly(int64(0)), t)
		}
		return unknown
	}
	return value{atoms: []atom{null{}}, typ: t}
}

// instance makes a struct, and remembers it for the values of its type that cannot be traced.
func (m *machine) instance(t types.Type) *object {
	t, _ = pointee(t)
	o := m.newObject(t)
	if named := namedOf(t); named != nil && !gocode.IsLibrary(named) {
		if i, known := m.instanceOf[named.Obj()]; known {
			m.instances[i] = o
		} else {
			m.instanceOf[named.Obj()] = len(m.instances)
			m.instances = append(m.instances, o)
		}
	}
	return o
}

// coerce adds what a declared type says to a value, which matters most when nothing else is known.
func (m *machine) coerce(v value, t types.Type) value {
	if !isUsable(t) {
		return v
	}
	if v.open && !slices.ContainsFunc(v.atoms, isTraced) {
		if made := m.materialize(v, t); made != nil {
			v.atoms, v.typ = []atom{made}, t
			return v
		}
	}
	_, isBasic := t.(*types.Basic)
	if !isBasic && (v.typ == nil || !types.IsInterface(t)) {
		v.typ = t
	}
	return v
}

func isTraced(a atom) bool {
	switch a := a.(type) {
	case *symbol, null:
		return false
	case *object:
		return !a.vague
	}
	return true
}

// materialize makes the atom that stands for an unknown value of type t, if there is a better one than v has.
func (m *machine) materialize(v value, t types.Type) atom {
	elem, isPointer := pointee(t)
	importPath, name := libraryName(t)
	if importPath == "" {
		if structOf(t) == nil {
			return nil
		}
		return &object{typ: elem, born: m.tick(), open: true, switched: v.switched}
	}
	if h := handleOfType(importPath, name, someCluster); h != nil {
		return handleOfType(importPath, name, m.clusterOf(v))
	}
	isAPI := isAPIPackage(importPath)
	if !isAPI && slices.ContainsFunc(v.atoms, func(a atom) bool { return a != null{} }) {
		return nil
	}
	return &object{typ: elem, born: m.tick(), open: true, vague: !isPointer && !isAPI}
}

// assert evaluates v.(t), and whether it succeeds.
func (m *machine) assert(v value, t types.Type) (result, ok value) {
	if !isUsable(t) {
		return v, unknown
	}
	result = value{open: v.open, switched: v.switched, origin: v.origin}
	traced := false
	for _, a := range v.atoms {
		matches := m.hasType(a, t)
		if ok = join(ok, matches); !matches.is(false) {
			result.atoms = append(result.atoms, a)
		}
		traced = traced || isTraced(a)
	}
	if v.open && !traced || ok.isNothing() {
		ok = unknown
	}
	if result.typ = v.typ; len(result.atoms) == 0 {
		result.open, result.typ = true, nil
	}
	return m.coerce(result, t), ok.from(v)
}

func (m *machine) hasType(a atom, t types.Type) value {
	if a == (null{}) {
		return no
	}
	o, isObject := a.(*object)
	if !isObject || o.vague || o.typ == nil {
		return unknown
	}
	elem, isPointer := pointee(t)
	have, want := namedOf(o.typ), namedOf(t)
	if have != nil && want != nil && have.Obj() == want.Obj() {
		return yes
	}
	methods, isInterface := elem.Underlying().(*types.Interface)
	switch {
	case isPointer || !isInterface:
		return no
	case isLibrary(t) || isLibrary(o.typ) || methods.NumMethods() == 0:
		return unknown
	case m.implements(o.typ, methods):
		return yes
	case len(libraryEmbeds(o.typ)) > 0:
		return unknown
	}
	return no
}

// implements compares methods by name only, since their signatures hold stubs.
func (m *machine) implements(t types.Type, methods *types.Interface) bool {
	for method := range methods.Methods() {
		if m.member(t, method.Pkg(), method.Name()).index == nil {
			return false
		}
	}
	return true
}
