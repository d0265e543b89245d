package facts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/review"
)

type bothSides struct{ base, merge *Deployed }

// routePair is one route on the two sides of a change. Either side may lack it.
type routePair struct {
	base, merge             *routes.Route
	baseResult, mergeResult *render.Result
}

func renderChange(ctx context.Context, change *review.Change) (bothSides, error) {
	both := bothSides{&Deployed{}, &Deployed{}}
	changed := slices.DeleteFunc(slices.Clone(change.Diff.Paths()), func(file string) bool {
		return routes.IsDocumentation(file) || change.Config.Ignore.Match(file)
	})
	if len(changed) == 0 {
		return both, nil
	}
	renderer := rendererOf(change.Merge)
	if slices.ContainsFunc(changed, looksLikeChartFile) {
		renderer.Warm()
	}
	base, baseErr := catalogOf(change.Base)
	merge, mergeErr := catalogOf(change.Merge)
	if err := cmp.Or(baseErr, mergeErr); err != nil {
		return both, err
	}
	inScope := slices.Concat(base.Affected(changed), merge.Affected(changed), runningChangedPrograms(merge, changed, change.Config.Sources))
	pairs := pairRoutes(inScope, base, merge)

	var scoped []*routes.Route
	for _, pair := range pairs {
		route := cmp.Or(pair.merge, pair.base)
		scoped = append(scoped, route)
		change.Merge.DependsOn(route.Inputs...)
	}
	removed, added, err := changedLines(ctx, change.Diff, scoped)
	if err != nil {
		return both, err
	}
	limit := configurationCap(scoped)
	err = inParallel(len(pairs), func(i int) error {
		return pairs[i].render(ctx, renderer,
			render.Job{Catalog: base, Route: pairs[i].base, Changed: removed, Cap: limit},
			render.Job{Catalog: merge, Route: pairs[i].merge, Changed: added, Cap: limit})
	})
	if err != nil {
		return both, err
	}
	for _, pair := range pairs {
		if pair.baseResult != nil {
			both.base.add(pair.baseResult, func(render.Gap) bool { return false })
		}
		if pair.mergeResult != nil {
			both.merge.add(pair.mergeResult, pair.isUndetermined)
		}
	}
	return both, nil
}

func looksLikeChartFile(name string) bool {
	return strings.Contains(name, "templates/") || strings.Contains(name, "values")
}

func pairRoutes(inScope []*routes.Route, base, merge *routes.Catalog) []*routePair {
	byID := map[string]*routePair{}
	for _, route := range inScope {
		byID[route.ID] = &routePair{}
	}
	for _, route := range base.Routes {
		if pair := byID[route.ID]; pair != nil {
			pair.base = route
		}
	}
	for _, route := range merge.Routes {
		if pair := byID[route.ID]; pair != nil {
			pair.merge = route
		}
	}
	var pairs []*routePair
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		pairs = append(pairs, byID[id])
	}
	return pairs
}

func (p *routePair) render(ctx context.Context, renderer *render.Renderer, base, merge render.Job) (err error) {
	switch {
	case p.base == nil:
		p.mergeResult, err = renderer.Render(ctx, merge)
	case p.merge == nil:
		p.baseResult, err = renderer.Render(ctx, base)
	case base.Catalog.Key(p.base) == merge.Catalog.Key(p.merge):
		p.mergeResult, err = renderer.Render(ctx, merge)
		p.baseResult = p.mergeResult
	default:
		p.baseResult, p.mergeResult, err = renderer.RenderChange(ctx, base, merge)
	}
	return err
}

// isUndetermined picks the merge's gaps that are the change's doing: a limit that the base did
// not reach, or a failure that costs objects which the base had.
func (p *routePair) isUndetermined(gap render.Gap) bool {
	if p.baseResult == nil {
		return gap.Limit
	}
	if slices.ContainsFunc(p.baseResult.Gaps, func(old render.Gap) bool { return old.Subject == gap.Subject && (old.Limit || !gap.Limit) }) {
		return false
	}
	return gap.Limit || gap.Lost != "" && yields(p.baseResult, gap.Lost) && !yields(p.mergeResult, gap.Lost)
}

func yields(result *render.Result, file string) bool {
	return slices.ContainsFunc(result.Renderings, func(rendering *kube.Rendering) bool {
		return slices.ContainsFunc(rendering.Objects, func(object *kube.Object) bool { return object.File == file })
	})
}

// changedLines lists the lines that the change removes from and adds to templates and values.
func changedLines(ctx context.Context, diff *git.Diff, scoped []*routes.Route) (removed, added map[string][]int, err error) {
	removed, added = map[string][]int{}, map[string][]int{}
	for _, file := range diff.Files {
		isRead := func(route *routes.Route) bool {
			return route.Packaging == kube.Helm && (route.Reads(file.Path) || route.Reads(file.OldPath))
		}
		if !looksLikeChartFile(file.Path) || !slices.ContainsFunc(scoped, isRead) {
			continue
		}
		patch, err := diff.Patch(ctx, file.Path)
		if err != nil {
			return nil, nil, err
		}
		removed[file.OldPath], added[file.Path] = []int{}, []int{}
		for _, line := range patch.Removed() {
			removed[file.OldPath] = append(removed[file.OldPath], line.Old)
		}
		for _, line := range patch.Added() {
			added[file.Path] = append(added[file.Path], line.New)
		}
	}
	return removed, added, nil
}
