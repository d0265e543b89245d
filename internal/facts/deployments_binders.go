package facts

import (
	"context"
	"slices"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/review"
)

// maxBinders bounds the routes that are rendered for one account.
const maxBinders = 8

type (
	holdingKey struct{ tree, text string }
	bindersKey struct {
		side    *review.Side
		account string
	}
	binderKey struct{ tree, route string }
)

// Binders renders the routes out of scope that may bind a role to an account of
// that name: those whose bindings spell it, and charts that have bindings and no long-lived workload.
func Binders(ctx context.Context, side *review.Side, account string) ([]*kube.Rendering, error) {
	if side.Change == nil && len(side.Paths) == 0 {
		return nil, nil
	}
	return review.Memo(side, bindersKey{side, account}, func() ([]*kube.Rendering, error) {
		deployed, err := Deployments(ctx, side)
		if err != nil {
			return nil, err
		}
		catalog, err := catalogOf(side)
		if err != nil {
			return nil, err
		}
		isKnown := func(route *routes.Route) bool {
			return route.Unreachable != "" || slices.ContainsFunc(deployed.Routes, func(own *kube.Route) bool { return own.ID == route.ID })
		}
		if len(slices.DeleteFunc(slices.Clone(catalog.Routes), isKnown)) == 0 {
			return nil, nil // Searching the tree is slow.
		}
		candidates := slices.DeleteFunc(mayBind(ctx, side, catalog, account), isKnown)
		var renderings []*kube.Rendering
		for _, route := range candidates[:min(len(candidates), maxBinders)] {
			side.DependsOn(route.Inputs...)
			result, err := review.Memo(side, binderKey{side.Tree.ID(), route.ID}, func() (*render.Result, error) {
				return rendererOf(side).Render(ctx, render.Job{Catalog: catalog, Route: route, Cap: maxConfigurations})
			})
			if err != nil {
				return nil, err
			}
			renderings = append(renderings, result.Renderings...)
		}
		return renderings, nil
	})
}

// mayBind goes by the text of the routes' files, and puts those that spell the account first.
func mayBind(ctx context.Context, side *review.Side, catalog *routes.Catalog, account string) []*routes.Route {
	holding := func(text string) []string {
		files, _ := review.Memo(side, holdingKey{side.Tree.ID(), text}, func() ([]string, error) { return side.Tree.Holding(ctx, text) })
		return files
	}
	bindings := holding("RoleBinding")
	spelling := slices.DeleteFunc(slices.Clone(holding(account)), func(file string) bool { return !slices.Contains(bindings, file) })
	found := catalog.Affected(spelling)
	running := catalog.Affected(slices.Concat(holding("kind: Deployment"), holding("kind: StatefulSet"), holding("kind: DaemonSet")))
	for _, route := range catalog.Affected(bindings) {
		if route.Packaging == kube.Helm && !slices.Contains(running, route) && !slices.Contains(found, route) {
			found = append(found, route)
		}
	}
	return found
}
