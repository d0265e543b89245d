package permissions

import (
	"context"
	"slices"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/review"
)

// maxPermissions is several times the largest real installation. A rule is the product of its
// lists, so a small hostile file could otherwise take for ever.
const maxPermissions = 100_000

// Routes returns the renderings of each route in scope, the plainest first, and a result that
// holds what could not be rendered.
func Routes(ctx context.Context, side *review.Side) (routes [][]*kube.Rendering, gaps review.Result, err error) {
	deployed, err := facts.Deployments(ctx, side)
	if err != nil {
		return nil, gaps, err
	}
	deployed.Cover(&gaps)
	gaps.Covered = nil
	for i, rendering := range deployed.Renderings {
		if i == 0 || rendering.Route != deployed.Renderings[i-1].Route {
			routes = append(routes, nil)
		}
		routes[len(routes)-1] = append(routes[len(routes)-1], rendering)
	}
	routes = slices.DeleteFunc(routes, func(renderings []*kube.Rendering) bool {
		oversized := slices.ContainsFunc(renderings, func(r *kube.Rendering) bool { return PolicyOf(side, r).Size() > maxPermissions })
		if route := renderings[0].Route; oversized {
			gaps.Undetermined = append(gaps.Undetermined, finding.Gap{
				Subject: route.Subject(), Position: finding.Position{Repo: route.Repo, Path: route.File},
				Reason: "its roles hold more than " + finding.Count(maxPermissions, "permission"),
			})
		}
		return oversized
	})
	return routes, gaps, nil
}
