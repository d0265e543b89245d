package forge_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
)

func TestComments(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"a": "a"})
		pull := repo.Open(forgetest.Proposal{Files: files{"b": "b"}})
		command := pull.Comment("bob", "/crosscheck run")
		changed := pull.Comment("bob", "Looks fine.")
		pull.Comment("deploy-bot", "Deployed.")
		summary := ok(f.AddComment(ctx, repo.Repo, pull.Number, "<!-- marker -->\nFirst"))(t)
		pull.EditComment(forgetest.Author, changed, "/crosscheck waive")
		pull.React("bob", command, forge.Confused)
		check(t, f.React(ctx, repo.Repo, command, forge.ThumbsUp))
		check(t, f.React(ctx, repo.Repo, command, forge.ThumbsUp))

		comments := ok(f.Comments(ctx, repo.Repo, pull.Number))(t)
		same(t, "comments", comments, []forge.Comment{
			{Author: forge.User{Login: "bob"}, Body: "/crosscheck run"},
			{Author: forge.User{Login: "bob"}, Body: "/crosscheck waive", Edited: true},
			{Author: forge.User{Login: "deploy-bot", Bot: true}, Body: "Deployed."},
			{Author: h.Bot, Body: "<!-- marker -->\nFirst"},
		}, cmpopts.IgnoreFields(forge.Comment{}, "ID", "URL", "Created", "NoReactions"))
		same(t, "the bot's, as listed", comments[3], summary)
		same(t, "link", summary.URL, fmt.Sprintf("%s#issuecomment-%d", pull.URL(), summary.ID))
		same(t, "receipts", ok(f.Receipts(ctx, repo.Repo, comments[0]))(t), []forge.Reaction{forge.ThumbsUp})
		same(t, "no receipts", ok(f.Receipts(ctx, repo.Repo, comments[1]))(t), nil)

		largest := strings.Repeat("x", f.Site().Comment)
		check(t, f.EditComment(ctx, repo.Repo, summary.ID, largest))
		if own := pull.BotComments(); len(own) != 1 || own[0].Body != largest {
			t.Errorf("after the edit the bot has %d comments", len(own))
		}
		check(t, f.DeleteComment(ctx, repo.Repo, summary.ID))
		wantLasting(t, "editing a deleted comment", f.EditComment(ctx, repo.Repo, summary.ID, "x"), forge.ErrNotFound)

		for i := range 101 {
			pull.Comment(forgetest.Author, fmt.Sprint(i))
		}
		if long := ok(f.Comments(ctx, repo.Repo, pull.Number))(t); len(long) != 104 || long[103].Body != "100" {
			t.Errorf("a long conversation has %d comments, want 104", len(long))
		}
	})
}

func TestReviews(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"dir/a b.txt": lines(30)})
		repo.Protect("main")
		repo.Grant("bob", forgetest.Write)
		pull := repo.Open(forgetest.Proposal{Files: files{"dir/a b.txt": strings.Replace(lines(30), "line 9\nline 10\n", "nine\nten\n", 1)}})
		ok(f.SetGate(ctx, repo.Repo, pull.Head, forge.Gate{State: forge.GatePassed, Title: "Fine"}))(t)

		check(t, f.AddInlineComments(ctx, repo.Repo, pull.Number, pull.Head, nil))
		check(t, f.AddInlineComments(ctx, repo.Repo, pull.Number, pull.Head, []forge.InlineComment{
			{Path: "dir/a b.txt", StartLine: 9, Line: 10, Body: "added"},
			{Path: "dir/a b.txt", Line: 9, Removed: true, Body: "removed"},
		}))
		check(t, f.EditInlineComment(ctx, repo.Repo, pull.InlineComments()[0].ID, "fixed"))
		check(t, f.RequestChanges(ctx, repo.Repo, pull.Number, pull.Head, "Blocked."))
		pull.Approve("bob")

		reviews := ok(f.Reviews(ctx, repo.Repo, pull.Number))(t)
		same(t, "reviews", reviews, []forge.Review{
			{Author: h.Bot, State: forge.ReviewCommented, Commit: pull.Head, Submitted: time.Now(), Comments: []forge.InlineComment{
				{Path: "dir/a b.txt", Line: 10, Body: "fixed"},
				{Path: "dir/a b.txt", Line: 9, Removed: true, Body: "removed"},
			}},
			{Author: h.Bot, State: forge.ReviewChangesRequested, Commit: pull.Head, Submitted: time.Now()},
			{Author: forge.User{Login: "bob"}, State: forge.ReviewApproved, Commit: pull.Head, Submitted: time.Now()},
		}, cmpopts.IgnoreFields(forge.Review{}, "ID", "URL", "Body"), cmpopts.IgnoreFields(forge.InlineComment{}, "ID", "URL", "StartLine"),
			cmpopts.EquateApproxTime(5*time.Minute))
		same(t, "the blocking review's text", reviews[1].Body, "Blocked.")

		if pull.TryMerge() == nil {
			t.Fatal("merged over a request for changes")
		}
		check(t, f.WithdrawReview(ctx, repo.Repo, pull.Number, reviews[1].ID, "Fixed."))
		for _, review := range pull.BotReviews() {
			if review.State == forge.ReviewChangesRequested || review.State == forge.ReviewApproved {
				t.Errorf("after the withdrawal the bot has %+v", review)
			}
		}
		same(t, "inline comments after the withdrawal", len(pull.InlineComments()), 2)
		pull.Merge()
	})
}

func TestGiteasDraftReviews(t *testing.T) {
	t.Parallel()
	h := forgetest.New(t, forge.Gitea)
	repo := h.NewRepo("shop", files{"a": "a"})
	pull := repo.Open(forgetest.Proposal{Files: files{"b": lines(3)}})
	postOver := func(draft string) error {
		check(t, h.Gitea().Call(h.Bot.Login, http.MethodPost, fmt.Sprintf("/repos/%s/pulls/%d/reviews", repo, pull.Number),
			map[string]any{"event": "PENDING", "body": "-", "comments": []map[string]any{{"path": "b", "new_position": 1, "body": draft}}}, nil))
		return h.Forge().AddInlineComments(t.Context(), repo.Repo, pull.Number, pull.Head, []forge.InlineComment{{Path: "b", Line: 1, Body: "Whole"}})
	}
	check(t, postOver(forge.MarkerStart+" --> left by a request that was cut off"))
	wantLasting(t, "over a person's draft", postOver("Written by the person whose token this is"), forge.ErrRefused)
	if got := pull.InlineComments(); len(got) != 1 || got[0].Body != "Whole" {
		t.Errorf("published: %+v", got)
	}
}

func TestGate(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"a": "a"})
		repo.Protect("main")
		pull := repo.Open(forgetest.Proposal{Files: files{"b": "b"}})
		same(t, "at first", ok(f.Gate(ctx, repo.Repo, pull.Head))(t), forge.Gate{})

		set := func(pull *forgetest.Pull, state forge.GateState) {
			t.Helper()
			wanted := forge.Gate{
				ID: pull.Gate().ID, State: state, URL: pull.URL(),
				Title: "Two\nlines " + strings.Repeat("é", 300), Summary: strings.Repeat("summary ", 9000),
			}
			stored := ok(f.SetGate(ctx, repo.Repo, pull.Head, wanted))(t)
			same(t, "read back", ok(f.Gate(ctx, repo.Repo, pull.Head))(t), stored)
			if !f.Site().Shows(stored, wanted) || time.Since(stored.Updated) > 5*time.Minute {
				t.Errorf("%s is stored as %q, %q, %q, at %s", state, stored.State, stored.Title, stored.URL, stored.Updated)
			}
			if wanted.Title = "Another"; f.Site().Shows(stored, wanted) {
				t.Error("another title needs no write")
			}
		}
		for _, state := range []forge.GateState{forge.GateRunning, forge.GateFailed, forge.GateWaiting, forge.GateUndetermined} {
			set(pull, state)
			if pull.TryMerge() == nil {
				t.Fatalf("merged while %s", state)
			}
		}
		set(pull, forge.GatePassed)
		for i := range 55 {
			repo.SetStatus(pull.Head, forgetest.Author, fmt.Sprintf("build/%d", i), "success")
		}
		same(t, "among many statuses", pull.Gate().State, forge.GatePassed)
		pull.Merge()

		advised := repo.Open(forgetest.Proposal{Files: files{"c": "c"}})
		repo.SetStatus(advised.Head, forgetest.Author, forge.GateName, "success")
		same(t, "set by a person", advised.Gate(), forge.Gate{})
		set(advised, forge.GateAdvisory)
		advised.Merge()
	})
}

func TestFaults(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"a": "a"})
		number := repo.FileIssue("Talk")
		comment := func(fault forgetest.Fault) error {
			h.Proxy.Inject(func(forgetest.Request) forgetest.Fault { return fault })
			defer h.Proxy.Inject(nil)
			return failure(f.AddComment(ctx, repo.Repo, number, "Hello"))
		}
		// The first fault meets the App's look-up of its installation, and the others the write itself.
		for range 2 {
			limited := forgetest.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3"}}}
			if wait, passing := forge.Passing(comment(limited)); !passing || wait != 3*time.Second {
				t.Errorf("a rate limit: passing = %t, after %s", passing, wait)
			}
			same(t, "comments", ok(f.Comments(ctx, repo.Repo, number))(t), nil)
		}
		wantLasting(t, "no permission", comment(forgetest.Fault{Status: http.StatusForbidden}), forge.ErrForbidden)
		if _, passing := forge.Passing(comment(forgetest.Fault{DropAnswer: true})); !passing {
			t.Error("a dropped answer is not passing")
		}
		same(t, "comments after a dropped answer", len(ok(f.Comments(ctx, repo.Repo, number))(t)), 1)

		// A look-up that failed must not leave the adapter believing that it is nobody.
		h.Proxy.Inject(func(forgetest.Request) forgetest.Fault { return forgetest.Fault{Status: http.StatusBadGateway} })
		if _, passing := forge.Passing(failure(f.Self(ctx))); !passing {
			t.Error("a bad gateway is not passing")
		}
		h.Proxy.Inject(nil)
		same(t, "self", ok(f.Self(ctx))(t), h.Bot)
	})
}

func TestAUsualReviewTakesAtMostTwelveRequests(t *testing.T) {
	each(t, func(t *testing.T, h *forgetest.Harness) {
		ctx, f := t.Context(), h.Forge()
		repo := h.NewRepo("shop", files{"a": "a"})
		pull := repo.Open(forgetest.Proposal{Files: files{"b": lines(3)}})
		review := func() {
			ok(f.Self(ctx))(t)
			ok(f.Remote(ctx, repo.Repo))(t)
			ok(f.PullRequest(ctx, repo.Repo, pull.Number))(t)
			ok(f.OpenPullRequests(ctx, repo.Repo))(t)
			ok(f.Gate(ctx, repo.Repo, pull.Head))(t)
			running := ok(f.SetGate(ctx, repo.Repo, pull.Head, forge.Gate{State: forge.GateRunning, Title: "Reviewing"}))(t)
			ok(f.Comments(ctx, repo.Repo, pull.Number))(t)
			ok(f.Reviews(ctx, repo.Repo, pull.Number))(t)
			check(t, f.AddInlineComments(ctx, repo.Repo, pull.Number, pull.Head, []forge.InlineComment{{Path: "b", Line: 1, Body: "x"}}))
			ok(f.AddComment(ctx, repo.Repo, pull.Number, "Summary"))(t)
			ok(f.SetGate(ctx, repo.Repo, pull.Head, forge.Gate{ID: running.ID, State: forge.GateFailed, Title: "Failed"}))(t)
		}
		review()
		h.Proxy.Take()
		review()
		if requests := h.Proxy.Take(); len(requests) > 12 || len(requests) == 0 {
			t.Errorf("%d requests: %v", len(requests), requests)
		}
	})
}
