package golang

import (
	"maps"
	"slices"
	"strings"
)

// settings is the state of viper. Its instances are taken to be one.
type settings struct {
	byKey     map[string]*setting
	envPrefix string
	replacer  []string
	automatic bool
	// hasFile is true once a configuration file, which cannot be seen, may have been read.
	hasFile, bindsAllFlags bool
}

type setting struct {
	override, fallback value
	flag               string
	variables          []string
}

func (m *machine) setting(key string) *setting {
	key = strings.ToLower(key)
	if m.byKey[key] == nil {
		m.byKey[key] = &setting{}
	}
	return m.byKey[key]
}

func (m *machine) viperCall(f *symbol, s site) (results tuple, handled bool) {
	if !strings.HasSuffix(f.pkg, "/viper") {
		return nil, false
	}
	key, known := s.arg(0).text()
	switch name := s.name; {
	case name == "SetEnvPrefix":
		if m.envPrefix, m.envOpen = strings.ToUpper(key)+"_", m.envOpen || !known; key == "" {
			m.envPrefix = ""
		}
	case name == "SetEnvKeyReplacer" || name == "EnvKeyReplacer":
		for _, replacer := range each[*symbol](s.arg(0)) {
			if pairs, _ := m.texts(m.variadic(site{args: replacer.args}, 0)); len(pairs)%2 == 0 {
				m.replacer = pairs
			}
		}
	case name == "AutomaticEnv":
		m.automatic = true
	case name == "BindEnv":
		m.bindEnv(s)
	case name == "BindPFlags":
		m.bindsAllFlags = true
	case name == "BindPFlag" && known:
		m.setting(key).flag, _ = m.option(s.arg(1), "Name", unknown).text()
	case name == "BindPFlag":
		m.bindsAllFlags = true
	case name == "SetDefault" && known:
		m.setting(key).fallback = s.arg(1)
	case name == "Set" && known:
		m.setting(key).override = s.arg(1).opened()
	case strings.HasPrefix(name, "Read"), strings.HasPrefix(name, "Merge"):
		m.hasFile = true
	case strings.HasPrefix(name, "Get") && name != "GetViper" && known:
		return tuple{m.settingValue(s, key, strings.TrimPrefix(name, "Get"))}, true
	case strings.HasPrefix(name, "Get") && name != "GetViper", strings.HasPrefix(name, "Unmarshal"), name == "AllSettings", name == "IsSet":
		m.readEverySetting(s)
		return nil, false
	default:
		return nil, false
	}
	return tuple{unknown}, true
}

func (m *machine) variableFor(key string) string {
	return strings.NewReplacer(m.replacer...).Replace(strings.ToUpper(m.envPrefix + key))
}

func (m *machine) bindEnv(s site) {
	words, known := m.texts(m.variadic(s, 0))
	if !known || len(words) == 0 {
		m.readPrefix(s.pos, m.envPrefix)
		return
	}
	variables := words[1:]
	if len(variables) == 0 {
		variables = []string{m.variableFor(words[0])}
	}
	m.setting(words[0]).variables = variables
	for _, variable := range variables {
		m.readEnv(m.namedAt(s.pos, variable), variable)
	}
}

// readEverySetting notes a read of keys that are not named one by one.
func (m *machine) readEverySetting(s site) {
	if !m.automatic {
		return
	}
	m.readPrefix(s.pos, m.envPrefix)
	for _, key := range slices.Sorted(maps.Keys(m.byKey)) {
		m.readEnv(s.pos, m.variableFor(key))
	}
}

// settingValue follows viper's order: a flag that was given, a variable, the file, a default.
func (m *machine) settingValue(s site, key, kind string) value {
	entry := m.setting(key)
	f := m.flags[entry.flag]
	if f == nil && m.bindsAllFlags {
		f = m.flags[key]
	}
	var fromEnv, unset value
	if m.automatic {
		read, v, isSet := m.readEnv(s.pos, m.variableFor(key))
		if read.Defaulted = f != nil || !entry.fallback.isNothing(); !isSet.is(false) {
			fromEnv = v
		}
		if unset = v; m.envPrefix != "" {
			m.readPrefix(s.pos, m.envPrefix)
		}
	}
	for _, variable := range entry.variables {
		if v, isSet := m.peekEnv(variable); fromEnv.isNothing() && !isSet.is(false) {
			fromEnv = v
		}
	}
	switch {
	case !entry.override.isNothing():
		return entry.override.from(undecided)
	case f != nil && f.given:
		return f.value
	case !fromEnv.isNothing():
		return m.typedSetting(kind, fromEnv)
	case m.hasFile:
		return undecided
	case !entry.fallback.isNothing():
		return m.typedSetting(kind, entry.fallback)
	case f != nil:
		return f.value
	}
	return m.typedSetting(kind, exactly("")).tracing(unset)
}
