package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/kube/render/manifest"
)

func TestHelmCutsWhereKubectlDoesNot(t *testing.T) {
	const text = "a: 1\n---b: 2\n--- # next\n\nc: 3\n d: 4\n"
	var reader manifest.Reader
	asHelm, asFile := reader.Template(text), reader.File(text)
	if len(asHelm) != 3 || asHelm[1].Offset+asHelm[1].Node.Line != 2 {
		t.Errorf("as Helm: %+v", asHelm)
	}
	if len(asFile) != 2 || asFile[1].Err == nil || asFile[1].Offset+asFile[1].Err.Line != 6 {
		t.Errorf("as a file: %+v", asFile)
	}
}

func FuzzReader(f *testing.F) {
	for _, seed := range []string{"a: &a {b: [1]}\nc: {<<: [*a], d: *a}\n---\n- x\n", "a: &a [*a]", "a:\n b\n  : c", "%YAML 1.1\n---\n{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var reader manifest.Reader
		for _, document := range append(reader.File(text), reader.Template(text)...) {
			if (document.Node == nil) == (document.Err == nil) {
				t.Fatalf("want a node or an error: %+v", document)
			}
			if document.Err != nil && document.Offset+document.Err.Line > strings.Count(text, "\n")+1 {
				t.Fatalf("the error is past the end: %+v", document.Err)
			}
			for open := []*yaml.Node{document.Node}; len(open) > 0 && open[0] != nil; open = append(open[1:], open[0].Content...) {
				if open[0].Kind == yaml.AliasNode {
					t.Fatal("an alias is left")
				}
			}
		}
	})
}

func TestManySmallBombsShareOneBudget(t *testing.T) {
	var text strings.Builder
	for i := range 40 {
		fmt.Fprintf(&text, "---\nn: %d\na: &a [%s]\nb: [%s]\n", i, strings.Repeat("x,", 300), strings.Repeat("*a,", 300))
	}
	documents := new(manifest.Reader).File(text.String())
	if first, last := documents[0], documents[len(documents)-1]; first.Err != nil || last.Err == nil || !last.Err.Limit {
		t.Errorf("first %v, last %v", first.Err, last.Err)
	}
}
