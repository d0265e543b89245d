package golang

import (
	"regexp"
	"strconv"
	"strings"
)

// commandLine holds the flags and feature gates that the program has defined.
type commandLine struct {
	flags map[string]*flag
	// gates holds the default of each feature gate. gatesMoved is true once code has set some.
	gates      map[string]value
	gatesMoved bool
	// flagPrefix, if set, starts the name of a variable that stands in for each of kingpin's flags.
	flagPrefix string
}

type flag struct {
	kind, short string
	value       value
	given       bool
	targets     []value
}

// flagSet is any set of flags, of the flag package or of pflag. All share the command line.
type flagSet struct{}

// flagDefinition matches String, BoolVar, StringSliceVarP and so on.
var flagDefinition = regexp.MustCompile(`^(String(?:Slice|Array|ToString)?|Bool|U?[iI]nt\d*(?:Slice)?|Float\d+|Duration|IP\w*?|Count|Text|)(Var)?(P)?$`)

func isFlagPackage(importPath string) bool {
	return importPath == "flag" || strings.HasSuffix(importPath, "/pflag") || strings.HasSuffix(importPath, "namsral/flag")
}

// argument is one word of the command line, which is unknown if the kubelet still has to expand it.
func argument(text string) value {
	if strings.Contains(text, "$(") {
		return undecided
	}
	return exactly(text)
}

func (m *machine) argumentList(words []string) value {
	list := m.newSlice()
	for _, word := range words {
		list.add(value{}, argument(word))
	}
	return exactly(list)
}

func (m *machine) programArguments() value {
	name := undecided
	if m.invocation.Name != "" {
		name = exactly(m.invocation.Name)
	}
	return m.appended(exactly(m.newSlice(name)), m.items(m.argumentList(m.invocation.Args)))
}

// flagTexts lists each value that the command line gives to a flag.
func (m *machine) flagTexts(name, short string, isBool bool) []string {
	var texts []string
	args := m.invocation.Args
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word, text, hasValue := strings.Cut(args[i], "=")
		switch {
		case word != "-"+name && word != "--"+name && (short == "" || word != "-"+short):
		case hasValue:
			texts = append(texts, text)
		case isBool:
			texts = append(texts, "true")
		case i+1 < len(args):
			i++
			texts = append(texts, args[i])
		}
	}
	return texts
}

func (m *machine) flagText(name, short string, isBool bool) (v value, given bool) {
	texts := m.flagTexts(name, short, isBool)
	if len(texts) == 0 {
		return value{}, false
	}
	return argument(texts[len(texts)-1]), true
}

// mayHideFlags reports whether a word of the command line is unknown as a whole, and so may be any flag.
func (m *machine) mayHideFlags() bool {
	args := m.invocation.Args
	for i, word := range args {
		if strings.HasPrefix(word, "$") && (i == 0 || !strings.HasPrefix(args[i-1], "-") || strings.Contains(args[i-1], "=")) {
			return true
		}
	}
	return false
}

// positionals lists the words that are neither flags nor their values.
func (m *machine) positionals() []string {
	var words []string
	args := m.invocation.Args
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			words = append(words, args[i])
		} else if f := m.flags[strings.TrimLeft(args[i], "-")]; f != nil && f.kind != "Bool" {
			i++
		}
	}
	return words
}

// typedSetting converts the text of a flag or variable.
func (m *machine) typedSetting(kind string, v value) value {
	text, known := v.text()
	result := unknown
	switch {
	case !known, kind == "String":
		return v
	case kind == "Bool":
		truth, _ := strconv.ParseBool(text) // Libraries take anything else for false, or refuse to start.
		result = exactly(truth)
	case kind == "StringSlice" || kind == "StringArray":
		result = m.textSlice(strings.FieldsFunc(text, func(r rune) bool { return r == ',' }))
	case strings.HasSuffix(kind, "Slice") || strings.Contains(kind, "To") || kind == "":
		result = undecided
	default:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			result = exactly(n)
		}
	}
	return result.tracing(v)
}

// defineFlag gives a flag its value at once, as nothing reads a flag before it is parsed.
func (m *machine) defineFlag(kind string, name value, short string, fallback, target value) {
	text, known := name.text()
	f := &flag{kind: kind, short: short, value: fallback, targets: []value{target}}
	if texts := m.flagTexts(text, short, kind == "Bool"); len(texts) > 0 {
		if !strings.HasSuffix(kind, "Slice") && !strings.HasSuffix(kind, "Array") {
			texts = texts[len(texts)-1:]
		}
		f.value, f.given = m.typedSetting(kind, argument(strings.Join(texts, ","))), true
	} else if !known || m.mayHideFlags() {
		f.value = join(fallback, undecided)
	}
	m.storeInAny(each[*cell](target), f.value)
	if len(each[*cell](target)) == 0 {
		m.forget(target, true)
	}
	if earlier := m.flags[text]; earlier != nil {
		f.value, f.targets = join(earlier.value, f.value), append(earlier.targets, target)
	}
	m.flags[text] = f
}

func (flagSet) has(method string) bool { return flagDefinition.MatchString(method) }

func (flagSet) call(m *machine, s site) tuple {
	if parts := flagDefinition.FindStringSubmatch(s.name); parts != nil && len(s.args) >= 3 {
		return m.flagDefinition(s, parts[1], parts[2] != "", parts[3] != "")
	}
	name, known := s.arg(0).text()
	f := m.flags[name]
	switch {
	case s.name == "Args":
		return tuple{m.argumentList(m.positionals())}
	case s.name == "NArg":
		return tuple{exactly(int64(len(m.positionals())))}
	case s.name == "Arg":
		word, _ := m.index(m.argumentList(append(m.positionals(), "")), s.arg(0))
		return tuple{word}
	case s.name == "Func" || s.name == "BoolFunc":
		for _, text := range m.flagTexts(name, "", s.name == "BoolFunc") {
			m.call(s.last(), s.calling("", argument(text)))
		}
		return tuple{unknown}
	case s.name == "Set" && f != nil:
		return f.call(m, s)
	case s.name == "Set" && !known:
		m.unsettleFlags()
	case s.name == "Changed" && f != nil:
		return tuple{exactly(f.given)}
	case strings.HasPrefix(s.name, "Get") && f != nil:
		return tuple{f.value, exactly(null{})}
	case s.name == "Lookup":
		return tuple{m.flagObject(s.arg(0), f).opened()}
	case strings.HasPrefix(s.name, "Visit"):
		m.visitFlags(s)
		return tuple{unknown}
	}
	if s.name == "Parse" || s.name == "Set" || strings.HasPrefix(s.name, "Mark") {
		return tuple{unknown}
	}
	return tuple{undecided, unknown}
}

func (m *machine) flagDefinition(s site, kind string, hasTarget, hasShort bool) tuple {
	target, rest := exactly(m.newCell(unknown)), site{args: s.args}
	if hasTarget {
		target, rest.args = s.arg(0), s.from(1)
	}
	name, short, fallback := rest.arg(0), "", rest.arg(1)
	if hasShort {
		short, _ = rest.arg(1).text()
		fallback = rest.arg(2)
	}
	if kind != "" {
		m.defineFlag(kind, name, short, fallback, target)
		return tuple{target}
	}
	// Var takes a value with a Set method.
	text, known := name.text()
	texts := m.flagTexts(text, short, m.visibleMember(dynamicType(target), "IsBoolFlag").isMethod)
	isOurs := m.visibleMember(target.typ, "Set").isMethod || m.visibleMember(dynamicType(target), "Set").isMethod
	for _, given := range texts {
		if isOurs {
			m.invoke(target, s.calling("Set", argument(given)))
		}
	}
	if !known || len(texts) > 0 && !isOurs {
		m.forget(target, true)
		for _, wrapper := range each[*symbol](target) {
			m.forget(wrapper.arg(0), true)
		}
	}
	return tuple{unknown}
}

func (m *machine) commandLineCall(f *symbol, s site) (results tuple, handled bool) {
	switch {
	case s.name == "NewFlagSet", f.parent != nil && (s.name == "FlagSet" || s.name == "Flags" || s.name == "PersistentFlags"):
		results = tuple{exactly(flagSet{})}
	case isFlagPackage(f.pkg) && f.parent == nil:
		if results = (flagSet{}).call(m, s); s.name == "Parse" && strings.Contains(f.pkg, "namsral") {
			m.envOpen = true
			m.unsettleFlags()
		}
	case isURFave(f.pkg) && s.name == "NewApp":
		results = tuple{m.libraryObject(f.pkg, "App", nil)}
	case s.name == "BindLeaderElectionFlags":
		m.bindElectionFlags(s.arg(0))
		results = tuple{unknown}
	case strings.Contains(f.pkg, "kingpin") && f.parent != nil:
		results = m.kingpinFlag(f, s)
	case strings.Contains(f.pkg, "/kong") && (s.name == "Parse" || s.name == "New" || s.name == "Must"):
		m.decodeInto(s.arg(0), f, true)
		m.runTaggedCommand(s.arg(0), m.positionals(), s)
		results = tuple{undecided, unknown}
	case strings.Contains(f.pkg, "go-flags") || strings.Contains(f.pkg, "go-arg"):
		for _, arg := range s.args {
			m.decodeInto(arg, f, true)
		}
	case strings.Contains(f.pkg, "peterbourgon/ff") && s.name == "Parse", strings.Contains(s.name, "FlagsFromEnv"), strings.HasSuffix(f.pkg, "/envy"):
		m.envOpen = true
		m.unsettleFlags()
	case strings.Contains(f.pkg, "feature") && f.parent != nil:
		results = m.featureGate(s)
	}
	return results, results != nil
}

func (m *machine) bindElectionFlags(config value) {
	for _, binding := range [][3]string{
		{"Bool", "leader-elect", "LeaderElect"},
		{"String", "leader-elect-resource-lock", "ResourceLock"},
		{"String", "leader-elect-resource-name", "ResourceName"},
		{"String", "leader-elect-resource-namespace", "ResourceNamespace"},
	} {
		for _, c := range m.fieldCells(m.pointed(config), binding[2]) {
			m.defineFlag(binding[0], exactly(binding[1]), "", m.orIfUnset(c.value, undecided), exactly(c))
		}
	}
}
