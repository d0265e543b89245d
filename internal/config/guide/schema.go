package guide

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
)

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []any              `json:"enum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Others      any                `json:"additionalProperties,omitempty"` // false, or a *schema
}

// choices holds the values of each type that takes only a few.
var choices = map[reflect.Type][]any{
	reflect.TypeFor[finding.Severity]():    {finding.Error, finding.Warning, finding.Notice, finding.Off},
	reflect.TypeFor[config.Mode]():         {config.Enforcing, config.Advisory},
	reflect.TypeFor[config.Undetermined](): {config.Block, config.Allow},
	reflect.TypeFor[config.Expectation]():  {config.ExpectViolation, config.ExpectNoMatch, config.ExpectError, config.ExpectPass},
}

// Schema describes the shape of the file. Only crosscheck itself checks patterns, paths and expressions.
func Schema(ruleIDs []string) ([]byte, error) {
	root := schemaOf(reflect.TypeFor[config.Config]())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", config.FileNames[0]
	rules := root.Properties["rules"]
	rules.Properties = map[string]*schema{}
	for _, id := range ruleIDs {
		rules.Properties[id] = rules.Others.(*schema)
	}
	rules.Others = false

	var document yaml.Node
	if err := yaml.Unmarshal([]byte(example), &document); err != nil {
		return nil, err
	}
	describe(root, document.Content[0])
	text, err := json.MarshalIndent(root, "", "  ")
	return append(text, '\n'), err
}

// schemaOf allows null wherever a key with everything below it commented out would be.
func schemaOf(t reflect.Type) *schema {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if values, ok := choices[t]; ok {
		return &schema{Enum: values}
	}
	kind := t.Kind()
	switch reflect.New(t).Interface().(type) {
	case yaml.Unmarshaler, encoding.TextUnmarshaler:
		kind = reflect.String
	}
	switch kind {
	case reflect.Struct:
		return &schema{Type: []string{"object", "null"}, Properties: propertiesOf(t), Others: false}
	case reflect.Map:
		return &schema{Type: []string{"object", "null"}, Others: schemaOf(t.Elem())}
	case reflect.Slice:
		return &schema{Type: []string{"array", "null"}, Items: schemaOf(t.Elem())}
	case reflect.String: // YAML reads "ref: 1.2" as a number, and crosscheck as text
		return &schema{Type: []string{"string", "number", "boolean"}}
	case reflect.Bool:
		return &schema{Type: []string{"boolean"}}
	case reflect.Int:
		return &schema{Type: []string{"integer"}}
	}
	return &schema{}
}

func propertiesOf(t reflect.Type) map[string]*schema {
	properties := map[string]*schema{}
	for name, field := range config.KeysOf(t) {
		properties[name] = schemaOf(field)
	}
	return properties
}

// describe takes each key's description from the comment above it.
func describe(target *schema, mapping *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if property := target.Properties[key.Value]; property != nil && key.HeadComment != "" {
			property.Description = strings.ReplaceAll(strings.TrimPrefix(key.HeadComment, "# "), "\n# ", " ")
			describe(property, mapping.Content[i+1])
		}
	}
}
