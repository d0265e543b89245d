package rbacverbgap_test

import (
	"os"
	"strings"
	"testing"

	"crosscheck/internal/kube/render/worker"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/rbacverbgap"
)

func TestMain(m *testing.M) {
	worker.ServeIfChild()
	os.Exit(m.Run())
}

func TestFixtures(t *testing.T) { ruletest.Run(t, rbacverbgap.Rule) }

// TestEditsCloseTheirGaps applies each suggested edit, and expects the finding to go.
func TestEditsCloseTheirGaps(t *testing.T) {
	for _, name := range []string{"update-is-not-patch", "joined", "near-misses", "twin-forgotten", "grant-behind-a-flag"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := "testdata/" + name + ".txtar"
			findings := ruletest.Load(t, path).Report(t, rbacverbgap.Rule).Findings
			for _, f := range findings {
				edit := f.Fix.Edit
				if edit == nil {
					t.Fatalf("no edit for %s", f.Title)
				}
				fixture := ruletest.Load(t, path)
				lines := strings.Split(fixture.Files["base/"+edit.Path], "\n")
				if lines[edit.Line-1] != edit.Old {
					t.Fatalf("the edit replaces %q, and the line is %q", edit.Old, lines[edit.Line-1])
				}
				lines[edit.Line-1] = edit.New
				fixture.Files["base/"+edit.Path] = strings.Join(lines, "\n")
				after := fixture.Report(t, rbacverbgap.Rule)
				if len(after.Findings) != len(findings)-1 || after.Outcome(rbacverbgap.Rule.ID).Checked == 0 || len(after.NotCovered) > 0 {
					t.Errorf("the edit for %s leaves %d of %d findings, and %v not covered", f.Title, len(after.Findings), len(findings), after.NotCovered)
				}
			}
		})
	}
}

func TestFingerprintSurvivesRenamesAndMoves(t *testing.T) {
	fixture := ruletest.Load(t, "testdata/update-is-not-patch.txtar")
	before := fixture.Report(t, rbacverbgap.Rule).Findings[0]
	for name, text := range fixture.Files {
		fixture.Files[name] = "# A new first line.\r\n" + strings.NewReplacer("relay", "courier", "\n", "\r\n").Replace(text)
	}
	after := fixture.Report(t, rbacverbgap.Rule).Findings[0]
	if after.Line == before.Line || after.Title == before.Title || after.Fingerprint() != before.Fingerprint() {
		t.Errorf("before: %s %s %s\nafter: %s %s %s", before.Position, before.Title, before.Fingerprint(), after.Position, after.Title, after.Fingerprint())
	}
}
