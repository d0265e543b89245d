package rbac

import "slices"

// Shape tells a role from the others of its route without its name, which values can change.
type Shape struct{ Kind, File string }

// Shape returns the role's.
func (r *Role) Shape() Shape { return Shape{r.Kind, r.File} }

// Roles lists the route's own roles that grant the account something.
func (a *Access) Roles() []*Role {
	var roles []*Role
	for _, grant := range a.Grants {
		if !grant.Role.Builtin && !slices.Contains(roles, grant.Role) {
			roles = append(roles, grant.Role)
		}
	}
	return roles
}

// Holds reports whether the account has as many roles shaped like this one as it has elsewhere,
// in the other configuration that the role comes from.
func (a *Access) Holds(role *Role, elsewhere *Access) bool {
	return a.count(role.Shape()) >= elsewhere.count(role.Shape())
}

// Twin returns the role that stands in here for one that the account has in another
// configuration, as a Role does for a ClusterRole in a chart's namespaced mode. It may be nil.
func (a *Access) Twin(role *Role, elsewhere *Access) *Role {
	if a.Holds(role, elsewhere) {
		return nil
	}
	var twin *Role
	most := 0
	for _, candidate := range a.Roles() {
		if shared := candidate.sharedWith(role); shared > most && !elsewhere.Holds(candidate, a) {
			twin, most = candidate, shared
		}
	}
	return twin
}

// StandsIn reports whether any role of another configuration is swapped here for a twin.
func (a *Access) StandsIn(elsewhere *Access) bool {
	return slices.ContainsFunc(elsewhere.Roles(), func(role *Role) bool { return a.Twin(role, elsewhere) != nil })
}

func (a *Access) count(shape Shape) int {
	return len(slices.DeleteFunc(a.Roles(), func(role *Role) bool { return role.Shape() != shape }))
}

// sharedWith counts the resources that two roles both name, or is 0 unless those are most of the
// smaller role and a good part of the larger.
func (r *Role) sharedWith(other *Role) int {
	mine, theirs := r.resources(), other.resources()
	shared := 0
	for resource := range mine {
		if theirs[resource] {
			shared++
		}
	}
	if 2*shared <= min(len(mine), len(theirs)) || 3*shared < max(len(mine), len(theirs)) {
		return 0
	}
	return shared
}

func (r *Role) resources() map[string]bool {
	set := map[string]bool{}
	for _, rule := range r.Rules {
		for _, resource := range rule.Resources {
			set[resource] = true
		}
	}
	return set
}
