package rbacwiring

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/suggest"
)

// mistakenVerbs are words of HTTP and kubectl that people take for RBAC verbs.
var mistakenVerbs = map[string]string{
	"post": "create", "put": "update", "apply": "patch", "edit": "patch", "read": "get", "describe": "get",
	"write": "update", "replace": "update", "remove": "delete",
}

// spelling checks the words of one rule. A dead word beside the right one does no harm.
type spelling struct {
	role  *rbac.Role
	rule  *rbac.Rule
	table *resources.Table
}

func misspelt(kind string, field kube.Field, meant, why string) fault {
	word := field.Text()
	return fault{
		kind: "unknown-" + kind, name: word, severity: finding.Warning, field: field, replacement: meant,
		title:   finding.Code(word) + " is not a " + kind + ", so it grants nothing",
		message: why + " Kubernetes accepts any word in a rule, so the role will install, and the calls that it was meant for will get 403.",
		advice:  "Write " + finding.Code(meant) + ".",
	}
}

func (s spelling) verbs() []fault {
	if len(s.rule.NonResourceURLs) > 0 || s.rule.HasVerb(rbac.All) {
		return nil
	}
	known := slices.Concat(rbac.Verbs(), rbac.SpecialVerbs())
	var faults []fault
	for _, field := range s.rule.Field.Get("verbs").Items() {
		verb := field.Text()
		if slices.Contains(known, verb) {
			continue
		}
		meant, isTypo := suggest.Typo(verb, known)
		if i := slices.IndexFunc(known, func(other string) bool { return sameLetters(verb, other) }); i >= 0 {
			meant, isTypo = known[i], true
		}
		// Add-ons define verbs of their own.
		if mistaken, is := mistakenVerbs[verb]; is && !slices.ContainsFunc(s.rule.Groups, isCustomGroup) {
			meant, isTypo = mistaken, true
		}
		if isTypo && !s.rule.HasVerb(meant) {
			faults = append(faults, misspelt("verb", field, meant, "No request has the verb "+finding.Code(verb)+"; the nearest is "+finding.Code(meant)+"."))
		}
	}
	return faults
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

func isCustomGroup(group string) bool { return !resources.IsBuiltinGroup(group) }

func (s spelling) groups() []fault {
	var faults []fault
	for _, field := range s.rule.Field.Get("apiGroups").Items() {
		group := field.Text()
		meant, found := s.meantGroup(group)
		if !found || s.granted(meant, s.rule.Resources[0]) {
			continue
		}
		f := misspelt("group", field, meant, "No API group is called "+finding.Code(group)+"; the rule's resources are in "+finding.Code(meant)+".")
		if meant == "" {
			f.replacement = ""
		}
		faults = append(faults, f)
	}
	return faults
}

// meantGroup finds the group of the rule's resources when the written one cannot exist, or is a
// slip away from it.
func (s spelling) meantGroup(group string) (meant string, found bool) {
	if group == rbac.All || kube.IsPlaceholder(group) || len(s.rule.Resources) == 0 || s.knowsGroup(group) {
		return "", false
	}
	// A custom group has a dot, and no group has a version or a wildcard within it.
	impossible := !strings.Contains(group, ".") || strings.ContainsAny(group, "/*")
	parent, _, _ := strings.Cut(s.rule.Resources[0], "/")
	for _, resource := range s.table.Named(parent) {
		if resource.Plural == parent && (impossible && resource.Source != resources.AddOn || suggest.Distance(group, resource.Group) <= 1) {
			return resource.Group, true
		}
	}
	return "", false
}

func (s spelling) knowsGroup(group string) bool { return len(s.table.InGroup(group)) > 0 }

// granted reports whether the role names the resource in the group anywhere.
func (s spelling) granted(group, resource string) bool {
	return slices.ContainsFunc(s.role.Rules, func(rule *rbac.Rule) bool { return rule.HasResource(group, resource) })
}

func (s spelling) resources() []fault {
	// A group that is not known may hold any resource.
	if len(s.rule.Groups) == 0 || slices.ContainsFunc(s.rule.Groups, func(group string) bool { return !s.knowsGroup(group) }) {
		return nil
	}
	var faults []fault
	for _, field := range s.rule.Field.Get("resources").Items() {
		if name := field.Text(); !strings.HasPrefix(name, rbac.All) && !kube.IsPlaceholder(name) {
			faults = append(faults, s.resource(field)...)
		}
	}
	return faults
}

func (s spelling) resource(field kube.Field) []fault {
	name := field.Text()
	parent, subresource, isSubresource := strings.Cut(name, "/")
	var candidates []resources.Resource
	for _, group := range s.rule.Groups {
		candidates = append(candidates, s.table.InGroup(group)...)
	}
	if i := slices.IndexFunc(candidates, func(r resources.Resource) bool { return r.Plural == parent }); i >= 0 {
		if !isSubresource {
			return nil
		}
		return s.subresource(field, candidates[i], subresource)
	}
	if home := s.table.Named(parent); len(home) > 0 && home[0].Plural == parent {
		return s.wrongGroup(field, home)
	}
	for _, candidate := range candidates {
		if !standsFor(parent, candidate) {
			continue
		}
		if meant := candidate.Plural + strings.TrimPrefix(name, parent); !s.granted(candidate.Group, meant) {
			return []fault{misspelt("resource", field, meant, "API group "+finding.Code(candidate.Group)+" has "+finding.Code(candidate.Plural)+", not "+finding.Code(parent)+".")}
		}
		break
	}
	return nil
}

// standsFor reports whether a word was meant to be the resource. The less of a group is known,
// the likelier a similar word is another of its resources.
func standsFor(word string, resource resources.Resource) bool {
	switch {
	case strings.EqualFold(word, resource.Kind) || strings.EqualFold(word, resource.Plural) || slices.Contains(resource.ShortNames, word):
		return true
	case resource.Source == resources.AddOn:
		return false
	case resource.Source == resources.Defined:
		return suggest.Distance(word, resource.Plural) <= 1
	}
	_, isTypo := suggest.Typo(word, []string{resource.Plural})
	return isTypo
}

func (s spelling) subresource(field kube.Field, parent resources.Resource, subresource string) []fault {
	if subresource == rbac.All {
		return []fault{{
			kind: "dead-rule", name: field.Text(), severity: finding.Warning, field: field,
			title:   finding.Code(field.Text()) + " matches no subresource",
			message: "A wildcard works for a whole resource, or before the slash as in `*/status`. After the slash it is an ordinary name, so this grants nothing.",
			advice:  "Name each subresource.",
		}}
	}
	known := slices.Concat(parent.Subresources, []string{"finalizers", "status", "scale"})
	nearest, isTypo := suggest.Typo(subresource, known)
	meant := parent.Plural + "/" + nearest
	if !isTypo || s.granted(parent.Group, meant) {
		return nil
	}
	return []fault{misspelt("resource", field, meant, finding.Code(parent.Plural)+" has the subresource "+finding.Code(nearest)+", not "+finding.Code(subresource)+".")}
}

func (s spelling) wrongGroup(field kube.Field, homes []resources.Resource) []fault {
	name := field.Text()
	if slices.ContainsFunc(s.rule.Groups, isCustomGroup) || homes[0].Source == resources.AddOn ||
		slices.ContainsFunc(homes, func(home resources.Resource) bool { return s.granted(home.Group, name) }) {
		return nil
	}
	return []fault{{
		kind: "wrong-group", name: name, severity: finding.Warning, field: field,
		title: finding.Code(name) + " is listed under the wrong API group",
		message: "The rule is for " + finding.Codes(s.rule.Groups...) + ", and " + finding.Code(name) + " is in " + finding.Code(homes[0].Group) +
			". The role will install, and grant nothing on it.",
		advice: "Give it a rule with " + finding.Code(`apiGroups: ["`+homes[0].Group+`"]`) + ", or remove it.",
	}}
}
