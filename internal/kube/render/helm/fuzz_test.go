package helm

import (
	"io"
	"log"
	"regexp"
	"strings"
	"testing"

	"crosscheck/internal/kube"
	"crosscheck/internal/kube/render/wire"
)

// unbounded matches what only the child's limits can stop.
var unbounded = regexp.MustCompile(`\d{4}|\d[eEx_]|repeat|until|seq|set|erge`)

// FuzzTemplate checks that no template crashes the analysis, that reusing the defaults' output
// and the standing engine changes nothing, and that a trace has an origin for each line.
func FuzzTemplate(f *testing.F) {
	log.SetOutput(io.Discard)
	f.Add(`{{ define "e" }}{{ range $k, $v := . }}- name: {{ $k }}{{ "\n" }}{{ end }}{{ end }}kind: Pod
env:
{{ include "e" .Values.table | indent 2 }}{{ if and .Values.flag (eq .Values.text "a") }}
verbs: { {{- required "r" .Values.none }} }{{ else if not .Values.list }}{{ fail "f" }}{{ end }}`)
	f.Add(`{{ $x := index .Values "table" }}{{ with $y := dig "a" "b" 1 $x }}{{ $x = . }}{{ end }}args:{{ toYaml .Values.list | nindent 2 }}
{{ range .Values.list }}{{ if .a }}{{ continue }}{{ end }}{{ template "all" $ }}{{ end }}{{ block "b" . }}{{ printf "%s" nil }}{{ end }}`)
	f.Fuzz(func(t *testing.T, text string) {
		if unbounded.MatchString(text) {
			t.Skip()
		}
		chart := Load(&wire.Chart{Release: "a", Namespace: "a", Files: []wire.File{
			{Name: "Chart.yaml", Data: []byte("apiVersion: v2\nname: a\nversion: 1.0.0\n")},
			{Name: "values.yaml", Data: []byte("flag: false\ntext: ''\nlist: []\ntable: {}\n")},
			{Name: "templates/a.yaml", Source: "a.yaml", Data: []byte(text)},
			{Name: "templates/b.yaml", Source: "b.yaml", Data: []byte("verbs:\n{{ range $k, $v := .Values }}{{ end }}{{ if .Values.flag }}- get{{ end }}")},
		}})
		defer chart.Close()
		check := func(output *wire.Output) {
			whole := *chart.render(output.Configuration)
			whole.whole = true
			if _, err := whole.execute(nil); err != nil {
				return
			}
			traces := chart.Trace(output.Configuration, wire.AllTemplates).Traces
			for _, file := range output.Files {
				// A template that prints its whole context prints addresses.
				if whole.outputs[file.Name] != file.Text && !strings.Contains(file.Text, "0x") {
					t.Fatalf("%s with %s: reused %q for %q", file.Name, output.Configuration, file.Text, whole.outputs[file.Name])
				}
				if lines := traces[file.Name]; len(lines) != strings.Count(file.Text, "\n")+1 {
					t.Fatalf("%s with %s: %d origins for %q", file.Name, output.Configuration, len(lines), file.Text)
				}
			}
		}
		check(chart.Render(kube.Configuration{}))
		chart.Explore(&wire.Explore{Cap: 4}, func() bool { return true }, check)
	})
}
