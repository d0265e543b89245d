package helm

import (
	"maps"
	"slices"

	chart "helm.sh/helm/v4/pkg/chart/v2"

	"crosscheck/internal/kube/render/logic"
)

// reusable gives the output of each template that would print what it did for the defaults.
// Most configurations set a value or two, and parsing and running the rest is most of the work.
func (r *run) reusable() map[string]string {
	defaults := r.defaults
	if defaults == nil || defaults.installed == nil || r.whole || r.analysis.WritesValues() || len(r.made) < len(defaults.made) ||
		len(defaults.made) > 0 && len(r.configuration.ValuesFiles) > 0 {
		return nil
	}
	overrides, err := r.overrides(r.configuration)
	if err != nil {
		return nil
	}
	overrides = logic.Apply(overrides, r.made[len(defaults.made):])
	// A subchart that comes or goes takes its helpers with it, which its parent may use.
	sameHelpers := sameSubcharts(r.installed, defaults.installed)
	return r.leftOut(defaults.outputs, func(template *logic.Template) bool {
		return defaults.troubled[template.Name] || !sameHelpers && len(template.Scope) == 0 || r.analysis.Affected(template, overrides)
	})
}

// leftOut is the part of the outputs whose templates the engine can do without when it runs some.
func (r *run) leftOut(outputs map[string]string, runs func(*logic.Template) bool) map[string]string {
	kept := maps.Clone(outputs)
	for name, template := range r.templates {
		if _, known := outputs[name]; known && len(template.Defines) == 0 && !runs(template) {
			continue
		}
		delete(kept, name)
		for _, included := range r.analysis.Includes(template) {
			delete(kept, included)
		}
	}
	return kept
}

func sameSubcharts(a, b *chart.Chart) bool {
	return a.Name() == b.Name() && slices.EqualFunc(a.Dependencies(), b.Dependencies(), sameSubcharts)
}
