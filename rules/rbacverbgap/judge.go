package rbacverbgap

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/rbac"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/permissions"
	"crosscheck/internal/source"
)

// verdict is how sure a gap is. Off means that it is no fault.
type verdict struct {
	severity finding.Severity
	// doubt is a sentence that says why the severity was lowered.
	doubt string
	// elsewhere is another configuration's grant that would meet the need.
	elsewhere *granting
}

type granting struct {
	pod   *permissions.Pod
	grant rbac.Grant
	// twin is true when the gap's configuration has a stand-in for the granting role.
	twin bool
}

func (v *verdict) lower(to finding.Severity, doubt string) {
	if v.severity > to {
		v.severity, v.doubt = to, doubt
	}
}

func (r *route) judge(g *gap) verdict {
	pod, need := g.pod, g.need()
	v := r.acrossConfigurations(g)
	if v.severity == finding.Off {
		return v
	}
	if binding := pod.Access.Doubt(need.Request); binding != nil {
		if kube.IsPlaceholder(binding.RoleName) {
			return verdict{}
		}
		v.lower(finding.Warning, "It is also bound to "+binding.RoleKind+" "+finding.Code(binding.RoleName)+", which may hold more than this repository shows.")
	}
	if len(pod.Rendering.Missing) > 0 {
		v.lower(finding.Warning, "Part of the route could not be rendered, and may grant it.")
	}
	if pod.Partial {
		v.lower(finding.Notice, "The workload comes from a remote base, which may grant it.")
	}
	if g.cause == otherNamespace && !need.ClusterScoped {
		v.lower(finding.Warning, "It is no fault if the program only ever works in that namespace.")
	}
	if strings.HasPrefix(pod.Root().Get("metadata", "annotations", "helm.sh/hook").Text(), "test") {
		v.lower(finding.Warning, "Only `helm test` runs it.")
	}
	if v.severity == finding.Error && r.seemsAnotherMode(pod, need) {
		v.lower(finding.Warning, "It lacks so much of what another workload of this program is granted that it may run another part of it.")
	}
	if r.onlyWithUnseenEnv(pod, need) {
		v.lower(finding.Notice, "It is no fault unless a variable that cannot be seen here switches the call on.")
	}
	r.allowForCompanions(pod, need, &v)
	if (need.Call.Confidence < finding.Error || need.Call.GroupInferred) && grantedInCustomGroup(pod, need) {
		v.lower(finding.Notice, "It is no fault if the call is for that group, which was inferred.")
	}
	r.allowForOtherRoutes(g, &v)
	return v
}

func grantedInCustomGroup(pod *permissions.Pod, need *permissions.Need) bool {
	return slices.ContainsFunc(pod.Access.Grants, func(grant rbac.Grant) bool {
		return slices.Contains(grant.Resources, need.Resource) && grant.HasVerb(need.Verb) && !grant.HasResource(need.Group, need.Resource) &&
			!slices.ContainsFunc(grant.Groups, resources.IsBuiltinGroup)
	})
}

// acrossConfigurations tells a fault from a choice. Charts often render a grant only with the
// feature that uses it, or let users bring their own; and most configurations are made up by us.
func (r *route) acrossConfigurations(g *gap) verdict {
	pod, need := g.pod, g.need()
	v := verdict{severity: need.Call.Confidence}
	switched, forgotten := r.grantings(pod, need)
	switch {
	case switched == nil && forgotten == nil:
		if g.neverRendered() {
			return verdict{}
		}
	case switched == nil:
		v.elsewhere = forgotten
		// A namespaced mode cannot grant these, and its code is expected to leave them alone.
		if pod.Access.Twin(forgotten.grant.Role, forgotten.pod.Access).Kind == rbac.KindRole &&
			(need.ClusterScoped || g.cause == otherNamespace) {
			return verdict{}
		}
	case g.cause == otherName && slices.ContainsFunc(g.nearGrants(), func(grant rbac.Grant) bool { return slices.Equal(grant.Names, []string{""}) }):
		// The rule is switched on, so the feature is wanted; only its name was left out.
		v.lower(finding.Warning, "The name is empty unless a value sets it.")
	case need.Call.Confidence < finding.Error || bringsItsOwn(pod, switched.pod) || r.optedOut(pod, need) || switchUnseen(pod, switched.pod):
		return verdict{}
	default:
		v.elsewhere = switched
		v.lower(finding.Warning, "It is no fault if the same value also stops the call.")
	}
	return v
}

// grantings finds other configurations that grant the need: one where a value switches the grant
// on, and one where a twin of the pod's role has it under the same conditions.
func (r *route) grantings(pod *permissions.Pod, need *permissions.Need) (switched, forgotten *granting) {
	for _, other := range r.pods {
		if other.Rendering == pod.Rendering || !pod.Same(other) {
			continue
		}
		grant, met := other.Meeting(need)
		if !met {
			continue
		}
		found := &granting{pod: other, grant: grant}
		switch twin := pod.Access.Twin(grant.Role, other.Access); {
		case !grant.Role.Builtin && pod.Access.Holds(grant.Role, other.Access):
			return found, nil
		case twin != nil && forgotten == nil && sameConditions(grant, need, pod.Rendering, other.Rendering):
			found.twin, forgotten = true, found
		case switched == nil:
			switched = found
		}
	}
	if forgotten != nil {
		return nil, forgotten
	}
	return switched, nil
}

// sameConditions reports whether the values that switch a grant on within its role are alike in two renderings.
func sameConditions(grant rbac.Grant, need *permissions.Need, a, b *kube.Rendering) bool {
	if grant.Role.Builtin {
		return false
	}
	return permissions.SameConditions(permissions.InnerGuards(grant.Role, grant.Rule, need.Verb, need.Resource), a.Configuration, b.Configuration)
}

// bringsItsOwn reports whether a configuration leaves out most of the grants that another has,
// as rbac.create=false does.
func bringsItsOwn(pod, fuller *permissions.Pod) bool {
	lost, kept := map[rbac.Request]bool{}, map[rbac.Request]bool{}
	for _, need := range pod.Needs {
		if _, met := pod.Meeting(need); met {
			kept[need.Request] = true
		} else if _, met := fuller.Meeting(need); met {
			lost[need.Request] = true
		}
	}
	return len(lost) > len(kept) && len(pod.Access.Roles()) < len(fuller.Access.Roles())
}

// optedOut reports whether the call is made by default too, so that the overrides only take its grant away.
func (r *route) optedOut(pod *permissions.Pod, need *permissions.Need) bool {
	if pod.Rendering == r.first {
		return false
	}
	return slices.ContainsFunc(r.pods, func(usual *permissions.Pod) bool {
		return usual.Rendering == r.first && pod.Same(usual) && slices.ContainsFunc(usual.Needs, func(other *permissions.Need) bool {
			return other.Call.Position == need.Call.Position && other.Verb == need.Verb && other.Resource == need.Resource
		})
	})
}

// manyResources is more than a change forgets.
const manyResources = 6

// seemsAnotherMode reports whether a pod lacks most of its program's needs while a neighbour that
// runs the same program has this one. Something that was not understood then selects what it does.
func (r *route) seemsAnotherMode(pod *permissions.Pod, need *permissions.Need) bool {
	unmet, lacking := pod.Unmet(), map[string]bool{}
	for _, other := range unmet {
		lacking[rbac.Qualify(other.Group, other.Resource)] = true
	}
	return len(lacking) >= manyResources && 2*len(unmet) > len(pod.Needs) && slices.ContainsFunc(r.pods, func(other *permissions.Pod) bool {
		_, met := other.Meeting(need)
		return met && other.Rendering == pod.Rendering && other.Runs(need.Program)
	})
}

// onlyWithUnseenEnv reports whether a call appears only once values replace the default
// environment, which is known, by one that is not.
func (r *route) onlyWithUnseenEnv(pod *permissions.Pod, need *permissions.Need) bool {
	isKnown := func(program *source.Program) bool {
		return program.ID == need.Program.ID && !program.Invocation.EnvOpen
	}
	return need.Program.Invocation.EnvOpen && !r.optedOut(pod, need) && slices.ContainsFunc(r.pods, func(usual *permissions.Pod) bool {
		return usual.Rendering == r.first && pod.Same(usual) && slices.ContainsFunc(usual.Programs, isKnown)
	})
}

// switchUnseen reports whether the values that bring a grant also reach the workload, in a way
// that changed none of its calls: through a configuration file, say. They may well switch the call.
func switchUnseen(pod, granted *permissions.Pod) bool {
	return len(pod.Needs) == len(granted.Needs) && slices.ContainsFunc(granted.Rendering.Objects, func(object *kube.Object) bool {
		before := pod.Rendering.Find(object.Kind, object.Namespace, object.Name)
		return !strings.HasPrefix(object.APIVersion, rbac.Group) && (before == nil || before.Node != object.Node)
	})
}

// simplest renders the route with fewer and fewer overrides while the gap stays.
func (g *gap) simplest(ctx context.Context) *gap {
	if g.pod.Rendering == g.route.first {
		return g
	}
	simplest := g
	g.pod.Rendering.Smallest(ctx, func(rendering *kube.Rendering) bool {
		pods, err := permissions.PodsOf(ctx, g.route.side, rendering)
		if err != nil {
			return false
		}
		for _, pod := range pods {
			if !g.pod.Same(pod) {
				continue
			}
			for _, other := range g.route.gapsOf(pod) {
				if other.key() == g.key() && other.severity >= g.severity && g.route.usesStandIn(pod) == g.route.usesStandIn(g.pod) {
					simplest = other
					return true
				}
			}
		}
		return false
	})
	if simplest != g {
		if i := slices.IndexFunc(simplest.needs, func(n *permissions.Need) bool { return n.Call.Position == g.need().Call.Position }); i > 0 {
			simplest.needs[0], simplest.needs[i] = simplest.needs[i], simplest.needs[0]
		}
	}
	return simplest
}
