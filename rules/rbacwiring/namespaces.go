package rbacwiring

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/permissions"
	"crosscheck/internal/review"
)

var standardNamespaces = []string{"", "default", "kube-system", "kube-public", "kube-node-lease"}

// withoutNamespaces renders the configurations that drop a Namespace in which the route has a Role.
func withoutNamespaces(ctx context.Context, side *review.Side, renderings []*kube.Rendering) []*kube.Rendering {
	var varied []*kube.Rendering
	tried := map[string]bool{}
	for _, rendering := range renderings {
		for _, role := range permissions.PolicyOf(side, rendering).Roles {
			if namespace := rendering.Find("Namespace", "", role.Namespace); namespace != nil && !tried[role.File] {
				tried[role.File] = true
				guards := slices.DeleteFunc(slices.Clone(namespace.Root().Guards()), isAboutNamespace)
				varied = append(varied, permissions.SwitchedOff(ctx, rendering, guards)...)
			}
		}
	}
	return varied
}

// isAboutNamespace tells a value with which users bring their own namespace, such as createNamespace.
func isAboutNamespace(guard string) bool {
	lower := strings.ToLower(guard)
	return strings.Contains(lower, "create") || strings.Contains(lower, "namespace")
}

// namespaceFaults finds a Role whose namespace the route creates only along with some other feature.
func (in *install) namespaceFaults() []fault {
	var faults []fault
	for _, role := range in.policy.Roles {
		name := role.Namespace
		if slices.Contains(standardNamespaces, name) || name == in.Namespace || kube.IsPlaceholder(name) || in.Find("Namespace", "", name) != nil {
			continue
		}
		for _, other := range in.siblings {
			namespace := other.Find("Namespace", "", name)
			if namespace == nil {
				continue
			}
			if guard := featureGuard(namespace, in.Configuration, other.Configuration); guard != "" {
				faults = append(faults, fault{
					kind: "missing-namespace", name: name, severity: finding.Warning, field: role.Root().Get("metadata", "namespace"),
					title: label(role.Object) + " is in a namespace that this configuration does not create",
					message: "Namespace " + finding.Code(name) + " depends on " + finding.Code(guard) +
						", and the Role does not. Unless the namespace exists already, the install will fail.",
					advice: "Create the namespace whenever the Role is rendered.",
					other:  namespace.Root(), otherMessage: "creates the namespace in another configuration",
				})
			}
			break
		}
	}
	return faults
}

// featureGuard names the value that keeps a Namespace out of one configuration and not another.
// It is empty if that value is about the namespace itself.
func featureGuard(namespace *kube.Object, without, with kube.Configuration) string {
	var feature string
	for _, guard := range namespace.Root().Guards() {
		if slices.Equal(permissions.SettingsAt(without, guard), permissions.SettingsAt(with, guard)) {
			continue
		}
		if isAboutNamespace(guard) {
			return ""
		}
		feature = guard
	}
	return feature
}
