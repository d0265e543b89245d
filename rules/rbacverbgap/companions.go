package rbacverbgap

import (
	"path"
	"slices"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/naming"
	"crosscheck/internal/permissions"
)

// allowForCompanions lowers a gap that another route closes while it runs nothing as the pod's
// account: a companion of the pod's route, not an alternative to it.
func (r *route) allowForCompanions(pod *permissions.Pod, need *permissions.Need, v *verdict) {
	var others []*kube.Rendering
	for _, other := range r.others {
		others = append(others, other.renderings...)
	}
	// Searching the whole tree is worth its time only before blocking.
	if v.severity == finding.Error {
		others = append(others, r.binders(pod.ServiceAccount)...)
	}
	alternatives := map[string]bool{r.first.Route.ID: true}
	for _, other := range others {
		if slices.ContainsFunc(other.Workloads(), func(w *kube.Workload) bool { return w.ServiceAccount == pod.ServiceAccount }) {
			alternatives[other.Route.ID] = true
		}
	}
	for _, other := range others {
		if alternatives[other.Route.ID] {
			continue
		}
		policy, name := permissions.PolicyOf(r.side, other), finding.Code(other.Route.ID)
		switch {
		case slices.ContainsFunc(policy.Access(pod.Access.Account).Grants, need.MetBy):
			v.lower(finding.Notice, "It is no fault where "+name+" is installed too, which grants it.")
		case ofOneProduct(other.Route, r.first.Route) && slices.ContainsFunc(policy.AccessWhere(isLeftToUsers).Grants, need.MetBy):
			v.lower(finding.Warning, "It is no fault where "+name+" is installed too, which grants it to an account that is named when it is installed.")
		}
	}
}

func isLeftToUsers(subject rbac.Subject) bool {
	return subject.Kind == rbac.KindServiceAccount && (subject.Name == "" || kube.IsPlaceholder(subject.Name))
}

// ofOneProduct reports whether two routes' folders have names that start with the same word.
func ofOneProduct(a, b *kube.Route) bool {
	x, y := naming.Words(path.Base(a.Dir)), naming.Words(path.Base(b.Dir))
	return len(x) > 0 && len(y) > 0 && x[0] == y[0]
}
