package signoff_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"crosscheck/internal/config"
	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/signoff"
)

// grants reports each word of grants.txt, and fails on "unreadable".
var grants = review.Rule{ID: "grants", Severity: finding.Notice, Tree: func(_ context.Context, side *review.Side) (review.Result, error) {
	text, _ := side.Tree.ReadText("grants.txt")
	var result review.Result
	for word := range strings.FieldsSeq(text) {
		if word == "unreadable" {
			return result, errors.New("cannot read the grants")
		}
		result.Findings = append(result.Findings, finding.Finding{Severity: finding.Notice, Identity: finding.Identity{Key: word}})
	}
	return result, nil
}}

func TestFixtures(t *testing.T) { ruletest.Run(t, grants, signoff.Rule) }

func TestLapsesOnlyWithItsContent(t *testing.T) {
	fingerprint := func(extra map[string]string) finding.Fingerprint {
		fixture := ruletest.Load(t, "testdata/paths-and-trigger.txtar")
		for name, content := range extra {
			fixture.Files[name] = content
		}
		return fixture.Report(t, grants, signoff.Rule).Findings[0].Fingerprint()
	}
	signed := fingerprint(nil)
	for name, stands := range map[string]bool{
		"head-2/notes.md": true, "moved/policy/other.yaml": true,
		"head-2/policy/access.yaml": false, "head-2/policy/new.yaml": false, "head-2/grants.txt": false,
	} {
		if got := fingerprint(map[string]string{name: "changed\n"}) == signed; got != stands {
			t.Errorf("after %s the sign-off stands = %t, want %t", name, got, stands)
		}
	}
}

func TestRefusesATriggerThatIsOff(t *testing.T) {
	_, err := review.Engine{Rules: []review.Rule{grants, signoff.Rule}}.ParseConfig(
		config.File{Name: "c.yml", Text: "rules: {grants: off}\nsignoffs:\n  ops:\n    triggers: [grants]\n"})
	if err == nil || !strings.HasPrefix(err.Error(), `c.yml:4: "grants" can never trigger`) {
		t.Errorf("got %v", err)
	}
}
