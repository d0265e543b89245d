package mergehotspot_test

import (
	"testing"

	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/mergehotspot"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, mergehotspot.Rule) }

func TestASiblingsConflictWithTheBaseIsNotOurs(t *testing.T) {
	repo := gittest.New(t)
	file := func(first, last string) gittest.Files {
		return gittest.Files{"app.conf": first + "\na\nb\nc\n" + last + "\n"}
	}
	start := repo.Commit("main", "Start", file("1", "1"))
	stale := repo.Commit("stale", "Stale", file("stale", "1"), start)
	base := repo.Commit("main", "Move on", file("base", "1"), start)
	head := repo.Commit("mine", "Mine", file("base", "mine"), base)
	report, err := review.Engine{Rules: []review.Rule{mergehotspot.Rule}}.Review(t.Context(),
		review.Request{Repo: repo.Open(), BaseCommit: base, HeadCommit: head, Siblings: []review.Sibling{{Number: 2, Commit: stale}}})
	if err != nil {
		t.Fatal(err)
	}
	ruletest.Check(t, report, "status merge-hotspot passed")
}

func TestTrialsAreBounded(t *testing.T) {
	fixture := ruletest.Load(t, "testdata/two-on-a-tail.txtar")
	fixture.Adjust = func(request *review.Request) {
		for number := 3; number <= 22; number++ {
			request.Siblings = append(request.Siblings, review.Sibling{Number: number, Commit: request.Siblings[0].Commit})
		}
	}
	ruletest.Check(t, fixture.Report(t, mergehotspot.Rule), "notice merge-hotspot LOG.md\n 21 open pull requests\n !#2,\nnot-covered only the newest 20")
}
