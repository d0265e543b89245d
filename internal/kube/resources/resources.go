// Package resources knows the names of Kubernetes API resources: those built in, those of common
// add-ons, and those that a repository defines. It needs no cluster.
package resources

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// Source says how a resource is known.
type Source int

// The sources, in the order in which they answer to an ambiguous name.
const (
	// Served resources are listed by kube-apiserver's discovery.
	Served Source = iota
	// Defined resources come from a CustomResourceDefinition.
	Defined
	// Unlisted resources belong to Kubernetes but are removed, in alpha, or only for authorisation.
	Unlisted
	// AddOn resources belong to a widely used extension.
	AddOn
)

// Resource is one kind of object, in every version. The core group is "".
type Resource struct {
	Group      string
	Kind       string
	Plural     string
	Singular   string
	ShortNames []string
	Namespaced bool
	// Subresources is complete only for Served resources.
	Subresources []string
	Source       Source
}

// Table is a set of resources. It never changes, so it is safe to share.
type Table struct {
	all      []Resource
	byKind   map[key]int
	byPlural map[key]int
	byGroup  map[string][]Resource
}

type key struct{ group, name string }

var (
	//go:embed served.txt
	servedText string
	//go:embed other.txt
	otherText string
	//go:embed addons.txt
	addOnText string
)

var known = sync.OnceValue(func() *Table {
	return newTable(slices.Concat(parse(servedText, Served), parse(otherText, Unlisted), parse(addOnText, AddOn)))
})

// Known is the table of built-in and well-known resources.
func Known() *Table { return known() }

// With returns a table that also holds the given resources, such as those from Definitions.
func (t *Table) With(more ...Resource) *Table {
	if len(more) == 0 {
		return t
	}
	return newTable(slices.Concat(t.all, more))
}

func newTable(list []Resource) *Table {
	slices.SortStableFunc(list, func(a, b Resource) int { return cmp.Compare(a.Source, b.Source) })
	t := &Table{byKind: map[key]int{}, byPlural: map[key]int{}, byGroup: map[string][]Resource{}}
	for _, resource := range list {
		if i, repeated := t.byPlural[key{resource.Group, resource.Plural}]; repeated {
			merged := slices.Concat(t.all[i].Subresources, resource.Subresources)
			slices.Sort(merged)
			t.all[i].Subresources = slices.Compact(merged)
			continue
		}
		t.byPlural[key{resource.Group, resource.Plural}] = len(t.all)
		if resource.Kind != "" {
			t.byKind[key{resource.Group, resource.Kind}] = len(t.all)
		}
		t.all = append(t.all, resource)
	}
	for _, resource := range t.all {
		t.byGroup[resource.Group] = append(t.byGroup[resource.Group], resource)
	}
	return t
}

// All lists every resource.
func (t *Table) All() []Resource { return slices.Clone(t.all) }

// InGroup lists a group's resources. Callers must not change the slice.
func (t *Table) InGroup(group string) []Resource { return t.byGroup[group] }

// ByKind finds a resource by its group (see GroupOf) and kind. If it is not known, the result
// still holds Kubernetes' own guess: the usual plural, namespaced.
func (t *Table) ByKind(group, kind string) (resource Resource, found bool) {
	if i, found := t.byKind[key{group, kind}]; found {
		return t.all[i], true
	}
	return Resource{Group: group, Kind: kind, Plural: Pluralize(kind), Singular: strings.ToLower(kind), Namespaced: true}, false
}

// ByPlural finds a resource as RBAC names it. A subresource, as in pods/exec, finds its parent.
func (t *Table) ByPlural(group, plural string) (resource Resource, found bool) {
	plural, _, _ = strings.Cut(plural, "/")
	if i, found := t.byPlural[key{group, plural}]; found {
		return t.all[i], true
	}
	return Resource{}, false
}

// Named lists the resources of any group that answer to a plural, singular, kind or short name,
// in any case. Built-in ones come first, and the core group first of all.
func (t *Table) Named(name string) []Resource {
	name = strings.ToLower(name)
	var full, short []Resource
	for _, resource := range t.all {
		switch {
		case name == "":
		case name == resource.Plural, name == resource.Singular, strings.EqualFold(name, resource.Kind):
			full = append(full, resource)
		case slices.Contains(resource.ShortNames, name):
			short = append(short, resource)
		}
	}
	return append(full, short...)
}

// ByWord resolves a word as kubectl does: a name that Named accepts, then optionally a version
// and a group, as in deploy, Deployment.apps or deployments.v1.apps.
func (t *Table) ByWord(word string) (resource Resource, found bool) {
	name, qualifier, _ := strings.Cut(word, ".")
	if version, group, _ := strings.Cut(qualifier, "."); isVersion(version) {
		qualifier = group
	}
	candidates := slices.DeleteFunc(t.Named(name), func(r Resource) bool { return r.Kind == "" })
	exact := func(r Resource) bool { return r.Group == qualifier }
	// kubectl takes the start of a group for the group: roles.rbac.
	prefix := func(r Resource) bool { return strings.HasPrefix(r.Group, qualifier) }
	for _, matches := range []func(Resource) bool{exact, prefix} {
		if i := slices.IndexFunc(candidates, matches); i >= 0 {
			return candidates[i], true
		}
	}
	return Resource{}, false
}

// IsBuiltinGroup reports whether Kubernetes itself owns the group, so that Known lists all of it.
func IsBuiltinGroup(group string) bool {
	return slices.ContainsFunc(Known().InGroup(group), func(r Resource) bool { return r.Source != AddOn })
}

// GroupOf returns the group of an apiVersion: apps for apps/v1, and "" for v1.
func GroupOf(apiVersion string) string {
	if group, _, qualified := strings.Cut(apiVersion, "/"); qualified {
		return group
	}
	return ""
}

// Pluralize guesses a kind's resource name as kubebuilder does, which differs from a plain "s"
// for kinds such as Ingress, Policy, Gateway and Endpoints.
func Pluralize(kind string) string {
	name := strings.ToLower(kind)
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case name == "":
		return ""
	case endsIn("ss", "us", "as", "is", "x", "z", "ch", "sh"):
		return name + "es"
	case endsIn("s"):
		return name
	case endsIn("y") && !endsIn("ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}

func isVersion(text string) bool {
	return len(text) > 1 && text[0] == 'v' && '0' <= text[1] && text[1] <= '9'
}

// parse reads one of the embedded tables.
func parse(text string, source Source) []Resource {
	var list []Resource
	var group string
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		switch {
		case len(words) == 0 || words[0] == "#":
			continue
		case len(words) == 1:
			group = strings.Trim(words[0], "[]")
			continue
		}
		kind := strings.TrimPrefix(words[0], "-")
		resource := Resource{
			Group: group, Kind: kind, Plural: words[1], Singular: strings.ToLower(kind),
			Namespaced: words[2] == "namespaced", Source: source,
		}
		for _, word := range words[3:] {
			if subresource, is := strings.CutPrefix(word, "/"); is {
				resource.Subresources = append(resource.Subresources, subresource)
			} else {
				resource.ShortNames = append(resource.ShortNames, word)
			}
		}
		list = append(list, resource)
	}
	return list
}
