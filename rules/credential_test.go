package rules_test

import (
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/ruletest"
	"crosscheck/rules"
)

const (
	credentialStory = "../testdata/scenarios/credential.txtar"
	dispatcher      = "chart/templates/dispatcher.yaml"
	shipper         = "chart/templates/shipper.yaml"
	tokenRBAC       = "chart/templates/token-rbac.yaml"
)

func TestCredentialStoryIsQuiet(t *testing.T) {
	t.Parallel()
	ruletest.Check(t, ruletest.Load(t, credentialStory).Report(t, rules.All()...), `
status secret-wiring passed
status env-target passed
status rbac-verb-gap passed
verdict pass`)
}

type mutation func(*testing.T, *ruletest.Fixture)

func replace(path, old, replacement string) mutation {
	return func(t *testing.T, f *ruletest.Fixture) { f.Edit(t, path, old, replacement) }
}

func moveEnvToWatcher(t *testing.T, f *ruletest.Fixture) {
	text := f.Files["base/"+dispatcher]
	block := text[strings.Index(text, "            {{- if"):strings.Index(text, "        - name: watcher")]
	f.Edit(t, dispatcher, block, "")
	f.Edit(t, dispatcher, "      restartPolicy", block+"      restartPolicy")
}

func removeGuard(t *testing.T, f *ruletest.Fixture) {
	f.Edit(t, tokenRBAC, "{{- if .Values.shipper.enabled }}\n", "")
	f.Edit(t, tokenRBAC, "{{- end }}\n", "")
}

func TestCredentialStoryMutations(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		mutate mutation
		want   string
	}{
		"resourceNames renamed": {replace(tokenRBAC, "{{ .Values.shipper.token.name | quote }}", "shipper-login"), `
error secret-wiring chart/templates/token-rbac.yaml:13
  "check":"resource-names"
error rbac-verb-gap dispatcher/ingest_token.py:19
  "verbs":["patch"]
notice rbac-widening chart/templates/token-rbac.yaml:12`},
		"writer's name changed": {replace(dispatcher, "{{ .Values.shipper.token.name | quote }}", "shipper-login"), `
error secret-wiring chart/templates/dispatcher.yaml:30
  "check":"name","name":"INGEST_SECRET_NAME"
  chart/templates/token-rbac.yaml:13
  chart/templates/shipper.yaml:38
  chart/templates/shipper.yaml:11
  dispatcher/ingest_token.py:19
  fails silently
  shipper.enabled=true
error rbac-verb-gap dispatcher/ingest_token.py:19`},
		"writer's key changed": {replace(dispatcher, "{{ .Values.shipper.token.key | quote }}", "bearer"), `
error secret-wiring chart/templates/shipper.yaml:11
  "check":"key","name":"INGEST_SECRET_KEY"
  chart/templates/dispatcher.yaml:32`},
		"writer's namespace changed": {replace(dispatcher, ".Values.agents.namespace", ".Release.Namespace"), `
error secret-wiring chart/templates/dispatcher.yaml:28
  "check":"namespace"
warning rbac-verb-gap dispatcher/ingest_token.py:19`},
		"binding on the wrong account": {replace(tokenRBAC, "{{ .Release.Name }}-dispatcher", "default"), `
error secret-wiring chart/templates/token-rbac.yaml:22
  "check":"binding"
notice rbac-widening chart/templates/token-rbac.yaml:23
warning rbac-verb-gap dispatcher/ingest_token.py:15
error rbac-verb-gap dispatcher/ingest_token.py:19`},
		"pinned rule dropped": {replace(tokenRBAC, `  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .Values.shipper.token.name | quote }}]
    verbs: [get, patch]
`, ""), `
error rbac-verb-gap dispatcher/ingest_token.py:19
  "verbs":["patch"]`},
		"Role deleted": {func(_ *testing.T, f *ruletest.Fixture) { f.Files["head/"+tokenRBAC] = "<deleted>" }, `
warning rbac-verb-gap dispatcher/ingest_token.py:15
error rbac-verb-gap dispatcher/ingest_token.py:19`},
		"env on the wrong container": {moveEnvToWatcher, `
error env-target chart/templates/dispatcher.yaml:32
  "name":"INGEST_SECRET_NAMESPACE","container":"watcher","reader":"main"
error env-target chart/templates/dispatcher.yaml:34
error env-target chart/templates/dispatcher.yaml:36`},
		"guard removed": {removeGuard, `
notice rbac-widening chart/templates/token-rbac.yaml:8
  "configuration":"defaults"`},
		"reader's file renamed": {replace(shipper, "{{ .Values.shipper.token.key }}", "token.txt"), `
error secret-wiring chart/templates/shipper.yaml:11
  "key":"token.txt"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := ruletest.Load(t, credentialStory)
			test.mutate(t, fixture)
			ruletest.Check(t, fixture.Report(t, rules.All()...), test.want)
		})
	}
}

func TestCredentialChainMarksTheBrokenLink(t *testing.T) {
	t.Parallel()
	fixture := ruletest.Load(t, credentialStory)
	fixture.Edit(t, shipper, "{{ .Values.shipper.token.name }}", "ingest-tokens")
	report := fixture.Report(t, rules.All()...)
	if len(report.Findings) != 1 || report.Findings[0].Diagram == nil {
		t.Fatalf("want one finding with a diagram, got %+v", report.Findings)
	}
	diagram := report.Findings[0].Diagram
	var broken []string
	for _, link := range diagram.Links {
		if link.Broken {
			broken = append(broken, strings.Fields(diagram.Nodes[link.From])[0], strings.Fields(diagram.Nodes[link.To])[0])
		}
	}
	if len(diagram.Nodes) != 5 || !slices.Equal(broken, []string{"Secret", "DaemonSet"}) {
		t.Errorf("want five sides, broken between the Secret and its reader, got %+v", diagram)
	}
}
