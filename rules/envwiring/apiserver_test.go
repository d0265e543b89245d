package envwiring_test

import (
	"strings"
	"testing"

	"crosscheck/internal/kube/apiservertest"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/envwiring"
)

// The rule may block on an entry's shape only where a real API server refuses the pod.
func TestErrorsAreWhatTheAPIServerRefuses(t *testing.T) {
	t.Parallel()
	server := apiservertest.Start(t)
	kubeconfig := server.KubeconfigAs(t, "", "default")
	for _, fields := range []string{
		`env: [{name: A, value: "1"}]`,
		`env: [{name: A, value: 1}]`,
		`env: [{name: A, value: 1.5e3}]`,
		`env: [{name: A, value: 0x1F}]`,
		`env: [{name: A, value: 1.2.3}]`,
		`env: [{name: A, value: true}]`,
		`env: [{name: A, value: off}]`,
		`env: [{name: A, value: "off"}]`,
		`env: [{name: A, value: !!str 5}]`,
		`env: [{name: A, value: 2024-01-31}]`,
		`env: [{name: A, value: null}]`,
		`env: [{name: A, value: a}, {name: A, value: b}]`,
		`env: [{name: A, value: a, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]`,
		`env: [{name: A, value: "", valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]`,
		`env: [{name: A, secretKeyRef: {name: s, key: k}}]`,
		`env: [{name: A=b}]`,
		`env: [{name: "A B", value: a}]`,
		`env: [{value: a}]`,
		`env: [A]`,
		`env: {A: a}`,
		`resources: {env: [{name: A, value: a}]}`,
		`ports: [{name: A, value: a}]`,
	} {
		pod := "apiVersion: v1\nkind: Pod\nmetadata: {name: probe}\nspec:\n  containers:\n    - name: main\n      image: registry.example.test/probe\n      " + fields + "\n"
		create := server.Kubectl(t, kubeconfig, "create", "--dry-run=server", "--filename=-")
		create.Stdin = strings.NewReader(pod)
		answer, refusal := create.CombinedOutput()

		fixture := ruletest.Fixture{Files: map[string]string{"base/deploy/pod.yaml": pod}}
		if blocks := fixture.Report(t, envwiring.Rule).Verdict == review.Fail; blocks != (refusal != nil) {
			t.Errorf("%s: the rule blocks: %v; the server says: %s", fields, blocks, answer)
		}
	}
}
