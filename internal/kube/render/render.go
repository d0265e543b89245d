// Package render turns routes into objects. Charts and kustomizations are rendered in child
// processes under limits; this side chooses what to ask, parses the answer and traces its lines.
package render

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/routes"
	"crosscheck/internal/kube/render/wire"
)

// DefaultLimits are those of one route.
func DefaultLimits() wire.Limits {
	return wire.Limits{Time: 10 * time.Second, Memory: 512 << 20, Output: 32 << 20}
}

// Parallelism is how many routes are rendered at once.
func Parallelism() int { return min(max(runtime.GOMAXPROCS(0), 2), 8) }

// Renderer serves one review. It is safe for concurrent use.
type Renderer struct {
	// Reader is shared with the search for routes, so that no file is parsed twice.
	Reader manifest.Reader
	pool   pool
}

// New starts no process until one is needed.
func New(limits wire.Limits) *Renderer {
	r := &Renderer{pool: pool{limits: limits, slots: make(chan struct{}, Parallelism())}}
	r.pool.received = r.parseAhead
	return r
}

// parseAhead fills the Reader's cache.
func (r *Renderer) parseAhead(output *wire.Output) {
	for _, file := range output.Files {
		r.Reader.Template(file.Text)
	}
}

// Warm starts a child for each side of a change, so that they load while the routes are found.
func (r *Renderer) Warm() { r.pool.warm(2) }

// Close ends the child processes.
func (r *Renderer) Close() { r.pool.close() }

// Job is a route to render.
type Job struct {
	Catalog *routes.Catalog
	Route   *routes.Route
	// Repo names the linked repository that the tree belongs to, if it does.
	Repo string
	// Changed lists the changed lines of each file, in order.
	Changed map[string][]int
	// Cap is the most automatic configurations, and also the most values files, of a chart.
	Cap int
}

// Result is a rendered route.
type Result struct {
	Route *kube.Route
	// Renderings have the fewest overrides first.
	Renderings []*kube.Rendering
	Failures   []kube.Failure
	Gaps       []Gap
	// Tried lists every configuration that was rendered, even if it gave no Rendering.
	Tried []kube.Configuration

	chart *chartSession
	// forChange holds the configurations that were chosen for changed lines.
	forChange []kube.Configuration
}

// Gap is a part of a route, or all of it, that was not rendered.
type Gap struct {
	finding.Gap
	// Limit is set when a limit or a crash is the cause.
	Limit bool
	// Lost names the file whose objects a failure cost.
	Lost string
}

// Render renders a route. Only a cancelled context or a child that cannot start is an error.
func (r *Renderer) Render(ctx context.Context, job Job) (*Result, error) {
	return r.render(ctx, job, true)
}

func (r *Renderer) render(ctx context.Context, job Job, inferNamespace bool) (*Result, error) {
	route := job.Route.Route
	route.Repo, route.AppVersion = job.Repo, job.Catalog.AppVersion(job.Route)
	s := &session{Renderer: r, Job: job, result: &Result{Route: &route}, infersNamespace: inferNamespace}
	var err error
	switch {
	case job.Route.Unreachable != "":
		s.lose(job.Route.Unreachable, false)
	case route.Packaging == kube.Helm:
		err = s.renderChart(ctx)
	case route.Packaging == kube.Kustomize:
		err = s.renderOverlay(ctx)
	default:
		s.renderPlain()
	}
	return s.result, s.finish(err)
}

// session is the rendering of one route.
type session struct {
	*Renderer
	Job
	result          *Result
	infersNamespace bool
}

// finish turns a limit into a gap, and puts the result in order.
func (s *session) finish(err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		s.lose(limit.Reason, true)
		err = nil
	}
	slices.SortStableFunc(s.result.Renderings, func(a, b *kube.Rendering) int {
		return cmp.Or(cmp.Compare(a.Configuration.Size(), b.Configuration.Size()), cmp.Compare(a.Configuration.String(), b.Configuration.String()))
	})
	return err
}

// lose records that the route as a whole was not rendered, or not to its end.
func (s *session) lose(reason string, limit bool) {
	position := finding.Position{Repo: s.Repo, Path: s.Route.File}
	s.addGap(Gap{Gap: finding.Gap{Subject: s.result.Route.Subject(), Position: position, Reason: reason}, Limit: limit})
}

func (s *session) addGap(gap Gap) {
	if !slices.ContainsFunc(s.result.Gaps, func(known Gap) bool { return known.Subject == gap.Subject }) {
		s.result.Gaps = append(s.result.Gaps, gap)
	}
}

func (s *session) gapOf(missing wire.Missing) Gap {
	gap := finding.Gap{Subject: missing.Part + " of " + s.result.Route.Subject(), Position: missing.Position, Reason: missing.Reason}
	gap.Repo, gap.Path = s.Repo, cmp.Or(gap.Path, s.Route.File)
	return Gap{Gap: gap, Limit: missing.Limit, Lost: missing.Lost}
}

// record adds a configuration's failures and gaps to the result, and its rendering if it has one.
func (s *session) record(output *wire.Output, rendering *kube.Rendering) {
	s.result.Tried = append(s.result.Tried, output.Configuration)
	for _, failure := range output.Failures {
		failure.Route, failure.Configuration = s.result.Route, output.Configuration
		failure.Repo, failure.Path = s.Repo, cmp.Or(failure.Path, s.Route.File)
		s.result.Failures = append(s.result.Failures, failure)
	}
	for _, missing := range output.Missing {
		s.addGap(s.gapOf(missing))
	}
	if rendering != nil {
		s.result.Renderings = append(s.result.Renderings, rendering)
	}
}

// RenderChange renders a route on both sides of a change, in the same configurations: the
// merge's, and those that show the lines which the change removed.
func (r *Renderer) RenderChange(ctx context.Context, baseJob, mergeJob Job) (base, merge *Result, err error) {
	var baseErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		base, baseErr = r.Render(ctx, baseJob)
	}()
	merge, err = r.Render(ctx, mergeJob)
	if <-done; err != nil || baseErr != nil {
		return nil, nil, cmp.Or(err, baseErr)
	}
	// A namespace that only the merge's bindings name is a change to judge, not one to adopt.
	if base.namespace() == fallbackNamespace && merge.namespace() != fallbackNamespace && mergeJob.Route.Namespace == "" {
		if merge, err = r.render(ctx, mergeJob, false); err != nil {
			return nil, nil, err
		}
	}
	if base.chart == nil || merge.chart == nil {
		return base, merge, nil
	}
	wanted := slices.Concat(merge.Tried, base.forChange)
	done = make(chan struct{})
	go func() {
		defer close(done)
		baseErr = base.chart.matchTo(ctx, wanted)
	}()
	err = merge.chart.matchTo(ctx, wanted)
	<-done
	return base, merge, cmp.Or(err, baseErr)
}

func (r *Result) namespace() string {
	if len(r.Renderings) == 0 {
		return ""
	}
	return r.Renderings[0].Namespace
}
