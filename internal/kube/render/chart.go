package render

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// chartSession outlives the first rendering of a chart: findings ask it for traces and for
// smaller configurations.
type chartSession struct {
	*session
	spec *wire.Chart
	// unread lists the chart's files that could not be read.
	unread []wire.Missing

	mu sync.Mutex
	// varied holds the answers of vary, by configuration.
	varied map[string]*kube.Rendering
	// stopped is set once a limit was reached: no further configuration is tried.
	stopped bool
}

func (s *session) renderChart(ctx context.Context) error {
	spec, unread, err := s.Catalog.Chart(s.Route)
	if err != nil {
		return &LimitError{err.Error()}
	}
	spec.Namespace = cmp.Or(spec.Namespace, fallbackNamespace)
	c := &chartSession{session: s, spec: spec, unread: unread, varied: map[string]*kube.Rendering{}}
	s.result.chart = c

	request := wire.Request{Chart: spec, Configurations: c.named()}
	if !s.Route.Release.Fixed && s.Cap > 0 {
		request.Explore = &wire.Explore{Changed: s.Changed, Cap: s.Cap}
	}
	outputs, err := s.pool.ask(ctx, request)
	if err == nil {
		defaults := *outputs[0]
		namespace := s.namespaceFor(c.objects(ctx, &defaults))
		if namespace == fallbackNamespace && s.Route.Namespace == "" && slices.ContainsFunc(defaults.Failures, refusesNamespace) {
			namespace = ownNamespace
		}
		if namespace != spec.Namespace {
			spec.Namespace, spec.Key = namespace, spec.Key+namespace
			outputs, err = s.pool.ask(ctx, request)
		}
	}
	c.stopped = err != nil
	c.add(ctx, outputs)
	if err == nil && len(s.result.Renderings) == 0 {
		s.lose("it does not render: "+finding.Code(outputs[0].Failures[0].Message), false)
	}
	return err
}

// ownNamespace is for a chart that refuses to be installed into the default one.
const ownNamespace = "release-namespace"

func refusesNamespace(failure kube.Failure) bool {
	return failure.Kind == kube.Refused && strings.Contains(strings.ToLower(failure.Message), "namespace")
}

// named lists the defaults and the values files, those that the change edits first.
func (c *chartSession) named() []kube.Configuration {
	named := slices.Clone(c.Route.Release.Configurations)
	untouched := func(configuration kube.Configuration) int {
		if slices.ContainsFunc(configuration.ValuesFiles, func(file string) bool { return c.Changed[file] != nil }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(named[1:], func(a, b kube.Configuration) int { return untouched(a) - untouched(b) })
	if limit := 1 + max(c.Route.Release.Configured, 2*c.Cap); len(named) > limit {
		c.addGap(c.gapOf(wire.Missing{Part: "further values files", Reason: "the first " + finding.Count(limit-1, "file") + " were rendered"}))
		named = named[:limit]
	}
	return named
}

func (c *chartSession) add(ctx context.Context, outputs []*wire.Output) {
	for _, output := range outputs {
		if output.Note {
			c.addGap(c.gapOf(output.Missing[0]))
			continue
		}
		if includes(c.result.Tried, output.Configuration) {
			continue
		}
		if output.ForChange {
			c.result.forChange = append(c.result.forChange, output.Configuration)
		}
		rendering := c.rendering(ctx, output)
		c.varied[output.Configuration.String()] = rendering
		c.record(output, rendering)
	}
}

func includes(configurations []kube.Configuration, wanted kube.Configuration) bool {
	name := wanted.String()
	return slices.ContainsFunc(configurations, func(c kube.Configuration) bool { return c.String() == name })
}

// matchTo renders the wanted configurations that are not there yet, and forgets the other
// automatic ones.
func (c *chartSession) matchTo(ctx context.Context, wanted []kube.Configuration) error {
	unwanted := func(configuration kube.Configuration) bool {
		return !includes(wanted, configuration) && !includes(c.Route.Release.Configurations, configuration)
	}
	result := c.result
	result.Tried = slices.DeleteFunc(result.Tried, unwanted)
	result.Renderings = slices.DeleteFunc(result.Renderings, func(r *kube.Rendering) bool { return unwanted(r.Configuration) })
	result.Failures = slices.DeleteFunc(result.Failures, func(f kube.Failure) bool { return unwanted(f.Configuration) })
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(configuration kube.Configuration) bool {
		isNew := len(configuration.ValuesFiles) > 0 && !includes(c.Route.Release.Configurations, configuration)
		return isNew || includes(result.Tried, configuration)
	})
	if len(lacking) == 0 || c.stopped || len(result.Renderings) == 0 {
		return nil
	}
	outputs, err := c.pool.ask(ctx, wire.Request{Chart: c.spec, Configurations: lacking})
	for _, output := range outputs {
		// The values were made up for the other side, whose templates may want another shape.
		for i := range output.Failures {
			output.Failures[i].Doubtful = output.Failures[i].Doubtful || kube.IsPlaceholder(output.Configuration.String())
		}
	}
	c.stopped = err != nil
	c.add(ctx, outputs)
	return c.finish(err)
}

func (c *chartSession) rendering(ctx context.Context, output *wire.Output) *kube.Rendering {
	if output.Withheld {
		return nil
	}
	output.Missing = slices.Concat(c.unread, output.Missing)
	for _, unread := range c.unread {
		if unread.Lost != "" && output.Configuration.IsDefault() {
			// It may be one that a build adds, or that lives in another repository.
			output.Failures = append(output.Failures, kube.Failure{Kind: kube.BrokenRoute, Message: "there is no file " + unread.Lost, Doubtful: true})
		}
	}
	rendering := c.assemble(output, c.objects(ctx, output), c.spec.Namespace)
	rendering.Vary, rendering.Leading = c.vary, output.Leading
	return rendering
}

func (c *chartSession) objects(ctx context.Context, output *wire.Output) []*kube.Object {
	traces := &traces{ctx: ctx, chart: c, configuration: output.Configuration, lines: map[string][]wire.Line{}}
	var objects []*kube.Object
	for _, file := range output.Files {
		name := file.Name
		objects = append(objects, collect(output, file, c.Reader.Template(file.Text), func(offset int) kube.Origin {
			return &templateOrigin{name: name, offset: offset, traces: traces}
		})...)
	}
	return objects
}

// once renders one configuration, unless the chart has already reached a limit.
func (c *chartSession) once(ctx context.Context, configuration kube.Configuration, trace string) *wire.Output {
	if c.stopped {
		return nil
	}
	outputs, err := c.pool.ask(ctx, wire.Request{Chart: c.spec, Configurations: []kube.Configuration{configuration}, Trace: trace})
	if c.stopped = err != nil; c.stopped {
		return nil
	}
	return outputs[0]
}

func (c *chartSession) vary(ctx context.Context, configuration kube.Configuration) *kube.Rendering {
	c.mu.Lock()
	defer c.mu.Unlock()
	rendering, known := c.varied[configuration.String()]
	if !known {
		if output := c.once(ctx, configuration, ""); output != nil {
			rendering = c.rendering(ctx, output)
		}
		c.varied[configuration.String()] = rendering
	}
	return rendering
}
