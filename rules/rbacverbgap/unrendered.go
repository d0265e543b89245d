package rbacverbgap

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
)

// neverRendered reports whether the chart holds the missing grant in a branch that no
// configuration took, such as one that asks the cluster a question.
func (g *gap) neverRendered() bool {
	route := g.pod.Rendering.Route
	return route.Packaging == kube.Helm && route.Repo == "" && (g.resourceInBranch() || g.verbInBranch())
}

// listItem matches a word as an item of a YAML list, outside comments.
func listItem(word string) *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[^#\n]*[-\[,] *["']?` + regexp.QuoteMeta(word) + `["']? *([],#{]|$)`)
}

func (g *gap) resourceInBranch() bool {
	resource := g.need().Resource
	for _, pod := range g.route.pods {
		for _, role := range pod.Policy.Roles {
			if slices.ContainsFunc(role.Rules, func(rule *rbac.Rule) bool { return slices.Contains(rule.Resources, resource) }) {
				return false
			}
		}
	}
	item := listItem(resource)
	return slices.ContainsFunc(g.ruleSources(), func(name string) bool {
		text, err := g.route.side.Tree.ReadText(name)
		return err == nil && strings.Contains(text, "verbs:") && item.MatchString(text)
	})
}

// ruleSources lists the templates of the pod's roles, and the helpers and files that they can take rules from.
func (g *gap) ruleSources() []string {
	var names []string
	for _, role := range g.pod.Access.Roles() {
		names = append(names, role.File)
	}
	dir := g.pod.Rendering.Route.Dir
	for _, entry := range slices.Concat(g.route.side.Tree.Under(path.Join(dir, "templates")), g.route.side.Tree.Under(path.Join(dir, "files"))) {
		if path.Ext(entry.Path) == ".tpl" || !strings.Contains(entry.Path, "templates/") && strings.HasSuffix(entry.Path, "ml") {
			names = append(names, entry.Path)
		}
	}
	return names
}

// verbInBranch looks for the verb in the source of a list of verbs that was rendered without it.
func (g *gap) verbInBranch() bool {
	if g.cause != noVerb {
		return false
	}
	item := listItem(g.need().Verb)
	return slices.ContainsFunc(g.nearGrants(), func(grant rbac.Grant) bool {
		if grant.Role.Builtin {
			return false
		}
		position := grant.Field.Get("verbs").Position()
		text, err := g.route.side.Tree.ReadText(position.Path)
		lines := strings.Split(text, "\n")
		if err != nil || position.Line < 1 || position.Line > len(lines) || !strings.Contains(lines[position.Line-1], "verbs:") {
			return false
		}
		list := lines[position.Line-1:]
		if next := slices.IndexFunc(list[1:], func(line string) bool { return strings.Contains(line, ":") && !strings.Contains(line, "{{") }); next >= 0 {
			list = list[:1+next]
		}
		source := strings.Join(list, "\n")
		return strings.Contains(source, "{{") && item.MatchString(source)
	})
}
