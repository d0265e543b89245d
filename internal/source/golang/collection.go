package golang

import (
	"go/types"
	"slices"
)

// maxEntries bounds a collection; what is beyond it is unknown.
const maxEntries = 256

// collection is a slice, array, channel, map or set.
type collection struct {
	entries []entry
	elem    types.Type
	born    int
	isMap   bool
	// open is true when there may be more entries.
	open bool
	// fetchedBy is the read that returned this data of a Secret or ConfigMap.
	fetchedBy *answer
}

type entry struct {
	key  value
	cell *cell
	// maybe is true for an element that only some paths append.
	maybe bool
}

func (m *machine) newSlice(elements ...value) *collection {
	c := &collection{born: m.tick()}
	for _, element := range elements {
		c.add(value{}, element)
	}
	return c
}

func (m *machine) textSlice(texts []string) value {
	c := m.newSlice()
	for _, text := range texts {
		c.add(value{}, exactly(text))
	}
	return exactly(c)
}

func (c *collection) add(key, v value) *cell {
	added := &cell{value: v, typ: c.elem, born: c.born}
	if len(c.entries) < maxEntries {
		c.entries = append(c.entries, entry{key: key, cell: added})
	} else {
		c.open = true
	}
	return added
}

// isExact reports whether the entries are all there are, and all certain.
func (c *collection) isExact() bool {
	return !c.open && !slices.ContainsFunc(c.entries, entry.isUncertain)
}

func (e entry) isUncertain() bool {
	return e.maybe || slices.Contains(e.cell.value.atoms, atom(absent{}))
}

// mergeSlices joins two slices into one, since a row of conditional appends would otherwise
// double the possibilities at each step. It returns nil for other values.
func mergeSlices(a, b value) *collection {
	if len(a.atoms) != 1 || len(b.atoms) != 1 {
		return nil
	}
	x, _ := a.atoms[0].(*collection)
	y, _ := b.atoms[0].(*collection)
	if x == nil || y == nil || x == y || x.isMap || y.isMap {
		return nil
	}
	merged := &collection{elem: x.elem, born: min(x.born, y.born), open: x.open || y.open}
	matched := make([]bool, len(y.entries))
	for i, e := range x.entries {
		// Most often the two have a common start.
		at := i
		if i >= len(y.entries) || y.entries[i].cell != e.cell {
			at = slices.IndexFunc(y.entries, func(other entry) bool { return isAlike(e.cell.value, other.cell.value) })
		}
		if e.maybe = e.maybe || at < 0 || y.entries[at].maybe; at >= 0 {
			matched[at] = true
		}
		merged.entries = append(merged.entries, e)
	}
	for i, e := range y.entries {
		if len(merged.entries) >= maxEntries {
			merged.open = true
		} else if e.maybe = true; !matched[i] {
			merged.entries = append(merged.entries, e)
		}
	}
	return merged
}

// isAlike reports whether one element can stand for the other, where their number is not known.
func isAlike(a, b value) bool {
	if !a.open || !b.open || slices.ContainsFunc(a.atoms, isSpecific) || slices.ContainsFunc(b.atoms, isSpecific) {
		return a.sameAs(b)
	}
	return namedOf(dynamicType(a)) == namedOf(dynamicType(b))
}

// isSpecific is false for the atoms that only stand for an unknown.
func isSpecific(a atom) bool {
	if o, ok := a.(*object); ok {
		return !o.open || o.find(kindField) != nil
	}
	return isTraced(a)
}

// item is one turn of a range loop.
type item struct {
	key, value value
	maybe      bool
}

// items lists what v holds. If there may be more, the last item stands for the rest.
func (m *machine) items(v value) []item {
	var list []item
	collections := each[*collection](v)
	open, elem := v.open, elementType(v.typ)
	for _, c := range collections {
		if open = open || c.open; c.elem != nil {
			elem = c.elem
		}
		indexed := len(collections) == 1
		for i, e := range c.entries {
			m.step()
			it := item{key: e.key, value: present(m.read(e.cell)), maybe: e.isUncertain() || len(v.atoms) > 1 || v.open}
			if indexed = indexed && !e.maybe; !c.isMap {
				if it.key = unknown; indexed {
					it.key = exactly(int64(i))
				}
			}
			// Of two slices that were merged under a switch, only the difference depends on it.
			it.value.switched = it.value.switched || v.switched && it.maybe
			if !it.value.isNothing() {
				list = append(list, it)
			}
		}
	}
	if open {
		list = append(list, item{unknown.from(v), m.coerce(unknown.from(v), elem), true})
	}
	return list
}

// present leaves out the paths on which a map has no such entry.
func present(v value) value {
	if slices.Contains(v.atoms, atom(absent{})) {
		v.atoms = slices.DeleteFunc(slices.Clone(v.atoms), func(a atom) bool { return a == absent{} })
	}
	return v
}

// anyElement is whichever of v's elements.
func (m *machine) anyElement(v value) value {
	var result value
	for _, it := range m.items(v) {
		result = join(result, it.value)
	}
	return result
}

// index evaluates v[key], and whether the key is there.
func (m *machine) index(v, key value) (result, found value) {
	for _, c := range each[*collection](v) {
		element, has := m.lookUp(c, key)
		result, found = join(result, element), join(found, has)
	}
	if result.isNothing() {
		result, found = m.coerce(unknown, elementType(v.typ)), unknown
	} else if v.open {
		result, found = result.opened(), unknown
	}
	return result.from(v, key), found.from(v, key)
}

func (m *machine) lookUp(c *collection, key value) (result, found value) {
	if c.fetchedBy != nil {
		c.fetchedBy.addKey(key)
	}
	if !c.isMap {
		if i, ok := only[int64](key); ok && i >= 0 && int(i) < len(c.entries) && c.isExact() {
			return m.read(c.entries[i].cell), yes
		}
		return m.anyElement(exactly(c)), unknown
	}
	certain := false
	for _, e := range c.entries {
		m.step()
		same := m.equal(e.key, key)
		if same.is(false) {
			continue
		}
		if stored := m.read(e.cell); !stored.is(absent{}) {
			m.steps += len(stored.atoms)
			result, found = join(result, present(stored)), yes
			certain = certain || same.is(true) && !e.isUncertain()
			if found.switched = stored.switched; certain {
				return result, found
			}
		}
	}
	// A map that a task did not make may be filled by another one, or on a later turn.
	if c.open || m.task != nil && c.born < m.task.started && len(c.entries) == 0 {
		return join(result, m.coerce(unknown, c.elem)), unknown
	}
	return join(result, m.zero(c.elem)), join(found, no)
}

// storeIndex evaluates v[key] = element.
func (m *machine) storeIndex(v, key, element value) {
	for _, c := range each[*collection](v) {
		element := m.coerce(element, c.elem)
		at := slices.IndexFunc(c.entries, func(e entry) bool { return c.isMap && m.equal(e.key, key).is(true) })
		if i, ok := only[int64](key); ok && !c.isMap && i >= 0 && int(i) < len(c.entries) {
			at = int(i)
		}
		_, isOne := only[atom](key)
		if at < 0 && c.isMap {
			at = slices.IndexFunc(c.entries, func(e entry) bool { return isAlike(e.key, key) })
		}
		m.steps += len(c.entries)
		switch {
		case at >= 0 && !isOne:
			m.store(c.entries[at].cell, join(c.entries[at].cell.value, element))
		case at >= 0:
			m.store(c.entries[at].cell, element)
		case c.isMap:
			m.store(c.add(key, exactly(absent{})), element)
		default:
			c.open = true
			c.add(value{}, element)
		}
	}
}

// appended evaluates append(v, items...).
func (m *machine) appended(v value, more []item) value {
	result := m.newSlice()
	result.open, result.elem = v.open, elementType(v.typ)
	for _, c := range each[*collection](v) {
		result.open, result.elem = result.open || c.open, c.elem
		for _, e := range c.entries[:min(len(c.entries), maxEntries-len(result.entries))] {
			e.maybe = e.maybe || len(v.atoms) > 1
			result.entries = append(result.entries, e)
		}
	}
	m.steps += len(result.entries) / 4
	for _, it := range more {
		if it.value.open && slices.ContainsFunc(result.entries, func(e entry) bool { return e.maybe && isAlike(e.cell.value, it.value) }) {
			continue
		}
		if len(result.entries) >= maxAtoms && !slices.ContainsFunc(it.value.atoms, isWorthListing) {
			result.open = true
			continue
		}
		result.add(value{}, m.coerce(it.value, result.elem))
		last := &result.entries[len(result.entries)-1]
		last.maybe = last.maybe || it.maybe
	}
	return value{atoms: []atom{result}, typ: v.typ, switched: v.switched}
}

// isWorthListing is false for the plain data with which long slices are usually filled.
func isWorthListing(a atom) bool {
	switch a := a.(type) {
	case *object:
		importPath, _ := libraryName(a.typ)
		return !a.open && (!isAPIPackage(importPath) || a.find("Namespace") != nil)
	case *closure, boundMethod:
		return true
	}
	return false
}

// contains reports whether an element of a slice, or a key of a map, equals wanted.
func (m *machine) contains(v, wanted value) value {
	result := no
	for _, it := range m.items(v) {
		candidate := it.value
		if slices.ContainsFunc(each[*collection](v), func(c *collection) bool { return c.isMap }) {
			candidate = it.key
		}
		switch same := m.equal(candidate, wanted); {
		case same.is(true) && !it.maybe:
			return same
		case !same.is(false):
			result = unknown.from(result, same, it.value)
		}
	}
	return result
}

func (m *machine) length(v value) value {
	var result value
	for _, a := range v.atoms {
		size := unknown
		switch a := a.(type) {
		case string:
			size = exactly(int64(len(a)))
		case null:
			size = exactly(int64(0))
		case *collection:
			if a.isExact() && (!a.isMap || m.task == nil || a.born > m.task.started || len(a.entries) > 0) {
				size = exactly(int64(len(a.entries)))
			}
			for _, e := range a.entries {
				size = size.from(e.cell.value)
			}
		}
		result = join(result, size)
	}
	result.open = result.open || v.open
	return result.tracing(v)
}

func elementType(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	switch container := t.Underlying().(type) {
	case *types.Pointer:
		if array, ok := container.Elem().Underlying().(*types.Array); ok {
			return array.Elem()
		}
	case interface{ Elem() types.Type }:
		return container.Elem()
	}
	return nil
}
