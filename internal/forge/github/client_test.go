package github_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/forge/githubdouble"
)

type files = forgetest.Files

func start(t *testing.T) (*forgetest.Harness, *forgetest.Repo) {
	t.Helper()
	h := forgetest.New(t, forge.GitHub)
	return h, h.NewRepo("shop", files{"list": strings.Repeat("same\n", 40)})
}

func connect(t *testing.T, options github.Options) *github.Client {
	t.Helper()
	client, err := github.New(options)
	wantError(t, err, nil)
	return client
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestOptions(t *testing.T) {
	key := githubdouble.PrivateKey()
	for configured, want := range map[string]string{
		"":                                  "https://github.com",
		"https://api.github.com/":           "https://github.com",
		"https://api.acme.ghe.com":          "https://acme.ghe.com",
		"https://Git.example.test/api/v3/":  "https://git.example.test",
		" https://api.example.test:8443/\n": "https://api.example.test:8443",
	} {
		if got := connect(t, github.Options{URL: configured, Token: "t\n"}).Site().URL; got != want {
			t.Errorf("%q is the site %q, want %q", configured, got, want)
		}
	}
	for _, saved := range [][]byte{bytes.ReplaceAll(key, []byte("\n"), []byte(`\n`)), append([]byte("\ufeff"), bytes.ReplaceAll(key, []byte("\n"), []byte("\r\n"))...)} {
		connect(t, github.Options{AppID: 1, PrivateKey: saved})
	}
	for want, options := range map[string]github.Options{
		"token is empty": {},
		"id is missing":  {PrivateKey: key},
		"not an RSA key": {AppID: 1, PrivateKey: []byte("hunter2")},
		"https://":       {URL: "git.example.test", Token: "t"},
		"password":       {URL: "https://me:hunter2@git.example.test", Token: "t"},
	} {
		if _, err := github.New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCredentialsOverTime(t *testing.T) {
	h, repo := start(t)
	f := h.Forge()
	read := func() error { return errorOf(f.Repository(t.Context(), repo.Repo)) }
	wantError(t, read(), nil)

	h.GitHub().ExpireTokens()
	wantError(t, read(), forge.ErrPassing)
	wantError(t, read(), nil)

	h.GitHub().SetInstalled(false)
	wantError(t, read(), forge.ErrPassing)
	if err := read(); !forge.Lasting(err) || !strings.Contains(err.Error(), "not installed on acme/shop") {
		t.Errorf("with the App removed: %v", err)
	}
	h.GitHub().SetInstalled(true)
	wantError(t, read(), nil)

	h.GitHub().Permit(github.Permissions{"checks": "read"})
	err := errorOf(f.SetGate(t.Context(), repo.Repo, repo.Commit("main"), forge.Gate{State: forge.GatePassed}))
	if !errors.Is(err, forge.ErrForbidden) || !strings.Contains(err.Error(), "checks=write") {
		t.Errorf("without the permission: %v", err)
	}

	other := connect(t, github.Options{URL: h.Proxy.URL, AppID: githubdouble.AppID + 1, PrivateKey: githubdouble.PrivateKey()})
	wantError(t, errorOf(other.Self(t.Context())), forge.ErrUnauthorized)
}

func TestRateLimit(t *testing.T) {
	h, repo := start(t)
	f := h.Forge()
	h.GitHub().SetRequestsLeft(2)
	// Reading what has not changed is free.
	for step, want := range []int{1, 1, 1, 0} {
		if step == 3 {
			repo.Open(forgetest.Proposal{Files: files{"a": "a"}})
		}
		if pulls, err := f.OpenPullRequests(t.Context(), repo.Repo); err != nil || len(pulls) != step/3 {
			t.Fatalf("pull requests = %v, %v", pulls, err)
		}
		if left, known := f.RateLimitLeft(); left != want || !known {
			t.Errorf("%d left, want %d", left, want)
		}
	}
	if wait, passing := forge.Passing(errorOf(f.Repository(t.Context(), repo.Repo))); !passing || wait < 59*time.Minute {
		t.Errorf("passing = %t, after %s; want until the reset", passing, wait)
	}
}

func TestAListThatGrowsPastAFullPage(t *testing.T) {
	h, repo := start(t)
	f, pull := h.Forge(), repo.Open(forgetest.Proposal{Files: files{"a": "a"}})
	for count := 1; count <= 102; count++ {
		pull.Comment(forgetest.Author, "Again")
		if count < 100 {
			continue
		}
		if comments, err := f.Comments(t.Context(), repo.Repo, pull.Number); len(comments) != count {
			t.Errorf("%d of %d comments, %v", len(comments), count, err)
		}
	}
}

func TestAPublicRepositoryWithoutTheAppCanBeReadButNotWritten(t *testing.T) {
	h, repo := start(t)
	repo.Open(forgetest.Proposal{Author: "stranger", Fork: true, Files: files{"b": "b"}})
	f, fork := h.Forge(), forge.Repo{Owner: "stranger", Name: "acme-shop"}
	wantError(t, errorOf(f.Repository(t.Context(), repo.Repo)), nil)
	wantError(t, errorOf(f.Repository(t.Context(), fork)), nil)
	wantError(t, errorOf(f.FileIssue(t.Context(), fork, "Title", "")), forge.ErrNotFound)
}

func TestTokens(t *testing.T) {
	h, repo := start(t)
	repo.Protect("main")
	workflow := h.GitHub().WorkflowToken(github.Permissions{"contents": "read", "pull_requests": "write", "checks": "write"})
	for token, self := range map[string]forge.User{
		workflow: {Login: "github-actions[bot]", Bot: true},
		h.GitHub().PersonalToken(forgetest.Author): {Login: forgetest.Author},
	} {
		ctx, f := t.Context(), connect(t, github.Options{URL: h.Proxy.URL, Token: token})
		pull := repo.Open(forgetest.Proposal{Files: files{self.Login: "x"}})
		if got, err := f.Self(ctx); got != self {
			t.Fatalf("Self = %v, %v; want %v", got, err, self)
		}
		if repos, err := f.Repositories(ctx); len(repos) != 1 {
			t.Errorf("%s: repositories = %v, %v", self.Login, repos, err)
		}
		for _, state := range []forge.GateState{forge.GateWaiting, forge.GatePassed} {
			wanted := forge.Gate{State: state, Title: strings.Repeat("long ", 50), URL: pull.URL()}
			wantError(t, errorOf(f.SetGate(ctx, repo.Repo, pull.Head, wanted)), nil)
			if stored, err := f.Gate(ctx, repo.Repo, pull.Head); !f.Site().Shows(stored, wanted) {
				t.Errorf("%s: gate = %+v, %v", self.Login, stored, err)
			}
			if err := pull.TryMerge(); (err == nil) != (state == forge.GatePassed) {
				t.Errorf("%s: merging while %s: %v", self.Login, state, err)
			}
		}
		if gate := pull.Gate(); gate.State != forge.GateAbsent {
			t.Errorf("the App takes the gate of %s for its own", self.Login)
		}
		if !self.Bot {
			wantError(t, f.RequestChanges(ctx, repo.Repo, pull.Number, pull.Head, "No."), forge.ErrRefused)
		}
	}
}

func TestOneBadAnchorRefusesTheReview(t *testing.T) {
	h, repo := start(t)
	pull := repo.Open(forgetest.Proposal{Files: files{"list": "first\n" + strings.Repeat("same\n", 40) + "last\n"}})
	good := forge.InlineComment{Path: "list", StartLine: 1, Line: 1, Body: "x"}
	post := func(comments ...forge.InlineComment) error {
		return h.Forge().AddInlineComments(t.Context(), repo.Repo, pull.Number, pull.Head, comments)
	}
	wantError(t, post(good, forge.InlineComment{Path: "list", Line: 20, Body: "outside the diff"}), forge.ErrRefused)
	wantError(t, post(good, forge.InlineComment{Path: "list", StartLine: 1, Line: 42, Body: "across hunks"}), forge.ErrRefused)
	wantError(t, post(good, forge.InlineComment{Path: "other", Line: 1, Body: "another file"}), forge.ErrRefused)
	wantError(t, post(good), nil)
	if got := pull.InlineComments(); len(got) != 1 {
		t.Errorf("inline comments = %+v", got)
	}
}

func TestAnnotationsAreCutAndNeverRepeated(t *testing.T) {
	h, repo := start(t)
	f, commit := h.Forge(), repo.Commit("main")
	gate, err := f.SetGate(t.Context(), repo.Repo, commit, forge.Gate{State: forge.GateRunning})
	wantError(t, err, nil)
	for range 2 {
		gate.State = forge.GateFailed
		for line := range 70 {
			gate.Annotations = append(gate.Annotations, forge.Annotation{Path: "list", Line: line, Level: "error", Title: strings.Repeat("t", 300), Message: "m"})
		}
		gate, err = f.SetGate(t.Context(), repo.Repo, commit, gate)
		wantError(t, err, nil)
	}
	got, err := h.GitHub().Annotations(repo.Repo, commit)
	if len(got) != 50 || got[0].Line != 1 || got[0].Level != "failure" {
		t.Errorf("annotations = %d, %v", len(got), err)
	}
}

func TestAnIssueClosedAsNotPlannedIsDropped(t *testing.T) {
	h, repo := start(t)
	number := repo.FileIssue("Later")
	repo.CloseIssue(number, forge.IssueDropped)
	if issue, err := h.Forge().Issue(t.Context(), repo.Repo, number); issue.State != forge.IssueDropped {
		t.Errorf("issue = %+v, %v", issue, err)
	}
}

func TestEventsOnlyGitHubHas(t *testing.T) {
	h, repo := start(t)
	f, double, events := h.Forge(), h.GitHub(), make(chan forge.Event, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		event, err := f.ParseEvent(r.Header, body)
		if err != nil {
			t.Error(err)
		}
		event.Delivery, event.Sender = "", forge.User{}
		events <- event
	}))
	defer receiver.Close()
	next := func(kind forge.EventKind) (event forge.Event) {
		h.Await(string(kind), func() bool {
			for len(events) > 0 && event.Kind != kind {
				event = <-events
			}
			return event.Kind == kind
		})
		return event
	}
	expect := func(want forge.Event) {
		t.Helper()
		if diff := cmp.Diff(want, next(want.Kind)); diff != "" {
			t.Error(diff)
		}
	}
	conclude := func(commit string, state forge.GateState) {
		wantError(t, errorOf(f.SetGate(t.Context(), repo.Repo, commit, forge.Gate{State: state})), nil)
	}
	first := repo.Open(forgetest.Proposal{Files: files{"a": "a"}})
	forked := repo.Open(forgetest.Proposal{Author: "stranger", Fork: true, Files: files{"b": "b"}})
	conclude(first.Head, forge.GatePassed)
	conclude(forked.Head, forge.GatePassed)
	h.AddWebhook(receiver.URL)

	wantError(t, double.Rerun(repo.Repo, first.Head, forgetest.Author, false), nil)
	expect(forge.Event{Kind: forge.Rerun, Repo: repo.Repo, Commit: first.Head, Number: first.Number})
	wantError(t, double.Rerun(repo.Repo, forked.Head, forgetest.Author, true), nil)
	expect(forge.Event{Kind: forge.Rerun, Repo: repo.Repo, Commit: forked.Head})
	first.Edit(func(pull *forge.PullRequest) { pull.Draft = true })
	next(forge.PullRequestEdited)
	first.Edit(func(pull *forge.PullRequest) { pull.Draft = false })
	next(forge.PullRequestEdited)

	wantError(t, double.RequireQueue(repo.Repo, "main"), nil)
	base := repo.Commit("main")
	group, err := double.Enqueue(repo.Repo, first.Number, false)
	wantError(t, err, nil)
	expect(forge.Event{Kind: forge.MergeGroup, Repo: repo.Repo, Number: first.Number, Commit: group, Before: base, Branch: "main", Ref: "refs/heads/gh-readonly-queue/main/pr-1-" + base})
	wantError(t, errorOf(double.Enqueue(repo.Repo, forked.Number, true)), nil)
	if behind := next(forge.MergeGroup); behind.Before != group {
		t.Errorf("the second group = %+v", behind)
	}
	conclude(group, forge.GateFailed)
	rebuilt := next(forge.MergeGroup)
	conclude(rebuilt.Commit, forge.GatePassed)
	if rebuilt.Before != base || !first.Read().Open || !forked.Read().Merged || repo.Commit("main") != rebuilt.Commit {
		t.Errorf("the second did not merge in place of the first: %+v", rebuilt)
	}

	double.SetInstalled(true)
	expect(forge.Event{Kind: forge.Installed})
}
