package render_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crosscheck/internal/git/author"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube/render"
	"crosscheck/internal/kube/render/wire"
)

const endlessLoop = "{{ range 1000000000000 }}{{ end }}"

func aliasBomb() string {
	text := "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bomb}\na0: &a0 [x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

func TestHostileInputReachesALimit(t *testing.T) {
	nested := "apiVersion: v1\nkind: A\nmetadata: {name: a}\nspec: " + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + "\n"
	linked := func(target string) gittest.Files {
		files := chartOf("", podWith(""))
		files["app/templates/link.yaml"] = author.Link(target)
		return files
	}
	overlay := func(resource, text string) gittest.Files {
		return gittest.Files{"app/kustomization.yaml": "resources: [" + resource + "]\n", "app/a.yaml": text}
	}
	for name, test := range map[string]struct {
		files gittest.Files
		want  string
	}{
		"endless loop":          {chartOf("", endlessLoop), "took more than 1s"},
		"endless loop in tpl":   {chartOf("t: '"+endlessLoop+"'", "{{ tpl .Values.t . }}"), "took more than 1s"},
		"doubling string":       {chartOf("", `{{ $s := "x" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`), "128 MiB of memory"},
		"one huge allocation":   {chartOf("", `{{ repeat 20000000000 "x" }}`), "128 MiB of memory"},
		"flood of output":       {chartOf("", `a: {{ repeat 2000000 "x" }}`), "1 MiB of output"},
		"cyclic value":          {chartOf("", `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`), "nested too deeply"},
		"alias bomb in a chart": {chartOf("", aliasBomb()), "far more nodes"},
		"alias bomb in a file":  {gittest.Files{"app/a.yaml": aliasBomb()}, "far more nodes"},
		"alias bomb in a base":  {overlay("a.yaml", aliasBomb()), "128 MiB of memory"},
		"alias to itself":       {gittest.Files{"app/a.yaml": "apiVersion: v1\nkind: A\nmetadata: &m {name: a, self: *m}\n"}, "levels deep"},
		"deep nesting":          {gittest.Files{"app/a.yaml": nested}, "levels deep"},
		"link out of the tree":  {linked("../../../outside.yaml"), "leads out of the repository"},
		"link to its folder":    {linked("."), "too many levels"},
		"path out of the tree":  {overlay("../../outside.yaml", ""), "leads out of the repository"},
	} {
		t.Run(name, func(t *testing.T) {
			// Time is short only where it is the limit under test, so that a slow machine reaches the same one.
			limits := wire.Limits{Time: time.Minute, Memory: 128 << 20, Output: 1 << 20}
			if strings.HasPrefix(test.want, "took") {
				limits.Time = time.Second
			}
			renderer := render.New(limits)
			defer renderer.Close()
			result, err := renderer.Render(t.Context(), jobFor(t, test.files, "app"))
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(result.Gaps, func(gap render.Gap) bool { return gap.Limit && strings.Contains(gap.Reason, test.want) }) {
				t.Errorf("want a limit with %q:\n%s", test.want, gapTexts(result))
			}
			if after, err := renderer.Render(t.Context(), jobFor(t, chartOf("", podWith("")), "app")); err != nil || len(after.Renderings) != 1 {
				t.Errorf("the next route did not render: %v", err)
			}
		})
	}
}

func TestEndlessIncludesFail(t *testing.T) {
	result := renderRoute(t, chartOf("", `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`), "app")
	wantFailures(t, result, "template app/templates/all.yaml:1")
}

func TestCancellingEndsTheChild(t *testing.T) {
	job := jobFor(t, chartOf("", endlessLoop), "app")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := shared.Render(ctx, job); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsFetched(t *testing.T) {
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()

	chart := chartOf("", "kind: A\nmetadata: {name: 'a{{ getHostByName \"localhost\" }}{{ lookup \"v1\" \"Pod\" \"\" \"\" | len }}'}\n")
	chart["app/values.schema.json"] = `{"$ref": "` + server.URL + `/schema.json"}`
	chart["app/Chart.yaml"] += "dependencies: [{name: far, version: 1.0.0, repository: '" + server.URL + "'}]\n"
	fieldOf(t, renderRoute(t, chart, "app").Renderings[0], "A a0")

	for _, reference := range []string{
		"Resources: [URL/a.yaml]", "components: ['URL/repo.git//part?ref=main']", "bases: ['git::URL/repo']", "patches: [{path: URL/p.yaml}]",
		"patchesStrategicMerge: [URL/p.yaml]", "configMapGenerator: [{name: a, files: ['k=URL/f']}]", "crds: [URL/c.json]",
		"openapi: {path: URL/s.json}", "transformers: [URL/t.yaml]", "replacements: [{path: URL/r.yaml}]",
		"helmCharts: [{name: a, repo: URL}]", "generators: [plugin.yaml]",
		// The parent does not look at this key, so only the child's own refusal stands in the way.
		"generators: [builtin.yaml]",
	} {
		result := renderRoute(t, gittest.Files{
			"base/kustomization.yaml": "resources: [a.yaml]\n",
			"base/a.yaml":             podWith(""),
			"app/kustomization.yaml":  "resources: [../base, ../part]\n",
			"part/kustomization.yaml": strings.ReplaceAll(reference, "URL", server.URL) + "\n",
			"part/plugin.yaml":        "apiVersion: example.com/v1\nkind: Fetcher\nmetadata: {name: a}\n",
			"part/builtin.yaml":       "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: a}\nfiles: [" + server.URL + "/f]\n",
		}, "app")
		if rendering := result.Renderings[0]; len(rendering.Missing) == 0 || !slices.Contains(objectNames(rendering), "Pod app") {
			t.Errorf("%s: objects %q, missing %v", reference, objectNames(rendering), rendering.Missing)
		}
	}
	if connections.Load() != 0 {
		t.Errorf("%d connections were made", connections.Load())
	}
	if response, err := server.Client().Get(server.URL); err != nil || response.Body.Close() != nil || connections.Load() != 1 {
		t.Errorf("the listener does not count: %v", err)
	}
}

func TestRandomAndTimeFunctionsAreSteady(t *testing.T) {
	files := chartOf("m: {a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9}", `{{ $ca := genCA "ca" 1 }}
kind: A
metadata: {name: a}
all: {{ list (randAlphaNum 20) (randBytes 8) (randInt 1 999999) uuidv4 (now | unixEpoch) now.Nanosecond (genPrivateKey "rsa") $ca.Cert
  (genSignedCert "a" nil nil 1 $ca).Key (htpasswd "a" "b") (shuffle "abcdefgh") (keys .Values.m) (values .Values.m) | toJson | quote }}
`)
	var texts []string
	for range 2 {
		renderer := render.New(render.DefaultLimits())
		defer renderer.Close()
		result, err := renderer.Render(t.Context(), jobFor(t, files, "app"))
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, fieldOf(t, renderingIn(t, result, "defaults"), "A a all").Text())
	}
	if texts[0] != texts[1] {
		t.Errorf("two processes differ:\n%s\n%s", texts[0], texts[1])
	}
}
