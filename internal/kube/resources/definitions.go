package resources

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Definitions reads the CustomResourceDefinitions in the text of a YAML file in block style. It
// picks out the few lines that it needs, so it is quick on a huge schema and works on a Helm template.
func Definitions(text string) []Resource {
	if !strings.Contains(text, "CustomResourceDefinition") {
		return nil
	}
	var list []Resource
	var document definitionLines
	for line := range strings.Lines(text + "\n---") {
		if !strings.HasPrefix(line, "---") {
			document.add(strings.TrimRight(line, " \r\n"))
			continue
		}
		if resource, ok := document.resource(); ok {
			list = append(list, resource)
		}
		document = definitionLines{}
	}
	return list
}

// definitionLines collects the lines of one document that name a resource.
type definitionLines struct {
	kept           []byte
	isDefinition   bool
	inSpec, wanted bool
	specIndent     int
}

func (d *definitionLines) add(line string) {
	content := strings.TrimLeft(line, " ")
	if content == "" || content[0] == '#' || strings.HasPrefix(content, "{{") {
		return
	}
	indent := len(line) - len(content)
	name, value, _ := strings.Cut(content, ":")
	switch {
	case indent == 0:
		d.inSpec = name == "spec"
		d.isDefinition = d.isDefinition || name == "kind" && strings.Contains(value, "CustomResourceDefinition")
		return
	case !d.inSpec:
		return
	case d.specIndent == 0 || indent == d.specIndent:
		d.specIndent = indent
		d.wanted = name == "group" || name == "scope" || name == "names"
	}
	if d.wanted && !strings.Contains(content, "{{") {
		d.kept = append(append(d.kept, line...), '\n')
	}
}

func (d *definitionLines) resource() (resource Resource, ok bool) {
	var spec struct {
		Group, Scope string
		Names        struct {
			Kind, Plural, Singular string
			ShortNames             []string `yaml:"shortNames"`
		}
	}
	if !d.isDefinition || yaml.Unmarshal(d.kept, &spec) != nil {
		return Resource{}, false
	}
	names := spec.Names
	return Resource{
		Group: spec.Group, Kind: names.Kind, Plural: names.Plural, ShortNames: names.ShortNames,
		Singular: cmp.Or(names.Singular, strings.ToLower(names.Kind)), Namespaced: spec.Scope != "Cluster", Source: Defined,
	}, spec.Group != "" && names.Kind != "" && names.Plural != ""
}
