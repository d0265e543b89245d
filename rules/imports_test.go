package rules_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"crosscheck/internal/git"
	"crosscheck/internal/testenv"
)

// TestImportsFlowOneWay checks what each layer reaches, directly or through others.
func TestImportsFlowOneWay(t *testing.T) {
	service := []string{"internal/forge", "internal/bot", "internal/server", "internal/store", "internal/cli"}
	judging := []string{"rules", "internal/facts", "internal/kube", "internal/source"}
	forbidden := map[string][]string{
		"internal/finding": {"internal", "rules"},
		"internal/git":     slices.Concat(service, judging, []string{"internal/review"}),
		"internal/review":  slices.Concat(service, judging, []string{"internal/report"}),
		"internal/report":  slices.Concat(service, judging),
		"internal/facts":   slices.Concat(service, []string{"rules", "internal/report"}),
		"internal/kube":    slices.Concat(service, []string{"rules", "internal/review", "internal/source"}),
		"internal/source":  slices.Concat(service, []string{"rules", "internal/review"}),
		"rules":            slices.Concat(service, []string{"internal/report", "internal/kube/render/worker"}),
		"internal/forge":   {"rules", "internal/review", "internal/bot", "internal/store"},
		"internal/store":   {"rules", "internal/review", "internal/bot", "internal/forge"},
	}
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	list.Dir = testenv.Root(t)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		packages := strings.Fields(line)
		for layer, others := range forbidden {
			if !git.Within(packages[0], "crosscheck/"+layer) {
				continue
			}
			seen[layer] = true
			for _, imported := range packages[1:] {
				if slices.ContainsFunc(others, func(other string) bool { return git.Within(imported, "crosscheck/"+other) }) {
					t.Errorf("%s reaches %s", packages[0], imported)
				}
			}
		}
	}
	if len(seen) != len(forbidden) {
		t.Errorf("only these layers exist: %v", seen)
	}
}
