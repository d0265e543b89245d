// Package ruletest runs rules on fixtures: txtar archives that hold a repository, a change and
// the findings expected of it. The text before the first file says what the fixture shows.
//
//	base/PATH        the repository; with no head/ files it is audited
//	head/PATH        the pull request, laid over base/
//	head-2/PATH      a further commit of the pull request, and so on
//	moved/PATH       what the base branch gained since the fork
//	sibling-N/PATH   open pull request N, laid over base/
//	linked/NAME/PATH another repository, linked as example/NAME
//	title, body      the pull request's title and description
//	message          the message of its first commit
//	want             the expected result
//
// A file that holds only "<deleted>" is removed, and "<link TARGET>" is a symbolic link.
//
// In want, each finding is a line "SEVERITY RULE PATH:LINE" ("-" for no path), in any order, and
// each indented line below it is text that the finding must hold: in its title, message, fix,
// facts as JSON, or related lines as "PATH:LINE message". An indented line that starts with "!"
// is text that it must not hold. No other finding may appear, and no rule may be undetermined
// unless a line says "undetermined RULE". These lines are checked only where present:
//
//	status RULE STATUS
//	verdict VERDICT
//	older COUNT
//	waived COUNT
//	not-covered TEXT
//	not-verified TEXT
//	table TEXT          in a row, whose cells are joined by " | "
package ruletest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"crosscheck/internal/review"
)

// Run checks every testdata/*.txtar with the rules.
func Run(t *testing.T, rules ...review.Rule) {
	t.Helper()
	RunGlob(t, "testdata/*.txtar", rules...)
}

// RunGlob checks every fixture that the pattern matches.
func RunGlob(t *testing.T, pattern string, rules ...review.Rule) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures match %s", pattern)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			fixture := Load(t, path)
			Check(t, fixture.Report(t, rules...), fixture.Files["want"])
		})
	}
}

// Load reads a fixture, which a test may then edit.
func Load(tb testing.TB, path string) *Fixture {
	tb.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	fixture := &Fixture{Files: map[string]string{}}
	for _, file := range archive.Files {
		fixture.Files[file.Name] = string(file.Data)
	}
	return fixture
}
