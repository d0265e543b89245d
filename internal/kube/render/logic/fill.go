package logic

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube"
)

// itemFields are the least fields of an item in the lists that Kubernetes defines. A list is
// recognised by the key that it lands under, or by how its own name ends.
var itemFields = []struct {
	endings []string
	fields  []string
}{
	{[]string{"envfrom"}, []string{"configMapRef.name"}},
	{[]string{"env", "envs", "envvars", "environment", "variables"}, []string{"name", "value"}},
	{[]string{"mounts"}, []string{"name", "mountPath"}},
	{[]string{"containers", "sidecars"}, []string{"name", "image"}},
	{[]string{"volumes", "secrets", "ports", "subjects"}, []string{"name"}},
	{[]string{"tolerations"}, []string{"key"}},
	{[]string{"rules"}, []string{"verbs"}},
	{[]string{"args", "arguments", "command"}, nil},
}

func knownList(names ...string) (fields []string, known bool) {
	for _, name := range names {
		for _, list := range itemFields {
			if slices.ContainsFunc(list.endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) }) {
				return list.fields, true
			}
		}
	}
	return nil, false
}

var (
	wordBreak   = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
	switchName  = regexp.MustCompile(`(?i:enabled?|create|deploy)$|^(enable|disable|use|is|skip|allow)[A-Z_]`)
	tableName   = regexp.MustCompile(`(?i)(labels|annotations|selector|context|resources|affinity|probe|strategy)$`)
	numericName = regexp.MustCompile(`(?i)(port|count|replicas)$`)
)

// Placeholder makes up a text from a name. Different names give different texts, so that two
// values that users supply never look like duplicates.
func Placeholder(name string) string {
	words := notInName.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "$1-$2")), "-")
	return strings.TrimRight(kube.Placeholder+"-"+strings.Trim(words, "-"), "-")
}

func placeholderFor(path Path) string {
	names := slices.DeleteFunc(slices.Clone(path), func(step string) bool { return step == anyItem })
	text := Placeholder(strings.Join(names[max(0, len(names)-2):], "-"))
	if strings.HasSuffix(text, "version") || strings.HasSuffix(text, "-tag") {
		// Charts compare versions.
		return "99.0.0+" + text
	}
	return text
}

func (a *Analysis) itemKey(table map[string]any, path Path) string {
	if len(table) > 0 {
		return firstKey(table)
	}
	return strings.ReplaceAll(Placeholder(path.name()), "-", "_")
}

// fill gives an empty value the least content that its default and its uses call for.
func (a *Analysis) fill(path Path, s state) (state, bool) {
	usage := a.usageOf(path)
	switch current := lookup(s.values, path).(type) {
	case bool:
		return a.set(path, true, s)
	case float64:
		return a.set(path, 1.0, s)
	case string:
		s.guessed = s.guessed || usage.dumped || usage.ranged || usage.asYAML || !usage.printed
		return a.set(path, placeholderFor(path), s)
	case []any:
		return a.fillItem(path, s)
	case map[string]any:
		if _, isList := knownList(usage.under, path.name()); isList && usage.dumped && len(current) == 0 {
			// Many charts write {} for a list that is empty.
			s.values, s.guessed = replaced(s.values, path, nil), true
			return a.fillItem(path, s)
		}
		s.guessed = s.guessed || usage.dumped && !tableName.MatchString(path.name())
		return a.fillTable(path, s)
	}
	return a.fillUnset(path, s)
}

func (a *Analysis) fillUnset(path Path, s state) (state, bool) {
	usage, name := a.usageOf(path), path.name()
	_, isList := knownList(usage.under)
	_, namedAsList := knownList(name)
	isItem := len(path) > 0 && path[len(path)-1] == anyItem
	s.guessed = s.guessed || !isList && (usage.dumped || usage.ranged || usage.asYAML)
	switch {
	case usage.ranged && !usage.keyed, usage.dumped && !isItem && (isList || namedAsList):
		return a.fillItem(path, s)
	case usage.keyed, usage.dumped, len(usage.children) > 0:
		s.guessed = true
		return a.fillTable(path, s)
	case isTrue(usage.compared):
		return a.set(path, usage.compared, s)
	case usage.numeric || numericName.MatchString(name):
		return a.set(path, 1.0, s)
	case switchName.MatchString(name) && !isItem && usage.compared != "":
		return a.set(path, true, s)
	case usage.printed || usage.compared == "" || isItem:
		return a.set(path, placeholderFor(path), s)
	}
	s.guessed = true
	return a.set(path, true, s)
}

func (a *Analysis) fillItem(list Path, s state) (state, bool) {
	item := list.child(anyItem)
	usage := a.usageOf(list)
	if len(a.usageOf(item).children) > 0 {
		return a.fillTable(item, s)
	}
	fields, known := knownList(usage.under, list.name())
	if len(fields) == 0 || a.usageOf(item).printed {
		use := a.usageOf(item)
		s.guessed = s.guessed || !known && !use.printed || use.dumped || use.asYAML
		return a.set(item, placeholderFor(list), s)
	}
	for _, field := range fields {
		var ok bool
		if s, ok = a.set(append(slices.Clip(item), strings.Split(field, ".")...), placeholderFor(list), s); !ok {
			return s, false
		}
	}
	return s, true
}

// fillTable sets the fields that the templates print, or else any one.
func (a *Analysis) fillTable(path Path, s state) (state, bool) {
	children := a.usageOf(path).children
	filled := false
	for _, onlyPrinted := range []bool{true, false} {
		for _, child := range children {
			if use := a.usageOf(path.child(child)); filled && !onlyPrinted || onlyPrinted && !use.printed && !use.dumped {
				continue
			}
			if solved, ok := a.fill(path.child(child), s); ok {
				s, filled = solved, true
			}
		}
	}
	if filled {
		return s, true
	}
	s.guessed = s.guessed || !a.usageOf(path).dumped
	return a.set(path.child(a.itemKey(nil, path)), placeholderFor(path), s)
}

// Repair returns settings that may get a failing line to run, given the values that it saw:
// the maps that it looks into and that are not there, or else the values themselves.
func (a *Analysis) Repair(file *File, line int, values map[string]any) []Setting {
	var reads []Path
	// An action that spans lines is recorded at its first.
	for above := line; above > max(0, line-maxActionLines) && reads == nil; above-- {
		if facts := a.lines[fileLine{file, above}]; facts != nil {
			reads = facts.reads
		}
	}
	var tables []Setting
	s := state{values: values}
	for _, path := range reads {
		if parent := path[:len(path)-1]; !slices.Contains(path, anyItem) && lookup(values, parent) == nil {
			tables = append(tables, Setting{parent, map[string]any{}})
		} else if value := lookup(s.values, path); value == nil || value == "" {
			if filled, ok := a.fillNeeded(path, s); ok {
				s = filled
			}
		}
	}
	if tables != nil {
		return tables
	}
	return s.settings
}

const maxActionLines = 8

// fillNeeded fills a value that a function choked on, which is seldom a switch.
func (a *Analysis) fillNeeded(path Path, s state) (state, bool) {
	filled, ok := a.fill(path, s)
	if ok && lookup(filled.values, path) == true && !switchName.MatchString(path.name()) {
		return a.set(path, placeholderFor(path), s)
	}
	return filled, ok
}

// Apply makes the settings where the values have nothing yet.
func Apply(values map[string]any, settings []Setting) map[string]any {
	for _, setting := range settings {
		if current := lookup(values, setting.Path); current == nil || current == "" {
			value := setting.Value
			if _, isTable := value.(map[string]any); isTable {
				// Templates may write to it.
				value = map[string]any{}
			}
			values, _ = replaced(values, setting.Path, value).(map[string]any)
		}
	}
	return values
}
