package guide

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/config"
)

func TestTheStarterSetsNothingUntilItIsUncommented(t *testing.T) {
	parsed, err := config.Parse(config.File{Text: Starter()})
	if err != nil || !reflect.DeepEqual(parsed, &config.Config{}) {
		t.Errorf("the starter reads as %+v, %v", parsed, err)
	}
	uncommented := strings.ReplaceAll("\n"+strings.TrimPrefix(Starter(), preamble), "\n# ", "\n")
	if parsed, err = config.Parse(config.File{Text: uncommented}); err != nil || parsed.Mode != config.Advisory {
		t.Errorf("uncommented, it reads as %+v, %v", parsed, err)
	}
}

func TestTheExampleExplainsEveryKey(t *testing.T) {
	root := schemaOf(reflect.TypeFor[config.Config]())
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(example), &document); err != nil {
		t.Fatal(err)
	}
	describe(root, document.Content[0])
	for key, property := range root.Properties {
		if property.Description == "" {
			t.Errorf("add %q to example.yml, with a comment above it", key)
		}
	}
}

func TestEveryTypeWithFixedValuesListsThem(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(target reflect.Type) {
		switch target.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(target.Elem())
		case reflect.Struct:
			for _, field := range config.KeysOf(target) {
				visit(field)
			}
		case reflect.String:
			value, ok := reflect.Zero(target).Interface().(interface{ Validate() error })
			if !ok || value.Validate() == nil {
				return
			}
			var listed []string
			for _, choice := range choices[target] {
				listed = append(listed, reflect.ValueOf(choice).String())
			}
			if _, allowed, fixed := strings.Cut(value.Validate().Error(), "is not one of "); fixed && allowed != strings.Join(listed, ", ") {
				t.Errorf("choices has %v for %s, which takes %s", listed, target, allowed)
			}
		}
	}
	visit(reflect.TypeFor[config.Config]())
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	text, err := Schema([]string{"follow-up-link", "merge-hotspot"})
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:schema", document); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("urn:schema")
	for file, valid := range map[string]bool{
		example:                       true,
		"":                            true,
		"rules:\nignore:\nwaivers:":   true,
		"rules: {merge-hotspot: off}": true,
		"sources: [{image: a, repository: b/c, ref: 1.2}]": true,
		"rule: {}":                        false,
		"rules: {merge-hotspot: fatal}":   false,
		"mode: quiet":                     false,
		"ignore: vendor":                  false,
		"waivers: {forbid-own: perhaps}":  false,
		"charts: [{path: a, value: [b]}]": false,
		"signoffs: {a: {path: [b]}}":      false,
	} {
		var value any
		if err := yaml.Unmarshal([]byte(file), &value); err != nil {
			t.Fatal(err)
		}
		_, parseErr := config.Parse(config.File{Text: file})
		if schemaErr := compiled.Validate(value); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%.60q: the schema says %v, and the parser %v", file, schemaErr, parseErr)
		}
	}
}

func TestWriteStarterNeverOverwrites(t *testing.T) {
	for _, name := range config.FileNames {
		dir := t.TempDir()
		path, err := WriteStarter(dir)
		if text, _ := os.ReadFile(path); err != nil || string(text) != Starter() {
			t.Fatalf("wrote %q, %v", text, err)
		}
		if err := os.Rename(path, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		if _, err := WriteStarter(dir); err == nil || !strings.Contains(err.Error(), name+" exists") {
			t.Errorf("beside %s: %v", name, err)
		}
	}
}
