package render_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
)

func failureLines(result *render.Result) []string {
	var lines []string
	for _, failure := range result.Failures {
		if failure.Configuration.IsDefault() {
			lines = append(lines, fmt.Sprintf("%s %s", failure.Kind, failure.Position))
		}
	}
	slices.Sort(lines)
	return lines
}

func wantFailures(t *testing.T, result *render.Result, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, failureLines(result)); diff != "" {
		t.Errorf("failures (-want +got):\n%s\n%v", diff, result.Failures)
	}
}

func TestValuesThatUsersSupplyAreMadeUp(t *testing.T) {
	files := chartOf("token:\n", `{{ if not .Values.licence }}{{ fail "no licence" }}{{ end }}
kind: Secret
metadata:
  name: {{ required "name it" .Values.secretName }}
data:
  region: {{ .Values.global.site.region | quote }}
  token: {{ .Values.token | b64enc }}
  image: {{ .Values.registry }}/app:{{ .Values.label }}
  users: {{ keys (required "list them" .Values.users) | join "," }}
`)
	files["app/values.schema.json"] = `{"required": ["clientId"]}`
	result := renderRoute(t, files, "app")
	rendering := renderingIn(t, result, "defaults")
	if image := fieldOf(t, rendering, "Secret placeholder-secret-name data image").Text(); !kube.IsPlaceholder(image) || len(rendering.Missing) > 0 {
		t.Errorf("image %q, missing %v", image, rendering.Missing)
	}
	const file = " app/templates/all.yaml:"
	wantFailures(t, result, "refused"+file+"1", "refused"+file+"4", "unset-value"+file+"6", "unset-value"+file+"7", "unset-value"+file+"8", "unset-value"+file+"9")
}

func TestOneFailingTemplateCostsOnlyItself(t *testing.T) {
	files := chartOf("name: x\n", podWith(""))
	files["app/templates/_h.tpl"] = "{{ define \"h\" }}\n{{ .Values.name.first }}\n{{ end }}\n"
	files["app/templates/calls.yaml"] = "kind: A\n{{ template \"h\" . }}\n"
	files["app/templates/syntax.yaml"] = "kind: B\n\n{{ if }}\n"
	files["app/templates/undefined.yaml"] = "kind: C\n{{ include \"nowhere\" . }}\n"
	files["app/templates/yaml.yaml"] = "kind: Kept\nmetadata: {name: kept}\n---\nkind: D\nspec:\n  a: 1\n b: 2\n"
	result := renderRoute(t, files, "app")
	rendering := renderingIn(t, result, "defaults")
	if !slices.Equal(objectNames(rendering), []string{"Pod app", "Kept kept"}) || len(rendering.Missing) != 4 {
		t.Errorf("objects %q, missing %v", objectNames(rendering), rendering.Missing)
	}
	wantFailures(t, result, "invalid-yaml app/templates/yaml.yaml:7", "template app/templates/_h.tpl:2",
		"template app/templates/syntax.yaml:3", "template app/templates/undefined.yaml:2")
	wantHolds(t, gapTexts(result), "template `app/templates/calls.yaml` of chart `app`: it does not render")
}

func TestAnAbsentSubchartsHelpersAreStubbed(t *testing.T) {
	files := chartOf("{db: {enabled: false}, env: [{name: PASSED}]}", `kind: Pod
metadata:
  name: {{ include "lib.name" . }}
  labels: {{- include "lib.labels" . | nindent 4 }}
spec:
  containers:
    - env: {{- include "lib.render" (dict "value" .Values.env "context" $) | nindent 8 }}
`)
	files["app/Chart.yaml"] += "dependencies:\n- {name: lib, version: 1.x, repository: https://example.com}\n- {name: db, version: 1.x, condition: db.enabled}\n"
	result := renderRoute(t, files, "app")
	rendering := renderingIn(t, result, "defaults")
	fieldOf(t, rendering, "Pod placeholder-lib-name spec containers 0 env PASSED")
	if want := "subchart `lib` of chart `app`: it is not in the repository\n"; gapTexts(result) != want || len(rendering.Missing) != 1 {
		t.Errorf("gaps:\n%s", gapTexts(result))
	}
}

func TestAChartWhoseMetadataIsGenerated(t *testing.T) {
	result := renderRoute(t, gittest.Files{
		"app/Chart.tmpl.yaml":    "apiVersion: v2\nname: app\nversion: ${VERSION}\nappVersion: {{ tag }}\n",
		"app/templates/pod.yaml": podWith(""),
	}, "app")
	fieldOf(t, renderingIn(t, result, "defaults"), "Pod app")
}

func TestAChartThatDoesNotLoadNamesTheLine(t *testing.T) {
	result := renderRoute(t, chartOf("a: 1\nb:\n  c: 1\n d: 2\n", podWith("")), "app")
	wantFailures(t, result, "build app/values.yaml:4")
	wantHolds(t, gapTexts(result), "chart `app`: it does not render")
}

func TestPatchesStandInForARemoteBase(t *testing.T) {
	files := fixture(t, "overlay")
	files["base/kustomization.yaml"] = `resources:
  - https://user:hunter2@example.test/web.git//base?ref=v1
  - own.yaml
configMapGenerator: [{name: settings, behavior: merge, literals: [A=b]}]
helmCharts: [{name: db, repo: "https://example.test"}]
`
	files["base/own.yaml"] = "apiVersion: v1\nkind: Service\nmetadata: {name: own}\n"
	result := renderRoute(t, files, "live")
	rendering := renderingIn(t, result, "defaults")
	fieldOf(t, rendering, "Service live-own")
	added := fieldOf(t, rendering, "Deployment web spec template spec containers web env ADDED")
	if !added.Object.Partial || added.Position().String() != "live/env.yaml:13" {
		t.Errorf("partial %v at %s", added.Object.Partial, added.Position())
	}
	wantFailures(t, result)
	wantHolds(t, gapTexts(result), "remote base `https://example.test/web.git//base` of kustomization `live`", "chart `db`")
}

func TestAnOverlayThatDoesNotBuildIsStillRead(t *testing.T) {
	for name, test := range map[string]struct{ file, text, failure, object string }{
		"a patch has no target": {"live/env.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: gone}\n", "build live/kustomization.yml:10", "Deployment live-web"},
		"a file is gone":        {"base/kustomization.yaml", "resources:\n- web.yaml\n- gone.yaml\n", "build base/kustomization.yaml:3", "Deployment live-web"},
		"a patch is invalid":    {"live/env.yaml", "kind: Deployment\nspec:\n  a: 1\n b: 2\n", "invalid-yaml live/env.yaml:4", "Deployment live-web"},
		"a key is unknown":      {"live/kustomization.yml", "resources: [../base]\nprefix: x\n", "build live/kustomization.yml", "Deployment web"},
		"it builds on itself":   {"base/kustomization.yaml", "resources: [web.yaml, ../live]\n", "build live/kustomization.yml", "Deployment web"},
	} {
		t.Run(name, func(t *testing.T) {
			files := fixture(t, "overlay")
			files[test.file] = test.text
			result := renderRoute(t, files, "live")
			wantFailures(t, result, test.failure)
			if rendering := renderingIn(t, result, "defaults"); !slices.Contains(objectNames(rendering), test.object) || len(rendering.Missing) == 0 {
				t.Errorf("objects %q, missing %v", objectNames(rendering), rendering.Missing)
			}
		})
	}
}
