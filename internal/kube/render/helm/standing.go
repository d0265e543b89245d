package helm

import (
	"errors"
	"iter"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"crosscheck/internal/kube/render/logic"
)

// standingEngine is a run of Helm's engine that is paused inside a template, where it includes
// others on request. Helm parses every template for each rendering, which takes longer than running
// them, and has no other way to keep what it parsed. The first error ends it.
type standingEngine struct {
	// installed has the subcharts whose templates it holds.
	installed *chart.Chart
	// caller gets the templates' calls of fail and required.
	caller  *run
	request includeRequest
	resume  func() (output string, alive bool)
	stop    func()
}

// includeRequest is read by includeLoop.
type includeRequest struct {
	Name    string
	Context common.Values
}

const (
	includeLoop = `{{range crosscheckRequests}}{{include .Name .Context | crosscheckAnswer}}{{end}}{{crosscheckEnd}}`
	// handOver takes the place of a template in a run that leaves the work to the standing engine.
	handOver = `{{crosscheckHandOver .}}`
	// maxStandingEngines bounds the parsing that is wasted on a chart whose templates often fail.
	maxStandingEngines = 3
)

var errEnded = errors.New("the standing engine has ended")

// executeStanding is execute for the usual run, in which no template fails. It reports false for
// any other, whose error only the engine itself can word.
func (r *run) executeStanding() (values map[string]any, done bool) {
	if len(r.dropped)+len(r.unknown) > 0 || r.standing == nil && r.standingEngines == maxStandingEngines {
		return nil, false
	}
	top, err := r.reset()
	if err != nil {
		return nil, false
	}
	if r.standing == nil {
		if r.standing, err = r.startStanding(); err != nil {
			return nil, false
		}
		r.standingEngines++
	}
	if !sameSubcharts(r.installed, r.standing.installed) {
		return nil, false
	}
	r.standing.caller = r
	handOverAll := func(*logic.Template) []byte { return []byte(handOver) }
	if r.renderWith(top, r.reusable(), handOverAll, map[string]any{"crosscheckHandOver": r.standing.include}) != nil {
		r.Close()
		return nil, false
	}
	return valuesOf(top), true
}

func (r *run) startStanding() (*standingEngine, error) {
	installed, top, err := r.install(r.configuration, r.made)
	if err != nil {
		return nil, err
	}
	e := &standingEngine{installed: installed}
	r.substitute(installed, func(template *logic.Template) []byte { return r.sources.plain[template.File] }, nil)
	// The engine runs the deepest template first, and the loop's last action keeps it from any other.
	depth := 0
	for name := range r.templates {
		depth = max(depth, strings.Count(name, "/"))
	}
	loop := &common.File{Name: "templates/" + strings.Repeat("deeper/", depth) + "loop", Data: []byte(includeLoop)}
	installed.Templates = append(installed.Templates, loop)

	e.resume, e.stop = iter.Pull(func(yield func(string) bool) {
		functions, wanted := callbacks(func() *run { return e.caller }), true
		functions["crosscheckRequests"] = func() iter.Seq[*includeRequest] {
			return func(serve func(*includeRequest) bool) {
				for wanted && serve(&e.request) {
					continue
				}
			}
		}
		functions["crosscheckAnswer"] = func(output string) string {
			wanted = yield(output)
			return ""
		}
		functions["crosscheckEnd"] = func() (string, error) { return "", errEnded }
		_, _ = r.runEngine(installed, top, functions) // It always ends in an error, which execute finds again.
	})
	return e, nil
}

func (e *standingEngine) include(context common.Values) (string, error) {
	e.request = includeRequest{templateName(context), context}
	output, alive := e.resume()
	if !alive {
		return "", errEnded
	}
	return output, nil
}

// Close frees the parsed templates. The chart can still be rendered afterwards.
func (c *Chart) Close() {
	if c.standing != nil {
		c.standing.stop()
		c.standing = nil
	}
}
