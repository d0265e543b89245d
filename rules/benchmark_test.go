package rules_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules"
)

// BenchmarkOperatorReview runs every rule on a pull request that adds an ungranted call to a
// 100,000-line operator with a chart. All of the code is reachable, and both sides are analysed.
func BenchmarkOperatorReview(b *testing.B) {
	fixture, lines := operator()
	request := fixture.Request(b)
	for b.Loop() {
		report, err := rules.Engine().Review(b.Context(), request)
		if err != nil {
			b.Fatal(err)
		}
		if report.Verdict != review.Fail || len(report.Findings) != 1 || len(report.Undetermined) > 0 {
			b.Fatalf("want the one planted gap: %s with %v, undetermined %v", report.Verdict, report.Findings, report.Undetermined)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(lines), "lines")
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}

func operator() (fixture *ruletest.Fixture, lines int) {
	const controllers, filesEach, stepsEach = 25, 10, 10
	fixture = &ruletest.Fixture{Files: map[string]string{
		"base/go.mod":                   "module example.com/depot\n\ngo 1.24\n\nrequire sigs.k8s.io/controller-runtime v0.20.0\n",
		"base/Dockerfile":               "FROM golang:1.24 AS build\nCOPY . .\nRUN go build -o /depot .\nFROM scratch\nCOPY --from=build /depot /depot\nENTRYPOINT [\"/depot\"]\n",
		"base/chart/Chart.yaml":         "apiVersion: v2\nname: depot\nversion: 1.0.0\n",
		"base/chart/values.yaml":        "verbose: false\nmetrics: false\n",
		"base/chart/templates/all.yaml": operatorChart,
	}}
	add := func(path, text string) {
		fixture.Files["base/"+path] = text
		lines += strings.Count(text, "\n")
	}
	var imports, setups string
	for c := range controllers {
		name := fmt.Sprint("unit", c)
		imports += fmt.Sprintf("\t\"example.com/depot/%s\"\n", name)
		setups += fmt.Sprintf("\t_ = (&%s.Reconciler{Client: manager.GetClient()}).Setup(manager)\n", name)
		var calls string
		for f := range filesEach {
			text := fmt.Sprintf(stepsHeader, name)
			for s := range stepsEach {
				text += fmt.Sprintf(step, f*stepsEach+s)
				calls += fmt.Sprintf("\tif err := r.step%d(ctx, request); err != nil {\n\t\treturn ctrl.Result{}, err\n\t}\n", f*stepsEach+s)
			}
			add(fmt.Sprintf("%s/steps%d.go", name, f), text)
		}
		add(name+"/reconciler.go", fmt.Sprintf(reconciler, name, calls))
	}
	add("main.go", fmt.Sprintf(operatorMain, imports, setups))
	const changed = "unit7/steps3.go"
	fixture.Files["head/"+changed] = strings.Replace(fixture.Files["base/"+changed], "r.Update(", "r.Delete(", 1)
	return fixture, lines
}

const operatorMain = `package main

import (
	ctrl "sigs.k8s.io/controller-runtime"

%s)

func main() {
	manager, _ := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{})
%s	_ = manager.Start(ctrl.SetupSignalHandler())
}
`

const reconciler = `package %s

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type Reconciler struct{ client.Client }

func (r *Reconciler) Setup(manager ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(manager).For(&corev1.ConfigMap{}).Complete(r)
}

func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
%s	return ctrl.Result{}, nil
}
`

const stepsHeader = `package %s

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)
`

const step = `
func (r *Reconciler) step%[1]d(ctx context.Context, request ctrl.Request) error {
	wanted := desired%[1]d(request.Name, request.Namespace)
	var current corev1.ConfigMap
	err := r.Get(ctx, client.ObjectKeyFromObject(wanted), &current)
	if errors.IsNotFound(err) {
		return r.Create(ctx, wanted)
	}
	if err != nil {
		return fmt.Errorf("step %[1]d: %%w", err)
	}
	for key, value := range wanted.Data {
		if current.Annotations[key] != value {
			current.Annotations = wanted.Data
			return r.Update(ctx, &current)
		}
	}
	return nil
}

func desired%[1]d(name, namespace string) *corev1.ConfigMap {
	data := map[string]string{"step": "%[1]d"}
	for i, part := range strings.Split(name, "-") {
		if part == "" {
			continue
		}
		data[fmt.Sprint("part-", i)] = strings.ToLower(part)
	}
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name:      name + "-%[1]d",
			Namespace: namespace,
		},
		Data: data,
	}
}
`

const operatorChart = `apiVersion: apps/v1
kind: Deployment
metadata: {name: depot}
spec:
  template:
    spec:
      serviceAccountName: depot
      containers:
        - name: manager
          image: registry.example.com/depot:1
          args:
            {{- if .Values.verbose }}
            - --verbose
            {{- end }}
            {{- if .Values.metrics }}
            - --metrics
            {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: depot}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: depot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: depot}
subjects: [{kind: ServiceAccount, name: depot, namespace: "{{ .Release.Namespace }}"}]
`
