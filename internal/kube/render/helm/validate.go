package helm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/logic"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/wire"
)

// checkYAML records each document that Helm would not take. It reports whether it made up a
// value instead, as for `image: {{ .Values.name }}:{{ .Values.tag }}`, so that another attempt is due.
func (r *run) checkYAML(values map[string]any, mayMakeUp bool) (again bool) {
	var invalid []problem
	for _, template := range r.manifests() {
		for _, document := range r.reader.Template(r.outputs[template.Name]) {
			cause := rejection(document)
			if cause == nil {
				continue
			}
			key := badLine{template.Name, r.outputs[template.Name], document.Offset + cause.Line}
			found, known := r.blamed[key]
			if !known {
				found = r.blameLine(template, r.trace(template.Name)[template.Name], key.number, cause.Message)
				r.blamed[key] = found
			}
			if mayMakeUp && found.line > 0 && r.makeUpNear(found, values) {
				again = true
			}
			invalid = append(invalid, found)
		}
	}
	if !again {
		r.problems = append(r.problems, invalid...)
	}
	return again
}

// badLine is a line of a template's output. Tracing it costs a render, so the blame is kept.
type badLine struct {
	template, output string
	number           int
}

const notAMapping = "the document is not a mapping"

func rejection(document manifest.Document) *manifest.Error {
	switch {
	case document.Err != nil && !document.Err.Limit:
		return document.Err
	case document.Err == nil && document.Node.Kind != yaml.MappingNode:
		return &manifest.Error{Line: document.Node.Line, Message: notAMapping}
	}
	return nil
}

// makeUpNear makes up values only for a scalar: a block that does not fit is the template's fault.
func (r *run) makeUpNear(found problem, values map[string]any) bool {
	text := found.sourceLines(1)
	return strings.Contains(text, "{{") && !strings.Contains(text, "indent") && !strings.Contains(text, "toYaml") && r.makeUp(found, values)
}

// blameLine finds the template line behind a line of output that does not parse. When fixed text
// fails straight after a copied block, it is the block that is indented wrongly.
func (r *run) blameLine(template *logic.Template, lines []wire.Line, number int, message string) problem {
	found := problem{Failure: kube.Failure{Kind: kube.InvalidYAML, Message: message}, file: template.File, lost: template.Name}
	found.Position = template.Position(0)
	if number > len(lines) {
		return found
	}
	texts := strings.Split(r.outputs[template.Name], "\n")
	blamed, above := number-1, number-2
	for above > 0 && strings.TrimSpace(texts[above]) == "" {
		above--
	}
	if above >= 0 && lines[above].Dumped && !lines[blamed].Dumped {
		blamed = above
	}
	found.Position = lines[blamed].Template
	for _, file := range r.files {
		if file.Source == found.Path && !file.Packed {
			found.file, found.line = file, found.Line
		}
	}
	isLenient := len(r.made)+len(r.absent)+len(r.refusals) > 0 || kube.IsPlaceholder(r.configuration.String())
	isMisplacedBlock := lines[blamed].Dumped && message != notAMapping
	found.Doubtful = isLenient && !isMisplacedBlock && strings.Contains(controlAction.ReplaceAllString(found.sourceLines(2), ""), "{{")
	// Some charts are only used to template other things, such as a JSON patch.
	found.Doubtful = found.Doubtful || message == notAMapping && path.Ext(template.Name) == ".json"
	if isEmpty := slices.Contains([]string{"null", "[]", "{}"}, strings.TrimSpace(texts[blamed])); isEmpty && len(r.configuration.Set) > 0 {
		// Who turns the feature on may be expected to fill it in.
		found.Doubtful = true
	}
	return found
}

// controlAction matches the start of an action that prints nothing.
var controlAction = regexp.MustCompile(`\{\{-?\s*(if|else|end|with|range)\b`)

// sourceLines gives the template's text for some lines, ending at the problem's.
func (p problem) sourceLines(count int) string {
	lines := strings.Split(p.file.Text, "\n")
	if p.line == 0 || p.line > len(lines) {
		return p.file.Text
	}
	return strings.Join(lines[max(0, p.line-count):p.line], "\n")
}
