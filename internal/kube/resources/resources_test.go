package resources

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"crosscheck/internal/kube/apiservertest"
)

func TestServedMatchesDiscovery(t *testing.T) {
	server := apiservertest.Start(t, "--runtime-config=api/all=true", "--feature-gates=AllBeta=true")
	var root struct {
		Groups []struct {
			Versions []struct{ GroupVersion string }
		}
	}
	server.Get(t, "/apis", &root)
	discovered := discover(t, server, "/api/", "v1")
	for _, group := range root.Groups {
		for _, version := range group.Versions {
			discovered = append(discovered, discover(t, server, "/apis/", version.GroupVersion)...)
		}
	}
	byName := cmpopts.SortSlices(func(a, b Resource) bool { return a.Group+" "+a.Plural < b.Group+" "+b.Plural })
	if diff := cmp.Diff(newTable(discovered).all, parse(servedText, Served), byName, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("served.txt differs from the server (-server +file):\n%s", diff)
	}
}

func discover(t *testing.T, server *apiservertest.Server, prefix, apiVersion string) []Resource {
	t.Helper()
	var answer struct {
		Resources []struct {
			Name, SingularName, Kind string
			Namespaced               bool
			ShortNames               []string
		}
	}
	server.Get(t, prefix+apiVersion, &answer)
	var list []Resource
	for _, entry := range answer.Resources {
		resource := Resource{
			Group: GroupOf(apiVersion), Kind: entry.Kind, Plural: entry.Name, Singular: entry.SingularName,
			ShortNames: entry.ShortNames, Namespaced: entry.Namespaced,
		}
		// Discovery lists a subresource after its parent, and newTable merges the two.
		if plural, subresource, is := strings.Cut(entry.Name, "/"); is {
			resource.Plural, resource.Subresources = plural, []string{subresource}
		}
		list = append(list, resource)
	}
	return list
}

func TestPluralizeAgreesWithTheTables(t *testing.T) {
	irregular := []string{"", "NodeMetrics", "PodMetrics", "ReplicationControllerDummy"}
	for _, resource := range Known().All() {
		if got := Pluralize(resource.Kind); got != resource.Plural && !slices.Contains(irregular, resource.Kind) {
			t.Errorf("Pluralize(%q) = %q, want %q", resource.Kind, got, resource.Plural)
		}
	}
}

func TestByWord(t *testing.T) {
	table := Known().With(Resource{Group: "shop.example.com", Kind: "Route", Plural: "routes", ShortNames: []string{"rt"}, Source: Defined})
	for word, want := range map[string]string{
		"po": "pods.", "Pod": "pods.", "events": "events.", "events.events.k8s.io": "events.events.k8s.io",
		"deploy": "deployments.apps", "deployments.v1.apps": "deployments.apps", "ingress": "ingresses.networking.k8s.io",
		"roles.rbac": "roles.rbac.authorization.k8s.io", "pods.v1.": "pods.", "rt": "routes.shop.example.com",
		"route": "routes.shop.example.com", "route.route.openshift.io": "routes.route.openshift.io",
		"users": "", "pods.apps": "", "widgets": "", "": "",
	} {
		got := ""
		if resource, found := table.ByWord(word); found {
			got = resource.Plural + "." + resource.Group
		}
		if got != want {
			t.Errorf("ByWord(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestDefinitionsReadsTemplatesAndCRLF(t *testing.T) {
	const text = `{{- if .Values.crds }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  labels: {{ include "labels" . }}
spec:
  group: shop.example.com
  names:
    kind: Shelf
    plural: shelves
    shortNames:
    - sf
  versions:
  - name: v1
    group: not-this
  scope: Cluster
{{- end }}
---
kind: ConfigMap
spec:
  group: other.example.com
  names: {kind: Other, plural: others}
`
	want := []Resource{{Group: "shop.example.com", Kind: "Shelf", Plural: "shelves", Singular: "shelf", ShortNames: []string{"sf"}, Source: Defined}}
	for _, variant := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
		if diff := cmp.Diff(want, Definitions(variant)); diff != "" {
			t.Error(diff)
		}
	}
}
