package workflowsecret_test

import (
	"context"
	"testing"

	"crosscheck/internal/review"
	"crosscheck/internal/ruletest"
	"crosscheck/rules/workflowsecret"
)

func TestFixtures(t *testing.T) { ruletest.Run(t, workflowsecret.Rule) }

type forge struct {
	review.Offline
	scopes []review.ActionsScope
}

func (f forge) ActionsScopes(context.Context) ([]review.ActionsScope, error) { return f.scopes, nil }

func TestWhatTheForgeConfirms(t *testing.T) {
	repository := review.ActionsScope{Secrets: []string{"API_KEY"}, Variables: []string{"REGION"}}
	environment := func(name string, secrets ...string) review.ActionsScope {
		return review.ActionsScope{Environment: name, Secrets: secrets}
	}
	const at = "warning workflow-secret .github/workflows/cd.yml:"
	for name, test := range map[string]struct {
		environment review.ActionsScope
		want        string
	}{
		"one scope each":      {environment("Production", "SIGNING_KEY"), "status workflow-secret passed"},
		"both scopes":         {environment("production", "API_KEY", "SIGNING_KEY"), at + "8\n Both scopes define it"},
		"set nowhere":         {environment("production"), at + "9\n `SIGNING_KEY` is not set"},
		"another environment": {environment("staging", "SIGNING_KEY"), at + "9\n `staging` has it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := ruletest.Load(t, "testdata/scopes.txtar")
			fixture.World = forge{scopes: []review.ActionsScope{repository, test.environment}}
			ruletest.Check(t, fixture.Report(t, workflowsecret.Rule), test.want)
		})
	}
}

func TestGiteaRunsGitHubsFolderOnlyWhenItHasNone(t *testing.T) {
	const workflow = "jobs: {test: {steps: [{run: 'echo ${{ secrets.GITEA_PASSWORD }}'}]}}"
	fixture := ruletest.Fixture{
		Files:  map[string]string{"base/README.md": "shop", "head/.github/workflows/ci.yml": workflow},
		World:  forge{scopes: []review.ActionsScope{{}}},
		Adjust: func(request *review.Request) { request.PullRequest.OnGitea = true },
	}
	ruletest.Check(t, fixture.Report(t, workflowsecret.Rule), "error workflow-secret .github/workflows/ci.yml:1\n Gitea reserves")
	fixture.Files["base/.gitea/workflows/ci.yml"] = "jobs: {}"
	ruletest.Check(t, fixture.Report(t, workflowsecret.Rule), "status workflow-secret passed")
}
