// Package rbacverbgap reports API calls that a workload's ServiceAccount is not allowed to make.
package rbacverbgap

import (
	"context"
	_ "embed"
	"slices"
	"sync"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/permissions"
	"crosscheck/internal/review"
)

//go:embed README.md
var doc string

// Rule is rbac-verb-gap.
var Rule = review.Rule{ID: "rbac-verb-gap", Severity: finding.Error, Doc: doc, Tree: check, Group: join}

func check(ctx context.Context, side *review.Side) (review.Result, error) {
	deployed, result, err := permissions.Routes(ctx, side)
	if err != nil {
		return review.Result{}, err
	}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	if side.Change != nil && side == side.Change.Merge {
		ahead.Go(func() { analyseAhead(ctx, side.Change.Base) })
	}
	var routes []*route
	for _, renderings := range deployed {
		r, err := newRoute(ctx, side, renderings)
		if err != nil {
			return review.Result{}, err
		}
		routes = append(routes, r)
	}
	result.Add(coverage(routes))
	for _, r := range routes {
		r.others = routes
		for _, g := range r.gaps() {
			result.Findings = append(result.Findings, g.finding(ctx))
		}
	}
	return result, nil
}

// analyseAhead reads the base's programs on another core, since they are nearly always needed next.
// Its errors are kept with the facts, and reported when those are asked for.
func analyseAhead(ctx context.Context, base *review.Side) {
	if deployed, err := facts.Deployments(ctx, base); err == nil {
		for _, rendering := range deployed.Renderings {
			_, _ = permissions.PodsOf(ctx, base, rendering)
		}
	}
}

// route holds a route's pods in all its configurations, those with the fewest overrides first.
type route struct {
	side       *review.Side
	first      *kube.Rendering
	renderings []*kube.Rendering
	pods       []*permissions.Pod
	others     []*route
	// unbound holds the files of the workloads whose last binding the change removes.
	unbound map[string]bool
	// binders renders the routes out of scope that may bind a role to an account.
	binders func(account string) []*kube.Rendering
}

func newRoute(ctx context.Context, side *review.Side, renderings []*kube.Rendering) (*route, error) {
	renderings, err := permissions.InBothModes(ctx, side, renderings)
	if err != nil {
		return nil, err
	}
	r := &route{side: side, first: renderings[0], renderings: renderings}
	r.binders = func(account string) []*kube.Rendering {
		found, _ := facts.Binders(ctx, side, account) // One that cannot be rendered excuses nothing.
		return found
	}
	for _, rendering := range renderings {
		pods, err := permissions.PodsOf(ctx, side, rendering)
		if err != nil {
			return nil, err
		}
		r.pods = append(r.pods, pods...)
	}
	if side.Change != nil && side == side.Change.Merge {
		base, err := facts.Deployments(ctx, side.Change.Base)
		if err != nil {
			return nil, err
		}
		r.unbound = boundFiles(side, base.Renderings, r.first.Route)
		for file := range boundFiles(side, renderings, r.first.Route) {
			delete(r.unbound, file)
		}
	}
	return r, nil
}

// boundFiles lists the files of a route's workloads that have a binding in some configuration.
func boundFiles(side *review.Side, renderings []*kube.Rendering, route *kube.Route) map[string]bool {
	files := map[string]bool{}
	for _, rendering := range renderings {
		if rendering.Route.ID != route.ID {
			continue
		}
		policy := permissions.PolicyOf(side, rendering)
		for _, workload := range rendering.Workloads() {
			if len(policy.Access(policy.AccountOf(workload)).Bindings) > 0 {
				files[workload.File] = true
			}
		}
	}
	return files
}

// unjudged says why a pod's calls cannot be held against its grants, or is empty.
func (r *route) unjudged(pod *permissions.Pod) string {
	account := "ServiceAccount " + finding.Code(pod.ServiceAccount)
	switch {
	case len(pod.Access.Bindings) == 0 && !r.unbound[pod.File]:
		return "nothing deployed with it binds a role to " + account + ", so its grants are made elsewhere"
	case !pod.HasToken():
		return "it is not given the token of " + account + ", so it must sign in some other way"
	}
	return ""
}

// coverage counts a container as checked if any route checks it in any configuration. Code that
// cannot be read matters only where its account has been granted something.
func coverage(routes []*route) review.Result {
	var result review.Result
	var unresolved []finding.Gap
	for _, r := range routes {
		for _, pod := range r.pods {
			result.Undetermined = append(result.Undetermined, pod.Undetermined...)
			reason := r.unjudged(pod)
			for i, program := range pod.Programs {
				container := pod.Containers[i]
				switch {
				case reason == "" && program.Covered():
					result.Covered = append(result.Covered, permissions.Subject(container), r.first.Route.Subject())
					unresolved = append(unresolved, program.Unresolved...)
				case reason == "":
					result.NotCovered = append(result.NotCovered, permissions.ContainerGap(container, program.Uncovered))
				case len(program.Calls) > 0:
					result.NotCovered = append(result.NotCovered, permissions.ContainerGap(container, reason))
				}
			}
		}
	}
	listed := map[string]bool{}
	for _, subject := range result.Covered {
		listed[subject] = true
	}
	repeated := func(gap finding.Gap) bool {
		seen := listed[gap.Subject]
		listed[gap.Subject] = true
		return seen
	}
	result.NotCovered = append(slices.DeleteFunc(result.NotCovered, repeated), distinct(unresolved)...)
	result.Undetermined = distinct(result.Undetermined)
	return result
}

func distinct[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}
