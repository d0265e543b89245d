package routes_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/config"
	"crosscheck/internal/git/author"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube/render/manifest"
	"crosscheck/internal/kube/render/routes"
)

const (
	chart = "apiVersion: v2\nname: a\nversion: 1.0.0\n"
	pod   = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: []}\n"
	role  = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\n"
)

var repository = gittest.Files{
	"charts/api/Chart.yaml":            chart + "dependencies: [{name: kit, repository: 'file://../kit'}]\n",
	"charts/api/charts/db/Chart.yaml":  chart,
	"charts/api/templates/pod.yaml":    pod,
	"charts/kit/Chart.yaml":            chart + "type: library\n",
	"charts/kit/templates/_a.tpl":      "",
	"charts/example/Chart.yaml":        chart,
	"charts/example/templates/a.yaml":  author.Link("../../../shared/a.tpl"),
	"shared/a.tpl":                     "",
	"apps/base/kustomization.yaml":     "resources: [pod.yaml]\n",
	"apps/base/pod.yaml":               pod,
	"apps/base/unlisted-patch.yaml":    pod,
	"apps/part/kustomization.yaml":     "kind: Component\n",
	"apps/prod/kustomization.yaml":     "resources: [../base]\nconfigMapGenerator: [{name: a, files: [k=../../conf/a.ini]}]\n",
	"apps/test/kustomization.yaml":     "resources: [../base]\n",
	"conf/a.ini":                       "",
	"lone/kustomization.yaml":          "resources: [pod.yaml]\n",
	"lone/pod.yaml":                    pod,
	"examples/mine/kustomization.yaml": "resources: [../../lone]\n",
	"examples/chart/Chart.yaml":        chart,
	"deploy/pod.yaml":                  pod,
	"deploy/rbac/role.yml":             role,
	"deploy/compose.yaml":              "services: {}\n",
	"pkg/testdata/pod.yaml":            pod,
	"e2e-tests/expected/pod.yaml":      pod,
	"vendor/x/pod.yaml":                pod,
	"argo/api.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: api}
spec: {source: {path: charts/api, helm: {valueFiles: [/sites/live.yaml]}}}
`,
	"sites/live.yaml": "replicas: 2\n",
}

func ids(found []*routes.Route) []string {
	var names []string
	for _, route := range found {
		names = append(names, route.ID)
	}
	return names
}

func TestFind(t *testing.T) {
	tree := gittest.Tree(t, repository)
	for name, test := range map[string]struct {
		settings    config.Config
		paths, want []string
	}{
		"all":               {want: []string{"apps/prod", "apps/test", "argo", "argo/api.yaml#api", "charts/api", "charts/example", "deploy", "lone"}},
		"a folder":          {paths: []string{"apps"}, want: []string{"apps/prod", "apps/test"}},
		"a base":            {paths: []string{"apps/base"}, want: []string{"apps/base"}},
		"a subchart":        {paths: []string{"charts/api/charts/db"}, want: []string{"charts/api/charts/db"}},
		"a template":        {paths: []string{"charts/api/templates/pod.yaml"}, want: []string{"argo/api.yaml#api", "charts/api"}},
		"what is set aside": {paths: []string{"examples"}, want: []string{"examples/chart", "examples/mine"}},
		"configured": {
			settings: config.Config{Ignore: config.Globs{"apps", "argo", "charts/*"}, Charts: []config.Chart{{Path: "examples/chart"}}},
			want:     []string{"deploy", "examples/chart", "lone"},
		},
	} {
		if diff := cmp.Diff(test.want, ids(routes.Find(tree, &test.settings, test.paths, new(manifest.Reader)).Routes)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAffected(t *testing.T) {
	catalog := routes.Find(gittest.Tree(t, repository), &config.Config{}, nil, new(manifest.Reader))
	for file, want := range map[string][]string{
		"charts/kit/templates/_a.tpl":  {"argo/api.yaml#api", "charts/api"},
		"shared/a.tpl":                 {"charts/example"},
		"sites/live.yaml":              {"argo/api.yaml#api"},
		"apps/base/pod.yaml":           {"apps/prod", "apps/test"},
		"apps/test/kustomization.yaml": {"apps/test"},
		"conf/a.ini":                   {"apps/prod"},
		"deploy/rbac/role.yml":         {"deploy"},
		"deploy/compose.yaml":          nil,
		"pkg/testdata/pod.yaml":        nil,
	} {
		if diff := cmp.Diff(want, ids(catalog.Affected([]string{file}))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}
