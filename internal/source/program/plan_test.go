package program_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"go.yaml.in/yaml/v3"

	"crosscheck/internal/finding"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/kube"
	"crosscheck/internal/source/program"
	"crosscheck/internal/source/sourcetest"
)

// lines is the Origin of plain YAML.
type lines struct{}

func (lines) Position(object *kube.Object, node *yaml.Node) finding.Position {
	return finding.Position{Path: object.File, Line: node.Line}
}

func (lines) Guards(*kube.Object, *yaml.Node) []string { return nil }

const manifest = "pod.yaml"

func render(text string) *kube.Rendering {
	rendering := &kube.Rendering{Route: &kube.Route{Dir: "chart"}}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return rendering
		}
		object := &kube.Object{Namespace: "home", File: manifest, Node: document.Content[0], Origin: lines{}}
		object.Kind, object.Name = object.Root().Get("kind").Text(), object.Root().Get("metadata", "name").Text()
		rendering.Objects = append(rendering.Objects, object)
	}
}

// Each fixture is a repository with a pod.yaml. Its want file has a line for each container, and
// below that the calls and reads of its scripts. A Go file with no text is a main package.
func TestPlans(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	for _, path := range paths {
		for ending, save := range map[string]func(string) string{
			"LF":   func(text string) string { return text },
			"CRLF": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(filepath.Base(path)+" "+ending, func(t *testing.T) {
				archive, err := txtar.ParseFile(path)
				if err != nil {
					t.Fatal(err)
				}
				texts, files := map[string]string{}, gittest.Files{}
				for _, file := range archive.Files {
					if texts[file.Name] = string(file.Data); len(file.Data) == 0 && strings.HasSuffix(file.Name, ".go") {
						texts[file.Name] = "package main\n\nfunc main() {}\n"
					}
					files[file.Name] = save(texts[file.Name])
				}
				if diff := cmp.Diff(texts["want"], describe(t, files, render(texts[manifest]))); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func describe(t *testing.T, files gittest.Files, rendering *kube.Rendering) string {
	tree := gittest.Tree(t, files)
	index := program.NewIndex(t.Context(), tree, "")
	var text strings.Builder
	for _, container := range rendering.Workloads()[0].Containers {
		plan, err := index.Plan(t.Context(), program.Describe(container, &program.Templates{Tree: tree}))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&text, "%s: %s", container.Name, plan.ID+plan.Uncovered)
		for _, entry := range plan.Entries {
			fmt.Fprintf(&text, " %q %s", entry.Invocation.Args, entry.Confidence)
			if mode, isSet := entry.Invocation.Env["MODE"]; isSet {
				fmt.Fprintf(&text, " MODE=%s", mode.Text)
			}
		}
		text.WriteString("\n")
		for _, line := range sourcetest.Describe(&plan.Behavior) {
			text.WriteString("  " + line + "\n")
		}
	}
	return text.String()
}

func TestParseReference(t *testing.T) {
	for image, want := range map[string]program.Reference{
		"app":                                 {Repository: "app"},
		"localhost:5000/team/app":             {Repository: "localhost:5000/team/app"},
		"example.test:5000/app:1.2@sha256:ab": {Repository: "example.test:5000/app", Tag: "1.2"},
	} {
		if got := program.ParseReference(image); got != want {
			t.Errorf("%s: got %+v", image, got)
		}
	}
}
