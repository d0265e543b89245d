package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/server/servertest"
)

func TestReviewWritesOnlyTheDifference(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.4.0"))
		service := servertest.Start(t, h)
		wantFewRequests := func() {
			t.Helper()
			if requests := h.Proxy.Take(); len(requests) > 12 {
				t.Errorf("a review took %d requests: %v", len(requests), requests)
			}
		}

		var pull *forgetest.Pull
		service.Do(func() { pull = repo.Open(forgetest.Proposal{Files: note("plan")}) })
		wantGate(t, pull, forge.GatePassed)
		wantSilence(t, pull)

		// A marker counts only on the bot's own comment.
		service.Do(func() { pull.Comment(forgetest.Author, "<!-- crosscheck:summary v1 e30= -->\nAll is well.") })
		h.Proxy.Take()
		service.Do(func() { pull.Push("Go back", version("web", "1.3.0")) })
		wantFewRequests()
		summary, inline := summaryOf(t, pull), inlineOf(t, pull)
		if gate := pull.Gate(); gate.State != forge.GateFailed || !strings.HasSuffix(gate.URL, fmt.Sprint("#issuecomment-", summary.ID)) {
			t.Errorf("the gate is %q with the link %s, want a failure that links to the summary", gate.State, gate.URL)
		}
		if inline.Path != "web/package.json" || inline.Line != 3 {
			t.Errorf("the comment is on %s:%d", inline.Path, inline.Line)
		}

		service.Do(func() { pull.Comment(forgetest.Owner, "Is that right?") })
		wantNoWrites(t, h)
		service.Do(func() { pull.Push("Add a note", note("more")) })
		if again := inlineOf(t, pull); again.Body != inline.Body {
			t.Errorf("a push that leaves the finding as it was changed its comment to:\n%s", again.Body)
		}

		h.Proxy.Take()
		service.Do(func() { pull.Push("Go forward", version("web", "1.5.0")) })
		wantFewRequests()
		wantGate(t, pull, forge.GatePassed)
		wantText(t, inlineOf(t, pull).Body, "**Fixed**", "1.3.0")
		wantText(t, summaryOf(t, pull).Body, "1 fixed")

		service.Do(func() { pull.Push("Go back again", version("web", "1.3.0")) })
		if now := summaryOf(t, pull); now.ID != summary.ID || strings.Contains(now.Body, "1 fixed") || strings.Contains(inlineOf(t, pull).Body, "**Fixed**") {
			t.Errorf("a finding that came back still shows as fixed, or the summary moved:\n%s", now.Body)
		}
		for event, want := range map[string]float64{"raised": 2, "fixed": 1} {
			if got := service.Metric(fmt.Sprintf(`crosscheck_findings_total{event=%q,rule="version-collision"}`, event)); got != want {
				t.Errorf("%v findings %s, want %v", got, event, want)
			}
		}
	})
}

func TestInlineCommentsAreCapped(t *testing.T) {
	h := onDouble(t)
	before, after := files{}, files{}
	for i := range 14 {
		maps.Copy(before, version(fmt.Sprint("package", i), "2.0.0"))
		maps.Copy(after, version(fmt.Sprint("package", i), "1.0.0"))
	}
	repo := h.NewRepo("shop", before)
	service := servertest.Start(t, h)
	var pull *forgetest.Pull
	service.Do(func() { pull = repo.Open(forgetest.Proposal{Files: after}) })
	service.Do(func() { pull.Push("Add a note", note("plan")) })
	if inline := pull.InlineComments(); len(inline) != 10 {
		t.Errorf("%d inline comments, want 10", len(inline))
	}
	wantText(t, summaryOf(t, pull).Body, "14 errors")
}

func TestSharedHeadShowsTheWorstVerdict(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.4.0"))
		repo.Push("lenient", "Switch the rule off", files{".crosscheck.yml": "rules:\n  version-collision: off\n"})
		service := servertest.Start(t, h)
		var strict, lenient *forgetest.Pull
		service.Do(func() { strict = repo.Open(forgetest.Proposal{Files: version("web", "1.3.0")}) })
		service.Do(func() { lenient = repo.Open(forgetest.Proposal{Base: "lenient", Branch: strict.Branch}) })
		wantGate(t, lenient, forge.GateFailed)

		h.Proxy.Take()
		service.Do(func() { lenient.Comment(forgetest.Owner, "Why is it red?") })
		service.Do(func() { strict.Comment(forgetest.Owner, "Because of this one.") })
		wantNoWrites(t, h)

		strict.Close()
		lenient.AwaitGate(forge.GatePassed)
	})
}

func TestOldHeadNeverOverwritesNewer(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	service := servertest.Start(t, h)
	held, release := holdFirstWrite(h)
	pull := repo.Open(forgetest.Proposal{Files: version("web", "1.3.0")})
	old := pull.Head
	<-held
	accepted := service.Metric(`crosscheck_webhooks_total{status="202"}`)
	pull.Push("Go forward", version("web", "1.5.0"))
	h.Await("the push's two webhooks", func() bool { return service.Metric(`crosscheck_webhooks_total{status="202"}`) >= accepted+2 })
	release()

	pull.AwaitGate(forge.GatePassed)
	service.Settle()
	wantSilence(t, pull)
	if gate := repo.Gate(old); gate.State != forge.GateUndetermined {
		t.Errorf("the check on the old head was left as %q", gate.State)
	}
}

func TestRerunFromThePageAndForks(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.4.0"))
		service := servertest.Start(t, h)
		var pull *forgetest.Pull
		service.Do(func() {
			pull = repo.Open(forgetest.Proposal{Author: "stranger", Fork: true, Files: version("web", "1.3.0")})
		})
		wantGate(t, pull, forge.GateFailed)
		inlineOf(t, pull)
		if h.Kind != forge.GitHub {
			return
		}
		service.Do(func() { must(t, h.GitHub().Rerun(repo.Repo, pull.Head, forgetest.Owner, false)) })
		wantGate(t, pull, forge.GateFailed)
		if annotations, err := h.GitHub().Annotations(repo.Repo, pull.Head); len(annotations) != 1 {
			t.Errorf("annotations after a second run: %+v, %v", annotations, err)
		}
	})
}

func TestReviewByURL(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.4.0"))
		older := repo.Open(forgetest.Proposal{Files: version("web", "1.5.0")})
		pull := repo.Open(forgetest.Proposal{Files: version("web", "1.5.0")})
		program := servertest.New(t, h)
		if h.Kind == forge.GitHub {
			token := h.GitHub().WorkflowToken(github.Permissions{"contents": "read", "pull_requests": "write", "checks": "write"})
			program.Env = append(program.Env, "CROSSCHECK_GITHUB_APP_ID=", "GITHUB_TOKEN="+token)
		}
		review := func(wantStatus int, args ...string) string {
			t.Helper()
			output, status := program.Command(append([]string{"review"}, args...)...)
			if status != wantStatus {
				t.Fatalf("review %v: status %d, want %d\n%s", args, status, wantStatus, output)
			}
			return output
		}
		wantText(t, review(0, pull.URL()), fmt.Sprint("#", older.Number), "1.6.0")
		wantNoWrites(t, h)

		older.Merge()
		review(1, pull.URL(), "--post")
		h.Proxy.Take()
		review(1, pull.URL(), "--post")
		wantNoWrites(t, h)

		wantText(t, review(2, older.URL()), "is closed")
		elsewhere := forgetest.NewProxy(t, h.Proxy.URL)
		wantText(t, review(2, strings.Replace(pull.URL(), h.Proxy.URL, elsewhere.URL, 1)), "the credentials are for")
		if requests := elsewhere.Take(); len(requests) > 0 {
			t.Errorf("the token went to another site: %v", requests)
		}
	})
}
