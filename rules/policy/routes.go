package policy

import (
	"context"
	"errors"
	"slices"
	"sync"

	"crosscheck/internal/config"
	"crosscheck/internal/expression"
	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/review"
)

// names reports whether a glob names a route, by its folder or by the file that defines it.
func names(glob config.Glob, route *kube.Route) bool {
	return glob.Match(route.Dir) || glob.Match(route.File) || route.Dir == "." && (glob == "." || glob == "**")
}

type catalogKey struct{ tree string }

// routeUnits returns the named routes that are in scope.
func (j *judgement) routeUnits(ctx context.Context) ([]unit, error) {
	all, _ := review.Memo(j.side, catalogKey{j.side.Tree.ID()}, func() ([]*routes.Route, error) {
		return routes.Find(j.side.Tree, j.side.Config, nil, new(manifest.Reader)).Routes, nil
	})
	for _, glob := range j.Routes {
		if !slices.ContainsFunc(all, func(route *routes.Route) bool { return names(glob, &route.Route) }) {
			j.unmatched(glob, "route")
		}
	}
	deployed, err := facts.Deployments(ctx, j.side)
	if err != nil {
		return nil, err
	}
	var units []unit
	for _, route := range deployed.Routes {
		if route.Repo != "" || !slices.ContainsFunc(j.Routes, func(glob config.Glob) bool { return names(glob, route) }) {
			continue
		}
		u := unit{name: route.Subject(), route: route.ID, Position: finding.Position{Path: route.File}}
		for _, rendering := range renderingsOf(deployed, route) {
			u.views = append(u.views, j.viewOf(ctx, rendering))
		}
		for _, gap := range deployed.Undetermined {
			if gap.Subject == route.Subject() {
				j.undetermined(gap.Position, route.Subject()+": "+gap.Reason)
			}
		}
		if len(u.views) == 0 {
			j.undetermined(u.Position, route.Subject()+" could not be rendered")
			continue
		}
		for _, gap := range deployed.NotCovered {
			if gap.Subject == route.Subject() {
				j.NotCovered = append(j.NotCovered, gap)
			}
		}
		units = append(units, u)
	}
	return units, nil
}

func renderingsOf(deployed *facts.Deployed, route *kube.Route) []*kube.Rendering {
	return slices.DeleteFunc(slices.Clone(deployed.Renderings), func(r *kube.Rendering) bool { return r.Route.ID != route.ID })
}

func (j *judgement) viewOf(ctx context.Context, rendering *kube.Rendering) view {
	configuration := rendering.Configuration
	return view{configuration: configuration, variables: expression.Variables{
		"route":               constant(expression.Of(rendering.Route.Dir)),
		"configuration.files": constant(expression.Of(configuration.ValuesFiles)),
		"configuration.set":   constant(expression.Of(slices.Concat(configuration.Set, configuration.SetString))),
		"objects":             constant(valueOf(rendering.Objects, j.reader.Document)),
		"before.objects": sync.OnceValue(func() expression.Value {
			objects, err := j.pastObjects(ctx, rendering)
			if err != nil {
				return expression.Failure(err)
			}
			return valueOf(objects, j.reader.PastDocument)
		}),
	}}
}

func valueOf(objects []*kube.Object, value func(*kube.Object) expression.Value) expression.Value {
	values := make([]expression.Value, len(objects))
	for i, object := range objects {
		values[i] = value(object)
	}
	return expression.ListOf(values)
}

// pastObjects renders the base in the same configuration. With no change, the past is the present.
func (j *judgement) pastObjects(ctx context.Context, rendering *kube.Rendering) ([]*kube.Object, error) {
	change := j.side.Change
	if change == nil || j.side == change.Base {
		return rendering.Objects, nil
	}
	base, err := facts.Deployments(ctx, change.Base)
	if err != nil {
		return nil, err
	}
	isNew := !slices.ContainsFunc(base.Routes, func(route *kube.Route) bool { return route.ID == rendering.Route.ID })
	if isNew || slices.ContainsFunc(rendering.Configuration.ValuesFiles, func(file string) bool { return !change.Base.Tree.Has(file) }) {
		return nil, nil
	}
	past := renderingsOf(base, rendering.Route)
	if i := slices.IndexFunc(past, func(r *kube.Rendering) bool { return r.Configuration.String() == rendering.Configuration.String() }); i >= 0 {
		return past[i].Objects, nil
	}
	if len(past) > 0 && past[0].Vary != nil {
		if varied := past[0].Vary(ctx, rendering.Configuration); varied != nil {
			return varied.Objects, nil
		}
	}
	return nil, errors.New("the base does not render in this configuration")
}
