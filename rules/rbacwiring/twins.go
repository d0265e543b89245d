package rbacwiring

import (
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// twinFaults finds what this configuration's role lacks and its twin in another one has. Twins
// may differ on purpose, so it is a warning only when a change parts them.
func (in *install) twinFaults(inReview bool) []fault {
	var faults []fault
	for _, account := range in.policy.Accounts() {
		access := in.policy.Access(account)
		for _, other := range in.siblings {
			if other == in {
				continue
			}
			elsewhere := other.policy.Access(account)
			for _, role := range elsewhere.Roles() {
				if twin := access.Twin(role, elsewhere); twin != nil {
					faults = append(faults, twins{in, other, access, twin, role, inReview}.drift()...)
				}
			}
		}
	}
	return faults
}

// twins is a role of one install, and the fuller one that it stands in for in another.
type twins struct {
	in, other    *install
	access       *rbac.Access
	role, fuller *rbac.Role
	inReview     bool
}

func (t twins) drift() []fault {
	var faults []fault
	table := permissions.ResourcesOf(t.in.Rendering)
	for _, rule := range t.fuller.Rules {
		for _, group := range rule.Groups {
			for _, name := range rule.Resources {
				if resource, known := table.ByPlural(group, name); known && !resource.Namespaced || madeUp(rule.Field) {
					continue
				}
				faults = append(faults, t.driftOn(rule, group, name)...)
			}
		}
	}
	return faults
}

func (t twins) driftOn(rule *rbac.Rule, group, resource string) []fault {
	i := slices.IndexFunc(t.role.Rules, func(own *rbac.Rule) bool { return own.HasResource(group, resource) })
	// Whole resources differ for many reasons, so an audit passes over those.
	if i < 0 && !t.inReview {
		return nil
	}
	var missing []string
	for _, verb := range rule.Verbs {
		request := rbac.Request{Verb: verb, Group: group, Resource: resource, AnyName: true, AnyNamespace: true}
		if !t.access.Allows(request) &&
			permissions.SameConditions(permissions.InnerGuards(t.fuller, rule, verb, resource), t.in.Configuration, t.other.Configuration) {
			missing = append(missing, verb)
		}
	}
	lacking, severity := t.role.Root().Get("rules"), finding.Notice
	if i >= 0 {
		lacking = t.role.Rules[i].Field.Get("verbs")
		if t.inReview {
			severity = finding.Warning
		}
	}
	qualified := rbac.Qualify(group, resource)
	var faults []fault
	for _, verb := range missing {
		faults = append(faults, fault{
			kind: "twin-drift", name: verb + " " + qualified, severity: severity, field: lacking,
			title: "Only one of two twin roles grants " + permissions.VerbList(missing) + " on " + qualified,
			message: label(t.role.Object) + " stands in for " + label(t.fuller.Object) + ", which has " + permissions.VerbList(missing) + " on " +
				finding.Code(qualified) + ". A call that needs it will work in one mode and get 403 in the other.",
			advice: "Grant it in both roles, or in neither.",
			other:  verbField(rule, verb), otherMessage: "the twin grants it here",
		})
	}
	return faults
}

func verbField(rule *rbac.Rule, verb string) kube.Field {
	return rule.Field.Get("verbs").Items()[slices.Index(rule.Verbs, verb)]
}
