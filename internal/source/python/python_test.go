package python_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/finding"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/python"
	"crosscheck/internal/source/sourcetest"
)

func table() *resources.Table {
	return resources.Known().With(resources.Resource{
		Group: "example.test", Kind: "Widget", Plural: "widgets", Singular: "widget", Namespaced: true,
		Subresources: []string{"status"}, Source: resources.Defined,
	})
}

// A fixture runs its first file, or its header's "module". With "kopf" it runs under that.
func TestFixtures(t *testing.T) {
	sourcetest.Run(t, "testdata/*.txtar", func(t *testing.T, fixture sourcetest.Fixture) *source.Behavior {
		_, kopf := fixture.Header["kopf"]
		entry := source.Entry{Path: fixture.First, Roots: []string{"."}, Kopf: kopf, Imported: kopf}
		if module := fixture.Header["module"]; module != "" {
			entry.Path, entry.Modules = "", []string{module}
		}
		program := &python.Program{Tree: fixture.Tree, Cache: &python.Cache{}, Entry: entry, Resources: table}
		behavior, err := program.Behavior(t.Context(), fixture.Invocation)
		if err != nil {
			t.Fatal(err)
		}
		return behavior
	})
}

func inline(text string) *python.Program {
	script := source.ScriptFrom(finding.Position{Path: "inline.py", Line: 1}, text)
	return &python.Program{Cache: &python.Cache{}, Entry: source.Entry{Inline: &script}, Resources: table}
}

func TestInvocationsShareARunOnlyWhenWhatItReadIsEqual(t *testing.T) {
	program := inline("import os, kubernetes\nif os.getenv('ON'):\n  kubernetes.client.CoreV1Api().list_node()\n")
	behave := func(name string) *source.Behavior {
		behavior, err := program.Behavior(t.Context(), source.Invocation{Env: map[string]source.Value{name: source.Literal("1")}})
		if err != nil {
			t.Fatal(err)
		}
		return behavior
	}
	off, alsoOff, on := behave("A"), behave("B"), behave("ON")
	if off != alsoOff || len(off.Calls) != 0 || len(on.Calls) != 1 {
		t.Errorf("shared: %t; calls: %d when off and %d when on", off == alsoOff, len(off.Calls), len(on.Calls))
	}
}

func TestRunawayProgramsEnd(t *testing.T) {
	var fanOut strings.Builder
	for i := range 40 {
		fmt.Fprintf(&fanOut, "def f%d(a):\n  f%d(a + 'x')\n  f%d(a + 'y')\n", i, i+1, i+1)
	}
	for name, text := range map[string]string{
		"recursion":  "def f(n):\n  return f(n + 1) + f(n + 2)\nf(0)\n",
		"fan-out":    fanOut.String() + "f0('')\n",
		"doubling":   "s = 'ab'\n" + strings.Repeat("s = s + s\n", 80),
		"long chain": "x = " + strings.Repeat("1 + ", 100_000) + "1\n",
		"cycle":      "import lib\na = []\na.append(a)\nd = {}\nd['d'] = d\nlib.use(a, d, (a, d))\n",
	} {
		t.Run(name, func(t *testing.T) {
			behavior, err := inline(text+"import os\nos.environ['LAST']\n").Behavior(t.Context(), source.Invocation{})
			if err != nil || !slices.ContainsFunc(behavior.EnvReads, func(read source.EnvRead) bool { return read.Name == "LAST" }) {
				t.Errorf("the end was not reached: %v", err)
			}
		})
	}
}

func TestACancelledRunIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := inline("x = 1\n").Behavior(ctx, source.Invocation{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzBehavior(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range txtar.Parse(data).Files {
			f.Add(string(file.Data))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		behavior, err := inline(text).Behavior(t.Context(), source.Invocation{Args: []string{"run", "--name=x"}})
		if err != nil {
			return
		}
		for _, call := range behavior.Calls {
			if call.Verb == "" || call.Resource == "" || call.Confidence == finding.Off || strings.Contains(call.Name.Text+call.Namespace.Text, source.Hole) {
				t.Errorf("malformed call: %+v", call)
			}
		}
	})
}

// BenchmarkBehavior parses and follows 200 modules of 250 lines, all reachable.
func BenchmarkBehavior(b *testing.B) {
	files := gittest.Files{}
	var main strings.Builder
	for m := range 200 {
		var module strings.Builder
		fmt.Fprintf(&module, "# %d\nimport os\nfrom kubernetes import client\n", m)
		for f := range 31 {
			fmt.Fprintf(&module, "def f%d(api, item):\n  name = os.getenv('NAME_%d', 'x')\n  try:\n    if item.ready:\n      api.read_namespaced_pod(name, item.ns)\n"+
				"  except KeyError:\n    raise\n  return f%d(api, item)\n", f, f, f+1)
		}
		files[fmt.Sprintf("m%d.py", m)] = module.String()
		fmt.Fprintf(&main, "import m%d\nm%d.f0(m%d.client.CoreV1Api(), load())\n", m, m, m)
	}
	files["main.py"] = main.String()
	tree := gittest.Tree(b, files)
	for b.Loop() {
		program := &python.Program{Tree: tree, Cache: &python.Cache{}, Entry: source.Entry{Path: "main.py", Roots: []string{"."}}, Resources: table}
		if behavior, err := program.Behavior(b.Context(), source.Invocation{}); err != nil || len(behavior.Calls) != 200*31 {
			b.Fatal(err, len(behavior.Calls))
		}
	}
}
