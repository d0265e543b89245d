package kubectl

import (
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

// printsOneObject matches an output template that reads fields which a list does not have.
var printsOneObject = regexp.MustCompile(`^(jsonpath|go-template)=\{+ *\.(data|spec|status)\b`)

// objects resolves what the command acts on: its files, or operands such as "deploy/a",
// "secret a b" and "pods,jobs".
func (c *command) objects(operands []source.Value) []object {
	if c.has("kustomize") {
		c.unresolved("builds a kustomization when it runs")
		return nil
	}
	if c.has("filename") {
		return c.fromFiles()
	}
	if len(operands) == 0 {
		return nil
	}
	var objects []object
	if strings.Contains(operands[0].Text, "/") {
		for _, operand := range operands {
			if word, name, ok := strings.Cut(operand.Text, "/"); ok {
				objects = append(objects, c.named(word, source.Partial(name))...)
			}
		}
		return objects
	}
	names := operands[1:]
	if len(names) == 0 || c.has("selector") || c.is("all") {
		names = source.Literals("")
	}
	if len(operands) == 1 && printsOneObject.MatchString(c.flag("output").Text) {
		names = []source.Value{source.Unknown()} // The name came from a value that users must supply.
	}
	for word := range strings.SplitSeq(operands[0].Pattern(), ",") {
		for _, name := range names {
			if name.Known && name.Text == "" && len(operands) > 1 && !c.has("selector") && !c.is("all") {
				name = source.Unknown() // An unset variable, which something unseen must supply.
			}
			objects = append(objects, c.named(word, name)...)
		}
	}
	return objects
}

// everything is what the category "all" holds on a plain cluster.
const everything = "pods replicationcontrollers services daemonsets deployments replicasets statefulsets horizontalpodautoscalers cronjobs jobs"

func (c *command) named(word string, name source.Value) []object {
	if word == "all" {
		var objects []object
		for member := range strings.FieldsSeq(everything) {
			objects = append(objects, c.named(member, name)...)
		}
		return objects
	}
	if word == "" || strings.Contains(word, source.Hole) {
		c.unresolved("takes its resource from a value that is known only when it runs")
		return nil
	}
	found := object{name: name, namespace: c.namespace}
	var known bool
	// A custom resource's own name goes before a short name of a built-in one.
	if found.resource, known = resources.Known().ByWord(word); !known || found.resource.Source != resources.Served || slices.Contains(found.resource.ShortNames, word) {
		found.resource, known = c.table().ByWord(word)
	}
	if known {
		found.groupInferred = found.resource.Source == resources.AddOn && !strings.Contains(word, ".")
		return []object{found}
	}
	kind, group, qualified := strings.Cut(strings.ToLower(word), ".")
	if !qualified {
		c.unresolved("names " + finding.Code(word) + ", which no known CustomResourceDefinition defines")
		return nil
	}
	found.resource = resources.Resource{Group: group, Plural: kind, Namespaced: true}
	if !strings.HasSuffix(kind, "s") || strings.HasSuffix(kind, "ss") {
		found.resource.Plural, found.guessed = resources.Pluralize(kind), true
	}
	return []object{found}
}

func (c *command) fromFiles() []object {
	var objects []object
	for _, file := range c.flags["filename"] {
		text, found := c.process.Stdin, file.Text == "-" || file.Text == "/dev/stdin"
		if !found && c.process.ReadFile != nil {
			text, found = c.process.ReadFile(file.Pattern())
		}
		declared := c.fromManifests(text.Text)
		if !found || len(declared) == 0 {
			c.unresolved("reads manifests that are known only when it runs")
		}
		objects = append(objects, declared...)
	}
	return objects
}

type manifest struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string
	Metadata   struct{ Name, Namespace string }
	Data       map[string]yaml.Node
	StringData map[string]yaml.Node `yaml:"stringData"`
	Items      []manifest
}

func (c *command) fromManifests(text string) []object {
	// A hole on a line of its own stands for lines that are not known.
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == source.Hole })
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	var objects []object
	for {
		var document manifest
		err := decoder.Decode(&document)
		if _, partly := errors.AsType[*yaml.TypeError](err); err != nil && !partly {
			if !errors.Is(err, io.EOF) && len(objects) > 0 {
				c.unresolved("reads a manifest that does not parse")
			}
			return objects
		}
		for _, item := range append(document.Items, document) {
			if item.Kind != "" && !strings.HasSuffix(item.Kind, "List") && !strings.Contains(item.Kind+item.APIVersion, source.Hole) {
				objects = append(objects, c.fromManifest(item))
			}
		}
	}
}

func (c *command) fromManifest(m manifest) object {
	resource, known := resources.Known().ByKind(resources.GroupOf(m.APIVersion), m.Kind)
	if !known {
		resource, known = c.table().ByKind(resources.GroupOf(m.APIVersion), m.Kind)
	}
	found := object{resource: resource, guessed: !known, name: source.Unknown(), namespace: c.namespace}
	if m.Metadata.Name != "" {
		found.name = c.traced(m.Metadata.Name)
	}
	if m.Metadata.Namespace != "" {
		found.namespace = c.traced(m.Metadata.Namespace)
	}
	if m.Kind == "Secret" || m.Kind == "ConfigMap" {
		found.keys = c.dataKeys(m)
	}
	return found
}

func (c *command) dataKeys(m manifest) (keys []source.Value) {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(m.Data)), slices.Sorted(maps.Keys(m.StringData))) {
		keys = append(keys, c.traced(key).Settled())
	}
	return keys
}

// traced recovers the variable that a piece of a longer text came from, if only one holds it.
func (c *command) traced(text string) source.Value {
	value := source.Partial(text)
	for _, candidate := range c.process.Env {
		if value.Known && candidate.Known && candidate.Text == text && candidate.Env != "" && candidate.Env != value.Env {
			if value.Env != "" {
				return source.Literal(text)
			}
			value.Env = candidate.Env
		}
	}
	return value
}

// print sets the output to the objects' names or manifests, for a command further down a pipe.
func (c *command) print(objects []object) {
	var text strings.Builder
	for _, o := range objects {
		o = o.anyOne()
		switch c.flag("output").Text {
		case "name":
			text.WriteString(strings.TrimSuffix(o.resource.Plural+"."+o.resource.Group, ".") + "/" + o.name.Pattern() + "\n")
		case "yaml", "json":
			// The version is never looked at, and the holes say that this is not the real text.
			text.WriteString("---\napiVersion: " + strings.TrimPrefix(o.resource.Group+"/v1", "/") + "\nkind: " + o.resource.Kind +
				"\nmetadata:\n  name: \"" + o.name.Pattern() + "\"\n  namespace: \"" + o.namespace.Pattern() + "\"\ndata:\n")
			for _, key := range o.keys {
				text.WriteString("  \"" + key.Pattern() + "\": " + source.Hole + "\n")
			}
			text.WriteString("#" + source.Hole + "\n")
		}
	}
	// What get prints may be empty, so it must never look known.
	if text.Len() > 0 && (c.action != "get" || c.flag("output").Text != "name" || strings.Contains(text.String(), source.Hole)) {
		c.output = source.Partial(text.String())
	}
}
