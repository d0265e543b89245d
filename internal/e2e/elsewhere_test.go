package e2e

import (
	"fmt"
	"strings"
	"testing"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/server/servertest"
)

func dependsOn(repo *forgetest.Repo, pull *forgetest.Pull) string {
	return fmt.Sprintf("Depends-On: %s#%d", repo.Repo, pull.Number)
}

func TestDependencyInAnotherRepositoryClearsOnMerge(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		policy, shop := h.NewRepo("policy", note("policy")), h.NewRepo("shop", note("shop"))
		shop.Protect(forgetest.Main)
		servertest.Start(t, h)
		first := policy.Open(forgetest.Proposal{Files: note("tag")})
		second := shop.Open(forgetest.Proposal{Body: dependsOn(policy, first), Files: note("use")})
		second.AwaitGate(forge.GateWaiting)
		if second.TryMerge() == nil {
			t.Fatal("the second half merged first")
		}
		first.Merge()
		second.AwaitGate(forge.GatePassed)
		second.Merge()
	})
}

func TestPrivateRepositoryShowsOnlyToItsConsumers(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		vault, shop := h.NewPrivateRepo("vault", note("vault")), h.NewRepo("shop", note("shop"))
		dropped := vault.Open(forgetest.Proposal{Files: note("dropped")})
		dropped.Close()
		service := servertest.Start(t, h)
		var pull *forgetest.Pull
		shown := func() string {
			gate := pull.Gate()
			text := gate.Title + gate.Summary
			for _, comment := range pull.BotComments() {
				_, visible, _ := strings.Cut(comment.Body, "\n")
				text += visible
			}
			return string(gate.State) + text
		}
		service.Do(func() { pull = shop.Open(forgetest.Proposal{Body: dependsOn(vault, dropped), Files: note("use")}) })
		private := shown()
		setBody := func(body string) { service.Do(func() { pull.Edit(func(p *forge.PullRequest) { p.Body = body }) }) }
		setBody(strings.Replace(dependsOn(vault, dropped), "vault", "nowhere", 1))
		visible := func(text string) string { return strings.Split(text, "<details>")[0] }
		if absent := strings.ReplaceAll(shown(), "nowhere", "vault"); visible(absent) != visible(private) || strings.Contains(private, "closed") {
			t.Errorf("a private repository can be told from an absent one:\n%s\n\n%s", private, absent)
		}

		setBody(dependsOn(vault, dropped))
		vault.Push(forgetest.Main, "Share", files{".crosscheck.yml": fmt.Sprintf("consumers: [%s]\n", strings.ToUpper(shop.String()))})
		awaitSummary(h, pull, "closed")
	})
}

func TestLinkedRepositoryIsReadAtItsDependency(t *testing.T) {
	onEach(t, func(t *testing.T, h *forgetest.Harness) {
		code := h.NewRepo("rotator", rotator(false))
		sources := fmt.Sprintf("sources:\n  - image: example.com/shop/rotator\n    repository: %s\n", code.Repo)
		deploy := h.NewRepo("deploy", merged(chart("get"), files{".crosscheck.yml": sources}))
		service := servertest.Start(t, h)
		patch := code.Open(forgetest.Proposal{Files: rotator(true)})
		pull := deploy.Open(forgetest.Proposal{Body: dependsOn(code, patch), Files: files{"chart/values.yaml": "image: example.com/shop/rotator:2\n"}})
		pull.AwaitGate(forge.GateFailed)
		wantText(t, summaryOf(t, pull).Body, "`patch`", h.Site().FileURL(code.Repo, patch.Head, "rotator/main.py", 6))

		service.Settle()
		patch.Push("Only read after all", rotator(false))
		pull.AwaitGate(forge.GateWaiting)
	})
}

func TestSecretNamesAreReadWhereTheBotMay(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", note("shop"))
	repo.SetSecrets(forge.SecretScope{Secrets: []string{"DEPLOY_KEY"}})
	workflow := "on: push\njobs:\n  ship:\n    runs-on: linux\n    steps:\n      - run: ./ship\n        env:\n          KEY: ${{ secrets.DEPLOY_KYE }}\n"
	pull := repo.Open(forgetest.Proposal{Files: files{".github/workflows/ship.yml": workflow}})
	service := servertest.Start(t, h)
	wantGate(t, pull, forge.GatePassed)
	wantSilence(t, pull)

	h.GitHub().Permit(github.SecretPermissions())
	service.Do(func() { pull.Comment(forgetest.Owner, "/crosscheck run") })
	wantText(t, summaryOf(t, pull).Body, "DEPLOY_KYE")
}

func TestPromiseInACommitThatMergedElsewhereIsNotRaisedAgain(t *testing.T) {
	h := onDouble(t)
	repo := h.NewRepo("shop", note("shop"))
	repo.Push("develop", "Branch off\n\nThe cache will be removed in a separate pull request.", note("develop"))
	feature := repo.Open(forgetest.Proposal{Base: "develop", Message: "Add\n\nThe old endpoint will be removed in a separate pull request.", Files: note("a")})
	// A copy of its commit under another id, as a rebase merge leaves one.
	repo.Push("develop", "Add\n\nThe old endpoint will be removed in a separate pull request.", note("b"))
	feature.Merge()
	promotion := repo.Open(forgetest.Proposal{Branch: "develop"})
	servertest.Start(t, h)
	if summary := summaryOf(t, promotion).Body; !strings.Contains(summary, "cache") || strings.Contains(summary, "endpoint") {
		t.Errorf("want the promise of the direct push alone:\n%s", summary)
	}
}
