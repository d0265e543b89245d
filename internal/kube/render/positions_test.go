package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
)

func wantPositions(t *testing.T, rendering *kube.Rendering, want map[string]string) {
	t.Helper()
	for path, position := range want {
		if got := fieldOf(t, rendering, path).Position().String(); got != position {
			t.Errorf("%s is at %s, want %s", path, got, position)
		}
	}
}

// savedForms are the files as other editors save them.
func savedForms(files gittest.Files) map[string]gittest.Files {
	forms := map[string]gittest.Files{"clean": files, "CRLF and BOM": {}}
	for name, text := range files {
		if strings.HasSuffix(text, "\n") {
			text = "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		forms["CRLF and BOM"][name] = text
	}
	return forms
}

func TestTemplateLines(t *testing.T) {
	const env = "Deployment shop-main spec template spec containers web env "
	for form, files := range savedForms(fixture(t, "chart")) {
		t.Run(form, func(t *testing.T) {
			result := renderRoute(t, files, "shop")
			all := result.Renderings[0].Vary(t.Context(), kube.Configuration{Set: []string{"audit.enabled=true", "proxy=p", "clusterWide=false", "extraEnv[0].name=X"}})
			wantPositions(t, all, map[string]string{
				"Role shop rules 0 verbs":                      "shop/templates/rbac.yaml:17",
				"ServiceAccount shop metadata name":            "common/account.yaml:4",
				env + "ZONE":                                   "shop/templates/_helpers.tpl:2",
				env + "AUDIT_SECRET value":                     "shop/templates/_helpers.tpl:7",
				env + "SHAPE value":                            "shop/values.yaml:15",
				env + "HTTP_PROXY":                             "shop/templates/deployment.yaml:20",
				env + "X":                                      "shop/templates/deployment.yaml:27",
				"Pod hot-north-1 spec containers cache args 0": "shop/charts/cache/values.yaml:2",
			})
			wantPositions(t, renderingIn(t, result, "defaults"), map[string]string{"ClusterRole shop rules 0 verbs": "shop/templates/rbac.yaml:9"})
			wantPositions(t, renderingIn(t, result, "-f shop/ci/large-values.yaml"), map[string]string{env + "SIZE": "shop/ci/large-values.yaml:3"})
			for path, want := range map[string][]string{
				env + "AUDIT_SECRET": {"audit", "audit.enabled"}, env + "ZONE": nil, "Role shop rules": {"rbac.create", "clusterWide"},
			} {
				if got := fieldOf(t, all, path).Guards(); !slices.Equal(got, want) {
					t.Errorf("%s is guarded by %q, want %q", path, got, want)
				}
			}
		})
	}
}

func TestAnIncludeThatIsKeptInAVariableIsTraced(t *testing.T) {
	files := chartOf("", "{{- $env := include \"env\" . }}\n"+podWith("{{ $env | indent 4 }}"))
	files["app/templates/_env.tpl"] = "{{ define \"env\" -}}\n- name: A\n  value: a\n- name: B\n  value: a\n{{ end }}\n"
	wantPositions(t, renderRoute(t, files, "app").Renderings[0], map[string]string{"Pod app spec containers app env B value": "app/templates/_env.tpl:5"})
}

func TestPatchLines(t *testing.T) {
	const web = "Deployment live-web spec template spec containers web "
	for form, files := range savedForms(fixture(t, "overlay")) {
		t.Run(form, func(t *testing.T) {
			rendering := renderRoute(t, files, "live").Renderings[0]
			wantPositions(t, rendering, map[string]string{
				"ServiceAccount live-web metadata name": "base/web.yaml:4",
				web:                                     "base/web.yaml:15",
				web + "image":                           "base/web.yaml:16",
				web + "env KEPT":                        "base/web.yaml:20",
				web + "env CHANGED value":               "live/env.yaml:12",
				web + "env ADDED":                       "live/env.yaml:13",
				web + "env DEBUG value":                 "parts/debug/kustomization.yaml:10",
				"ConfigMap " + fieldOf(t, rendering, web+"envFrom 0 configMapRef name").Text(): "base/kustomization.yaml:3",
			})
			if tag := fieldOf(t, rendering, web+"env ADDED value").Node.ShortTag(); tag != "!!int" {
				t.Errorf("a number became %s", tag)
			}
		})
	}
}

func TestPlainFilesInEveryShape(t *testing.T) {
	files := gittest.Files{
		"déploy/a.yml": `---
# nothing
---
apiVersion: v1
kind: List
items:
  - &pod
    apiVersion: v1
    kind: Pod
    metadata: {name: one}
    spec:
      containers:
        - name: c
          env: [{name: LOST}]
          env: [{name: WINS}]
  - <<: *pod
    metadata: {name: two, namespace: other}
`,
		"déploy/rbac/b.json": "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"ServiceAccount\",\n\t\"metadata\": {\"name\": \"three\"}\n}\n",
	}
	for form, files := range savedForms(files) {
		t.Run(form, func(t *testing.T) {
			rendering := renderRoute(t, files, "déploy").Renderings[0]
			if rendering.Find("Pod", "other", "two") == nil || !slices.Equal(envNames(rendering), []string{"WINS", "WINS"}) {
				t.Errorf("objects %q with %q", objectNames(rendering), envNames(rendering))
			}
			var keys []string
			for key := range fieldOf(t, rendering, "Pod one spec containers c").Entries() {
				keys = append(keys, key)
			}
			if diff := cmp.Diff([]string{"name", "env", "env"}, keys); diff != "" {
				t.Errorf("the duplicate key is gone:\n%s", diff)
			}
			wantPositions(t, rendering, map[string]string{
				"Pod two spec containers c env": "déploy/a.yml:15", "Pod two metadata": "déploy/a.yml:17", "ServiceAccount three kind": "déploy/rbac/b.json:3",
			})
		})
	}
}

func TestRivalFilesAreJudgedApart(t *testing.T) {
	result := renderRoute(t, gittest.Files{
		"k8s/account.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: app}\n",
		"k8s/large.yaml":   podWith("    - {name: LARGE}"),
		"k8s/small.yaml":   podWith("    - {name: SMALL}"),
	}, "k8s")
	var got []string
	for _, rendering := range result.Renderings {
		got = append(got, strings.Join(append(objectNames(rendering), envNames(rendering)[1:]...), ", "))
	}
	if diff := cmp.Diff([]string{"ServiceAccount app, Pod app, LARGE", "ServiceAccount app, Pod app, SMALL"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReleasesBringTheirValuesAndNamespace(t *testing.T) {
	files := fixture(t, "releases")
	for id, want := range map[string]struct{ namespace, name, at string }{
		"argo/live.yaml#live":             {"live", "live-3-file", "argo/live.yaml:14"},
		"argo/text.yaml#text":             {"default", "named-1-none", "argo/text.yaml:11"},
		"argo/set.yaml#set:sites/up.yaml": {"default", "set-1-up", "app/values.yaml:4"},
		"flux/base/app.yaml#app":          {"team", "app-5-none", "flux/base/app.yaml:13"},
		"flux/live/patch.yaml#app":        {"team", "app-5-patched", "flux/base/app.yaml:13"},
		"helmfile.yaml#local":             {"files", "local-7-file", "helmfile.yaml:8"},
	} {
		t.Run(id, func(t *testing.T) {
			result := renderRoute(t, files, id)
			if len(result.Renderings) != 1 || result.Renderings[0].Find("Pod", want.namespace, want.name) == nil {
				t.Fatalf("got %q in %q: %s %v", objectNames(result.Renderings[0]), result.Renderings[0].Namespace, gapTexts(result), result.Failures)
			}
			wantPositions(t, result.Renderings[0], map[string]string{"Pod " + want.name + " spec containers app env 0": want.at})
		})
	}
	wantHolds(t, gapTexts(renderRoute(t, files, "helmfile.yaml#remote")), "its chart `stable/db` is not in the repository")
	wantHolds(t, gapTexts(renderRoute(t, files, "other/helmfile.yaml.gotmpl#releases")), "the Helmfile is a template")
	if live := renderRoute(t, files, "flux/live").Route; live.Namespace != "gitops" || !live.Substituted {
		t.Errorf("the Flux Kustomization left %+v", live)
	}
}

func TestPathsMayHoldAnyLetter(t *testing.T) {
	const dir = "größe 大+1"
	files := gittest.Files{
		dir + "/app/Chart.yaml":            chartOf("", "")["app/Chart.yaml"],
		dir + "/app/templates/é (1).yaml":  podWith("    - name: {{ .Values.unset.name }}A"),
		dir + "/base/kustomization.yaml":   "resources: [é 1.yaml]\n",
		dir + "/base/é 1.yaml":             podWith("    - name: A"),
		dir + "/live ü/kustomization.yaml": "resources: [../base]\n",
	}
	for route, file := range map[string]string{"/app": "/app/templates/é (1).yaml", "/live ü": "/base/é 1.yaml"} {
		rendering := renderRoute(t, files, dir+route).Renderings[0]
		wantPositions(t, rendering, map[string]string{"Pod app spec containers app env A": dir + file + ":9"})
		if len(rendering.Missing) > 0 {
			t.Errorf("%s lacks %s", route, rendering.Missing[0].Reason)
		}
	}
}
