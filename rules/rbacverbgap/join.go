package rbacverbgap

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/permissions"
)

// place is the gaps that one workload has on one resource, in one mode: one for each verb, the worst first.
type place []draft

func (p place) verbs() []string {
	var verbs []string
	for _, d := range p {
		verbs = append(verbs, d.need().Verb)
	}
	return rbac.SortVerbs(verbs)
}

// belongsTo looks at the pod too, because one file may hold workloads with different accounts.
func (d draft) belongsTo(p place) bool {
	first := p[0]
	return d.pod.File == first.pod.File && d.mode == first.mode && d.target() == first.target() &&
		d.pod.Same(first.pod) && !slices.Contains(p.verbs(), d.need().Verb)
}

// join makes one finding of the verbs that a program lacks on a resource, wherever it lacks the same ones.
func join(findings []finding.Finding) []finding.Finding {
	drafts := make([]draft, len(findings))
	for i, f := range findings {
		drafts[i], _ = f.Facts.(draft)
	}
	slices.SortStableFunc(drafts, func(a, b draft) int { return cmp.Compare(b.severity, a.severity) })
	var places []place
	for _, d := range drafts {
		if i := slices.IndexFunc(places, d.belongsTo); i >= 0 {
			places[i] = append(places[i], d)
		} else {
			places = append(places, place{d})
		}
	}
	var joined []finding.Finding
	for _, alike := range groupBy(places, func(p place) string {
		return strings.Join(p.verbs(), ",") + " " + p[0].target() + " " + p[0].need().Call.Path
	}) {
		joined = append(joined, describe(alike))
	}
	return joined
}

// groupBy keeps the order of first appearance.
func groupBy[T any](items []T, keyOf func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}

func describe(places []place) finding.Finding {
	main := places[0]
	lead := main[0].simplest()
	need, verbs := lead.need(), main.verbs()
	var needs []*permissions.Need
	earlier := 0
	for _, d := range main {
		needs, earlier = append(needs, d.needs...), max(earlier, d.earlier)
	}
	var others []*gap
	for _, other := range places[1:min(len(places), 1+maxListed)] {
		others = append(others, other[0].simplest())
	}
	story := story{lead: lead, needs: needs, verbs: verbs, others: others, more: len(places) - 1 - len(others)}
	return finding.Finding{
		Severity: lead.severity, Position: need.Call.Position, Identity: main[0].identity(verbs, earlier), Subject: permissions.Subject(need.Container),
		Title: story.title(), Message: story.message(), Related: story.related(), Fix: story.fix(),
		Facts: Facts{
			Group: need.Group, Resource: need.Resource, Verbs: verbs, Granted: append([]string{}, lead.grantedVerbs()...),
			Name: need.Name, Namespace: need.Namespace, Workload: lead.pod.Kind + "/" + lead.pod.Name,
			Container: need.Container.Name, ServiceAccount: lead.pod.ServiceAccount,
			Route: lead.pod.Rendering.Route.ID, Configuration: lead.pod.Rendering.Configuration.String(),
		},
	}
}
