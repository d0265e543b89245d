package rbacwidening

import (
	"slices"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// permission is the smallest thing that can be granted, or a whole role whose rules are not known.
type permission struct {
	rbac.Request
	unknownRole string
}

// held is a permission with its origin. For an unknown role, only the Grant's Binding is set.
type held struct {
	permission
	rbac.Grant
}

func (h held) madeUp() bool {
	return kube.IsPlaceholder(h.Verb + h.Group + h.Resource + h.URL + h.unknownRole)
}

// delta is what one holder gains and loses in one configuration.
type delta struct {
	route     route
	rendering *kube.Rendering
	policy    *rbac.Policy
	holder    holder
	// before and after are all its grants.
	before, after *rbac.Access
	gained, lost  []held
	// needs are those of the workloads that run as it. They are complete only if codeKnown.
	needs     []*permissions.Need
	codeKnown bool
}

func holdersOf(policy *rbac.Policy) []holder {
	var holders []holder
	for _, binding := range policy.Bindings {
		for _, subject := range binding.Subjects {
			if h := (holder{subject.Kind, subject.Namespace, subject.Name}); !slices.Contains(holders, h) {
				holders = append(holders, h)
			}
		}
	}
	return holders
}

func (h holder) accessIn(policy *rbac.Policy) *rbac.Access {
	if h.kind == rbac.KindServiceAccount {
		return policy.Access(h.account())
	}
	return policy.AccessWhere(func(s rbac.Subject) bool { return s.Kind == h.kind && s.Name == h.name })
}

func compare(before, after *rbac.Policy) []*delta {
	old, current := holdersOf(before), holdersOf(after)
	gone := slices.DeleteFunc(slices.Clone(old), func(h holder) bool { return slices.Contains(current, h) })
	var deltas []*delta
	for _, h := range current {
		was := h
		if !slices.Contains(old, h) {
			if i := slices.IndexFunc(gone, func(g holder) bool { return renamed(g.accessIn(before), h.accessIn(after)) }); i >= 0 {
				was = gone[i]
				gone = slices.Delete(gone, i, i+1)
			}
		}
		deltas = append(deltas, newDelta(h, was.accessIn(before), after))
	}
	for _, h := range gone {
		deltas = append(deltas, newDelta(h, h.accessIn(before), after))
	}
	return deltas
}

// renamed reports whether a new account has taken an old one's place in the same bindings.
func renamed(old, current *rbac.Access) bool {
	return old.Account.Name != "" && old.Account.Namespace == current.Account.Namespace &&
		slices.ContainsFunc(old.Bindings, func(was *rbac.Binding) bool {
			return slices.ContainsFunc(current.Bindings, func(is *rbac.Binding) bool { return was.File == is.File })
		})
}

func newDelta(h holder, before *rbac.Access, policy *rbac.Policy) *delta {
	after := h.accessIn(policy)
	// What an account has through a group is shown once, for the group.
	throughGroup := func(entry held) bool {
		return !slices.ContainsFunc(entry.Binding.Subjects, func(s rbac.Subject) bool { return s.Kind == h.kind })
	}
	return &delta{
		policy: policy, holder: h, before: before, after: after,
		gained: slices.DeleteFunc(beyond(after, before), throughGroup), lost: slices.DeleteFunc(beyond(before, after), throughGroup),
	}
}

// beyond lists what one access holds that the other does not allow.
func beyond(access, other *rbac.Access) []held {
	var extra []held
	for _, grant := range access.Grants {
		for request := range grant.Requests() {
			if !grant.Binding.Builtin && !other.Allows(request) {
				extra = append(extra, held{permission{Request: request}, grant})
			}
		}
	}
	for _, binding := range access.Bindings {
		same := func(b *rbac.Binding) bool { return b.RoleName == binding.RoleName && b.Scope == binding.Scope }
		if binding.Role == nil && !slices.ContainsFunc(other.Bindings, same) {
			extra = append(extra, held{permission{rbac.Request{Namespace: binding.Scope}, binding.RoleName}, rbac.Grant{Binding: binding}})
		}
	}
	return extra
}
