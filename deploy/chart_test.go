package deploy_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"crosscheck/internal/kube/apiservertest"
	"crosscheck/internal/testenv"
)

const chart = "helm/crosscheck"

func TestTheAPIServerAcceptsTheChart(t *testing.T) {
	helm, server := testenv.Tool(t, "helm"), apiservertest.Start(t)
	server.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: review, labels: {pod-security.kubernetes.io/warn: restricted}}}`)
	server.Apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: installer, namespace: review},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: installer}]}`)
	kubeconfig := server.KubeconfigAs(t, "installer", "review")
	dryRun := func(values string, more ...string) (string, error) {
		args := []string{helm, "template", "bot", chart, "--namespace", "review", "--values", filepath.Join(chart, "ci", values)}
		apply := server.Kubectl(t, kubeconfig, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--output=name", "--filename=-")
		apply.Stdin = strings.NewReader(succeed(t, ".", nil, append(args, more...)...))
		output, err := apply.CombinedOutput()
		return strings.Join(strings.Fields(strings.ReplaceAll(string(output), "/bot-crosscheck", "")), " "), err
	}
	for values, want := range map[string]string{
		"sqlite-values.yaml":     "persistentvolumeclaim service deployment.apps",
		"postgresql-values.yaml": "poddisruptionbudget.policy configmap service deployment.apps ingress.networking.k8s.io",
	} {
		if got, err := dryRun(values); err != nil || got != want {
			t.Errorf("%s: %v: %s", values, err, got)
		}
	}
	if got, err := dryRun("sqlite-values.yaml", "--set", "podSecurityContext.runAsUser=0"); err == nil || !strings.Contains(got, "PodSecurity") {
		t.Errorf("the dry run lets a pod run as root: %s", got)
	}
}

func TestTheChartRefusesWhatCannotWork(t *testing.T) {
	helm := testenv.Tool(t, "helm")
	for set, want := range map[string]string{
		"replicas=2":           "needs PostgreSQL",
		"image.repository=":    "set image.repository",
		"ingress.enabled=true": "set ingress.host",
	} {
		if output, err := run(t, chart, nil, helm, "template", ".", "--values", "ci/sqlite-values.yaml", "--set", set); err == nil || !strings.Contains(output, want) {
			t.Errorf("with %s: %.300s", set, output)
		}
	}
}

func TestTheChartPassesCrosschecksOwnAudit(t *testing.T) {
	root, copied := testenv.Root(t), t.TempDir()
	succeed(t, root, nil, "cp", "-R", "Dockerfile", "go.mod", "manifest.go", "cmd", "deploy", "internal", "rules", copied)
	succeed(t, copied, bare(t), "git", "init", "--quiet")
	output := succeed(t, copied, bare(t), released(t), "audit", "--format", "json", "deploy/"+chart)
	var report struct {
		Rules    []struct{ ID, Status string }
		Findings []struct{ Message string }
	}
	check(t, json.Unmarshal([]byte(output), &report))
	passed := map[string]bool{}
	for _, rule := range report.Rules {
		passed[rule.ID] = rule.Status == "passed"
	}
	if len(report.Findings) > 0 || !passed["render-error"] || !passed["env-target"] {
		t.Errorf("the audit says:\n%s", output)
	}
}
