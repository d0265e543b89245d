package golang

import (
	"maps"
	"slices"
)

// flagObject is the *flag.Flag of a name. f is nil for a flag that a library defined.
func (m *machine) flagObject(name value, f *flag) value {
	fields := map[string]value{"Name": name, "Changed": undecided, "Value": undecided}
	if f != nil {
		fields["Changed"], fields["Value"] = exactly(f.given), exactly(f)
	}
	return m.libraryObject("flag", "Flag", fields)
}

// visitFlags evaluates Visit and VisitAll, with which programs fill their flags from the environment.
func (m *machine) visitFlags(s site) {
	visit, traced := only[*closure](s.arg(0))
	if !traced || m.usageOf(visit).active > 0 {
		m.escape(s.arg(0), s)
		return
	}
	u := m.usageOf(visit)
	u.active++
	for _, name := range slices.Sorted(maps.Keys(m.flags)) {
		if f := m.flags[name]; f.given || s.name == "VisitAll" {
			m.activate(visit, s.calling("", m.flagObject(exactly(name), f)))
		}
	}
	u.active--
}

func (*flag) has(method string) bool { return method == "Set" }

// call evaluates the methods of a flag's Value.
func (f *flag) call(m *machine, s site) tuple {
	if s.name != "Set" {
		return tuple{undecided}
	}
	v := m.typedSetting(f.kind, s.last())
	if v.open || m.path.maybe {
		v = join(f.value, v).from(undecided)
	}
	f.value = v
	for _, target := range f.targets {
		m.storeInAny(each[*cell](target), v)
	}
	return tuple{unknown}
}

// unsettleFlags forgets the flags that the command line left alone, since code may set any of them.
func (m *machine) unsettleFlags() {
	for _, f := range m.flags {
		if !f.given {
			f.value = join(f.value, undecided)
			for _, target := range f.targets {
				m.forget(target, true)
			}
		}
	}
}
