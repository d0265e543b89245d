package golang

import (
	"cmp"
	"go/token"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/source"
)

// environment holds the variables that the program has read.
type environment struct {
	reads map[readKey]*envRead
	// consulted names every variable whose value the analysis depends on.
	consulted map[string]bool
	envOpen   bool
}

type readKey struct {
	pos    token.Pos
	name   string
	prefix bool
}

type envRead struct {
	source.EnvRead
	unset bool
	// tested is true when a condition looks at the variable, and guarded when one arm of it fails.
	tested, guarded bool
}

func (r *envRead) isUnset() bool { return r.unset }

func unsetAmong(reads []*envRead) []*envRead {
	return slices.DeleteFunc(slices.Clone(reads), func(r *envRead) bool { return !r.unset })
}

// peekEnv looks a variable up without counting that as a read.
func (m *machine) peekEnv(name string) (v, isSet value) {
	m.consulted[name] = true
	switch given, found := m.invocation.Env[name]; {
	case given.Known:
		return exactly(given.Text), yes
	case found:
		return undecided, yes
	case name == "KUBERNETES_SERVICE_HOST", name == "KUBERNETES_SERVICE_PORT", name == "HOSTNAME", name == "HOME", name == "PATH":
		return value{atoms: []atom{textStart("")}}, yes // Every container has them.
	case m.invocation.EnvOpen:
		return undecided, undecided
	}
	return exactly(""), no
}

func (m *machine) noteRead(pos token.Pos, name string, prefix bool) *envRead {
	key := readKey{pos, name, prefix}
	if m.reads[key] == nil {
		m.reads[key] = &envRead{EnvRead: source.EnvRead{Position: m.position(pos), Name: name, Prefix: prefix}}
	}
	return m.reads[key]
}

// readEnv reads one variable.
func (m *machine) readEnv(pos token.Pos, name string) (read *envRead, v, isSet value) {
	read = m.noteRead(pos, name, false)
	v, isSet = m.peekEnv(name)
	read.unset = isSet.is(false)
	v.origin = &origin{reads: []*envRead{read}}
	isSet.origin = v.origin
	return read, v, isSet
}

// readPrefix notes that any variable with the prefix may be read.
func (m *machine) readPrefix(pos token.Pos, prefix string) {
	if prefix == "" {
		m.envOpen = true
	} else {
		m.noteRead(pos, prefix, true)
	}
}

// getenv reads whichever variables name may stand for.
func (m *machine) getenv(pos token.Pos, name value) (v, isSet value) {
	for _, text := range each[string](name) {
		if text != "" {
			_, one, oneIsSet := m.readEnv(m.namedAt(pos, text), text)
			v, isSet = join(v, one), join(isSet, oneIsSet)
		}
	}
	if name.open {
		m.readPrefix(pos, knownPrefix(name))
		return undecided, undecided
	}
	return v, isSet
}

// namedAt is the call that gave a variable's name to the wrappers around a read.
func (m *machine) namedAt(pos token.Pos, name string) token.Pos {
	for f := m.frame; f != nil && f.site.pos.IsValid(); f = f.caller {
		if !slices.ContainsFunc(f.site.args, func(arg value) bool {
			text, _ := arg.text()
			return len(text) > 1 && strings.HasSuffix(name, text)
		}) {
			break
		}
		pos = f.site.pos
	}
	return pos
}

var variableName = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)

func (m *machine) environmentCall(f *symbol, s site) (results tuple, handled bool) {
	switch standard := f.pkg == "os" || f.pkg == "syscall"; {
	case standard && (s.name == "Getenv" || s.name == "LookupEnv"):
		v, isSet := m.getenv(s.pos, s.arg(0))
		return tuple{v, isSet}, true
	case standard && s.name == "ExpandEnv":
		return tuple{m.expandEnv(s)}, true
	case standard && (s.name == "Environ" || s.name == "Exec"), f.pkg == "os/exec" && strings.HasPrefix(s.name, "Command"):
		m.envOpen = true
	case standard:
	case strings.Contains(f.pkg, "koanf") && strings.Contains(f.pkg, "/env"):
		m.readPrefix(s.pos, cmp.Or(knownPrefix(s.arg(0)), knownPrefix(m.option(s.arg(1), "Prefix", unknown))))
	case dialectOf(f.pkg).isEnvLibrary:
		return m.taggedCall(f, s)
	case strings.Contains(s.name, "Env") && !strings.HasPrefix(s.name, "Set") || strings.HasSuffix(f.pkg, "/env"):
		return m.envHelper(f, s)
	}
	return nil, false
}

// envHelper evaluates a library's own wrapper, such as env.GetString("NAME", "default").
func (m *machine) envHelper(f *symbol, s site) (results tuple, handled bool) {
	name, _ := s.arg(0).text()
	if !variableName.MatchString(name) || f.parent != nil || strings.Contains(f.pkg, "viper") || strings.Contains(f.pkg, "urfave") {
		return nil, false
	}
	read, v, isSet := m.readEnv(m.namedAt(s.pos, name), name)
	read.Defaulted = len(s.args) == 2
	switch {
	case f.pkg != "k8s.io/utils/env":
		v = undecided.tracing(v)
	case isSet.is(false):
		v = s.arg(1).tracing(v)
	default:
		v = m.typedSetting(strings.TrimPrefix(s.name, "Get"), v)
	}
	return tuple{v, unknown}, true
}

func (m *machine) expandEnv(s site) value {
	text, known := s.arg(0).text()
	if m.envOpen = m.envOpen || !known; !known {
		return undecided
	}
	expanded := os.Expand(text, func(name string) string {
		_, v, _ := m.readEnv(s.pos, name)
		part, partKnown := v.text()
		known = known && partKnown
		return part
	})
	if !known {
		return undecided
	}
	return exactly(expanded)
}

func noteTested(reads []*envRead, fails bool) {
	for _, read := range reads {
		read.tested, read.guarded = true, read.guarded || fails
	}
}

// failFor notes that the present code fails because variables are not set.
func (m *machine) failFor(unset []*envRead, ends failure) {
	if m.path.maybe {
		return
	}
	for _, read := range unset {
		switch read.guarded = read.guarded || ends != noFailure; ends {
		case endsProgram:
			read.Required = true
		case returnsError:
			m.frame.lacks = append(m.frame.lacks, read)
		case noFailure:
		}
	}
}

// requireFor notes that the program, or a task, ends with these errors.
func (m *machine) requireFor(errors []value) {
	for _, err := range errors {
		m.failFor(err.trace().lacks, endsProgram)
	}
}

func (m *machine) envReads() []source.EnvRead {
	var reads []source.EnvRead
	for read := range maps.Values(m.reads) {
		read.Defaulted = !read.Required && (read.Defaulted || read.tested && !read.guarded)
		reads = append(reads, read.EnvRead)
	}
	slices.SortFunc(reads, func(a, b source.EnvRead) int {
		return cmp.Or(comparePositions(a.Position, b.Position), strings.Compare(a.Name, b.Name), rank(a)-rank(b))
	})
	return slices.Compact(reads)
}

// rank orders the reads of one name on one line.
func rank(read source.EnvRead) int {
	return slices.Index([]bool{read.Required, read.Prefix, read.Defaulted, true}, true)
}
