package shell_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/finding"
	"crosscheck/internal/git"
	"crosscheck/internal/kube/resources"
	"crosscheck/internal/source"
	"crosscheck/internal/source/kubectl"
	"crosscheck/internal/source/shell"
	"crosscheck/internal/source/sourcetest"
)

// host has kubectl, and the tree at its root.
type host struct {
	tree     *git.Tree
	kubectl  kubectl.Client
	behavior source.Behavior
}

func (h *host) Start(process source.Process) source.Value {
	if !kubectl.Is(process.Args[0].Text) {
		return source.Unknown()
	}
	behavior, output := h.kubectl.Run(process)
	h.behavior.Add(behavior, finding.Error)
	return output
}

func (h *host) Open(name string) (source.Script, bool) {
	if h.tree == nil {
		return source.Script{}, false
	}
	text, err := h.tree.ReadText(name[1:])
	return source.ScriptFrom(finding.Position{Path: name[1:], Line: 1}, text), err == nil
}

func run(t *testing.T, tree *git.Tree, script source.Script, invocation source.Invocation) (*source.Behavior, error) {
	h := &host{tree: tree, kubectl: kubectl.Client{Namespace: "home", Resources: resources.Known}}
	process := source.Process{Args: source.Literals(append([]string{"/" + script.Locate(1).Path}, invocation.Args...)...), Env: invocation.Env, Confidence: finding.Error}
	own, err := shell.Run(t.Context(), script, process, invocation.EnvOpen, h)
	if own != nil {
		h.behavior.Add(own, finding.Error)
	}
	return &h.behavior, err
}

func TestFixtures(t *testing.T) {
	sourcetest.Run(t, "testdata/*.txtar", func(t *testing.T, fixture sourcetest.Fixture) *source.Behavior {
		script, _ := (&host{tree: fixture.Tree}).Open("/" + fixture.First)
		behavior, err := run(t, fixture.Tree, script, fixture.Invocation)
		if err != nil {
			t.Fatal(err)
		}
		return behavior
	})
}

func TestScriptsThatCannotBeFollowed(t *testing.T) {
	for text, want := range map[string]string{
		"true\nPASSWORD='hunter2":      "the script does not parse: syntax error on its line 2",
		strings.Repeat("$(", 100_000):  "the script is too long to follow",
		strings.Repeat("if ", 100_000): "the script does not parse: syntax error on its line 1",
		"f() { f; f; f; }; f":          "the script is too long to follow",
	} {
		if _, err := run(t, nil, source.ScriptAt(finding.Position{}, text), source.Invocation{}); err == nil || err.Error() != want {
			t.Errorf("%.30q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzRun(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(txtar.Parse(data).Files[0].Data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		behavior, _ := run(t, nil, source.ScriptAt(finding.Position{}, text), source.Invocation{})
		for _, call := range behavior.Calls {
			if call.Verb == "" || strings.Contains(call.Name.Text+call.Namespace.Text, source.Hole) {
				t.Errorf("malformed call: %+v", call)
			}
		}
	})
}
