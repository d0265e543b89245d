package secretwiring

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/podenv"
	"crosscheck/internal/source"
)

// term is one side's word for the name, the namespace or a key. Its text is empty when unknown.
type term struct {
	text string
	// field is where a manifest says it; without one, line is where the source does.
	field kube.Field
	line  finding.Position
	// variable is the one that carries it to the program.
	variable string
	// needle finds the line when the field is a text of many lines.
	needle string
}

func termOf(field kube.Field) term { return term{text: field.Text(), field: field} }

func texts(terms []term) []string {
	var all []string
	for _, t := range terms {
		if !slices.Contains(all, t.text) {
			all = append(all, t.text)
		}
	}
	return all
}

// writer is a container that puts a Secret into the cluster as it runs.
type writer struct {
	container       *kube.Container
	name, namespace term
	keys            []term
	// keysOpen is true when it may write keys that are not listed.
	keysOpen bool
	// calls is empty for a writer that is known from its variables alone.
	calls []source.Call
}

// certainty is the highest severity that a claim about what the writer does can bear.
func (w *writer) certainty() finding.Severity {
	certainty := finding.Warning
	for _, call := range w.calls {
		certainty = max(certainty, call.Confidence)
	}
	return certainty
}

func (w *writer) writes(r *reader) bool {
	return w.name.text == r.Name.Text() && (w.namespace.text == "" || w.namespace.text == r.Workload.Namespace)
}

var writeVerbs = []string{"create", "update", "patch"}

func (s *scene) writersOf(container *kube.Container) []*writer {
	program := s.program(container)
	writers, unnamed := writersInSource(container, program)
	if program.Covered() && !unnamed && len(program.Unresolved) == 0 {
		return writers
	}
	for _, guess := range writersInEnv(container) {
		known := slices.ContainsFunc(writers, func(w *writer) bool { return w.name.text == guess.name.text })
		if !known && s.looksLikeWriter(guess) {
			writers = append(writers, guess)
		}
	}
	return writers
}

// writersInSource returns a writer for each Secret that the program writes by a known name, and
// whether it writes others too.
func writersInSource(container *kube.Container, program *source.Program) (writers []*writer, unnamed bool) {
	for _, call := range program.Calls {
		if call.Group != "" || call.Resource != "secrets" || !slices.Contains(writeVerbs, call.Verb) {
			continue
		}
		name, namespace := callTerm(container, call, call.Name), callTerm(container, call, call.Namespace)
		if name.text == "" {
			unnamed = true
			continue
		}
		i := slices.IndexFunc(writers, func(w *writer) bool { return w.name.text == name.text && w.namespace.text == namespace.text })
		if i < 0 {
			i, writers = len(writers), append(writers, &writer{container: container, name: name, namespace: namespace})
		}
		w := writers[i]
		w.calls = append(w.calls, call)
		for _, value := range call.Keys {
			if key := callTerm(container, call, value); key.text != "" {
				w.keys = append(w.keys, key)
			} else {
				w.keysOpen = true
			}
		}
	}
	for _, w := range writers {
		w.keysOpen = w.keysOpen || len(w.keys) == 0
	}
	return writers, unnamed
}

func callTerm(container *kube.Container, call source.Call, value source.Value) term {
	if !value.Known || kube.IsPlaceholder(value.Text) {
		return term{}
	}
	t := term{text: value.Text, line: call.Position}
	if entry, set := podenv.Find(container.Env, value.Env); set && value.Env != "" {
		t.field, t.variable = valueField(entry), entry.Name
	}
	return t
}

func valueField(entry kube.EnvVar) kube.Field {
	if value := entry.Field.Get("value"); value.Exists() {
		return value
	}
	return entry.Field
}

var (
	objectName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)
	// keyName takes words only, since X_SECRET_KEY may as well hold the secret itself.
	keyName = regexp.MustCompile(`^\.?[A-Za-z]{1,20}\d{0,2}([-_.][A-Za-z]{1,20}\d{0,2}){0,5}$`)
)

// writersInEnv reads X_SECRET_NAME, with X_SECRET_NAMESPACE and X_SECRET_KEY, as the address of a Secret.
func writersInEnv(container *kube.Container) []*writer {
	variable := func(shape *regexp.Regexp, names ...string) term {
		for _, name := range names {
			entry, set := podenv.Find(container.Env, name)
			text := entry.Value
			if entry.ValueFrom.Get("fieldRef", "fieldPath").Text() == "metadata.namespace" {
				text = container.Workload.Namespace
			}
			if set && shape.MatchString(text) && !kube.IsPlaceholder(text) {
				return term{text: text, field: valueField(entry), variable: name}
			}
		}
		return term{}
	}
	var writers []*writer
	for _, entry := range container.Env {
		stem, found := strings.CutSuffix(entry.Name, "SECRET_NAME")
		if name := variable(objectName, entry.Name); found && name.text != "" {
			w := &writer{container: container, name: name, keysOpen: true}
			w.namespace = variable(objectName, stem+"SECRET_NAMESPACE", stem+"SECRET_NS")
			if key := variable(keyName, stem+"SECRET_KEY_NAME", stem+"SECRET_KEY"); key.text != "" {
				w.keys, w.keysOpen = []term{key}, false
			}
			writers = append(writers, w)
		}
	}
	return writers
}

// looksLikeWriter tells a container that writes the Secret it is told about from one that fetches it.
func (s *scene) looksLikeWriter(w *writer) bool {
	if store := s.produced.Find("Secret", w.home(), w.name.text); store != nil && len(store.Keys) > 0 {
		return false
	}
	access := s.access(w)
	mayWrite := slices.ContainsFunc(writeVerbs, func(verb string) bool {
		request := w.request(s.policy(), verb)
		request.AnyName, request.AnyNamespace = true, true
		return access.Allows(request)
	})
	return mayWrite || s.pinFor(w, nil) != nil || len(s.formerRights()[w.id()]) > 0
}
