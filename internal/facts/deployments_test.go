package facts_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/facts"
	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/review"
	"crosscheck/internal/testenv"
	"crosscheck/rules"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

// generatedChart has a feature, off by default in two of three, for each pair of templates.
func generatedChart(name string, features int) gittest.Files {
	dir := "charts/" + name
	values := "image: example.com/" + name + "\nclusterScope: true\nextraEnv: []\n"
	files := gittest.Files{
		dir + "/Chart.yaml": "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n",
		dir + "/templates/_helpers.tpl": `{{- define "labels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | trunc 63 | trimSuffix "-" }}
{{- end }}
`,
	}
	for i := range features {
		feature := strings.NewReplacer("NAME", fmt.Sprintf("part%d", i))
		values += feature.Replace(fmt.Sprintf("NAME:\n  enabled: %t\n  debug: false\n  resources: {limits: {cpu: 1}}\n", i%3 == 0))
		files[feature.Replace(dir+"/templates/NAME.yaml")] = feature.Replace(`{{- if .Values.NAME.enabled }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-NAME
  labels: {{- include "labels" . | nindent 4 }}
spec:
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
    spec:
      serviceAccountName: NAME
      containers:
        - name: NAME
          image: {{ .Values.image }}
          resources: {{- toYaml .Values.NAME.resources | nindent 12 }}
          env:
            {{- range $i := until 12 }}
            - name: SETTING_{{ $i }}
              value: {{ printf "%s-%d" $.Release.Name $i | quote }}
            {{- end }}
            {{- if .Values.NAME.debug }}
            - {name: DEBUG, value: "1"}
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
{{- end }}
`)
		files[feature.Replace(dir+"/templates/NAME-rbac.yaml")] = feature.Replace(`{{- if .Values.NAME.enabled }}
{{- $kind := ternary "ClusterRole" "Role" .Values.clusterScope }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: NAME}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: NAME
  labels: {{- include "labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {name: NAME}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: NAME}
subjects: [{kind: ServiceAccount, name: NAME, namespace: {{ .Release.Namespace }} }]
{{- end }}
`)
	}
	files[dir+"/values.yaml"] = values
	return files
}

func generatedCharts(count, features int) gittest.Files {
	files := gittest.Files{}
	for i := range count {
		maps.Copy(files, generatedChart(fmt.Sprintf("app%03d", i), features))
	}
	return files
}

func grantMore(files gittest.Files) gittest.Files {
	const file = "charts/app000/templates/part1-rbac.yaml"
	return gittest.Files{file: strings.Replace(files[file], "[get]", "[get, patch]", 1)}
}

type pullRequest struct {
	*gittest.Repo
	base, head string
}

func open(tb testing.TB, files, edits gittest.Files) pullRequest {
	repo := gittest.New(tb)
	base := repo.Commit("main", "Start", files)
	return pullRequest{repo, base, repo.Commit("topic", "Edit", edits, base)}
}

// review starts from nothing, as the command does.
func (p pullRequest) review(tb testing.TB, engine review.Engine) {
	tb.Helper()
	repo, err := git.Open(tb.Context(), p.Dir)
	if err != nil {
		tb.Fatal(err)
	}
	defer repo.Close()
	report, err := engine.Review(tb.Context(), review.Request{Repo: repo, BaseCommit: p.base, HeadCommit: p.head})
	if err != nil || report.Verdict != review.Pass {
		tb.Fatalf("%v: %+v", err, report)
	}
}

func (p pullRequest) deployments(t *testing.T) (base, merge *facts.Deployed) {
	t.Helper()
	p.review(t, review.Engine{Rules: []review.Rule{{ID: "probe", Severity: finding.Error, Change: func(ctx context.Context, change *review.Change) (_ review.Result, err error) {
		if base, err = facts.Deployments(ctx, change.Base); err == nil {
			merge, err = facts.Deployments(ctx, change.Merge)
		}
		return review.Result{}, err
	}}}})
	return base, merge
}

func TestAReviewRendersOnlyWhatTheChangeCanAffect(t *testing.T) {
	files := generatedCharts(20, 2)
	files["services/app007/Dockerfile"] = "FROM scratch\n"
	files["services/app007/main.py"] = "print(1)\n"
	for name, test := range map[string]struct {
		edits  gittest.Files
		want   []string
		shared bool
	}{
		"documentation":       {edits: gittest.Files{"charts/app000/README.md": "Hello\n"}},
		"a template":          {edits: grantMore(files), want: []string{"chart `charts/app000`"}},
		"a script in a chart": {edits: gittest.Files{"charts/app003/run.sh": "true\n"}, want: []string{"chart `charts/app003`"}},
		"a program":           {edits: gittest.Files{"services/app007/main.py": "print(2)\n"}, want: []string{"chart `charts/app007`"}, shared: true},
	} {
		t.Run(name, func(t *testing.T) {
			base, merge := open(t, files, test.edits).deployments(t)
			if diff := cmp.Diff([][]string{test.want, test.want}, [][]string{base.Covered, merge.Covered}); diff != "" {
				t.Fatalf("(-want +got):\n%s", diff)
			}
			if test.want != nil && (base.Renderings[0] == merge.Renderings[0]) != test.shared {
				t.Errorf("want the sides to share their renderings: %t", test.shared)
			}
		})
	}
}

func BenchmarkOneChartAmongMany(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			files := generatedCharts(count, 6)
			pull := open(b, files, grantMore(files))
			for b.Loop() {
				pull.review(b, rules.Engine())
			}
		})
	}
}

// BenchmarkAgainstHelm reviews changes beside a chart of 40 templates and four values files. It reports
// a change to the chart as a share of what helm takes for those files on both sides, and a change
// to documentation as a share of one run.
func BenchmarkAgainstHelm(b *testing.B) {
	files := generatedCharts(1, 20)
	for i := range 4 {
		files[fmt.Sprintf("charts/app000/ci/site%d-values.yaml", i)] = fmt.Sprintf("part%d: {enabled: true, debug: true}\n", i)
	}
	b.Run("chart", func(b *testing.B) { compareWithHelm(b, files, grantMore(files), 8) })
	b.Run("documentation", func(b *testing.B) { compareWithHelm(b, files, gittest.Files{"charts/app000/README.md": "# app\n"}, 1) })
}

func compareWithHelm(b *testing.B, files, edits gittest.Files, runs int) {
	b.Helper()
	helm, dir := testenv.Tool(b, "helm"), b.TempDir()
	pull := open(b, files, edits)
	pull.Git("--work-tree", dir, "checkout", "--quiet", pull.head, "--", ".")
	var inHelm, inReview time.Duration
	for b.Loop() {
		start := time.Now()
		for i := range runs {
			chart := filepath.Join(dir, "charts/app000")
			if output, err := exec.CommandContext(b.Context(), helm, "template", chart, "-f", fmt.Sprintf("%s/ci/site%d-values.yaml", chart, i%4)).CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, output)
			}
		}
		between := time.Now()
		pull.review(b, rules.Engine())
		inHelm, inReview = inHelm+between.Sub(start), inReview+time.Since(between)
	}
	b.ReportMetric(float64(inReview.Milliseconds())/float64(b.N), "review-ms")
	b.ReportMetric(float64(inReview)/float64(inHelm), "of-helm")
}
