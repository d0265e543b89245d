package rbac

import (
	"slices"

	"crosscheck/internal/kube"
)

// Aggregated reports whether a controller fills the role from others, replacing its own rules.
func (r *Role) Aggregated() bool { return len(r.selectors()) > 0 }

func (r *Role) selectors() []kube.Field {
	if r.Kind != KindClusterRole {
		return nil
	}
	return r.Root().Get("aggregationRule", "clusterRoleSelectors").Items()
}

// Sources lists the roles whose rules a role ends up with: itself, or those that it aggregates.
func (p *Policy) Sources(role *Role) []*Role {
	var sources []*Role
	seen := map[*Role]bool{role: true}
	for queue := []*Role{role}; len(queue) > 0; queue = queue[1:] {
		selected := p.selectedBy(queue[0])
		// With nothing to put in their place, the controller leaves a role's own rules alone.
		if len(selected) == 0 {
			sources = append(sources, queue[0])
		}
		for _, other := range selected {
			if !seen[other] {
				seen[other] = true
				queue = append(queue, other)
			}
		}
	}
	return sources
}

func (p *Policy) selectedBy(role *Role) []*Role {
	selectors := role.selectors()
	if len(selectors) == 0 {
		return nil
	}
	var selected []*Role
	for _, other := range p.clusterRoles {
		labels := other.Root().Get("metadata", "labels")
		if other != role && slices.ContainsFunc(selectors, func(selector kube.Field) bool { return selects(selector, labels) }) {
			selected = append(selected, other)
		}
	}
	return selected
}

// selects applies a label selector. An empty one selects everything, and a text in its place, as the
// renderer makes up, nothing.
func selects(selector, labels kube.Field) bool {
	if selector.Text() != "" || selector.Get("matchLabels").Text() != "" || selector.Get("matchExpressions").Text() != "" {
		return false
	}
	for key, want := range selector.Get("matchLabels").Entries() {
		if label := labels.Get(key); label.Node == nil || label.Text() != want.Text() {
			return false
		}
	}
	for _, expression := range selector.Get("matchExpressions").Items() {
		label := labels.Get(expression.Get("key").Text())
		present := label.Node != nil
		listed := present && slices.Contains(expression.Get("values").Texts(), label.Text())
		holds := map[string]bool{"In": listed, "NotIn": !listed, "Exists": present, "DoesNotExist": !present}
		if !holds[expression.Get("operator").Text()] {
			return false
		}
	}
	return true
}
