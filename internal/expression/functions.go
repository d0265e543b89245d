package expression

import (
	"path"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/traits"

	"crosscheck/internal/kube"
)

// functions are the short ways to pick from Kubernetes objects.
func functions() []cel.EnvOption {
	return []cel.EnvOption{
		cel.Function("ofKind", cel.MemberOverload("list_of_kind", []*cel.Type{List, Text}, List, cel.BinaryBinding(ofKind))),
		cel.Function("named", cel.MemberOverload("list_named", []*cel.Type{List, Text}, Any, cel.BinaryBinding(named))),
		cel.Function("containers", cel.MemberOverload("any_containers", []*cel.Type{Any}, List, cel.UnaryBinding(containers))),
	}
}

// fieldOf looks into a value without counting as a read.
func fieldOf(value Value) kube.Field {
	if object, isMapping := value.(*mapping); isMapping {
		return object.place.Field
	}
	return kube.Field{}
}

func ofKind(list, kind Value) Value {
	return ListOf(slices.DeleteFunc(itemsOf(list.(traits.Lister)), func(item Value) bool {
		return fieldOf(item).Get("kind").Text() != string(kind.(types.String))
	}))
}

// named fails unless exactly one item fits, so that a rename cannot go unnoticed.
func named(list, glob Value) Value {
	pattern := string(glob.(types.String))
	if _, err := path.Match(pattern, ""); err != nil {
		return types.NewErr("named(%q): %v", pattern, err)
	}
	fitting := slices.DeleteFunc(itemsOf(list.(traits.Lister)), func(item Value) bool {
		name := fieldOf(item).Get("metadata", "name")
		if !name.Exists() {
			name = fieldOf(item).Get("name")
		}
		fits, _ := path.Match(pattern, name.Text())
		return !fits || !name.Exists()
	})
	if len(fitting) != 1 {
		return types.NewErr("named(%q) matches %d items, not one", pattern, len(fitting))
	}
	return fitting[0]
}

func containers(objects Value) Value {
	all := []Value{objects}
	if list, isList := objects.(traits.Lister); isList {
		all = itemsOf(list)
	}
	var found []Value
	for _, object := range all {
		pod := kube.PodSpecPath(fieldOf(object).Get("kind").Text())
		if pod == nil {
			continue
		}
		for _, key := range []string{"initContainers", "containers"} {
			if list, isList := follow(object, append(slices.Clone(pod), key)).(traits.Lister); isList {
				found = append(found, itemsOf(list)...)
			}
		}
	}
	return ListOf(found)
}

func follow(value Value, keys []string) Value {
	for _, key := range keys {
		object, isMapping := value.(*mapping)
		if !isMapping {
			return nil
		}
		value, _ = object.Find(types.String(key))
	}
	return value
}
