package helm

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

func orchardChart() *wire.Chart {
	spec := &wire.Chart{Release: "orchard", Namespace: "farm"}
	for name, text := range map[string]string{
		"Chart.yaml":                 "apiVersion: v2\nname: orchard\nversion: 1.0.0\ndependencies: [{name: press, version: 1.0.0, condition: press.enabled}]",
		"values.yaml":                "fruit: apple\nmode: calm\npress: {enabled: true}",
		"templates/_helpers.tpl":     `{{ define "fruit" }}{{ tpl .Values.fruit . }}{{ end }}`,
		"templates/sum.yaml":         `sum: {{ include (print .Template.BasePath "/tree.yaml") . | sha256sum }}`,
		"charts/press/Chart.yaml":    "apiVersion: v2\nname: press\nversion: 1.0.0",
		"charts/press/templates/a.y": "press: {{ .Chart.Name }} {{ .Template.Name }} {{ .Values.unset }}",
		"templates/tree.yaml": `fruit: {{ include "fruit" . }}
{{ if eq .Values.mode "refused" }}{{ fail "not this year" }}{{ end }}
{{ if hasPrefix "broken" .Values.mode }}crop: {{ index (list) 3 }}{{ end }}`,
	} {
		spec.Files = append(spec.Files, wire.File{Name: name, Source: name, Data: []byte(text)})
	}
	return spec
}

func TestStandingEngineGivesWhatAFreshOneDoes(t *testing.T) {
	standing, fresh := Load(orchardChart()), Load(orchardChart())
	defer standing.Close()
	fresh.standingEngines = maxStandingEngines

	for _, step := range []struct {
		set     string
		started int
		alive   bool
	}{
		{"", 1, true},
		{"fruit=pear", 1, true},
		{"mode=refused", 1, true},
		{"press.enabled=false", 1, true},
		{"mode=broken", 1, false},
		{"fruit=plum", 2, true},
		{"mode=broken-again", 2, false},
		{"mode=broken-still", 3, false},
		{"fruit=quince", 3, false},
	} {
		var configuration kube.Configuration
		if step.set != "" {
			configuration.Set = strings.Split(step.set, ",")
		}
		if diff := cmp.Diff(fresh.Render(configuration), standing.Render(configuration)); diff != "" {
			t.Errorf("--set %s (-fresh +standing):\n%s", step.set, diff)
		}
		if alive := standing.standing != nil; standing.standingEngines != step.started || alive != step.alive {
			t.Errorf("after --set %s: %d engines started, alive %t; want %d, %t", step.set, standing.standingEngines, alive, step.started, step.alive)
		}
	}
}
