package facts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/review"
)

// Deployed is what the routes in scope install: in a review those that the change can affect,
// and in an audit all. It is shared, and must not be changed.
type Deployed struct {
	// Routes holds those that did not render too. Each lists its Inputs.
	Routes []*kube.Route
	// Renderings are sorted by route, and within one have the fewest overrides first.
	Renderings []*kube.Rendering
	Failures   []kube.Failure
	// Covered holds the Subject of each route that gave a rendering.
	Covered      []string
	NotCovered   []finding.Gap
	Undetermined []finding.Gap

	tried map[string][]kube.Configuration
}

// Cover adds what was and was not rendered to a rule's result.
func (d *Deployed) Cover(result *review.Result) {
	result.Add(review.Result{Covered: d.Covered, NotCovered: d.NotCovered, Undetermined: d.Undetermined})
}

// Tried reports whether a route was rendered in a configuration, with or without success.
func (d *Deployed) Tried(route *kube.Route, configuration kube.Configuration) bool {
	return slices.ContainsFunc(d.tried[route.ID], func(tried kube.Configuration) bool { return tried.String() == configuration.String() })
}

// File reports whether a route in scope reads a file, and whether one that does was rendered.
func (d *Deployed) File(name string) (deployed, rendered bool) {
	for _, route := range d.Routes {
		if !routes.IsDocumentation(name) && slices.ContainsFunc(route.Inputs, func(input string) bool { return git.Within(name, input) }) {
			deployed, rendered = true, rendered || slices.Contains(d.Covered, route.Subject())
		}
	}
	return deployed, rendered
}

type (
	rendererKey struct{}
	catalogKey  struct{ tree string }
	changeKey   struct{ change *review.Change }
	treeKey     struct{ tree, repo, paths string }
)

// Deployments renders a side, once. The two sides of a change get the same routes in the same
// configurations, and share the renderings of a route that the change leaves alone.
func Deployments(ctx context.Context, side *review.Side) (*Deployed, error) {
	own, err := ownDeployments(ctx, side)
	if err != nil || len(side.Config.Manifests) == 0 {
		return own, err
	}
	return review.Memo(side, side, func() (*Deployed, error) { return withLinkedManifests(ctx, side, own) })
}

func ownDeployments(ctx context.Context, side *review.Side) (*Deployed, error) {
	if side.Change == nil {
		return DeploymentsOf(ctx, side, side.Tree, "", side.Paths)
	}
	both, err := review.Memo(side, changeKey{side.Change}, func() (bothSides, error) { return renderChange(ctx, side.Change) })
	if side == side.Change.Base {
		return both.base, err
	}
	return both.merge, err
}

// DeploymentsOf renders every route under some paths of any tree. For a linked repository, repo
// is its name, which positions then carry; the side's own ignore and charts keys do not apply.
func DeploymentsOf(ctx context.Context, side *review.Side, tree *git.Tree, repo string, paths []string) (*Deployed, error) {
	return review.Memo(side, treeKey{tree.ID(), repo, strings.Join(paths, "\x00")}, func() (*Deployed, error) {
		renderer, settings := rendererOf(side), side.Config
		if repo != "" {
			settings = &config.Config{}
		}
		catalog := routes.Find(tree, settings, paths, &renderer.Reader)
		limit := configurationCap(catalog.Routes)
		results := make([]*render.Result, len(catalog.Routes))
		err := inParallel(len(results), func(i int) (err error) {
			results[i], err = renderer.Render(ctx, render.Job{Catalog: catalog, Route: catalog.Routes[i], Repo: repo, Cap: limit})
			return err
		})
		if err != nil {
			return nil, err
		}
		deployed := &Deployed{}
		for _, result := range results {
			deployed.add(result, func(gap render.Gap) bool { return gap.Limit })
		}
		return deployed, nil
	})
}

// catalogOf lists every route of a side, once.
func catalogOf(side *review.Side) (*routes.Catalog, error) {
	return review.Memo(side, catalogKey{side.Tree.ID()}, func() (*routes.Catalog, error) {
		return routes.Find(side.Tree, side.Config, nil, &rendererOf(side).Reader), nil
	})
}

func rendererOf(side *review.Side) *render.Renderer {
	renderer, _ := review.Memo(side, rendererKey{}, func() (*render.Renderer, error) {
		renderer := render.New(render.DefaultLimits())
		side.OnClose(renderer.Close)
		return renderer, nil
	})
	return renderer
}

const (
	// maxConfigurations is the most automatic configurations of one chart.
	maxConfigurations = 16
	// allConfigurations is shared out among the charts when there are many.
	allConfigurations = 1280
)

func configurationCap(all []*routes.Route) int {
	charts := 0
	for _, route := range all {
		if route.Packaging == kube.Helm && !route.Release.Fixed {
			charts++
		}
	}
	return min(maxConfigurations, max(1, allConfigurations/max(1, charts)))
}

func (d *Deployed) add(result *render.Result, isUndetermined func(render.Gap) bool) {
	d.Routes = append(d.Routes, result.Route)
	d.Renderings = append(d.Renderings, result.Renderings...)
	d.Failures = append(d.Failures, result.Failures...)
	if d.tried == nil {
		d.tried = map[string][]kube.Configuration{}
	}
	d.tried[result.Route.ID] = result.Tried
	if len(result.Renderings) > 0 {
		d.Covered = append(d.Covered, result.Route.Subject())
	}
	for _, gap := range result.Gaps {
		if isUndetermined(gap) {
			d.Undetermined = append(d.Undetermined, gap.Gap)
		} else {
			d.NotCovered = append(d.NotCovered, gap.Gap)
		}
	}
}

// inParallel runs the steps, a few more at once than there are children, so that one can be
// parsed while the next is rendered.
func inParallel(count int, step func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(2 * render.Parallelism())
	for i := range count {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("internal error while rendering, please report it: %v", cause)
				}
			}()
			return step(i)
		})
	}
	return group.Wait()
}
