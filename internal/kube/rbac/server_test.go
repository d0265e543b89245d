package rbac

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube/apiservertest"
)

var update = flag.Bool("update", false, "rewrite builtin.yaml from the real server")

const rbacPath = "/apis/" + Group + "/v1"

// manifest is any RBAC object, as JSON.
type manifest struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace,omitempty"`
		Labels    map[string]string `json:"labels,omitempty"`
	} `json:"metadata"`
	AggregationRule json.RawMessage       `json:"aggregationRule,omitempty"`
	RoleRef         map[string]string     `json:"roleRef,omitempty"`
	Subjects        []map[string]string   `json:"subjects,omitempty"`
	Rules           []map[string][]string `json:"rules,omitempty"`
}

func newManifest(kind, namespace, name string) manifest {
	m := manifest{Kind: kind}
	m.Metadata.Namespace, m.Metadata.Name = namespace, name
	return m
}

func (m manifest) collection() string {
	path := rbacPath
	if m.Metadata.Namespace != "" {
		path += "/namespaces/" + m.Metadata.Namespace
	}
	return path + "/" + strings.ToLower(m.Kind) + "s"
}

func policyOf(t *testing.T, manifests []manifest) *Policy {
	t.Helper()
	text, err := json.Marshal(manifests)
	if err != nil {
		t.Fatal(err)
	}
	return parsePolicy(t, string(text))
}

func parsePolicy(t *testing.T, text string) *Policy {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return newPolicy(objectsIn(document.Content[0]), home{}, builtin())
}

func TestAgainstRealServer(t *testing.T) {
	server := apiservertest.Start(t)
	t.Run("built-in roles", func(t *testing.T) { checkBuiltin(t, server) })
	server.RunControllers(t, "clusterrole-aggregation")
	for _, namespace := range namespaces {
		server.Post(t, "/api/v1/namespaces", newManifest("Namespace", "", namespace), nil)
	}
	t.Run("random decisions", func(t *testing.T) { checkRandomDecisions(t, server) })
	t.Run("named create", func(t *testing.T) { checkNamedCreate(t, server) })
}

func checkBuiltin(t *testing.T, server *apiservertest.Server) {
	want := "# The roles and group bindings of a new cluster, as kube-apiserver lists them.\n" +
		"# Regenerate with: go test ./internal/kube/rbac -run TestAgainstRealServer/built-in -update\n"
	for _, kind := range []string{KindClusterRole, KindRole, KindClusterRoleBinding} {
		var list struct{ Items []manifest }
		server.Get(t, manifest{Kind: kind}.collection(), &list)
		for _, item := range list.Items {
			item.Kind = kind
			if concernsWorkloads(item) {
				want += builtinEntry(t, item)
			}
		}
	}
	if *update {
		if err := os.WriteFile("builtin.yaml", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, string(builtinText)); diff != "" {
		t.Errorf("builtin.yaml differs from the server (-server +file):\n%s", diff)
	}
}

func concernsWorkloads(m manifest) bool {
	if m.Kind != KindClusterRoleBinding {
		return !strings.HasPrefix(m.Metadata.Name, "system:controller:")
	}
	return slices.ContainsFunc(m.Subjects, func(s map[string]string) bool {
		return Subject{Kind: s["kind"], Name: s["name"]}.Includes(Account{})
	})
}

// builtinEntry writes an object with one line for each field and rule.
func builtinEntry(t *testing.T, m manifest) string {
	flow := func(value any) string {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return strings.NewReplacer(`",`, `", `, `":`, `": `, "],", "], ", "},", "}, ").Replace(string(text))
	}
	maps.DeleteFunc(m.Metadata.Labels, func(key, _ string) bool { return key == "kubernetes.io/bootstrapping" })
	entry := fmt.Sprintf("- kind: %s\n  metadata: %s\n", m.Kind, flow(m.Metadata))
	switch {
	case m.AggregationRule != nil:
		return entry + "  aggregationRule: " + flow(m.AggregationRule) + "\n"
	case m.RoleRef != nil:
		return entry + "  roleRef: " + flow(m.RoleRef) + "\n  subjects: " + flow(m.Subjects) + "\n"
	}
	entry += "  rules:\n"
	for _, rule := range m.Rules {
		entry += "    - " + flow(rule) + "\n"
	}
	return entry
}

// checkNamedCreate makes real requests, because a SubjectAccessReview cannot show which name the
// server hands to its authorizer.
func checkNamedCreate(t *testing.T, server *apiservertest.Server) {
	account := Account{namespaces[0], "writer"}
	role := newManifest(KindRole, account.Namespace, "writer")
	role.Rules = []map[string][]string{{
		"apiGroups": {""}, "resources": {"configmaps", "serviceaccounts/token"}, "resourceNames": {"state"},
		"verbs": {"create", "patch", "deletecollection"},
	}}
	binding := newManifest(KindRoleBinding, account.Namespace, "writer")
	binding.RoleRef = map[string]string{"kind": KindRole, "name": "writer"}
	binding.Subjects = []map[string]string{{"kind": KindServiceAccount, "name": account.Name}}
	server.Post(t, role.collection(), role, nil)
	server.Post(t, binding.collection(), binding, nil)
	eventually(t, "the binding", func() bool {
		return serverAllows(t, server, account, Request{Verb: "patch", Resource: "configmaps", Namespace: account.Namespace, Name: "state"})
	})

	const body = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "state"}}`
	for _, c := range []struct {
		apiservertest.Request
		want bool
	}{
		{apiservertest.Request{Method: http.MethodPost, Path: "configmaps", Body: body}, CarriesName("create", "configmaps")},
		{apiservertest.Request{Method: http.MethodDelete, Path: "configmaps"}, CarriesName("deletecollection", "configmaps")},
		{apiservertest.Request{Method: http.MethodPost, Path: "serviceaccounts/state/token", Body: "{}"}, CarriesName("create", "serviceaccounts/token")},
		{apiservertest.Request{Method: http.MethodPatch, Path: "configmaps/state?fieldManager=test", Body: body, ContentType: "application/apply-patch+yaml"}, true},
	} {
		c.Path, c.As = "/api/v1/namespaces/"+account.Namespace+"/"+c.Path, apiservertest.Account(account.Namespace, account.Name)
		if status, answer := server.Do(t, c.Request); (status != http.StatusForbidden) != c.want {
			t.Errorf("%s %s: %d %s, want allowed = %t", c.Method, c.Path, status, answer, c.want)
		}
	}
}

func serverAllows(t *testing.T, server *apiservertest.Server, account Account, r Request) bool {
	t.Helper()
	spec := map[string]any{
		"user":   apiservertest.Account(account.Namespace, account.Name),
		"groups": []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + account.Namespace},
	}
	if r.URL != "" {
		spec["nonResourceAttributes"] = map[string]string{"verb": r.Verb, "path": r.URL}
	} else {
		resource, subresource, _ := strings.Cut(r.Resource, "/")
		spec["resourceAttributes"] = map[string]string{
			"verb": r.Verb, "group": r.Group, "resource": resource, "subresource": subresource, "namespace": r.Namespace, "name": r.Name,
		}
	}
	var review struct{ Status struct{ Allowed bool } }
	server.Post(t, "/apis/authorization.k8s.io/v1/subjectaccessreviews", map[string]any{"spec": spec}, &review)
	return review.Status.Allowed
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the server never took up %s", what)
		}
	}
}
