package rbac

import (
	"slices"
	"strings"

	"crosscheck/internal/kube"
)

// All is the wildcard of verbs, groups and resources.
const All = "*"

// Rule is one entry of a role's rules.
type Rule struct {
	Field           kube.Field
	Verbs           []string
	Groups          []string
	Resources       []string
	Names           []string
	NonResourceURLs []string
}

func newRule(field kube.Field) *Rule {
	return &Rule{
		Field: field, Verbs: field.Get("verbs").Texts(), Groups: field.Get("apiGroups").Texts(),
		Resources: field.Get("resources").Texts(), Names: field.Get("resourceNames").Texts(),
		NonResourceURLs: field.Get("nonResourceURLs").Texts(),
	}
}

// HasVerb reports whether the rule names the verb or the wildcard.
func (r *Rule) HasVerb(verb string) bool { return includes(r.Verbs, verb) }

// HasResource reports whether the rule is about a resource, which may carry a subresource.
func (r *Rule) HasResource(group, resource string) bool {
	return includes(r.Groups, group) && r.HasResourceName(resource)
}

// HasResourceName is HasResource for any group. The wildcard covers subresources and */status
// covers every status, but pods/* is an ordinary name that matches nothing.
func (r *Rule) HasResourceName(resource string) bool {
	if includes(r.Resources, resource) {
		return true
	}
	_, subresource, is := strings.Cut(resource, "/")
	return is && slices.Contains(r.Resources, All+"/"+subresource)
}

// HasName reports whether the rule covers an object's name. A request without a name matches
// only an unrestricted rule, or one that lists the empty name.
func (r *Rule) HasName(name string) bool { return len(r.Names) == 0 || slices.Contains(r.Names, name) }

func (r *Rule) hasURL(path string) bool {
	return slices.ContainsFunc(r.NonResourceURLs, func(pattern string) bool {
		return pattern == path || strings.HasSuffix(pattern, All) && strings.HasPrefix(path, strings.TrimRight(pattern, All))
	})
}

func includes(list []string, item string) bool {
	return slices.Contains(list, item) || slices.Contains(list, All)
}

// Verbs are those that the API server derives from an HTTP request, in their usual order.
func Verbs() []string {
	return []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
}

// SpecialVerbs are those that only authorizers and admission plugins ask about.
func SpecialVerbs() []string {
	return []string{"approve", "attest", "bind", "escalate", "impersonate", "proxy", "sign", "use"}
}

// SortVerbs returns verbs in their usual order, without repeats. Unusual ones come last.
func SortVerbs(verbs []string) []string {
	var sorted []string
	for _, verb := range slices.Concat(Verbs(), slices.Sorted(slices.Values(verbs))) {
		if slices.Contains(verbs, verb) && !slices.Contains(sorted, verb) {
			sorted = append(sorted, verb)
		}
	}
	return sorted
}

// Qualify writes a resource as kubectl does: secrets, deployments.apps, deployments.apps/scale.
func Qualify(group, resource string) string {
	if group == "" {
		return resource
	}
	if parent, subresource, is := strings.Cut(resource, "/"); is {
		return parent + "." + group + "/" + subresource
	}
	return resource + "." + group
}

// Unqualify reverses Qualify.
func Unqualify(text string) (group, resource string) {
	qualified, subresource, is := strings.Cut(text, "/")
	resource, group, _ = strings.Cut(qualified, ".")
	if is {
		resource += "/" + subresource
	}
	return group, resource
}
