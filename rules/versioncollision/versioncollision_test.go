package versioncollision_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/claims"
	"crosscheck/internal/git/gittest"
	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/versioncollision"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, versioncollision.Rule) }

// history is a chart at 1.0.0, a pull request that bumps it, and a base that has made that bump too.
type history struct {
	*gittest.Repo
	start, bump, landed string
}

func chart(version string, changed ...string) gittest.Files {
	files := gittest.Files{"chart/Chart.yaml": "name: shop\nversion: " + version + "\n"}
	for _, name := range changed {
		files[name] = name
	}
	return files
}

func newHistory(tb testing.TB) history {
	h := history{Repo: gittest.New(tb)}
	h.start = h.Commit("main", "Start", chart("1.0.0"))
	h.bump = h.Commit("mine", "Mine", chart("1.0.1", "chart/mine"), h.start)
	h.landed = h.Commit("main", "Theirs", chart("1.0.1", "chart/theirs"), h.start)
	return h
}

func (h history) check(tb testing.TB, request review.Request, want string) {
	tb.Helper()
	request.Repo = h.Open()
	report, err := review.Engine{Rules: []review.Rule{versioncollision.Rule}}.Review(tb.Context(), request)
	if err != nil {
		tb.Fatal(err)
	}
	ruletest.Check(tb, report, want)
}

const (
	failure = "error version-collision chart/Chart.yaml:2\n"
	warning = "warning version-collision chart/Chart.yaml:2\n"
	notice  = "notice version-collision chart/Chart.yaml:2\n"
	quiet   = "verdict pass"
)

func TestATakenClaimSurvivesAnUpdate(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	updated := h.Commit("mine", "Merge main", chart("1.0.1", "chart/theirs"), h.bump, h.landed)
	rebased := h.Commit("mine", "Mine", chart("1.0.1", "chart/mine"), h.landed)
	withdrawn := h.Commit("mine", "Leave the version", chart("1.0.0"), h.bump)
	const absorbed = failure + " dropped the bump from the diff\n version: 1.0.2"
	for name, test := range map[string]struct {
		head    string
		earlier []string
		want    string
	}{
		"merged in":            {updated, nil, absorbed},
		"merged in, then more": {h.Commit("mine", "More", chart("1.0.1", "chart/more"), updated), nil, absorbed},
		"rebased":              {rebased, []string{h.bump}, absorbed},
		"never bumped":         {rebased, nil, quiet},
		"bumped again":         {h.Commit("mine", "Bump", chart("1.0.2"), updated), []string{h.bump}, quiet},
		"left the package":     {h.Commit("mine", "Docs", chart("1.0.1", "docs/mine"), h.landed), []string{h.bump}, quiet},
		"withdrawn, rebased":   {rebased, []string{h.bump, withdrawn}, quiet},
		"withdrawn, merged in": {h.Commit("mine", "Merge main", chart("1.0.1", "chart/theirs"), withdrawn, h.landed), []string{h.bump}, quiet},
		"earlier head is gone": {rebased, []string{strings.Repeat("a", 40)}, "not-covered the earlier head"},
	} {
		t.Run(name, func(t *testing.T) {
			h.check(t, review.Request{BaseCommit: h.landed, HeadCommit: test.head, PullRequest: review.PullRequest{EarlierHeads: test.earlier}}, test.want)
		})
	}
}

func TestTheSecondQueuedClaimFails(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	queued := review.PullRequest{MergeGroup: true, EarlierHeads: []string{h.bump}}
	merged := h.Commit("queue", "Merge", chart("1.0.1", "chart/mine"), h.landed, h.bump)
	squashed := h.Commit("queue", "Mine", chart("1.0.1", "chart/mine"), h.landed)
	for _, head := range []string{merged, squashed} {
		h.check(t, review.Request{BaseCommit: h.landed, HeadCommit: head, PullRequest: queued}, failure+" ahead in the queue")
	}
	h.check(t, review.Request{BaseCommit: h.start, HeadCommit: h.landed, PullRequest: review.PullRequest{MergeGroup: true},
		Siblings: []review.Sibling{{Number: 2, Commit: h.bump}}}, quiet)
}

func TestSiblings(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	stacked := h.Commit("stacked", "On top", gittest.Files{"more": "more"}, h.bump)
	day := func(n int) time.Time { return time.Date(2030, 1, n, 0, 0, 0, 0, time.UTC) }
	rival := func(number int) review.Sibling { return review.Sibling{Number: number, Commit: h.landed} }
	for name, test := range map[string]struct {
		siblings []review.Sibling
		want     string
	}{
		"oldest keeps":  {[]review.Sibling{rival(6), rival(7)}, warning + " #6 (newer)\n it keeps `1.0.1`\n #6 can take `1.0.2`\n !edit"},
		"second":        {[]review.Sibling{rival(4), rival(6)}, warning + " #4 is older\n version: 1.0.2"},
		"third":         {[]review.Sibling{rival(3), rival(4)}, warning + " #3 is older\n version: 1.0.3"},
		"age is a date": {[]review.Sibling{{Number: 9, Commit: h.landed, Created: day(1)}}, warning + " #9 (older)"},
		"a crowd":       {[]review.Sibling{rival(6), rival(7), rival(8), rival(9), rival(10), rival(11), rival(12)}, warning + " and 2 more"},
		"draft":         {[]review.Sibling{{Number: 4, Commit: h.landed, Draft: true}}, notice + " a draft"},
		"idle":          {[]review.Sibling{{Number: 4, Commit: h.landed, Idle: true}}, notice},
		"outsider":      {[]review.Sibling{{Number: 4, Commit: h.landed, Outsider: true}}, notice},
		"stacked":       {[]review.Sibling{{Number: 6, Commit: stacked}}, quiet},
		"unreadable":    {[]review.Sibling{{Number: 6, Commit: strings.Repeat("a", 40)}}, "not-covered pull request #6\n" + quiet},
	} {
		t.Run(name, func(t *testing.T) {
			h.check(t, review.Request{BaseCommit: h.start, HeadCommit: h.bump, PullRequest: review.PullRequest{Number: 5, Created: day(2)}, Siblings: test.siblings}, test.want)
		})
	}
}

func TestReleasedVersions(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	back := h.Commit("back", "Pin", chart("0.9.0"), h.start)
	older := h.Commit("older", "Older", chart("0.5.0"), h.start)
	for name, test := range map[string]struct{ tag, at, head, want string }{
		"released on another branch": {"shop-1.0.1", h.landed, h.bump, failure + " already released\n version: 1.0.2"},
		"bare tag":                   {"v1.0.1", h.landed, h.bump, failure + " `v1.0.1`"},
		"this change's own tag":      {"shop-1.0.1", h.bump, h.bump, quiet},
		"another package's tag":      {"cart-1.0.1", h.landed, h.bump, quiet},
		"the file trails its tag":    {"shop-1.0.1", h.start, h.bump, quiet},
		"a trailing file goes back":  {"shop-1.0.0", older, back, notice + " records what is deployed"},
	} {
		t.Run(name, func(t *testing.T) {
			h.Git("tag", test.tag, test.at)
			defer h.Git("tag", "-d", test.tag)
			h.check(t, review.Request{BaseCommit: h.start, HeadCommit: test.head}, test.want)
		})
	}
}

func TestABranchThatFollowsItsReleaseBranches(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	h.Git("tag", "v1.0.1", h.landed)
	request := review.Request{BaseCommit: h.start, HeadCommit: h.bump}
	h.Git("tag", "v1.0.0", h.start)
	h.check(t, request, failure+" already released")
	h.Git("tag", "--force", "v1.0.0", h.Commit("release-1.0", "Release", chart("1.0.0", "notes"), h.start))
	h.check(t, request, notice+" catching up")
}

func TestAReleaseBranchIsMergedBack(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	request := review.Request{BaseCommit: h.Commit("main", "Next", chart("1.1.0"), h.start), HeadCommit: h.bump}
	h.Git("tag", "nightly", h.bump)
	h.check(t, request, failure+" already taken")
	h.Git("tag", "v1.0.1", h.bump)
	h.check(t, request, quiet)
}

func TestACopyOfTheBasesBumpIsNoClaim(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	// commit gives a tree the author, date and subject of the base's bump, and another committer.
	commit := func(tree, parent string) string {
		written := h.Git("log", "-1", "--format=%an <%ae> %ad", "--date=raw", h.landed)
		object := filepath.Join(t.TempDir(), "commit")
		text := fmt.Sprintf("tree %s\nparent %s\nauthor %s\ncommitter Other <other@example.com> 1800000000 +0000\n\nTheirs\n",
			h.Git("rev-parse", tree+"^{tree}"), parent, written)
		if err := os.WriteFile(object, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return h.Git("hash-object", "-w", "-t", "commit", object)
	}
	copied := h.Commit("mine", "Mine", gittest.Files{"chart/mine": "mine"}, commit(h.landed, h.start))
	for name, test := range map[string]struct {
		head    string
		earlier []string
		want    string
	}{
		"copied":                     {copied, nil, quiet},
		"copied, then merged in":     {h.Commit("mine", "Merge main", nil, copied, h.landed), nil, quiet},
		"copied, then rebased":       {h.Commit("mine", "Mine", gittest.Files{"chart/mine": "mine"}, h.landed), []string{copied}, quiet},
		"the same edits, made later": {h.Commit("mine", "Theirs", chart("1.0.1", "chart/theirs"), h.start), nil, failure},
		"other edits, at one time":   {commit(h.bump, h.start), nil, failure},
	} {
		t.Run(name, func(t *testing.T) {
			h.check(t, review.Request{BaseCommit: h.landed, HeadCommit: test.head, PullRequest: review.PullRequest{EarlierHeads: test.earlier}}, test.want)
		})
	}
}

// BenchmarkIndexedSiblings is the worst case for a warm index: all 500 make the same claim.
func BenchmarkIndexedSiblings(b *testing.B) {
	h := newHistory(b)
	set, err := claims.Of(b.Context(), h.Open(), h.start, h.landed, nil)
	if err != nil {
		b.Fatal(err)
	}
	request := review.Request{BaseCommit: h.start, HeadCommit: h.bump}
	const open = 500
	for number := range open {
		request.Siblings = append(request.Siblings, review.Sibling{Number: number + 1, Commit: h.landed, Claims: &set})
	}
	for b.Loop() {
		h.check(b, request, warning+fmt.Sprintf(" version: 1.0.%d", open+1))
	}
}
