package python

import (
	"slices"

	"crosscheck/internal/finding"
)

func (l *list) add(items ...value) {
	for _, item := range items {
		if len(l.items) >= maxItems {
			l.open = true
		} else if !l.open || !slices.Contains(l.items, item) {
			l.items = append(l.items, item)
		}
	}
}

func (d *dict) index(key value) int {
	wanted, isConstant := constant(key)
	return slices.IndexFunc(d.keys, func(candidate value) bool {
		plain, _ := constant(candidate)
		return plain == wanted || !isConstant && candidate == key
	})
}

// set replaces a key's value, or with keep adds to what it may be.
func (d *dict) set(key, v value, keep bool) {
	if _, isConstant := constant(key); !isConstant {
		d.open, keep = true, true
	}
	switch i := d.index(key); {
	case i >= 0 && keep:
		d.values[i] = join(d.values[i], v)
	case i >= 0:
		d.values[i] = v
	case len(d.keys) < maxItems:
		d.keys, d.values = append(d.keys, key), append(d.values, v)
	default:
		d.open = true
	}
}

// get gives a key's value, or the fallback where it may be absent.
func (d *dict) get(key, fallback value) value {
	return each(key, func(key value) value {
		_, isConstant := constant(key)
		if i := d.index(key); i >= 0 && isConstant {
			return d.values[i]
		}
		possible := []value{fallback}
		for i, candidate := range d.keys {
			if _, candidateIsConstant := constant(candidate); !isConstant || !candidateIsConstant {
				possible = append(possible, d.values[i])
			}
		}
		if !d.fixed || d.open || doubtOf(key) < finding.Error {
			possible = append(possible, derived(key))
		}
		return join(possible...)
	})
}

func (d *dict) update(from value, keep bool) {
	other, isDict := from.(*dict)
	d.open = d.open || !isDict || other.open
	if isDict {
		for i, key := range slices.Clone(other.keys) {
			d.set(key, other.values[i], keep)
		}
	}
}

// field follows keys or attributes through dicts and model objects, and gives nil where one is absent.
func field(v value, names ...string) value {
	for _, name := range names {
		var found []value
		for _, option := range options(v) {
			switch option := option.(type) {
			case *dict:
				if i := option.index(text(name)); i >= 0 {
					found = append(found, option.values[i])
				} else if option.open {
					found = append(found, unknown{})
				}
			case *instance:
				if attr, has := option.attrs[name]; has {
					found = append(found, attr)
				}
			case none, nil:
			default:
				found = append(found, unknown{})
			}
		}
		if len(found) == 0 {
			return nil
		}
		v = join(found...)
	}
	return v
}
