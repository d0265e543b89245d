package rbacverbgap

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/permissions"
)

var releaseTag = regexp.MustCompile(`:v?(\d+\.\d+\.\d+)`)

// allowForOtherRoutes lowers a gap by what the repository's other ways to install the program
// say of it. Manifests of an old release, and bundles made anew for each, do not run the tree's code.
func (r *route) allowForOtherRoutes(g *gap, v *verdict) {
	pod, need := g.pod, g.need()
	route := pod.Rendering.Route
	if need.Call.Repo != route.Repo || need.Call.Path == pod.File || route.Dir != "." && git.Within(need.Call.Path, route.Dir) {
		return // The code is linked at a known version, or travels with the manifests.
	}
	release := releaseTag.FindStringSubmatch(need.Container.Image)
	if release != nil && strings.Contains(pod.File, release[1]) {
		*v = verdict{}
		return
	}
	byDefault, asOption := r.grantedByOthers(need)
	switch {
	case asOption != nil && (need.Call.Confidence < finding.Error || byDefault == nil):
		v.lower(max(finding.Notice, need.Call.Confidence-1), finding.Code(asOption.ID)+" grants it only with a value, so it may serve an optional feature.")
	case byDefault != nil && release != nil && route.Packaging == kube.Plain:
		v.lower(finding.Warning, "These manifests run release "+finding.Code(release[1])+", and "+finding.Code(byDefault.ID)+
			" has the grant: they need it before their image moves on.")
	}
}

// grantedByOthers finds routes that run the same program and meet the need: one as it stands, and
// one only when a value adds the grant.
func (r *route) grantedByOthers(need *permissions.Need) (byDefault, asOption *kube.Route) {
	meets := func(pod *permissions.Pod) bool {
		_, met := pod.Meeting(need)
		return met && pod.Runs(need.Program)
	}
	for _, other := range r.others {
		i := slices.IndexFunc(other.pods, meets)
		switch {
		case other == r || i < 0:
		case other.pods[i].Rendering == other.first:
			byDefault = other.first.Route
		case slices.ContainsFunc(other.pods[:i], other.pods[i].Same) && !other.usesStandIn(other.pods[i]):
			asOption = other.first.Route
		}
	}
	return byDefault, asOption
}
