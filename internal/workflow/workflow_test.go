package workflow_test

import (
	"strings"
	"testing"

	"crosscheck/internal/workflow"
)

func TestAnAliasLoopIsRefused(t *testing.T) {
	if _, err := workflow.Parse("ci.yml", "jobs:\n  a: &a\n    with: [*a, *a]\n"); err == nil {
		t.Error("got no error")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("on: [push, workflow_call]\nenv: &e {A: \"${{ secrets['a'] }}\"}\njobs:\n  a:\n    if: vars.B\n    environment: {name: x}\n    steps:\n    - run: |\n        ${{ secrets.C }}\n      env: *e\n    -\n")
	f.Fuzz(func(t *testing.T, text string) {
		jobs, _ := workflow.Parse("ci.yml", text)
		for _, job := range jobs {
			for _, read := range job.Reads {
				if read.Name == "" || read.Name != strings.ToUpper(read.Name) || read.Line < 1 {
					t.Errorf("a malformed read: %+v", read)
				}
			}
		}
	})
}
