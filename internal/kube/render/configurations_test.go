package render_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render"
)

func envNames(rendering *kube.Rendering) []string {
	var names []string
	for _, workload := range rendering.Workloads() {
		for _, container := range workload.Containers {
			for _, variable := range container.Env {
				names = append(names, variable.Name)
			}
		}
	}
	return names
}

func hasEnv(name string) func(*kube.Rendering) bool {
	return func(rendering *kube.Rendering) bool { return slices.Contains(envNames(rendering), name) }
}

// smallestShowing is the configuration that a finding would name.
func smallestShowing(t *testing.T, result *render.Result, shows func(*kube.Rendering) bool) string {
	t.Helper()
	i := slices.IndexFunc(result.Renderings, shows)
	if i < 0 {
		return fmt.Sprintf("none of %q", configurations(result))
	}
	return result.Renderings[i].Smallest(t.Context(), shows).Configuration.String()
}

func podWith(envLines string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:\n  containers:\n  - name: app\n    env:\n    - {name: ALWAYS, value: a}\n" + envLines + "\n"
}

const seen = "\n    - {name: SEEN, value: a}\n"

func TestGuardsAreSatisfied(t *testing.T) {
	for _, test := range []struct{ values, guard, want string }{
		{"on1: false", "if .Values.on1", "--set on1=true"},
		{"off1: true", "if not .Values.off1", "--set off1=false"},
		{"a: {b: false, c: false}", "if and .Values.a.b .Values.a.c", "--set a.b=true,a.c=true"},
		{"a: false", "if or .Values.a .Values.b", "--set a=true"},
		{"mode: x", `if eq .Values.mode "pull"`, "--set mode=pull"},
		{`flag: "false"`, `if eq .Values.flag "true"`, "--set-string flag=true"},
		{"flag: false", `if eq (toString .Values.flag) "true"`, "--set flag=true"},
		{`url: ""`, `if ne .Values.url ""`, "--set url=placeholder-url"},
		{`url: ""`, "if not (empty .Values.url)", "--set url=placeholder-url"},
		{"count: 1", "if gt .Values.count 1.0", "--set count=2"},
		{"hosts: []", "if gt (len .Values.hosts) 0", "--set hosts[0]=placeholder-hosts"},
		{"kinds: []", `if has "jobs" .Values.kinds`, "--set kinds[0]=jobs"},
		{"hosts: []", "range .Values.hosts", "--set hosts[0]=placeholder-hosts"},
		{"tags: {}", "with .Values.tags", "--set tags.placeholder_tags=placeholder-tags"},
		{"a: {}", `if hasKey .Values.a "b"`, "--set a.b=true"},
		{"a: {b.c: false}", `if index .Values.a "b.c"`, `--set a.b\.c=true`},
		{"", `if dig "a" "b" false .Values.AsMap`, "--set a.b=true"},
		{"", "if (.Values.a | default dict).enabled", "--set a.enabled=true"},
		{"a: {b: false}", "$x := .Values.a }}{{ if $x.b", "--set a.b=true"},
		{"a: false", "$x := false }}{{ if .Values.a }}{{ $x = true }}{{ end }}{{ if $x", "--set a=true"},
		{"a: false", `define "on" }}{{ if .v.a }}true{{ else }}false{{ end }}{{ end }}{{ if eq (include "on" (dict "v" .Values)) "true"`, "--set a=true"},
		{"a: true", "if .Values.a }}{{ else", "--set a=false"},
		{`{a: false, key: ""}`, `if .Values.a }}{{ if not .Values.key }}{{ fail "no key" }}{{ end`, "--set a=true,key=placeholder-key"},
	} {
		t.Run(test.guard, func(t *testing.T) {
			result := renderRoute(t, chartOf(test.values, podWith("{{ "+test.guard+" }}"+seen+"{{ end }}")), "app")
			if got := smallestShowing(t, result, hasEnv("SEEN")); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestFeaturesAreCombinedWithEachMode(t *testing.T) {
	result := renderRoute(t, fixture(t, "chart"), "shop")
	has := func(object string) func(*kube.Rendering) bool {
		return func(r *kube.Rendering) bool { return slices.Contains(objectNames(r), object) }
	}
	for want, shows := range map[string]func(*kube.Rendering) bool{
		"-f shop/ci/large-values.yaml": hasEnv("SIZE"),
		"--set cold.enabled=true":      has("Pod cold-north-9"),
		"--set workers.mail.enabled=true": func(r *kube.Rendering) bool {
			return len(fieldOf(t, r, "Deployment shop-main spec template spec containers").Items()) == 2
		},
		"--set audit.enabled=true,clusterWide=false": func(r *kube.Rendering) bool {
			return hasEnv("AUDIT_SECRET")(r) && has("Role shop")(r)
		},
		"--set clusterWide=false,mode=pull": func(r *kube.Rendering) bool {
			return has("Role shop")(r) && len(fieldOf(t, r, "Role shop rules").Items()) == 2
		},
	} {
		if got := smallestShowing(t, result, shows); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if all := strings.Join(configurations(result), "\n"); strings.Contains(all, "rbac.create") {
		t.Errorf("who turns RBAC off brings their own, but it was tried:\n%s", all)
	}
}

func TestACombinationThatTheChartRefusesIsDropped(t *testing.T) {
	// The list of complaints is beyond the analysis, so only rendering can tell.
	template := podWith(`{{ $bad := dict }}{{ $_ := set $bad (toString (and .Values.a .Values.b)) 1 }}
{{ if get $bad (print "tr" "ue") }}{{ fail "a or b" }}{{ end }}
{{ if .Values.a }}    - {name: A, value: a}{{ end }}
{{ if .Values.b }}    - {name: B, value: a}{{ end }}
{{ if .Values.c }}    - {name: C, value: a}{{ end }}`)
	result := renderRoute(t, chartOf("{a: false, b: false, c: false}", template), "app")
	for _, name := range []string{"A", "B", "C"} {
		if !slices.ContainsFunc(result.Renderings, hasEnv(name)) {
			t.Errorf("%s is in none of %q", name, configurations(result))
		}
	}
	if slices.ContainsFunc(result.Renderings, func(r *kube.Rendering) bool { return hasEnv("A")(r) && hasEnv("B")(r) }) || len(result.Failures) > 0 {
		t.Errorf("configurations %q, failures %v", configurations(result), result.Failures)
	}
}

func manyFlags(count int) gittest.Files {
	var values, template strings.Builder
	for i := range count {
		fmt.Fprintf(&values, "f%d: false\n", i)
		fmt.Fprintf(&template, "{{ if .Values.f%d }}\n---\nkind: Role\nmetadata: {name: r%d}\nrules: [{verbs: [get]}]\n{{ end }}\n", i, i)
	}
	return chartOf(values.String(), template.String())
}

func TestTheCapHoldsAndEveryFlagIsStillCovered(t *testing.T) {
	result := renderRoute(t, manyFlags(60), "app")
	roles := map[string]bool{}
	for _, rendering := range result.Renderings {
		for _, name := range objectNames(rendering) {
			roles[name] = true
		}
	}
	if len(result.Renderings) != 1+16 || len(roles) != 60 {
		t.Errorf("%d configurations show %d roles", len(result.Renderings), len(roles))
	}
}

func TestBothSidesGetTheSameConfigurations(t *testing.T) {
	before, after := manyFlags(60), manyFlags(60)
	// The change removes the last role, and adds a Service that only a changed line makes worth a look.
	text := after["app/templates/all.yaml"]
	after["app/templates/all.yaml"] = text[:strings.Index(text, "{{ if .Values.f59 }}")]
	after["app/templates/service.yaml"] = "{{ if .Values.exposed }}\nkind: Service\nmetadata: {name: s}\n{{ end }}\n"
	baseJob, mergeJob := jobFor(t, before, "app"), jobFor(t, after, "app")
	baseJob.Changed = map[string][]int{"app/templates/all.yaml": {355, 356, 357, 358, 359, 360}}
	mergeJob.Changed = map[string][]int{"app/templates/service.yaml": {1, 2, 3, 4}}
	base, merge, err := shared.RenderChange(t.Context(), baseJob, mergeJob)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(configurations(base), configurations(merge)); diff != "" {
		t.Errorf("(-base +merge):\n%s", diff)
	}
	fieldOf(t, renderingIn(t, base, "--set f59=true"), "Role r59")
	fieldOf(t, renderingIn(t, merge, "--set exposed=true"), "Service s")
}

func TestNamedValuesReplacePlaceholders(t *testing.T) {
	files := chartOf("", "kind: Secret\nmetadata:\n  name: {{ .Release.Name }}-{{ required \"who?\" .Values.owner }}-{{ .Values.site | default \"none\" }}\n")
	files["sites/east.yaml"] = "site: east\n"
	files[".crosscheck.yml"] = `charts:
  - path: ./app
    release: main
    namespace: shop
    set: [owner=ann]
    configurations:
      - values: [sites/east.yaml]
      - set: [site=west]
`
	result := renderRoute(t, files, "app")
	for configuration, name := range map[string]string{"defaults": "main-ann-none", "-f sites/east.yaml": "main-ann-east", "--set site=west": "main-ann-west"} {
		if rendering := renderingIn(t, result, configuration); rendering.Find("Secret", "shop", name) == nil {
			t.Errorf("%s gave %q", configuration, objectNames(rendering))
		}
	}
}

func TestTheNamespaceFollowsFixedBindings(t *testing.T) {
	chart := func(namespace string) gittest.Files {
		return chartOf("", `apiVersion: v1
kind: ServiceAccount
metadata: {name: app, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: app}
subjects: [{kind: ServiceAccount, name: app, namespace: `+namespace+` }]
`)
	}
	rendering := renderingIn(t, renderRoute(t, chart("tools"), "app"), "defaults")
	if rendering.Find("ServiceAccount", "tools", "app") == nil || rendering.Find("ClusterRoleBinding", "", "app") == nil {
		t.Errorf("installed in %q", rendering.Namespace)
	}
	_, merge, err := shared.RenderChange(t.Context(), jobFor(t, chart("{{ .Release.Namespace }}"), "app"), jobFor(t, chart("tools"), "app"))
	if err != nil || merge.Renderings[0].Namespace != "default" {
		t.Errorf("a change that fixes the binding's namespace moved the installation with it: %v", err)
	}
}
