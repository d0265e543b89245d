package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/wire"
)

// run is one configuration on its way to being rendered.
type run struct {
	*Chart
	configuration kube.Configuration
	// made holds the values that were made up to get past errors.
	made []logic.Setting
	// dropped holds the templates that fail, by name.
	dropped map[string]bool
	// troubled holds the templates that ran into anything, which are never reused.
	troubled map[string]bool
	// whole is set when no output of the defaults may be reused.
	whole bool
	// unknown holds the functions that templates call and Helm lacks.
	unknown  []string
	problems []problem
	// refusals are the calls of fail and required that the last attempt ran into.
	refusals []problem
	outputs  map[string]string
	// installed is nil when the configuration cannot be applied at all.
	installed *chart.Chart
	// current is the template being executed.
	current string
}

// problem is a failure with what the search for its cause needs.
type problem struct {
	kube.Failure
	file *logic.File
	line int
	// lost names the template whose output it cost, if any.
	lost string
	// lenient marks one that a placeholder got past.
	lenient bool
	// certain marks one that no value can cause.
	certain bool
}

// maxAttempts bounds the errors that one configuration is helped past.
const maxAttempts = 80

// render runs the engine until every template has either worked or been dropped. Automatic
// configurations start from what the defaults needed.
func (c *Chart) render(configuration kube.Configuration) *run {
	if known := c.runs[configuration.String()]; known != nil {
		return known
	}
	r := &run{Chart: c, configuration: configuration, dropped: map[string]bool{}, troubled: map[string]bool{}}
	if len(configuration.ValuesFiles) == 0 && !configuration.IsDefault() {
		defaults := c.render(kube.Configuration{})
		r.made, r.unknown = slices.Clip(defaults.made), slices.Clip(defaults.unknown)
	}
	r.settle()
	c.runs[configuration.String()] = r
	if configuration.IsDefault() {
		c.defaults = r
	}
	return r
}

func (r *run) settle() {
	if r.broken != nil {
		r.problems = []problem{{Failure: *r.broken}}
		return
	}
	if values, done := r.executeStanding(); done && !r.checkYAML(values, true) {
		return
	}
	for attempt := 0; ; attempt++ {
		values, err := r.execute(nil)
		switch {
		case r.installed == nil || err != nil && attempt >= maxAttempts:
			r.problems, r.installed = []problem{{Failure: *loadFailure(err)}}, nil
			return
		case err != nil:
			r.overcome(err, values)
		case !r.checkYAML(values, attempt < maxAttempts):
			return
		}
	}
}

// execute runs the engine once, and returns the values as the templates left them.
func (r *run) execute(tracer *tracer) (map[string]any, error) {
	top, err := r.reset()
	if err != nil {
		return nil, err
	}
	functions := callbacks(func() *run { return r })
	for _, name := range r.unknown {
		functions[name] = func(...any) string { return kube.Placeholder }
	}
	var known map[string]string
	if tracer == nil {
		known = r.reusable()
	} else {
		known = tracer.skipped
		maps.Copy(functions, tracer.functions(valuesOf(top)))
	}
	text := func(template *logic.Template) []byte {
		return r.sources.text(template.File, r.dropped[template.Name], tracer != nil)
	}
	err = r.renderWith(top, known, text, functions)
	return valuesOf(top), err
}

// reset applies the configuration afresh, and returns the top context.
func (r *run) reset() (top common.Values, err error) {
	r.refusals, r.current = nil, ""
	r.installed, top, err = r.install(r.configuration, r.made)
	return top, err
}

// renderWith sets the outputs: those that are known, and the others from the given texts.
func (r *run) renderWith(top common.Values, known map[string]string, text func(*logic.Template) []byte, functions template.FuncMap) (err error) {
	kept := r.substitute(r.installed, text, known)
	if r.outputs, err = r.runEngine(r.installed, top, functions); err == nil {
		maps.Copy(r.outputs, kept)
	}
	return err
}

func (c *Chart) runEngine(installed *chart.Chart, top common.Values, functions template.FuncMap) (map[string]string, error) {
	installed.Templates = append(installed.Templates, &common.File{Name: "templates/_stubs", Data: c.sources.stubs})
	return engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), installed, top)
}

// substitute hands the engine the rewritten texts, less the templates whose output is known.
// It returns the output of those.
func (c *Chart) substitute(current *chart.Chart, text func(*logic.Template) []byte, known map[string]string) map[string]string {
	originals, kept := current.Templates, map[string]string{}
	current.Templates = nil
	for _, original := range originals {
		name := current.ChartFullPath() + "/" + original.Name
		if output, isKnown := known[name]; isKnown {
			kept[name] = output
		} else if template := c.templates[name]; template != nil {
			current.Templates = append(current.Templates, &common.File{Name: original.Name, Data: text(template)})
		}
	}
	for _, subchart := range current.Dependencies() {
		maps.Copy(kept, c.substitute(subchart, text, known))
	}
	return kept
}

// callbacks are the functions that templates get in place of Helm's, or beside them.
func callbacks(current func() *run) template.FuncMap {
	functions := steadyFunctions()
	maps.Copy(functions, template.FuncMap{
		"crosscheckBegin":    func(context any) string { return current().begin(context) },
		"crosscheckFail":     func(site int, message any) string { return current().fail(site, message) },
		"crosscheckRequired": func(site int, message, value any) any { return current().required(site, message, value) },
		"fail":               func(message any) string { return current().fail(-1, message) },
		"required":           func(message, value any) any { return current().required(-1, message, value) },
	})
	return functions
}

func (r *run) begin(context any) string {
	top, _ := context.(common.Values)
	r.current = cmp.Or(templateName(top), r.current)
	return ""
}

// templateName is empty unless the context is a template's own.
func templateName(context common.Values) string {
	about, _ := context["Template"].(common.Values)
	name, _ := about["Name"].(string)
	return name
}

func (r *run) fail(site int, message any) string {
	r.refuse(site, message, false)
	return ""
}

func (r *run) required(site int, message, value any) any {
	if value != nil && value != "" {
		return value
	}
	r.refuse(site, message, true)
	if site < 0 {
		return kube.Placeholder
	}
	// Named after the value, so that two that users supply do not look alike.
	name := ""
	logic.Inspect(r.sources.sites[site].node, func(node parse.Node) {
		if node.Type() == parse.NodeField || node.Type() == parse.NodeVariable {
			steps := strings.Split(node.String(), ".")
			name = strings.Join(steps[max(0, len(steps)-2):], "-")
		}
	})
	return logic.Placeholder(strings.TrimPrefix(name, "Values"))
}

func (r *run) refuse(site int, message any, lenient bool) {
	text, _ := message.(string)
	r.troubled[r.current] = true
	refusal := problem{Failure: kube.Failure{Kind: kube.Refused, Message: text}, lenient: lenient}
	if site >= 0 {
		refusal.file = r.sources.sites[site].file
		refusal.line = refusal.file.Line(r.sources.sites[site].node.Position())
	} else if template := r.templates[r.current]; template != nil {
		refusal.file = template.File
	} else {
		return
	}
	refusal.Position = refusal.file.Position(refusal.line)
	if !slices.ContainsFunc(r.refusals, refusal.sameAs) {
		r.refusals = append(r.refusals, refusal)
	}
}

func (p problem) sameAs(other problem) bool {
	return p.Kind == other.Kind && p.Position == other.Position
}

// manifests lists the templates that gave objects, in order of name.
func (r *run) manifests() []*logic.Template {
	var templates []*logic.Template
	for _, name := range slices.Sorted(maps.Keys(r.outputs)) {
		if template := r.templates[name]; template != nil && template.IsManifest() && strings.TrimSpace(r.outputs[name]) != "" {
			templates = append(templates, template)
		}
	}
	return templates
}

// all lists every problem of the run.
func (r *run) all() []problem {
	all := slices.Concat(r.problems, r.refusals)
	if r.installed == nil {
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(r.templates)) {
		if failure, failed := r.unparsed[r.templates[name].File]; failed {
			all = append(all, problem{Failure: failure, lost: name, certain: true})
		}
	}
	return all
}

func (r *run) output() *wire.Output {
	output := &wire.Output{Configuration: r.configuration, Withheld: r.installed == nil}
	for _, absent := range r.absent {
		if r.installed != nil && wants(r.installed, absent) {
			output.Missing = append(output.Missing, absent.missing)
		}
	}
	// What a made-up value or an absent subchart may have caused proves nothing.
	doubtful := len(r.made) > 0 || len(r.refusals) > 0 || len(output.Missing) > 0
	for _, found := range r.all() {
		found.Message = printedValue.ReplaceAllString(strings.Join(strings.Fields(found.Message), " "), "$1 a single value")
		found.Message = finding.Truncate(found.Message, maxMessage)
		found.Doubtful = found.Doubtful || doubtful && !found.certain && found.Kind == kube.BrokenTemplate
		output.Failures = append(output.Failures, found.Failure)
		if template := r.templates[found.lost]; template != nil && !strings.HasSuffix(found.lost, "NOTES.txt") {
			output.Missing = append(output.Missing, wire.Missing{
				Position: found.Position, Part: "template " + finding.Code(template.Source),
				Reason: "it does not render: " + finding.Code(found.Message), Lost: template.Source, WholeObjects: template.IsManifest(),
			})
		}
	}
	if output.Withheld {
		return output
	}
	for _, template := range r.manifests() {
		output.Files = append(output.Files, wire.Rendered{Name: template.Name, Source: template.Source, Text: r.outputs[template.Name]})
	}
	return output
}

const maxMessage = 200

// wants reports whether the values leave an absent subchart turned on.
func wants(current *chart.Chart, absent absentChart) bool {
	if current.ChartFullPath() == absent.owner {
		return slices.ContainsFunc(current.Metadata.Dependencies, func(d *chart.Dependency) bool { return d.Name == absent.name })
	}
	return slices.ContainsFunc(current.Dependencies(), func(subchart *chart.Chart) bool { return wants(subchart, absent) })
}
