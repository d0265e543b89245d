package golang

import "strings"

// schemeCall evaluates how a component makes its configuration: a literal of the versioned type,
// then Scheme.Default, then Scheme.Convert into the internal type.
func (m *machine) schemeCall(f *symbol, s site) (results tuple, handled bool) {
	from, traced := only[*object](s.arg(0))
	if f.parent == nil || !strings.HasSuffix(f.pkg, "apimachinery/pkg/runtime") || !traced || isData(from.typ) {
		return nil, false
	}
	switch s.name {
	case "Default":
		from.open, from.switched = true, true // Defaults fill only what the literal left out.
	case "Convert":
		m.storeThrough(s.arg(1), s.arg(0))
	default:
		return nil, false
	}
	return tuple{unknown}, true
}
