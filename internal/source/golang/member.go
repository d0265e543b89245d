package golang

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"crosscheck/internal/source/golang/gocode"
)

type memberKey struct {
	typ  types.Type
	pkg  *types.Package
	name string
}

// member is a field or method of a type of the repository.
type member struct {
	// index leads through embedded fields to the member. It is nil if there is none.
	index []int
	// typ is a field's type.
	typ      types.Type
	isMethod bool
	// function is nil for the method of an interface.
	function *gocode.Func
}

// boundMethod is x.name as a value.
type boundMethod struct {
	receiver *value
	name     string
	// file is where the name was written, which decides what an unexported one means.
	file *gocode.File
}

func compareFields(a, b field) int { return strings.Compare(a.name, b.name) }

func (m *machine) member(t types.Type, pkg *types.Package, name string) member {
	if t, _ = pointee(t); !isUsable(t) || isLibrary(t) {
		return member{}
	}
	key := memberKey{t, pkg, name}
	found, cached := m.members[key]
	if !cached {
		switch object, index, _ := types.LookupFieldOrMethod(t, true, pkg, name); object := object.(type) {
		case *types.Var:
			found = member{index: index, typ: object.Type()}
		case *types.Func:
			found = member{index: index, isMethod: true, function: m.code.Method(object)}
		}
		m.members[key] = found
	}
	return found
}

func (m *machine) visibleMember(t types.Type, name string) member {
	return m.member(t, m.frame.file.Package.Types, name)
}

// fieldCell finds a field that the struct itself declares, or any field of a library's struct.
func (m *machine) fieldCell(o *object, name string, t types.Type) *cell {
	c := o.find(name)
	if c != nil {
		return c
	}
	switch {
	case o.open:
		c = o.put(name, m.untracedField(o, name, t))
	case t == nil:
		c = o.put(name, m.unsetLibraryField(o, name))
	default:
		c = o.put(name, m.zero(t))
	}
	// What the field holds is as old as the struct, though it is made only now.
	for _, a := range c.value.atoms {
		switch a := a.(type) {
		case *object:
			a.born = min(a.born, o.born)
		case *collection:
			a.born = min(a.born, o.born)
		}
	}
	c.typ = t
	return c
}

// untracedField borrows clients and functions from a struct of the same type whose making was seen.
func (m *machine) untracedField(o *object, name string, t types.Type) value {
	if known, ok := m.fetchedField(o, name); ok {
		return known
	}
	if named := namedOf(o.typ); named != nil && !o.switched {
		if i, made := m.instanceOf[named.Obj()]; made && !isKind(o.typ) {
			if c := m.instances[i].find(name); c != nil && t != nil {
				if _, isBasic := t.Underlying().(*types.Basic); !isBasic {
					return m.coerce(c.value.opened(), t)
				}
				return m.coerce(unknown.from(c.value), t)
			}
		}
	}
	return m.coerce(value{open: true, switched: o.switched}, t)
}

// embedded steps from a struct into its field number i.
func (m *machine) embedded(o *object, i int) value {
	f := structOf(o.typ).Field(i)
	return m.read(m.fieldCell(o, f.Name(), f.Type()))
}

// libraryEmbeds lists the embedded fields through which a struct may have members of a library.
func libraryEmbeds(t types.Type) []int {
	var list []int
	var reaches func(t types.Type, depth int) bool
	reaches = func(t types.Type, depth int) bool {
		fields := structOf(t)
		for i := 0; fields != nil && depth > 0 && i < fields.NumFields(); i++ {
			if fields.Field(i).Embedded() && reaches(fields.Field(i).Type(), depth-1) {
				return true
			}
		}
		return fields == nil
	}
	fields := structOf(t)
	for i := 0; fields != nil && i < fields.NumFields(); i++ {
		if f := fields.Field(i); f.Embedded() && !isMetadata(f.Name()) && reaches(f.Type(), 3) {
			list = append(list, i)
		}
	}
	return list
}

// usable replaces a nil that would crash the program by an unknown of its type: something that
// was not followed must have set it.
func (m *machine) usable(v value) value {
	if v.is(null{}) {
		return m.coerce(unknown, v.typ)
	}
	return v
}

// fieldCells finds the cells of v.name.
func (m *machine) fieldCells(v value, name string) []*cell {
	m.descend()
	var cells []*cell
	for _, o := range each[*object](m.usable(m.pointed(v))) {
		switch found := m.visibleMember(o.typ, name); {
		case found.isMethod:
		case len(found.index) > 1:
			cells = append(cells, m.fieldCells(m.embedded(o, found.index[0]), name)...)
		case found.index == nil && !isKind(o.typ) && len(libraryEmbeds(o.typ)) == 1 && m.nesting < maxNesting/2:
			cells = append(cells, m.fieldCells(m.embedded(o, libraryEmbeds(o.typ)[0]), name)...)
		default:
			cells = append(cells, m.fieldCell(o, name, found.typ))
		}
	}
	m.nesting--
	return cells
}

// field evaluates v.name where it is not called.
func (m *machine) field(v value, name string) value {
	if isMetadata(name) {
		return v
	}
	var result value
	for _, c := range m.fieldCells(v, name) {
		result = join(result, m.read(c))
	}
	if v.open && len(v.atoms) > 1 {
		result = result.opened()
	}
	for _, a := range v.atoms {
		switch a := a.(type) {
		case *symbol:
			result = join(result, a.member(name).value())
		case typeName:
			if function := m.visibleMember(a.typ, name).function; function != nil {
				method := declared(function)
				method.takesReceiver = true
				result = join(result, exactly(method))
			}
		}
	}
	if result.isNothing() {
		result = value{atoms: []atom{boundMethod{&v, name, m.frame.file}}, open: len(each[*object](v)) == 0}
	}
	return result.from(v)
}

// option reads a field of a library's struct, with the value to use if the program never set it.
func (m *machine) option(v value, name string, unset value) value {
	var result value
	objects := each[*object](m.pointed(v))
	for _, o := range objects {
		c := o.find(name)
		switch {
		case c == nil && o.open:
			result = join(result, value{open: true, switched: o.switched})
		case c == nil:
			result = join(result, unset)
		default:
			result = join(result, m.orIfUnset(m.read(c), unset))
		}
	}
	if len(objects) == 0 && !v.is(null{}) && !v.isNothing() {
		return unknown.from(v)
	}
	if v.is(null{}) || v.isNothing() {
		return unset
	}
	return result.from(v)
}

// orIfUnset replaces the placeholder that unsetLibraryField made, unless the program filled it.
func (m *machine) orIfUnset(v, unset value) value {
	kept := slices.DeleteFunc(slices.Clone(v.atoms), func(a atom) bool {
		o, ok := a.(*object)
		return ok && o.typ == nil && o.vague && len(o.fields) == 0 && !o.open
	})
	if len(kept) == len(v.atoms) {
		return v
	}
	return join(value{atoms: kept, origin: v.origin}, unset).from(v)
}

// unsetLibraryField is a field whose type is not known. It can take fields of its own, as in
// options.Cache.Namespaces = list, and compares as unknown.
func (m *machine) unsetLibraryField(o *object, name string) value {
	if importPath, _ := libraryName(o.typ); importPath == schemaPackage {
		return exactly("")
	}
	if known, ok := m.fetchedField(o, name); ok {
		return known
	}
	return value{atoms: []atom{&object{born: o.born, vague: true}}, open: true}
}

// cellsOf finds the cells that an assignable expression names, other than elements.
func (m *machine) cellsOf(e ast.Expr) []*cell {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if c := m.variable(e.Name); c != nil {
			return []*cell{c}
		}
	case *ast.SelectorExpr:
		importPath := m.imported(e.X)
		if importPath == "" && !isMetadata(e.Sel.Name) {
			return m.fieldCells(m.eval(e.X), e.Sel.Name)
		}
		if pkg := m.code.Package(importPath); pkg != nil && pkg.Globals[e.Sel.Name] != nil {
			return []*cell{m.global(pkg.Globals[e.Sel.Name])}
		}
	}
	return nil
}
