package envwiring

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/naming"
	"crosscheck/internal/survey"
)

var (
	entryKeys  = []string{"name", "value", "valueFrom"}
	sourceKeys = []string{"configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"}
)

// entryFaults checks the shape of the env list and of each entry.
func (j *judge) entryFaults(container *kube.Container) []survey.Fault {
	malformed := func(name string, at kube.Field, severity finding.Severity, problem, advice string) survey.Fault {
		return containerFault(container, Facts{Check: "malformed", Name: name}, severity, func() finding.Finding {
			return finding.Finding{
				Position: at.Position(),
				Title:    fmt.Sprintf("the `env` of %s is malformed", finding.Code(container.Name)),
				Message:  problem, Fix: &finding.Fix{Advice: advice},
			}
		})
	}
	env := container.Field.Get("env")
	for name := range env.Entries() {
		if kube.IsPlaceholder(name) || strings.HasPrefix(name, "$") {
			return nil
		}
		return []survey.Fault{malformed(name, env, finding.Error,
			"`env` is a mapping, but Kubernetes takes a list and will reject the object.", "Write each variable as `- name:` with its `value:`.")}
	}
	var faults []survey.Fault
	for _, entry := range container.Env {
		if kube.IsPlaceholder(entry.Name) || kube.IsPlaceholder(entry.Field.Text()) || isMadeUp(entry, container.Workload.Rendering) {
			continue
		}
		if severity, problem, advice := malformation(entry); problem != "" {
			name, _, _ := strings.Cut(entry.Name, "=") // the rest is a value, and may be a secret
			faults = append(faults, malformed(name, entry.Field, severity, problem, advice))
		} else if kind := nonString(entry.Field.Get("value"), container.Workload.Rendering.Route.Packaging); kind != "" && !j.guessed(entry, container.Workload.Rendering) {
			faults = append(faults, j.nonStringFault(container, entry, kind))
		}
	}
	return faults
}

// isMadeUp recognises an item that the renderer put into a list of values, with only the fields that the templates test.
func isMadeUp(entry kube.EnvVar, rendering *kube.Rendering) bool {
	if entry.Name != "" {
		return false
	}
	overrides := rendering.Configuration.String()
	for key := range entry.Field.Entries() {
		if strings.Contains(overrides, "[0]."+key) {
			return true
		}
	}
	return false
}

func malformation(entry kube.EnvVar) (severity finding.Severity, problem, advice string) {
	name := finding.Code(entry.Name)
	switch {
	case !entry.Field.Exists():
		return finding.Off, "", ""
	case entry.Field.Node.Kind != yaml.MappingNode || entry.Field.Get("name").Node == nil && entry.Field.Get("$patch").Node == nil:
		return finding.Error, "An entry has no `name`, so Kubernetes will reject the object.", "Write it as `- name:` with its `value:` below, and no second dash."
	case strings.Contains(entry.Name, "="):
		before, _, _ := strings.Cut(entry.Name, "=")
		return finding.Error, "The name that starts with " + finding.Code(before) + " holds `=`, so Kubernetes will reject the object.", "Put the value under `value:`."
	case strings.ContainsAny(entry.Name, " \t\n:,"):
		return finding.Warning, name + " holds a space or punctuation, so no program will find it under the name intended.", "Remove the stray characters."
	case entry.Value != "" && entry.ValueFrom.Exists():
		return finding.Error, name + " has both a `value` and a `valueFrom`, so Kubernetes will reject the object.", "Keep one. In a patch, set the other to `null`."
	}
	if severity, problem, advice = strayKey(name, entry.Field, entryKeys); problem != "" {
		return severity, problem, advice
	}
	return strayKey(name, entry.ValueFrom, sourceKeys)
}

// strayKey finds a key that is misspelt, repeated, or a level too high.
func strayKey(name string, mapping kube.Field, known []string) (severity finding.Severity, problem, advice string) {
	var seen []string
	for key := range mapping.Entries() {
		switch {
		case slices.Contains(seen, key):
			return finding.Warning, fmt.Sprintf("The entry for %s has %s twice, and the first is lost.", name, finding.Code(key)), "Start each variable with a dash of its own."
		case !slices.Contains(known, key) && !strings.HasPrefix(key, "$") && !kube.IsPlaceholder(key):
			advice = "Indent it under the field that it belongs to."
			if meant, near := naming.Closest(key, known); near {
				advice = "Write " + finding.Code(meant) + "."
			}
			return finding.Error, fmt.Sprintf("The entry for %s has %s in the wrong place. %s", name, finding.Code(key), unknownField), advice
		}
		seen = append(seen, key)
	}
	return finding.Off, "", ""
}

// Helm and kubectl read YAML 1.1, where these words are booleans too. Kustomize quotes them.
var oldBooleans = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

// nonString names the type of a value that is not a string, and is empty for one that is.
func nonString(value kube.Field, packaging kube.Packaging) string {
	if !value.Exists() {
		return ""
	}
	switch value.Node.ShortTag() {
	case "!!int", "!!float":
		return "a number"
	case "!!bool":
		return "a boolean"
	case "!!map":
		return "a mapping"
	case "!!seq":
		return "a list"
	}
	if value.Node.Style == 0 && packaging != kube.Kustomize && slices.Contains(oldBooleans, value.Text()) {
		return "a boolean"
	}
	return ""
}

// guessed reports whether the entry's value is one that the renderer chose in order to switch the
// entry on, for a setting whose type the chart does not show.
func (j *judge) guessed(entry kube.EnvVar, rendering *kube.Rendering) bool {
	for _, pair := range rendering.Configuration.Set {
		setting, chosen, _ := strings.Cut(pair, "=")
		if chosen != entry.Value || !slices.Contains(entry.Field.Guards(), setting) {
			continue
		}
		line := entry.Field.Get("value").Position()
		template, _ := j.tree.ReadText(line.Path)
		defaults, _ := j.tree.ReadText(path.Join(rendering.Route.Dir, "values.yaml"))
		lines := strings.Split(template, "\n")
		if line.Line > 0 && line.Line <= len(lines) && !strings.Contains(lines[line.Line-1], "{{") {
			return false // the template spells it out
		}
		values := kube.Field{Node: new(manifest.Reader).Parse(defaults).Node}
		if nonString(values.Get(strings.Split(setting, ".")...), kube.Helm) == "" {
			return true
		}
	}
	return false
}

func (j *judge) nonStringFault(container *kube.Container, entry kube.EnvVar, kind string) survey.Fault {
	value, severity := entry.Field.Get("value"), finding.Error
	if value.Node.Kind != yaml.ScalarNode {
		severity = finding.Warning // a template for another tool, or a value that users replace, looks the same
	}
	return containerFault(container, Facts{Check: "not-a-string", Name: entry.Name}, severity, func() finding.Finding {
		name := finding.Code(entry.Name)
		fix := &finding.Fix{Advice: "Quote the value; in a template, pipe it through `quote`."}
		if !sensitive(entry.Name) {
			fix = survey.Rewrite(j.tree, value, fix.Advice, quoted)
		}
		return finding.Finding{
			Position: value.Position(),
			Title:    fmt.Sprintf("the value of %s is %s, not a string", name, kind),
			Message: fmt.Sprintf("Container %s gets %s as %s. Kubernetes takes only strings there, and will reject %s %s when it is applied.",
				finding.Code(container.Name), name, kind, container.Workload.Kind, finding.Code(container.Workload.Name)),
			Fix: fix,
		}
	})
}

// sensitive reports whether the variable's value must not be repeated in an edit.
func sensitive(name string) bool {
	return slices.ContainsFunc(naming.Words(name), func(word string) bool {
		return slices.Contains([]string{"key", "pass", "passwd", "password", "pin", "pwd", "secret", "token"}, word)
	})
}

var (
	bareValue   = regexp.MustCompile(`^([\s-]*value: +)([-+.\w]+)(\s*(?:#.*)?)$`)
	actionValue = regexp.MustCompile(`^([\s-]*value: +\{\{-? *[^{}]*[^{} -])( *-?\}\}\s*)$`)
)

func quoted(line string) string {
	return actionValue.ReplaceAllString(bareValue.ReplaceAllString(line, `$1"$2"$3`), "$1 | quote$2")
}
