package golang

import (
	"go/token"
	"go/types"
	"slices"
)

// cell is a variable, a field or an element.
type cell struct {
	value value
	typ   types.Type
	// born orders cells by age, which tells a branch or a task what existed before it.
	born  int
	local bool
	// reader is the latest task that read the cell without having made it.
	reader *task
}

// object is a struct, or a pointer to one: the two are not told apart.
type object struct {
	typ    types.Type
	fields []field
	born   int
	// pos is where the literal is, if there was one.
	pos token.Pos
	// open is true when the fields that are not listed are unknown, not zero.
	open bool
	// switched is true for configuration that was decoded from something that cannot be seen.
	switched bool
	// vague is true when typ may be an interface, and so says little.
	vague bool
	// fetchedBy is the read that filled a Secret or ConfigMap.
	fetchedBy *answer
}

type field struct {
	name string
	cell *cell
}

type write struct {
	cell  *cell
	value value
}

func (m *machine) tick() int {
	m.clock++
	return m.clock
}

func (m *machine) newCell(v value) *cell { return &cell{value: v, born: m.tick()} }

func (m *machine) newObject(t types.Type) *object { return &object{typ: t, born: m.tick()} }

// libraryObject makes a library's struct with the given fields.
func (m *machine) libraryObject(importPath, name string, fields map[string]value) value {
	o := m.newObject(m.code.LibraryType(importPath, name))
	for fieldName, v := range fields {
		o.put(fieldName, v)
	}
	slices.SortFunc(o.fields, compareFields)
	return exactly(o)
}

func (o *object) find(name string) *cell {
	for _, f := range o.fields {
		if f.name == name {
			return f.cell
		}
	}
	return nil
}

// put gives a field its first value.
func (o *object) put(name string, v value) *cell {
	c := &cell{value: v, born: o.born}
	o.fields = append(o.fields, field{name, c})
	return c
}

func (m *machine) clone(o *object) *object {
	twin := *o
	twin.born, twin.fields = m.tick(), make([]field, 0, len(o.fields))
	for _, f := range o.fields {
		twin.put(f.name, m.read(f.cell)).typ = f.cell.typ
	}
	return &twin
}

// copied gives v its own structs, so that changing them leaves the originals alone.
func (m *machine) copied(v value) value {
	if !slices.ContainsFunc(v.atoms, func(a atom) bool { _, ok := a.(*object); return ok }) {
		return v
	}
	v.atoms = slices.Clone(v.atoms)
	for i, a := range v.atoms {
		if o, ok := a.(*object); ok {
			v.atoms[i] = m.clone(o)
		}
	}
	return v
}

func (m *machine) read(c *cell) value {
	if m.task != nil && c.born < m.task.started {
		c.reader = m.task
	}
	return c.value
}

// store assigns to a cell. Where the assignment may not happen, the old value stays possible.
func (m *machine) store(c *cell, v value) {
	if c.born < m.path.weakBefore {
		old := c.value
		if v = join(old, withoutRepeats(v, old)); !v.sameAs(old) && m.path.switches > m.path.weakSwitches {
			v.switched = true
		}
	}
	m.overwrite(c, v)
}

// maxRepeats is how many structs of one literal, or how many maps, shared state keeps apart.
const maxRepeats = 3

// withoutRepeats stops shared state from growing each time that the same code adds to it.
func withoutRepeats(v, old value) value {
	if len(old.atoms) < maxRepeats {
		return v
	}
	v.atoms = slices.DeleteFunc(slices.Clone(v.atoms), func(added atom) bool {
		repeats := 0
		for _, have := range old.atoms {
			if haveSameMaker(have, added) {
				repeats++
			}
		}
		v.open = v.open || repeats >= maxRepeats
		return repeats >= maxRepeats
	})
	return v
}

func haveSameMaker(a, b atom) bool {
	switch a := a.(type) {
	case *object:
		other, ok := b.(*object)
		return ok && a.pos == other.pos && a.typ == other.typ
	case *closure:
		other, ok := b.(*closure)
		return ok && a.body == other.body
	case *collection:
		_, ok := b.(*collection)
		return ok
	case *cell:
		_, ok := b.(*cell)
		return ok
	}
	return false
}

func (m *machine) overwrite(c *cell, v value) {
	if c.reader != nil && !c.value.open && !c.value.sameAs(v) {
		c.reader.stale = true
	}
	if c.born < m.forkedAt {
		m.trail = append(m.trail, write{c, c.value})
	}
	m.oldestWrite = min(m.oldestWrite, c.born)
	c.value = v
}

// forget makes unknown what v points to, as when a library decodes into it.
func (m *machine) forget(v value, switched bool) { m.forgetWithin(v, switched, 4) }

func (m *machine) forgetWithin(v value, switched bool, depth int) {
	forgetCell := func(c *cell) {
		if depth > 0 {
			m.forgetWithin(c.value, switched, depth-1)
		}
		if _, isStruct := only[*object](c.value); !isStruct {
			forgotten := c.value.opened()
			forgotten.switched = forgotten.switched || switched
			m.overwrite(c, m.coerce(forgotten, c.typ))
		}
	}
	for _, a := range v.atoms {
		switch a := a.(type) {
		case *cell:
			forgetCell(a)
		case *collection:
			a.open = true
		case *object:
			a.open, a.switched = true, a.switched || switched
			for _, f := range a.fields {
				if m.step(); f.name != kindField {
					forgetCell(f.cell)
				}
			}
		}
	}
}
