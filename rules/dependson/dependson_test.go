package dependson_test

import (
	"context"
	"testing"

	"crosscheck/internal/authortext"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/dependson"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, dependson.Rule) }

func fixture(body string) *ruletest.Fixture {
	pull := func(state review.IssueState, body string) review.Issue {
		return review.Issue{State: state, IsPullRequest: true, Body: body}
	}
	return &ruletest.Fixture{
		Files: map[string]string{"base/a": "a", "body": body},
		World: ruletest.Issues{Known: map[string]review.Issue{
			"example/shop#5":   pull(review.Open, body),
			"example/policy#1": pull(review.Open, ""),
			"example/policy#2": pull(review.Done, "Depends-On: shop#5"),
			"example/policy#3": pull(review.Abandoned, ""),
			"example/policy#4": pull(review.Open, "Depends-On: #5"),
			"example/policy#5": pull(review.Open, "Blocked by shop#5."),
			"example/policy#6": pull(review.Open, "Depends-On: #6"),
		}},
		Adjust: func(r *review.Request) { r.PullRequest.Repository, r.PullRequest.Number = "example/shop", 5 },
	}
}

func TestDependencies(t *testing.T) {
	const held = "error depends-on -\n "
	for body, want := range map[string]string{
		"Depends-On: example/policy#1":                  held + "still open",
		"Merge after policy#1.":                         "warning depends-on -\n `Depends-On: example/policy#1`",
		"Merge after policy#1.\n\nDepends-On: policy#1": held + "still open",
		"Depends-On: policy#2":                          "status depends-on passed",
		"Depends-On: policy#3":                          held + "closed without being merged",
		"Depends-On: policy#4":                          held + "`example/policy#4` → `example/policy#5` → this pull request",
		"Depends-On: #5":                                held + "cycle",
		"Depends-On: policy#6":                          held + "still open",
		"Depends-On: policy#99":                         held + "does not exist",
		"Depends-On: policy/example#1":                  held + "Did you mean `example/policy#1`",
		"Depends-On: secret#1":                          "not-verified secret#1",
	} {
		t.Run(body, func(t *testing.T) {
			t.Parallel()
			ruletest.Check(t, fixture(body).Report(t, dependson.Rule), want)
		})
	}
}

func TestALinkedRepositoryIsReadAtTheDependencysHead(t *testing.T) {
	for body, want := range map[string]string{
		"Depends-On: policy#1":  "at refs/pull/1/head",
		"Depends-On: policy#2":  "at main",
		"Merge after policy#1.": "at main",
	} {
		f := fixture(body)
		var got string
		f.World = refWorld{f.World, t}
		f.Report(t, review.Rule{ID: "reader", Severity: dependson.Rule.Severity, Tree: func(ctx context.Context, side *review.Side) (review.Result, error) {
			linked, err := authortext.Linked(ctx, side, "example/policy", "main")
			if err == nil {
				got, err = linked.Tree.ReadText("ref")
			}
			return review.Result{}, err
		}})
		if got != want {
			t.Errorf("%q: read %q, want %q", body, got, want)
		}
	}
}

// refWorld has a linked repository whose one file says at which ref it was read.
type refWorld struct {
	review.World
	t *testing.T
}

func (w refWorld) Linked(_ context.Context, _, ref string) (review.Linked, error) {
	return review.Linked{Tree: gittest.Tree(w.t, gittest.Files{"ref": "at " + ref})}, nil
}
