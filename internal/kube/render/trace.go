package render

import (
	"cmp"
	"context"
	"maps"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// traces holds the origins of one configuration's lines, as far as they have been asked for.
type traces struct {
	// ctx is the review's: a position is asked for without one.
	ctx           context.Context
	chart         *chartSession
	configuration kube.Configuration
	lines         map[string][]wire.Line
	asked         int
}

// singleTraces is how many templates are traced one at a time before all are traced at once.
const singleTraces = 4

func (t *traces) of(template string) []wire.Line {
	t.chart.mu.Lock()
	defer t.chart.mu.Unlock()
	if _, known := t.lines[template]; !known && t.asked <= singleTraces {
		wanted := template
		if t.asked++; t.asked > singleTraces {
			wanted = wire.AllTemplates
		}
		t.lines[template] = nil
		if output := t.chart.once(t.ctx, t.configuration, wanted); output != nil {
			maps.Copy(t.lines, output.Traces)
		}
	}
	return t.lines[template]
}

// templateOrigin is the origin of one document of a template's output. Without a trace it
// falls back on the template as a whole.
type templateOrigin struct {
	name   string
	offset int
	traces *traces
}

func (o *templateOrigin) line(node *yaml.Node) wire.Line {
	if lines, i := o.traces.of(o.name), o.offset+node.Line-1; i >= 0 && i < len(lines) {
		return lines[i]
	}
	return wire.Line{}
}

func (o *templateOrigin) Position(object *kube.Object, node *yaml.Node) finding.Position {
	line := o.line(node)
	position := cmp.Or(line.Values, line.Template, finding.Position{Path: object.File})
	position.Repo = o.traces.chart.Repo
	return position
}

func (o *templateOrigin) Guards(_ *kube.Object, node *yaml.Node) []string { return o.line(node).Guards }
