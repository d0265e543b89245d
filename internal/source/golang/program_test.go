package golang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/source"
)

// TestFixtures runs testdata/*.txtar. The header of each has lines "run NAME [VAR=value]... [argument]..."
// and may have "main FOLDER" and "open NAME..." for the runs whose Behavior has EnvOpen. A comment
// "// want [RUN,RUN:] FACT; ..." lists everything that its line gives:
//
//	error list,watch apps/deployments [detail]...
//	env NAME [required] [defaulted] [prefix]
//	unresolved
//
// The details of a call (ns=x, name=?, key=k, when=word, via=word, or=verb) are checked if given.
func TestFixtures(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files := gittest.Files{"go.mod": "module example.com/app\n"}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			header := map[string][][]string{"main": {{"."}}, "open": {nil}}
			for line := range strings.Lines(string(archive.Comment)) {
				if words := strings.Fields(line); len(words) > 1 {
					header[words[0]] = append([][]string{words[1:]}, header[words[0]]...)
				}
			}
			if len(header["run"]) == 0 {
				t.Fatal("the fixture has no run line")
			}
			program := load(t, files, header["main"][0][0])
			for _, words := range header["run"] {
				behavior := behave(t, program, words[1:]...)
				compare(t, words[0], factsOf(behavior), wanted(files, words[0]))
				if want := slices.Contains(header["open"][0], words[0]); behavior.EnvOpen != want {
					t.Errorf("%s: EnvOpen = %v, want %v", words[0], behavior.EnvOpen, want)
				}
			}
		})
	}
}

func load(tb testing.TB, files gittest.Files, mainDir string) *Program {
	tb.Helper()
	program, err := Load(tb.Context(), gittest.Tree(tb, files), mainDir)
	if err != nil {
		tb.Fatal(err)
	}
	return program
}

// invocation reads NAME=value as a variable, NAME=? as one from a Secret, *=? as an envFrom, and 0=name as the command.
func invocation(words ...string) source.Invocation {
	result := source.Invocation{Namespace: "home", Env: map[string]source.Value{}}
	for _, word := range words {
		switch name, text, assigns := strings.Cut(word, "="); {
		case name == "0":
			result.Name = text
		case name == "*":
			result.EnvOpen = true
		case assigns && variableName.MatchString(name) && text == "?":
			result.Env[name] = source.Value{}
		case assigns && variableName.MatchString(name):
			result.Env[name] = source.Literal(text)
		default:
			result.Args = append(result.Args, word)
		}
	}
	return result
}

func behave(tb testing.TB, program *Program, words ...string) source.Behavior {
	tb.Helper()
	behavior, err := program.Behavior(tb.Context(), invocation(words...))
	if err != nil {
		tb.Fatal(err)
	}
	return behavior
}

type fact struct {
	text    string
	details []string
}

func factsOf(behavior source.Behavior) []fact {
	var facts []fact
	show := func(v source.Value) string {
		if !v.Known {
			return "?"
		}
		return v.Text
	}
	for _, call := range behavior.Calls {
		details := []string{"ns=" + show(call.Namespace), "name=" + show(call.Name), "nameEnv=" + call.Name.Env, "or=" + strings.Join(call.AnyOf, ",")}
		for _, key := range call.Keys {
			details = append(details, "key="+show(key))
		}
		for _, word := range strings.Fields(cmp.Or(call.When, "always")) {
			details = append(details, "when="+word)
		}
		for _, word := range strings.Fields(call.Via) {
			details = append(details, "via="+word)
		}
		resource := strings.TrimPrefix(call.Group+"/"+call.Resource, "/")
		facts = append(facts, fact{fmt.Sprint(call.Position, " ", call.Confidence, " ", call.Verb, " ", resource), details})
	}
	for _, read := range behavior.EnvReads {
		text := fmt.Sprint(read.Position, " env ", read.Name)
		for i, has := range []bool{read.Required, read.Defaulted, read.Prefix} {
			if has {
				text += []string{" required", " defaulted", " prefix"}[i]
			}
		}
		facts = append(facts, fact{text: text})
	}
	for _, gap := range behavior.Unresolved {
		facts = append(facts, fact{text: gap.String() + " unresolved"})
	}
	return facts
}

func wanted(files gittest.Files, run string) []fact {
	var facts []fact
	for path, text := range files {
		for i, line := range strings.Split(text, "\n") {
			_, comment, _ := strings.Cut(line, "// want ")
			for want := range strings.SplitSeq(comment, ";") {
				if runs, rest, limited := strings.Cut(want, ": "); limited {
					if want = rest; !slices.Contains(strings.Split(strings.TrimSpace(runs), ","), run) {
						continue
					}
				}
				at := fmt.Sprintf("%s:%d ", path, i+1)
				switch words := strings.Fields(want); {
				case len(words) == 0:
				case words[0] == "env" || words[0] == "unresolved":
					facts = append(facts, fact{text: at + strings.Join(words, " ")})
				default:
					for verb := range strings.SplitSeq(words[1], ",") {
						facts = append(facts, fact{at + words[0] + " " + verb + " " + words[2], words[3:]})
					}
				}
			}
		}
	}
	return facts
}

func compare(t *testing.T, run string, got, want []fact) {
	t.Helper()
	for _, w := range want {
		at := slices.IndexFunc(got, func(g fact) bool {
			return g.text == w.text && !slices.ContainsFunc(w.details, func(detail string) bool { return !slices.Contains(g.details, detail) })
		})
		if at < 0 {
			t.Errorf("%s: missing %s %s", run, w.text, w.details)
		} else {
			got = slices.Delete(got, at, at+1)
		}
	}
	for _, g := range got {
		t.Errorf("%s: unexpected %s %s", run, g.text, g.details)
	}
}

const readsToken = "package main\n\nimport \"os\"\n\nfunc main() { println(os.Getenv(\"TOKEN\")) }\n"

func TestInvocationsShareARunUnlessAVariableThatIsReadDiffers(t *testing.T) {
	program := load(t, gittest.Files{"main.go": readsToken}, ".")
	var group sync.WaitGroup
	for _, words := range [][]string{{"TOKEN=a"}, {"TOKEN=a", "OTHER=b"}, {"TOKEN=b"}, {"TOKEN=a", "--flag"}} {
		group.Go(func() {
			if _, err := program.Behavior(t.Context(), invocation(words...)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if len(program.runs) != 3 {
		t.Errorf("%d runs, want 3", len(program.runs))
	}
}

func TestCancellationIsNotRemembered(t *testing.T) {
	program := load(t, gittest.Files{"main.go": readsToken}, ".")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := program.Behavior(ctx, invocation()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	if reads := behave(t, program).EnvReads; len(reads) != 1 {
		t.Errorf("got %v, want one read", reads)
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	files := gittest.Files{"go.mod": windows("module example.com/app\n"), "main.go": windows("//go:build linux\n\n" + readsToken)}
	compare(t, "windows", factsOf(behave(t, load(t, files, "."))), []fact{{text: "main.go:7 env TOKEN"}})
}

func TestMainsAndInputs(t *testing.T) {
	tree := gittest.Tree(t, gittest.Files{
		"go.mod":                       "module example.com/app\n",
		"cmd/a/flags.go":               "package main\n",
		"cmd/a/main.go":                "package main\nimport _ \"example.com/app/used\"\nfunc main() {}\n",
		"cmd/a/main_test.go":           "package main\n",
		"config/crd/widgets.yaml":      "kind: CustomResourceDefinition\n",
		"config/service.yaml":          "kind: Service\n",
		"unused/unused.go":             "package unused\n",
		"used/generate.go":             "//go:build ignore\n\npackage main\nfunc main() {}\n",
		"used/used.go":                 "package used\n",
		"vendor/example.test/x/cmd.go": "package main\nfunc main() {}\n",
	})
	if mains := Mains(tree); !slices.Equal(mains, []string{"cmd/a"}) {
		t.Errorf("Mains = %v", mains)
	}
	if dir, found := MainDir(tree, "example.com/app/cmd/a"); dir != "cmd/a" || !found {
		t.Errorf("MainDir = %q, %v", dir, found)
	}
	inputs, err := Inputs(tree, "cmd/a")
	want := []string{"cmd/a/flags.go", "cmd/a/main.go", "config/crd/widgets.yaml", "go.mod", "used/generate.go", "used/used.go"}
	if slices.Sort(inputs); err != nil || !slices.Equal(inputs, want) {
		t.Errorf("Inputs = %v, %v", inputs, err)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for want, files := range map[string]gittest.Files{
		"holds no Go files":        {"README.md": "x"},
		"is not a Go main package": {"lib.go": "package lib\n"},
		"main.go:2":                {"main.go": "package main\nfunc main() { if }\n"},
		"go.mod":                   {"go.mod": "require (\n", "main.go": readsToken},
	} {
		if _, err := Load(t.Context(), gittest.Tree(t, files), "."); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
