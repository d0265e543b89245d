package permissions

import (
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
)

// Need is a call as the authorizer will see it.
type Need struct {
	Call      *source.Call
	Container *kube.Container
	Program   *source.Program
	// Request leaves open what is not known of the call, so that any grant of the verb meets it.
	rbac.Request
	// Kind is empty when the resource is not known.
	Kind          string
	ClusterScoped bool
}

func newNeed(call *source.Call, policy *rbac.Policy, table *resources.Table) *Need {
	resource, known := table.ByPlural(call.Group, call.Resource)
	need := &Need{
		Call: call, Kind: resource.Kind, ClusterScoped: known && !resource.Namespaced,
		Request: rbac.Request{Verb: call.Verb, Group: call.Group, Resource: call.Resource},
	}
	if !known {
		need.Resource = asRolesSpellIt(call, policy)
	}
	if call.Apply || rbac.CarriesName(call.Verb, call.Resource) {
		need.Name, need.AnyName = literal(call.Name)
	}
	onCollection := slices.Contains([]string{"list", "watch", "create", "deletecollection"}, call.Verb)
	switch {
	case resource.Group == "" && resource.Plural == "namespaces" && !onCollection:
		// A request for a Namespace is made inside it, so a Role there can allow it.
		need.Namespace, need.AnyNamespace = policy.Namespace(need.Name), need.AnyName
	case !need.ClusterScoped:
		need.Namespace, need.AnyNamespace = literal(call.Namespace)
		need.Namespace = policy.Namespace(need.Namespace)
	}
	return need
}

// pluralLetters is what is left of a plural once the usual liberties are taken out.
var pluralLetters = strings.NewReplacer("-", "", "ves", "fs")

// asRolesSpellIt corrects a plural that was guessed from a kind: the real one may have dashes.
func asRolesSpellIt(call *source.Call, policy *rbac.Policy) string {
	if resources.IsBuiltinGroup(call.Group) {
		return call.Resource
	}
	spelling, letters := call.Resource, pluralLetters.Replace(call.Resource)
	for _, role := range policy.Roles {
		for _, rule := range role.Rules {
			for _, written := range rule.Resources {
				if slices.Contains(rule.Groups, call.Group) && strings.Contains(written, "-") && pluralLetters.Replace(written) == letters {
					spelling = written
				}
			}
		}
	}
	return spelling
}

func literal(value source.Value) (text string, open bool) {
	if !value.Known || kube.IsPlaceholder(value.Text) {
		return "", true
	}
	return value.Text, false
}

// MetBy reports whether the grant lets the call through.
func (n *Need) MetBy(grant rbac.Grant) bool {
	request := n.Request
	if grant.MayAllow(request) {
		return true
	}
	return slices.ContainsFunc(n.Call.AnyOf, func(verb string) bool {
		request.Verb = verb
		return grant.MayAllow(request)
	})
}

// Meeting returns the first of the pod's grants that meets a need, its own or another pod's.
func (p *Pod) Meeting(need *Need) (grant rbac.Grant, met bool) {
	if i := slices.IndexFunc(p.Access.Grants, need.MetBy); i >= 0 {
		return p.Access.Grants[i], true
	}
	return rbac.Grant{}, false
}

// Unmet lists the needs that no grant meets.
func (p *Pod) Unmet() []*Need {
	return slices.DeleteFunc(slices.Clone(p.Needs), func(need *Need) bool {
		_, met := p.Meeting(need)
		return met
	})
}
