package overview_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/overview"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      containers:
        - name: web
          image: example.com/web:1
          env:
            - {name: KEPT, value: same}
            - {name: PASSWORD, value: before}
            - {name: OLD, value: x}
`

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestDescribe(t *testing.T) {
	fixture := ruletest.Fixture{Files: map[string]string{
		"base/deploy/shop.yaml":          deployment,
		"head/deploy/shop.yaml":          strings.NewReplacer("web:1", "web:2", "before", "hunter2", "OLD", "NEW").Replace(deployment),
		"head/deploy/cart.yaml":          strings.Replace(deployment, "shop", "cart", 1),
		"head/examples/x.yaml":           deployment,
		"head/remote/kustomization.yaml": "resources: [https://example.test/base]\n",
		"base/VERSION":                   "1.0.0\n",
		"head/VERSION":                   "1.1.0\n",
	}}
	report, err := review.Engine{Overview: overview.Describe}.Review(t.Context(), fixture.Request(t))
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, table := range report.Overview.Tables {
		for _, row := range table.Rows {
			rows = append(rows, strings.Join(row, " | "))
		}
	}
	want := []string{
		"Deployment `cart` | added",
		"Deployment `shop` | image `example.com/web:1` → `example.com/web:2`",
		"`web` in Deployment `shop` | `NEW` added",
		"`web` in Deployment `shop` | `OLD` removed",
		"`web` in Deployment `shop` | `PASSWORD` changed",
		"`VERSION` | `1.0.0` | `1.1.0`",
	}
	if diff := cmp.Diff(want, rows); diff != "" {
		t.Error(diff)
	}
	if o := report.Overview; o.ChangedFiles != 3 || o.CheckedFiles != 2 {
		t.Errorf("%d of %d files checked, want 2 of 3", o.CheckedFiles, o.ChangedFiles)
	}
}
