package golang

import (
	"go/types"
	"slices"

	"crosscheck/internal/source"
)

// value is everything that an expression may evaluate to. The zero value is "nothing", which
// joins with anything without changing it.
type value struct {
	atoms []atom
	// typ is the declared type, where the atoms do not show it: a named slice, or an unknown.
	typ    types.Type
	origin *origin
	// open is true when the value may also be something that atoms does not list.
	open bool
	// switched is true when configuration that is not known decides which it is.
	switched bool
	// nilOnError is true for a result that is nil when it comes with an error, which a caller may ignore.
	nilOnError bool
}

// atom is one possibility: a string, bool, int64, null, absent, typeName, *cell (a pointer to a
// variable), *object, *collection, *closure, *symbol, boundMethod or handle. All are comparable.
type atom any

type (
	null struct{}
	// absent fills the place of a map entry on the paths that did not store it.
	absent struct{}
	// typeName is a type used as an expression. Its type is nil if unknown.
	typeName struct{ typ types.Type }
)

// origin is what a value tells about the reads and requests behind it. It never changes.
type origin struct {
	// reads are the variables that the value is, or tests.
	reads []*envRead
	// lacks are the unset variables that make this error certain.
	lacks []*envRead
	// answers are the requests whose error this is, or tests.
	answers []*answer
	// ifTrue and ifFalse name the path that each outcome of a test stands for.
	ifTrue, ifFalse string
	// forbidden marks a test for 403.
	forbidden bool
}

// tuple is the results of a call. That of a library call may be of the wrong length.
type tuple []value

const (
	maxAtoms   = 48
	maxOrigins = 8
	maxText    = 4096
)

var (
	unknown = value{open: true}
	yes, no = value{atoms: []atom{true}}, value{atoms: []atom{false}}
)

// undecided is a value that depends on configuration that cannot be seen.
var undecided = value{open: true, switched: true}

func exactly(a atom) value {
	if text, ok := a.(string); ok && len(text) > maxText {
		return unknown
	}
	if truth, ok := a.(bool); ok {
		if truth {
			return yes
		}
		return no
	}
	return value{atoms: []atom{a}}
}

func (v value) isNothing() bool { return len(v.atoms) == 0 && !v.open }

// only returns the value's atom if it has just one, of type T.
func only[T any](v value) (result T, ok bool) {
	if len(v.atoms) == 1 && !v.open {
		result, ok = v.atoms[0].(T)
	}
	return result, ok
}

// each lists the atoms of type T.
func each[T any](v value) []T {
	var list []T
	for _, a := range v.atoms {
		if a, ok := a.(T); ok {
			list = append(list, a)
		}
	}
	return list
}

func (v value) text() (string, bool) { return only[string](v) }

// is reports whether the value is certain to be a.
func (v value) is(a atom) bool { return len(v.atoms) == 1 && !v.open && v.atoms[0] == a }

func (v value) opened() value {
	v.open = true
	return v
}

// from marks v as computed from inputs: it is switched if it is uncertain and any of them is.
func (v value) from(inputs ...value) value {
	if v.open || len(v.atoms) > 1 {
		for _, input := range inputs {
			v.switched = v.switched || input.switched
		}
	}
	return v
}

// tracing is from, for a result that stands for its inputs, such as a test or a trimmed string.
func (v value) tracing(inputs ...value) value {
	for _, input := range inputs {
		v.origin = v.origin.merge(input.origin)
	}
	return v.from(inputs...)
}

func (v value) trace() origin {
	if v.origin == nil {
		return origin{}
	}
	return *v.origin
}

func (o *origin) merge(other *origin) *origin {
	if o == nil || o == other {
		return other
	}
	if other == nil {
		return o
	}
	return &origin{
		reads:     union(o.reads, other.reads, maxOrigins),
		lacks:     union(o.lacks, other.lacks, maxAtoms),
		answers:   union(o.answers, other.answers, maxOrigins),
		forbidden: o.forbidden || other.forbidden,
	}
}

// union adds to a what only b has, up to limit, and leaves both as they are.
func union[T comparable](a, b []T, limit int) []T {
	if len(a) == 0 {
		return b
	}
	a = slices.Clip(a)
	for _, item := range b {
		if len(a) < limit && !slices.Contains(a, item) {
			a = append(a, item)
		}
	}
	return a
}

// join is a value that may be a or b.
func join(a, b value) value {
	if a.isNothing() {
		return b
	}
	if b.isNothing() {
		return a
	}
	joined := value{typ: a.typ, origin: a.origin.merge(b.origin), open: a.open || b.open, switched: a.switched || b.switched}
	joined.nilOnError = a.nilOnError || b.nilOnError
	if joined.typ == nil {
		joined.typ = b.typ
	}
	if merged := mergeSlices(a, b); merged != nil {
		joined.atoms = []atom{merged}
		return joined
	}
	joined.atoms = slices.Clip(a.atoms)
	for _, added := range b.atoms {
		if len(joined.atoms) < maxAtoms && !slices.ContainsFunc(joined.atoms, func(have atom) bool { return standsFor(have, added) }) {
			joined.atoms = append(joined.atoms, added)
		}
	}
	joined.open = joined.open || len(joined.atoms) == maxAtoms
	return joined
}

// standsFor reports whether a makes b needless: two unknowns of one type, or two results of one function.
func standsFor(a, b atom) bool {
	switch a := a.(type) {
	case *object:
		other, ok := b.(*object)
		return ok && (a == other || a.typ == other.typ && a.vague == other.vague && !isSpecific(a) && !isSpecific(other) && a.pos == other.pos)
	case *symbol:
		other, ok := b.(*symbol)
		return ok && (a == other || a.name == other.name && a.pkg == other.pkg && a.pos == other.pos && !isControllerRuntime(a.pkg))
	}
	return a == b
}

func (v value) sameAs(other value) bool {
	return v.open == other.open && slices.Equal(v.atoms, other.atoms)
}

// public is a string as the rules see it.
func (v value) public() source.Value {
	var result source.Value
	result.Text, result.Known = v.text()
	if reads := v.trace().reads; len(reads) == 1 {
		result.Env = reads[0].Name
	}
	return result
}

// at is result i of n. A library's first and last results are the ones that are modelled.
func (t tuple) at(i, n int) value {
	result := unknown
	switch {
	case len(t) == n, i == 0 && len(t) > 0:
		result = t[i]
	case i == n-1 && len(t) > 1:
		result = t[len(t)-1]
	}
	if result.isNothing() {
		return unknown
	}
	return result
}

func (t tuple) resized(n int) tuple {
	values := make(tuple, n)
	for i := range values {
		values[i] = t.at(i, n)
	}
	return values
}

func (t tuple) first() value { return t.at(0, 1) }

func (t tuple) join(other tuple) tuple {
	if t == nil {
		return other
	}
	if other == nil {
		return t
	}
	joined := make(tuple, max(len(t), len(other)))
	for i := range joined {
		if len(t) == len(other) {
			joined[i] = join(t[i], other[i])
		} else {
			joined[i] = join(t.at(i, len(joined)), other.at(i, len(joined)))
		}
	}
	return joined
}
