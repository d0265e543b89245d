package golang

import "strings"

// featureGate evaluates the methods of component-base's feature gates.
func (m *machine) featureGate(s site) tuple {
	switch s.name {
	case "Add":
		for _, it := range m.items(s.arg(0)) {
			if name, known := it.key.text(); known {
				m.gates[name] = m.option(it.value, "Default", no)
			}
		}
	case "Set", "SetFromMap":
		m.gatesMoved = true
	case "Enabled":
		name, _ := s.arg(0).text()
		state, defined := m.gates[name]
		if !defined || m.gatesMoved || m.mayHideFlags() {
			state = undecided
		}
		for _, pair := range strings.Split(strings.Join(m.flagTexts("feature-gates", "", false), ","), ",") {
			if gate, text, _ := strings.Cut(strings.TrimSpace(pair), "="); gate == name && name != "" {
				return tuple{m.typedSetting("Bool", argument(text))}
			} else if strings.Contains(gate, "$(") || strings.HasPrefix(gate, "All") {
				state = undecided
			}
		}
		return tuple{state}
	default:
		return nil
	}
	return tuple{unknown}
}
