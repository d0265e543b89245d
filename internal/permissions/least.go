package permissions

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/kube/rbac"
)

// LeastRules returns the narrowest rules that meet the needs, wherever they are bound. A rule is
// limited to resourceNames only where pinned accepts the name of every need that it serves.
func LeastRules(needs []*Need, pinned func(*Need) bool) []*rbac.Rule {
	type permission struct{ group, resource, verb string }
	names, unnamed := map[permission][]string{}, map[permission]bool{}
	for _, need := range needs {
		key := permission{need.Group, need.Resource, need.Verb}
		names[key] = append(names[key], need.Name)
		unnamed[key] = unnamed[key] || need.Name == "" || !pinned(need)
	}
	var rules []*rbac.Rule
	for key, list := range names {
		slices.Sort(list)
		if list = slices.Compact(list); unnamed[key] {
			list = nil
		}
		i := slices.IndexFunc(rules, func(r *rbac.Rule) bool {
			return r.Groups[0] == key.group && r.Resources[0] == key.resource && slices.Equal(r.Names, list)
		})
		if i < 0 {
			i, rules = len(rules), append(rules, &rbac.Rule{Groups: []string{key.group}, Resources: []string{key.resource}, Names: list})
		}
		rules[i].Verbs = rbac.SortVerbs(append(rules[i].Verbs, key.verb))
	}
	slices.SortFunc(rules, func(a, b *rbac.Rule) int {
		return cmp.Or(cmp.Compare(a.Groups[0], b.Groups[0]), cmp.Compare(a.Resources[0], b.Resources[0]), slices.Compare(a.Names, b.Names))
	})
	return joinResources(rules)
}

// joinResources makes one rule of those that differ only in their resource.
func joinResources(rules []*rbac.Rule) []*rbac.Rule {
	var joined []*rbac.Rule
	for _, rule := range rules {
		i := slices.IndexFunc(joined, func(r *rbac.Rule) bool {
			return r.Groups[0] == rule.Groups[0] && slices.Equal(r.Verbs, rule.Verbs) && slices.Equal(r.Names, rule.Names)
		})
		if i < 0 {
			joined = append(joined, rule)
		} else {
			joined[i].Resources = append(joined[i].Resources, rule.Resources...)
		}
	}
	return joined
}

// RulesYAML writes rules as the items of a role's rules, without a final newline.
func RulesYAML(rules []*rbac.Rule, indent string) string {
	var lines []string
	for _, rule := range rules {
		lines = append(lines, "- apiGroups: "+flowList(rule.Groups), "  resources: "+flowList(rule.Resources))
		if len(rule.Names) > 0 {
			lines = append(lines, "  resourceNames: "+flowList(rule.Names))
		}
		lines = append(lines, "  verbs: "+flowList(rule.Verbs))
	}
	return indent + strings.Join(lines, "\n"+indent)
}

func flowList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = strconv.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// RoleYAML writes a role and its binding to an account: a Role in a namespace, or with none a ClusterRole.
func RoleYAML(name, namespace string, account rbac.Account, rules []*rbac.Rule) string {
	kind, metadata := rbac.KindClusterRole, fmt.Sprintf("metadata:\n  name: %q", name)
	if namespace != "" {
		kind, metadata = rbac.KindRole, metadata+fmt.Sprintf("\n  namespace: %q", namespace)
	}
	return fmt.Sprintf(`apiVersion: %[1]s/v1
kind: %[2]s
%[3]s
rules:
%[4]s
---
apiVersion: %[1]s/v1
kind: %[2]sBinding
%[3]s
roleRef:
  apiGroup: %[1]s
  kind: %[2]s
  name: %[5]q
subjects:
  - kind: ServiceAccount
    name: %[6]q
    namespace: %[7]q`, rbac.Group, kind, metadata, RulesYAML(rules, "  "), name, account.Name, account.Namespace)
}
