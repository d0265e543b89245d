package rbac

import (
	"iter"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/resources"
)

// Grant is a rule as it reaches an account.
type Grant struct {
	*Rule
	// Role holds the rule. Under aggregation it is not the role that Binding names.
	Role    *Role
	Binding *Binding
}

// Access is everything that one account is granted.
type Access struct {
	Account Account
	// Bindings are the policy's own that include the account.
	Bindings []*Binding
	// Grants also holds what Kubernetes grants to every account.
	Grants []Grant
}

// Access collects the grants of an account. The result is shared.
func (p *Policy) Access(account Account) *Access {
	if known, found := p.accesses.Load(account); found {
		return known.(*Access)
	}
	access := p.AccessWhere(func(s Subject) bool { return s.Includes(account) })
	access.Account = account
	p.accesses.Store(account, access)
	return access
}

// AccessWhere collects the grants of every subject that matches, such as a user or a group.
func (p *Policy) AccessWhere(matches func(Subject) bool) *Access {
	access := &Access{}
	for _, binding := range slices.Concat(p.Bindings, builtin().Bindings) {
		if !slices.ContainsFunc(binding.Subjects, matches) {
			continue
		}
		if !binding.Builtin {
			access.Bindings = append(access.Bindings, binding)
		}
		if binding.Role == nil {
			continue
		}
		for _, role := range p.Sources(binding.Role) {
			for _, rule := range role.Rules {
				access.Grants = append(access.Grants, Grant{rule, role, binding})
			}
		}
	}
	return access
}

// Request is what the authorizer is asked.
type Request struct {
	Verb  string
	Group string
	// Resource includes any subresource: pods/exec.
	Resource string
	// Namespace is empty for a cluster-scoped resource and for a request across namespaces.
	Namespace string
	Name      string
	// AnyNamespace and AnyName ask whether there is some namespace, or name, that is allowed.
	AnyNamespace, AnyName bool
	// URL makes this a request for a path such as /metrics, and not for a resource.
	URL string
}

// Allows reports whether the grant covers the request.
func (g Grant) Allows(r Request) bool {
	if !g.HasVerb(r.Verb) {
		return false
	}
	if r.URL != "" {
		return g.Binding.Scope == "" && g.hasURL(r.URL)
	}
	return g.HasResource(r.Group, r.Resource) && g.Binding.Reaches(r) && (r.AnyName || g.HasName(r.Name))
}

// MayAllow is Allows for a grant whose name or namespace the renderer may have made up, in place
// of one that users supply and that could be the request's.
func (g Grant) MayAllow(r Request) bool {
	if !g.HasVerb(r.Verb) || !g.HasResource(r.Group, r.Resource) {
		return false
	}
	// An unset value renders as an empty name, which no object has.
	if r.AnyName && slices.Equal(g.Names, []string{""}) && slices.Contains([]string{"get", "update", "patch", "delete"}, r.Verb) {
		return false
	}
	r.AnyName = r.AnyName || r.Name != "" && slices.ContainsFunc(g.Names, kube.IsPlaceholder)
	r.AnyNamespace = r.AnyNamespace || r.Namespace != "" && kube.IsPlaceholder(g.Binding.Scope)
	return g.Allows(r)
}

// Requests yields the grant one verb, resource and name at a time, with wildcards as written.
// An empty namespace or name stands for all.
func (g Grant) Requests() iter.Seq[Request] {
	names := g.Names
	if len(names) == 0 {
		names = []string{""}
	}
	return func(yield func(Request) bool) {
		for _, target := range g.targets(names) {
			for _, target.Verb = range g.Verbs {
				if !yield(target) {
					return
				}
			}
		}
	}
}

func (g Grant) targets(names []string) []Request {
	var targets []Request
	for _, group := range g.Groups {
		for _, resource := range g.Resources {
			for _, name := range names {
				targets = append(targets, Request{Group: group, Resource: resource, Name: name, Namespace: g.Binding.Scope})
			}
		}
	}
	for _, url := range g.NonResourceURLs {
		if g.Binding.Scope == "" {
			targets = append(targets, Request{URL: url})
		}
	}
	return targets
}

// Only narrows the grant to one of its Requests.
func (g Grant) Only(r Request) Grant {
	g.Rule = &Rule{Field: g.Field, Verbs: []string{r.Verb}, Groups: []string{r.Group}, Resources: []string{r.Resource}}
	if r.Name != "" {
		g.Names = []string{r.Name}
	}
	return g
}

// Reaches reports whether the binding grants anything where the request is made.
func (b *Binding) Reaches(r Request) bool {
	return b.Scope == "" || r.AnyNamespace || b.Scope == r.Namespace
}

// Allowing returns the first grant that covers the request.
func (a *Access) Allowing(r Request) (grant Grant, allowed bool) {
	for _, grant := range a.Grants {
		if grant.Allows(r) {
			return grant, true
		}
	}
	return Grant{}, false
}

// Allows reports whether any grant covers the request.
func (a *Access) Allows(r Request) bool {
	_, allowed := a.Allowing(r)
	return allowed
}

// Doubt returns a binding that may allow the request in a real cluster although no known rule
// does, or nil: its role is not known, or other installations can add to it.
func (a *Access) Doubt(r Request) *Binding {
	for _, binding := range a.Bindings {
		role := binding.Role
		// Add-ons extend admin, edit and view with their own resources.
		open := role == nil || role.Partial || role.Aggregated() && (!role.Builtin || !resources.IsBuiltinGroup(r.Group))
		if open && binding.Reaches(r) {
			return binding
		}
	}
	return nil
}

// CarriesName reports whether a request with this verb can name an object to the authorizer.
// A plain create cannot: the name is in the body. Server-side apply is the exception.
func CarriesName(verb, resource string) bool {
	return verb != "deletecollection" && (verb != "create" || strings.Contains(resource, "/"))
}
