package golang

import (
	"regexp"
	"slices"
	"strings"
)

// kingpinKinds maps the methods that end a flag's definition, without Var, to kinds of setting.
var kingpinKinds = map[string]string{
	"String": "String", "Enum": "String", "Strings": "StringSlice", "Enums": "StringSlice", "Bool": "Bool",
	"Int": "Int", "Int64": "Int", "Uint": "Int", "Float64": "Float64", "Duration": "Duration",
	"StringMap": "", "Regexp": "", "URL": "", "Ints": "", "ExistingFile": "String",
}

var notInVariable = regexp.MustCompile(`[^A-Za-z0-9_]+`)

func asVariable(name string) string {
	return strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
}

// kingpinFlag evaluates the end of a chain such as Flag("name", "help").Default("x").Envar("X").String().
func (m *machine) kingpinFlag(f *symbol, s site) tuple {
	if s.name == "DefaultEnvars" {
		name, known := f.root().arg(0).text()
		if m.envOpen = m.envOpen || !known; known {
			m.flagPrefix = asVariable(name) + "_"
		}
	}
	definition := f.link("Flag")
	kind, ends := kingpinKinds[strings.TrimSuffix(s.name, "Var")]
	if definition == nil || !ends {
		return nil
	}
	name, _ := definition.arg(0).text()
	fallback, target := m.typedSetting(kind, exactly("")), exactly(m.newCell(unknown))
	if strings.HasSuffix(s.name, "Var") {
		target = s.arg(0)
	}
	if given := f.link("Default"); given != nil {
		if fallback = given.arg(0); len(each[*collection](fallback)) == 0 {
			fallback = m.typedSetting(kind, fallback)
		}
	}
	variable := exactly("")
	if given := f.link("Envar"); given != nil {
		variable = given.arg(0)
	} else if m.flagPrefix != "" && name != "" {
		variable = exactly(m.flagPrefix + asVariable(name))
	}
	if v, isSet := m.getenv(s.pos, variable); !isSet.is(false) && !v.isNothing() {
		fallback = m.typedSetting(kind, v)
	}
	if slices.Contains(m.invocation.Args, "--no-"+name) {
		fallback = no
	}
	m.defineFlag(kind, definition.arg(0), "", fallback, target)
	return tuple{target}
}
