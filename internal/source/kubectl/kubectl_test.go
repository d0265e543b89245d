package kubectl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/finding"
	"crosscheck/internal/kube/apiservertest"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/kubectl"
)

func predict(line, stdin string) []source.Call {
	client := &kubectl.Client{Namespace: "work", Resources: resources.Known}
	process := source.Process{Args: source.Literals(strings.Fields("kubectl " + line)...), Stdin: source.Literal(stdin), Confidence: finding.Error}
	behavior, _ := client.Run(process)
	return behavior.Calls
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {k: changed}\n"
}

// commands are run by the real kubectl. One that waits is stopped once it has made its requests.
var commands = []struct{ line, stdin string }{
	{line: "get configmap a b"},
	{line: "get cm,secrets -l app=web -oname"},
	{line: "get deploy/web --subresource=scale"},
	{line: "get pods -A"},
	{line: "get cm --field-selector metadata.name=a"},
	{line: "get cm --watch"},
	{line: "describe cm a --show-events=false"},
	{line: "create secret generic made --from-literal k=v"},
	{line: "create secret generic unmade --dry-run=client -o yaml"},
	{line: "create job once --from=cronjob/nightly"},
	{line: "create token robot"},
	{line: "create -f -", stdin: configMap("created")},
	{line: "apply -f -", stdin: configMap("applied")},
	{line: "apply -f -", stdin: configMap("b")},
	{line: "apply --server-side -f -", stdin: configMap("served")},
	{line: "replace -f -", stdin: configMap("a")},
	{line: `patch cm a -p {"data":{"x":"y"}}`},
	{line: `patch deploy web --subresource status --type merge -p {"status":{"replicas":1}}`},
	{line: "label cm a seen=yes old-"},
	{line: "annotate cm -l app=web seen=yes"},
	{line: "-n work set image deployment/web app=example.test/other"},
	{line: "set env deployment/web A=b"},
	{line: "rollout restart deployment/web"},
	{line: "rollout status deployment web --timeout=1s"},
	{line: "rollout history deployment/web"},
	{line: "scale deploy web --replicas 2"},
	{line: "scale deploy web --current-replicas=2 --replicas=3"},
	{line: "wait --for=condition=Ready pod/p --timeout=1s"},
	{line: "wait --for=condition=Ready pods -l app=web --timeout=1s"},
	{line: "delete cm doomed"},
	{line: "delete cm -l doomed=yes --wait=false"},
	{line: "delete cm lingering --timeout=1s"},
	{line: "logs p"},
	{line: "logs deploy/web"},
	{line: "exec p -- ls -n other"},
	{line: "run once --image example.test/app"},
	{line: "expose deployment web --port 80"},
	{line: "cordon n"},
	{line: "taint nodes n a=b:NoSchedule"},
	{line: "drain m --force --timeout=1s"},
	{line: "events"},
	{line: "version"},
}

const cluster = `
{apiVersion: v1, kind: Namespace, metadata: {name: work}}
--- {apiVersion: v1, kind: Node, metadata: {name: "n"}}
--- {apiVersion: v1, kind: Node, metadata: {name: m}}
--- {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: work}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: work}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: work, labels: {app: web}}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: doomed, namespace: work}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: labelled, namespace: work, labels: {doomed: "yes"}}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: lingering, namespace: work, finalizers: [example.test/keep]}}
--- {apiVersion: v1, kind: Pod, metadata: {name: p, namespace: work, labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}
--- {apiVersion: v1, kind: Pod, metadata: {name: q, namespace: work}, spec: {nodeName: m, containers: [{name: app, image: app}]}}
--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: work}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}}
--- {apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: work}, spec: {schedule: "0 0 * * *",
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: everyone},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: "system:authenticated"}]}
`

// TestTableAgainstTheAuditLog holds the table to what kubectl sends: it predicts every request, and
// every request that it calls certain is made.
func TestTableAgainstTheAuditLog(t *testing.T) {
	server := apiservertest.Start(t)
	server.Apply(t, "# cluster"+strings.ReplaceAll(cluster, "--- ", "---\n"))
	for i, command := range commands {
		t.Run(command.line, func(t *testing.T) {
			user := fmt.Sprint("user-", i)
			run(t, server, user, command.line, command.stdin)
			predicted, made := predict(command.line, command.stdin), server.Audit(t, user)
			for _, request := range made {
				if !dispensable(command.line, request) && !slices.ContainsFunc(predicted, func(call source.Call) bool { return covers(call, request) }) {
					t.Errorf("made but not predicted: %+v", request)
				}
			}
			for _, call := range predicted {
				isMade := slices.ContainsFunc(made, func(request apiservertest.Audited) bool { return covers(call, request) })
				if call.Confidence == finding.Error && call.When == "" && !isMade {
					t.Errorf("predicted but not made: %s %s %q", call.Verb, call.Resource, call.Name.Text)
				}
			}
		})
	}
}

// dispensable reports whether kubectl carries on when a request is refused: exec falls back from a
// WebSocket, apply only words an error with the namespace, and delete gives up waiting.
func dispensable(line string, request apiservertest.Audited) bool {
	action, _, _ := strings.Cut(line, " ")
	return request.Verb == "get" && (request.Resource == "pods/exec" || action == "apply" && request.Resource == "namespaces" || action == "delete")
}

func run(t *testing.T, server *apiservertest.Server, user, line, stdin string) {
	cmd := server.Kubectl(t, server.KubeconfigAs(t, user, "work"), strings.Fields(line)...)
	cmd.Stdin = strings.NewReader(stdin)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if strings.HasSuffix(line, "--watch") {
		isWatch := func(request apiservertest.Audited) bool { return request.Verb == "watch" }
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && !slices.ContainsFunc(server.Audit(t, user), isWatch); {
			time.Sleep(50 * time.Millisecond)
		}
		_ = cmd.Process.Kill()
	}
	// With no kubelet and no controllers some commands fail, after the requests that matter here.
	t.Log(cmd.Wait(), output.String())
}

func covers(call source.Call, request apiservertest.Audited) bool {
	resource, _ := resources.Known().ByPlural(call.Group, call.Resource)
	return call.Verb == request.Verb && call.Group == request.Group && call.Resource == request.Resource &&
		(!call.Name.Known || call.Name.Text == request.Name) &&
		(!call.Namespace.Known || !resource.Namespaced || call.Namespace.Text == request.Namespace)
}
