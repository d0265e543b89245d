package rbacwiring

import (
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/permissions"
	"crosscheck/internal/suggest"
)

var ruleKeys = []string{"apiGroups", "resources", "resourceNames", "verbs", "nonResourceURLs"}

// ruleFaults finds the rules, and the words in them, that can never match a request.
func (in *install) ruleFaults() []fault {
	var faults []fault
	table := permissions.ResourcesOf(in.Rendering)
	for _, role := range in.policy.Roles {
		if role.Partial {
			continue
		}
		if sources := in.policy.Sources(role); len(role.Rules) > 0 && !slices.Contains(sources, role) && in.isPlainest() {
			faults = append(faults, dead(role.Root().Get("rules"), "rules", "The rules of an aggregated ClusterRole will be overwritten",
				"A controller replaces them with the rules of the roles that its `aggregationRule` selects.", "Move them to a role that it selects."))
		}
		for _, rule := range role.Rules {
			if madeUp(rule.Field) {
				continue
			}
			if rejected := in.rejected(role, rule); len(rejected) > 0 {
				faults = append(faults, rejected...)
				continue
			}
			words := spelling{role, rule, table}
			faults = slices.Concat(faults, words.verbs(), words.groups(), words.resources(), in.deadNames(rule), in.deadScope(role, rule, table))
		}
	}
	return faults
}

// madeUp reports whether the renderer supplied any part of a field.
func madeUp(field kube.Field) bool {
	for key, value := range field.Entries() {
		if kube.IsPlaceholder(key) || madeUp(value) {
			return true
		}
	}
	return kube.IsPlaceholder(field.Text()) || slices.ContainsFunc(field.Items(), madeUp)
}

func dead(field kube.Field, name, title, message, advice string) fault {
	return fault{kind: "dead-rule", name: name, severity: finding.Warning, field: field, title: title, message: message, advice: advice}
}

func (in *install) rejected(role *rbac.Role, rule *rbac.Rule) []fault {
	for key, field := range rule.Field.Entries() {
		if !slices.Contains(ruleKeys, key) {
			meant := suggest.Nearest(key, ruleKeys)
			return []fault{{
				kind: "invalid-rule", name: key, severity: finding.Warning, field: field, title: "A rule has no field " + finding.Code(key),
				message: "The API server will refuse the role, or drop the field and leave the rule other than it reads.",
				advice:  "The nearest field is " + finding.Code(meant) + ".",
			}}
		}
	}
	var problem string
	switch onURLs := len(rule.NonResourceURLs) > 0; {
	case len(rule.Verbs) == 0:
		problem = "has no `verbs`"
	case onURLs && role.Kind == rbac.KindRole:
		problem = "has `nonResourceURLs` in a Role"
	case onURLs && len(rule.Groups)+len(rule.Resources)+len(rule.Names) > 0:
		problem = "mixes `nonResourceURLs` with resources"
	case !onURLs && len(rule.Resources) == 0:
		problem = "has no `resources`"
	case !onURLs && len(rule.Groups) == 0 && resources.GroupOf(role.APIVersion) == rbac.Group:
		problem = "has no `apiGroups`"
	default:
		return nil
	}
	return []fault{{
		kind: "invalid-rule", name: strings.Join(slices.Concat(rule.Resources, rule.NonResourceURLs), ","), severity: in.proven(), field: rule.Field,
		title:   "A rule " + problem,
		message: "The API server will refuse " + role.Kind + " " + finding.Code(role.Name) + ", so the install will fail.",
		advice:  "A rule needs `verbs`, with either `apiGroups` and `resources` or, in a ClusterRole, `nonResourceURLs`.",
	}}
}

// proven is the severity of a certain fault: an error, unless it takes a part that is missing or
// values that we chose and that nobody may use.
func (in *install) proven() finding.Severity {
	if len(in.Missing) > 0 || !in.isPlainest() {
		return finding.Warning
	}
	return finding.Error
}

func (in *install) deadNames(rule *rbac.Rule) []fault {
	names := rule.Field.Get("resourceNames")
	for _, field := range names.Items() {
		// Only signers give a meaning to a wildcard in a name.
		if name := field.Text(); strings.Contains(name, rbac.All) && !slices.Contains(rule.Resources, "signers") {
			return []fault{dead(field, name, finding.Code(name)+" is not a pattern in `resourceNames`",
				"Names are compared exactly, so this matches no object.", "List each name, or leave `resourceNames` out.")}
		}
	}
	if len(rule.Names) == 0 || slices.Contains(rule.Names, "") {
		return nil
	}
	var faults []fault
	for _, verb := range rule.Verbs {
		for _, resource := range rule.Resources {
			// Server-side apply authorises create by name, together with patch.
			if rbac.CarriesName(verb, resource) || verb == "create" && in.grants(rule, resource, "patch", true) || in.grants(rule, resource, verb, false) {
				continue
			}
			f := dead(names, verb+" "+resource, finding.Code(verb)+" on "+resource+" cannot be limited by `resourceNames`",
				"The request carries no name when it is authorised, so this rule never allows it.",
				"Grant "+finding.Code(verb)+" in a rule without `resourceNames`, or remove it.")
			if verb != "create" {
				f.severity = finding.Notice // Mostly the tail of a list of all verbs, which nothing needs.
			}
			faults = append(faults, f)
		}
	}
	return faults
}

// grants reports whether any of the install's rules has a verb on one of this rule's resources.
func (in *install) grants(like *rbac.Rule, resource, verb string, byName bool) bool {
	for _, role := range in.policy.Roles {
		for _, rule := range role.Rules {
			if rule.HasVerb(verb) && (byName || len(rule.Names) == 0) &&
				slices.ContainsFunc(like.Groups, func(group string) bool { return rule.HasResource(group, resource) }) {
				return true
			}
		}
	}
	return false
}

// deadScope finds a Role's rule that is wholly about cluster-scoped resources. In other
// configurations that is usual: one template often serves as both a ClusterRole and a Role.
func (in *install) deadScope(role *rbac.Role, rule *rbac.Rule, table *resources.Table) []fault {
	special := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return slices.Contains(rbac.SpecialVerbs(), verb) })
	if role.Kind != rbac.KindRole || !in.isPlainest() || special {
		return nil
	}
	for _, group := range rule.Groups {
		for _, name := range rule.Resources {
			resource, known := table.ByPlural(group, name)
			if !known || resource.Namespaced || resource.Plural == "namespaces" || resource.Source != resources.Served && resource.Source != resources.Defined {
				return nil
			}
		}
	}
	inClusterRole := func(other *rbac.Role) bool {
		return other.Kind == rbac.KindClusterRole && slices.ContainsFunc(other.Rules, func(r *rbac.Rule) bool {
			return slices.ContainsFunc(rule.Resources, r.HasResourceName)
		})
	}
	f := dead(rule.Field.Get("resources"), strings.Join(rule.Resources, ","), "A Role cannot grant cluster-scoped "+finding.Codes(rule.Resources...),
		"Requests for them are made outside any namespace, so this rule of Role "+finding.Code(role.Name)+" never matches.",
		"Move the rule to a ClusterRole with a ClusterRoleBinding, or remove it.")
	if slices.ContainsFunc(in.policy.Roles, inClusterRole) {
		f.severity = finding.Notice
	}
	return []fault{f}
}
