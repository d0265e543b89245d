package followuplink_test

import (
	"context"
	"errors"
	"testing"

	"crosscheck/internal/finding"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/followuplink"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, followuplink.Rule) }

var forge = ruletest.Issues{Known: map[string]review.Issue{
	"example/shop#1":    {State: review.Open},
	"example/shop#2":    {State: review.Abandoned},
	"example/shop#3":    {State: review.Done},
	"example/shop#5":    {State: review.Open, IsPullRequest: true},
	"example/gateway#9": {State: review.Open},
}}

func judge(t *testing.T, world review.World, request review.PullRequest) *review.Report {
	t.Helper()
	request.Repository, request.Number = "example/shop", 5
	fixture := ruletest.Fixture{Files: map[string]string{"base/a": "a", "head/a": "b"}, World: world}
	fixture.Adjust = func(r *review.Request) { r.PullRequest = request }
	return fixture.Report(t, followuplink.Rule)
}

const warning = "warning follow-up-link -\n "

func TestReferencesAreResolved(t *testing.T) {
	for reference, want := range map[string]string{
		"#1":                "",
		"#3":                "",
		"gateway#9":         "",
		"gateway #9":        "",
		"#2 and #1":         "",
		"#2":                warning + "closed without being done",
		"#5":                warning + "is this pull request itself",
		"#77":               warning + "does not exist\n \"reference\":\"#77\"",
		"gateway/example#9": warning + "Did you mean `example/gateway#9`",
		"example/secret#4":  "not-verified example/secret#4",
		"billing #77":       "not-verified it may mean this repository or billing",
		"OPS-4":             "not-verified another tracker",
	} {
		t.Run(reference, func(t *testing.T) {
			t.Parallel()
			ruletest.Check(t, judge(t, forge, review.PullRequest{Body: "Paging comes in a follow-up (" + reference + ")."}), want)
		})
	}
}

func TestComments(t *testing.T) {
	const body = "Paging comes in a follow-up."
	ruletest.Check(t, judge(t, forge, review.PullRequest{Body: body, AuthorComments: []string{"I'll fix the typo.", "Tracked in #1"}}), "")
	ruletest.Check(t, judge(t, forge, review.PullRequest{AuthorComments: []string{"Good point. " + body}}), warning+"a comment by the author")
	ruletest.Check(t, judge(t, forge, review.PullRequest{Body: body, Author: "dependabot[bot]"}), "")
}

func TestAReferenceAttachedByCommandSurvivesARewording(t *testing.T) {
	promise := judge(t, forge, review.PullRequest{Body: "Paging comes in a follow-up."}).Findings[0].Fingerprint()
	for reference, want := range map[string]string{"#1": "", "#2": warning + "closed without being done"} {
		request := review.PullRequest{Body: "More words.\n\n- **paging** comes in a\n  follow-up", Tracked: map[finding.Fingerprint]string{promise: reference}}
		ruletest.Check(t, judge(t, forge, request), want)
	}
}

type brokenForge struct{ review.Offline }

func (brokenForge) Issue(context.Context, review.Reference) (review.Issue, error) {
	return review.Issue{}, errors.New("status 502")
}

func TestAForgeErrorIsUndetermined(t *testing.T) {
	ruletest.Check(t, judge(t, brokenForge{}, review.PullRequest{Body: "Paging is deferred to #1."}), "undetermined follow-up-link\n status 502")
}
