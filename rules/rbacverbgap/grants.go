package rbacverbgap

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
	"crosscheck/internal/suggest"
)

// nearGrants are those that come closest to the need: the ones that its cause is about.
func (g *gap) nearGrants() []rbac.Grant {
	need := g.need()
	return slices.DeleteFunc(slices.Clone(g.pod.Access.Grants), func(grant rbac.Grant) bool {
		if !grant.HasResource(need.Group, need.Resource) {
			return true
		}
		if g.cause != noVerb {
			return !grant.HasVerb(need.Verb)
		}
		return !g.covers(grant)
	})
}

// covers reports whether a grant on the need's resource applies to its namespace and name.
func (g *gap) covers(grant rbac.Grant) bool {
	need := g.need()
	return grant.Binding.Reaches(need.Request) && (need.AnyName || grant.HasName(need.Name))
}

func (g *gap) grantedVerbs() []string {
	var verbs []string
	for _, grant := range g.pod.Access.Grants {
		if grant.HasResource(g.need().Group, g.need().Resource) && g.covers(grant) {
			verbs = append(verbs, grant.Verbs...)
		}
	}
	return rbac.SortVerbs(verbs)
}

// homeRole is the route's role in which the missing grant belongs, or nil if none reaches the call.
func (g *gap) homeRole() *rbac.Role {
	need := g.need()
	var home *rbac.Role
	best := -1
	for _, grant := range g.pod.Access.Grants {
		if grant.Role.Builtin || !grant.Binding.Reaches(need.Request) {
			continue
		}
		// In order: the narrowest scope, a role about the same resource, the account's main role.
		const narrow, related = 1 << 20, 1 << 10
		score := len(grant.Role.Rules)
		if grant.Binding.Scope != "" && !need.AnyNamespace {
			score += narrow
		}
		if grant.HasResourceName(need.Resource) && (grant.Binding.Scope == "" || !g.hasClusterBinding()) {
			score += related
		}
		if score > best {
			home, best = grant.Role, score
		}
	}
	return home
}

func (g *gap) hasClusterBinding() bool {
	return slices.ContainsFunc(g.pod.Access.Bindings, func(binding *rbac.Binding) bool { return binding.Scope == "" })
}

// grantLines is the other half of the finding: the lines that grant something near the need, or
// else the role that should.
func (g *gap) grantLines() []finding.Related {
	var lines []finding.Related
	for _, grant := range g.nearGrants() {
		if grant.Binding.Builtin {
			continue
		}
		field := grant.Field.Get([]string{noVerb: "verbs", otherName: "resourceNames", otherNamespace: "verbs"}[g.cause])
		if grant.Role.Builtin {
			field = grant.Binding.Root().Get("roleRef", "name")
		}
		lines = append(lines, finding.Related{
			Position: field.Position(),
			Message:  grant.Role.Kind + " " + finding.Code(grant.Role.Name) + " grants " + permissions.VerbList(grant.Verbs),
		})
	}
	if len(lines) > 0 {
		return distinct(lines)
	}
	if field, hint := g.nearMiss(); hint != "" {
		return []finding.Related{{Position: field.Position(), Message: "a rule that " + hint}}
	}
	if role := g.homeRole(); role != nil {
		return []finding.Related{{Position: role.Root().Get("rules").Position(), Message: "the rules of " + role.Kind + " " + finding.Code(role.Name)}}
	}
	if len(g.pod.Access.Bindings) == 0 {
		return []finding.Related{{Position: g.pod.Pod.Get("serviceAccountName").Position(), Message: "nothing binds this account any more"}}
	}
	binding := g.pod.Access.Bindings[0]
	return []finding.Related{{Position: binding.Root().Get("roleRef").Position(), Message: "binds " + binding.RoleKind + " " + finding.Code(binding.RoleName)}}
}

// nearMiss finds a rule that was probably meant to grant the need, and says how it falls short.
func (g *gap) nearMiss() (field kube.Field, hint string) {
	need := g.need()
	parent, _, isSubresource := strings.Cut(need.Resource, "/")
	for _, grant := range g.pod.Access.Grants {
		if grant.Role.Builtin || !grant.Binding.Reaches(need.Request) {
			continue
		}
		resources := grant.Field.Get("resources")
		typo, isTypo := suggest.Typo(need.Resource, grant.Resources)
		switch {
		case slices.Contains(grant.Resources, need.Resource) && !grant.HasResource(need.Group, need.Resource) && grant.HasVerb(need.Verb):
			field, hint = grant.Field.Get("apiGroups"), "names it in API group "+finding.Codes(grant.Groups...)+", not "+finding.Code(need.Group)
		case isTypo && typo != need.Resource && grant.HasResource(need.Group, typo) && !g.isNeeded(typo):
			return resources, "names " + finding.Code(typo)
		case isSubresource && hint == "" && grant.HasResource(need.Group, parent):
			field, hint = resources, "is for "+finding.Code(parent)+", which does not cover a subresource"
		}
	}
	return field, hint
}

func (g *gap) isNeeded(resource string) bool {
	return slices.ContainsFunc(g.pod.Needs, func(need *permissions.Need) bool { return need.Resource == resource })
}
