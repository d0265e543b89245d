package permissions_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/permissions"
	"crosscheck/internal/ruletest"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

const pod = `apiVersion: v1
kind: Pod
metadata: {name: relay, namespace: shop}
spec:
  serviceAccountName: relay-account
  containers:
    - name: main
      image: registry.example.com/tools/kubectl:1
      command:
        - sh
        - -ec
        - |
          kubectl get configmap settings
          kubectl get pods -n billing
          kubectl get nodes
          kubectl create secret generic token
`

const role = `apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: relay, namespace: shop}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: relay, namespace: shop}
roleRef: {kind: Role, name: relay}
subjects: [{kind: ServiceAccount, name: relay-account}]
`

func selectOne(t *testing.T, files gittest.Files, name string, values kube.Configuration) *permissions.Pod {
	t.Helper()
	pods, err := permissions.Select(t.Context(), ruletest.Side(t, files), name, values)
	if err != nil || len(pods) != 1 {
		t.Fatalf("selected %d pods: %v", len(pods), err)
	}
	return pods[0]
}

// summary gives each resource as needed/granted/missing/unused.
func summary(pod *permissions.Pod) map[string]string {
	verbs := map[string]string{}
	for _, entry := range pod.Inventory().Resources {
		var columns []string
		for _, list := range [][]string{entry.Needed, entry.Granted, entry.Missing, entry.Unused} {
			columns = append(columns, strings.Join(list, ","))
		}
		verbs[entry.Resource] = strings.Join(columns, "/")
	}
	return verbs
}

func TestInventory(t *testing.T) {
	got := summary(selectOne(t, gittest.Files{"deploy/pod.yaml": pod, "deploy/rbac.yaml": role}, "pod/relay", kube.Configuration{}))
	want := map[string]string{"configmaps": "get/get,delete//delete", "nodes": "list//list/", "pods": "list//list/", "secrets": "create//create/"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestLeastRolesLeaveNothingMissingOrUnused(t *testing.T) {
	least := selectOne(t, gittest.Files{"deploy/pod.yaml": pod, "deploy/rbac.yaml": role}, "relay-account", kube.Configuration{}).LeastRoles()
	got := summary(selectOne(t, gittest.Files{"deploy/pod.yaml": pod, "deploy/rbac.yaml": least}, "relay", kube.Configuration{}))
	want := map[string]string{"configmaps": "get/get//", "nodes": "list/list//", "pods": "list/list//", "secrets": "create/create//"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s\n%s", diff, least)
	}
	if !strings.Contains(least, `resourceNames: ["settings"]`) || strings.Count(least, "\nkind: ClusterRole\n") != 1 || strings.Count(least, "\nkind: Role\n") != 2 {
		t.Errorf("want a named get, one ClusterRole and a Role in each of two namespaces:\n%s", least)
	}
}

func TestSelectWithValues(t *testing.T) {
	files := gittest.Files{
		"chart/Chart.yaml":         "apiVersion: v2\nname: relay\nversion: 1.0.0\n",
		"chart/values.yaml":        "kind: services\n",
		"chart/templates/pod.yaml": pod + "          kubectl get {{ .Values.kind }}\n",
	}
	got := summary(selectOne(t, files, "", kube.Configuration{Set: []string{"kind=jobs"}}))
	if got["jobs"] == "" || got["services"] != "" {
		t.Errorf("the value did not reach the script: %v", got)
	}
	_, err := permissions.Select(t.Context(), ruletest.Side(t, files), "rellay", kube.Configuration{})
	if err == nil || !strings.Contains(err.Error(), `the nearest known one is "relay"`) {
		t.Errorf("a misspelt workload gave %v", err)
	}
}
