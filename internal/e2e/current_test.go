package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/server/servertest"
)

func TestCollisionTurnsRedWhenTheOtherMerges(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		repo := h.NewRepo("shop", version("web", "1.9.58"))
		repo.Protect(forgetest.Main)
		service := servertest.Start(t, h)
		first := repo.Open(forgetest.Proposal{Files: merged(version("web", "1.9.59"), files{"web/a.js": "a\n"})})
		second := repo.Open(forgetest.Proposal{Files: merged(version("web", "1.9.59"), files{"web/b.js": "b\n"})})
		awaitSummary(h, first, fmt.Sprint(second.Number))
		awaitSummary(h, second, "1.9.60")
		service.Settle()
		for _, pull := range []*forgetest.Pull{first, second} {
			wantText(t, pull.AwaitGate(forge.GatePassed).Title, "1 warning")
		}

		first.Merge()
		second.AwaitGate(forge.GateFailed)
		wantText(t, summaryOf(t, second).Body, "1.9.60")

		second.UpdateBranch()
		second.AwaitGate(forge.GateFailed)
		second.Rebase()
		second.AwaitGate(forge.GateFailed)

		// By now only an earlier head shows the bump.
		service.Stop()
		must(t, os.RemoveAll(service.DataDir))
		h.Proxy.Take()
		service.Start()
		service.Settle()
		if service.Metric(`crosscheck_verdicts_total{verdict="failed"}`) == 0 {
			t.Error("the pull request was not judged anew")
		}
		wantNoWrites(t, h)

		second.Push("Take the next version", version("web", "1.9.60"))
		second.AwaitGate(forge.GatePassed)
		summaryOf(t, second)
	})
}

func TestOnlyThoseWhoseAnswerCanChangeAreReviewedAgain(t *testing.T) {
	h := onDouble(t)
	web := func(number string) files {
		return files{"web/Chart.yaml": "apiVersion: v2\nname: web\nversion: " + number + "\n"}
	}
	repo := h.NewRepo("shop", merged(rotator(false), chart("get, patch"), web("1.4.0")))
	repo.Push("next", "Branch off", note("next"))
	repo.Push("release", "Release", merged(web("1.5.0"), files{"web/values.yaml": "{}\n"}))
	code := repo.Open(forgetest.Proposal{Files: rotator(true)})
	bump := repo.Open(forgetest.Proposal{Files: web("1.5.0")})
	docs := repo.Open(forgetest.Proposal{Files: note("plan")})
	service := servertest.Start(t, h)
	pulls := []*forgetest.Pull{code, bump, docs}
	step := func(what string, action func(), want ...*forgetest.Pull) {
		t.Helper()
		var before []int
		for _, pull := range pulls {
			before = append(before, reviewsOf(service, pull))
		}
		action()
		for i, pull := range pulls {
			if slices.Contains(want, pull) {
				h.Await(fmt.Sprintf("a review of #%d after %s", pull.Number, what), func() bool { return reviewsOf(service, pull) > before[i] })
			}
		}
		service.Settle()
		for i, pull := range pulls {
			if !slices.Contains(want, pull) && reviewsOf(service, pull) > before[i] {
				t.Errorf("#%d was reviewed again after %s", pull.Number, what)
			}
		}
	}
	wantGate(t, code, forge.GatePassed)

	var rival *forgetest.Pull
	step("a rival opened", func() {
		repo.Push(forgetest.Main, "Something else", note("else"))
		rival = repo.Open(forgetest.Proposal{Files: web("1.5.0")})
	}, bump)
	wantText(t, bump.Gate().Title, "1 warning")
	step("the rival was retargeted", func() { rival.Edit(func(p *forge.PullRequest) { p.BaseBranch = "next" }) }, bump)
	wantText(t, bump.Gate().Title, "no findings")
	step("the rival came back", func() { rival.Edit(func(p *forge.PullRequest) { p.BaseBranch = forgetest.Main }) }, bump)
	step("the rival closed", rival.Close, bump)
	wantText(t, bump.Gate().Title, "no findings")

	step("the base took a verb away", func() { repo.Push(forgetest.Main, "Tighten", chart("get")) }, code)
	wantGate(t, code, forge.GateFailed)
	step("the version was released", func() { repo.Tag("web-1.5.0", "release") }, bump)
	wantGate(t, bump, forge.GateFailed)
	step("the configuration changed", func() { repo.Push(forgetest.Main, "Relax", files{".crosscheck.yml": "mode: advisory\n"}) }, pulls...)
	wantGate(t, code, forge.GateAdvisory)
}

func TestDependencyBotGetsNoCommentUntilAnError(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", version("web", "1.4.0"))
	repo.Grant("renovate-bot", forgetest.Write)
	person := repo.Open(forgetest.Proposal{Files: version("web", "1.5.0")})
	robot := repo.Open(forgetest.Proposal{Author: "renovate-bot", Files: merged(version("web", "1.5.0"), files{"web/lock": "x\n"})})
	servertest.Start(t, h)
	wantText(t, robot.Gate().Title, "1 warning")
	wantSilence(t, robot)
	summaryOf(t, person)

	person.Merge()
	robot.AwaitGate(forge.GateFailed)
	summaryOf(t, robot)
}

func TestMergeQueueLetsOnlyOneClaimThrough(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ squash, missed bool }{"merge": {}, "squash": {squash: true}, "events missed": {missed: true}} {
		t.Run(name, func(t *testing.T) {
			h := onDouble(t)
			repo := h.NewRepo("shop", version("web", "1.4.0"))
			must(t, h.GitHub().RequireQueue(repo.Repo, forgetest.Main))
			first := repo.Open(forgetest.Proposal{Files: merged(version("web", "1.5.0"), files{"web/a.js": "a\n"})})
			second := repo.Open(forgetest.Proposal{Files: merged(version("web", "1.5.0"), files{"web/b.js": "b\n"})})
			service := servertest.Start(t, h)
			if c.missed {
				service.Kill()
			}

			// Both are in the queue before the bot hears of either.
			queued := make(chan struct{})
			h.Proxy.Inject(func(forgetest.Request) forgetest.Fault { <-queued; return forgetest.Fault{} })
			_, firstErr := h.GitHub().Enqueue(repo.Repo, first.Number, c.squash)
			group, secondErr := h.GitHub().Enqueue(repo.Repo, second.Number, c.squash)
			close(queued)
			must(t, firstErr)
			must(t, secondErr)
			service.Start()

			h.Await("the queue to empty", func() bool { numbers, _ := h.GitHub().Queue(repo.Repo); return len(numbers) == 0 })
			if gate := repo.Gate(group); gate.State != forge.GateFailed || !first.Read().Merged || second.Read().Merged {
				t.Errorf("second group: %q; merged: %v, %v", gate.State, first.Read().Merged, second.Read().Merged)
			}
		})
	}
}
