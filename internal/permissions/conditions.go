package permissions

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
)

// InnerGuards lists the values that decide, within its role, whether a rule is rendered with a
// verb and a resource. The innermost comes last.
func InnerGuards(role *rbac.Role, rule *rbac.Rule, verb, resource string) []string {
	guards := slices.Clone(rule.Field.Guards())
	for _, item := range slices.Concat(rule.Field.Get("resources").Items(), rule.Field.Get("verbs").Items()) {
		if item.Text() == verb || item.Text() == resource {
			guards = append(guards, item.Guards()...)
		}
	}
	outer := role.Root().Guards()
	return slices.DeleteFunc(guards, func(guard string) bool { return slices.Contains(outer, guard) })
}

// SameConditions reports whether two configurations agree on the values at some paths.
func SameConditions(guards []string, a, b kube.Configuration) bool {
	return !slices.ContainsFunc(guards, func(guard string) bool {
		return !slices.Equal(a.ValuesFiles, b.ValuesFiles) || !slices.Equal(SettingsAt(a, guard), SettingsAt(b, guard))
	})
}

// SettingsAt lists what a configuration sets at, above or below a values path.
func SettingsAt(configuration kube.Configuration, path string) []string {
	below := func(inner, outer string) bool {
		rest, ok := strings.CutPrefix(inner, outer)
		return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	settings := slices.DeleteFunc(slices.Concat(configuration.Set, configuration.SetString), func(pair string) bool {
		set, _, _ := strings.Cut(pair, "=")
		return !below(set, path) && !below(path, set)
	})
	slices.Sort(settings)
	return settings
}

// Overlay lays values over a configuration.
func Overlay(configuration, values kube.Configuration) kube.Configuration {
	overridden := func(pair string) bool {
		path, _, _ := strings.Cut(pair, "=")
		return len(SettingsAt(values, path)) > 0
	}
	return kube.Configuration{
		ValuesFiles: slices.Concat(configuration.ValuesFiles, values.ValuesFiles),
		Set:         append(slices.DeleteFunc(slices.Clone(configuration.Set), overridden), values.Set...),
		SetString:   append(slices.DeleteFunc(slices.Clone(configuration.SetString), overridden), values.SetString...),
	}
}

// SwitchedOff renders a chart again with each of some values set to false. The automatic
// configurations seek what a value adds, and so leave out those that only take something away.
func SwitchedOff(ctx context.Context, rendering *kube.Rendering, guards []string) []*kube.Rendering {
	const most = 8
	if rendering.Vary == nil {
		return nil
	}
	guards = slices.Compact(slices.Sorted(slices.Values(guards)))
	var renderings []*kube.Rendering
	for _, guard := range guards[:min(len(guards), most)] {
		if varied := rendering.Vary(ctx, Overlay(rendering.Configuration, kube.Configuration{Set: []string{guard + "=false"}})); varied != nil {
			renderings = append(renderings, varied)
		}
	}
	return renderings
}
