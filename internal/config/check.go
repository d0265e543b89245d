package config

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/suggest"
)

type validator interface{ Validate() error }

// check walks a node beside the type that it will be decoded into, because the YAML library
// names neither the nearest known key nor the line of a bad value.
func check(node *yaml.Node, target reflect.Type, what string) *Error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	for target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	if isNull(node) || target.Kind() == reflect.Interface || target == reflect.TypeFor[yaml.Node]() {
		return nil
	}
	value := reflect.New(target).Interface()
	_, readsYAML := value.(yaml.Unmarshaler)
	_, readsText := value.(encoding.TextUnmarshaler)
	if !readsYAML || target.Kind() == reflect.Struct && node.Kind == yaml.MappingNode {
		if err := checkShape(node, target, what, readsText); err != nil {
			return err
		}
	}
	if err := node.Decode(value); err != nil {
		return errorAt(node, what+": "+fromYAML(err).Problem)
	}
	if self, ok := value.(validator); ok {
		if err := self.Validate(); err != nil {
			return errorAt(node, what+": "+err.Error())
		}
	}
	return nil
}

func checkShape(node *yaml.Node, target reflect.Type, what string, readsText bool) *Error {
	switch kind := target.Kind(); {
	case !readsText && (kind == reflect.Struct || kind == reflect.Map):
		if node.Kind != yaml.MappingNode {
			return errorAt(node, what+" must hold keys and values")
		}
		return checkEntries(node, target)
	case !readsText && kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return errorAt(node, what+" must be a list")
		}
		for _, item := range node.Content {
			if err := check(item, target.Elem(), what); err != nil {
				return err
			}
		}
	case node.Kind != yaml.ScalarNode:
		return errorAt(node, what+" must be a single value")
	}
	return nil
}

func checkEntries(mapping *yaml.Node, target reflect.Type) *Error {
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.ShortTag() == "!!merge" {
			if err := checkMerged(value, target); err != nil {
				return err
			}
			continue
		}
		var valueType reflect.Type
		if target.Kind() == reflect.Map {
			valueType = target.Elem()
			// A null would decode to the zero value, which for a severity is off.
			if isNull(value) && valueType.Kind() == reflect.Int {
				return errorAt(key, fmt.Sprintf("%q has no value", key.Value))
			}
		} else if valueType = KeysOf(target)[key.Value]; valueType == nil {
			return errorAt(key, suggest.Unknown("key", key.Value, slices.Sorted(maps.Keys(KeysOf(target)))).Error())
		}
		if err := check(value, valueType, fmt.Sprintf("%q", key.Value)); err != nil {
			return err
		}
	}
	return nil
}

// checkMerged checks the mappings behind a << key, which may each hold only some of the keys.
func checkMerged(node *yaml.Node, target reflect.Type) *Error {
	switch node.Kind {
	case yaml.AliasNode:
		return checkMerged(node.Alias, target)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			if err := checkMerged(item, target); err != nil {
				return err
			}
		}
		return nil
	}
	return checkEntries(node, target)
}

// KeysOf maps the keys that a struct takes in the file to their types.
func KeysOf(target reflect.Type) map[string]reflect.Type {
	keys := map[string]reflect.Type{}
	for field := range target.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case option == "inline":
			maps.Copy(keys, KeysOf(field.Type))
		case name != "" && name != "-":
			keys[name] = field.Type
		}
	}
	return keys
}
