package deploy_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"crosscheck/internal/demo"
	"crosscheck/internal/forge"
	"crosscheck/internal/forge/forgetest"
	"crosscheck/internal/forge/github"
	"crosscheck/internal/playground"
	"crosscheck/internal/testenv"
)

// No runner is at hand, so a workflow's last step runs here, with what a runner would give it.
func TestTheWorkflowsPostAReview(t *testing.T) {
	forgetest.Each(t, func(t *testing.T, h *forgetest.Harness) {
		var workflow struct {
			Permissions map[string]string
			Jobs        map[string]struct {
				Steps []struct {
					Run string
					Env map[string]string
				}
			}
		}
		check(t, yaml.Unmarshal([]byte(read(t, "workflows/"+string(h.Kind)+"-actions.yml")), &workflow))
		steps := workflow.Jobs["review"].Steps
		step := steps[len(steps)-1]

		repo := h.NewRepo("gateway", forgetest.Files(demo.Main()))
		pull := repo.Open(forgetest.Proposal{Author: "stranger", Fork: true, Files: forgetest.Files(demo.PullRequests()[0].Files)})
		token, observer := h.Variables()["CROSSCHECK_GITEA_TOKEN"], h.Forge()
		if h.Kind == forge.GitHub {
			permissions := github.Permissions{}
			for name, level := range workflow.Permissions {
				permissions[strings.ReplaceAll(name, "-", "_")] = level
			}
			var err error
			token = h.GitHub().WorkflowToken(permissions)
			observer, err = github.New(github.Options{URL: h.Proxy.URL, Token: token})
			check(t, err)
		}
		job := func(token string) error {
			env := bare(t, "GITHUB_SERVER_URL="+h.Proxy.URL, "GITHUB_REPOSITORY="+repo.String())
			for name, value := range step.Env {
				env = append(env, name+"="+strings.NewReplacer("${{ github.token }}", token, "${{ secrets.CROSSCHECK_TOKEN }}", token,
					"${{ github.event.pull_request.number || github.event.issue.number }}", fmt.Sprint(pull.Number)).Replace(value))
			}
			_, err := run(t, t.TempDir(), env, "bash", "-e", "-c", step.Run)
			return err
		}
		if job("revoked") == nil {
			t.Error("the job passes with a bad token")
		}
		check(t, job(token))
		if gate, err := observer.Gate(t.Context(), repo.Repo, pull.Head); gate.State != forge.GateFailed || len(pull.Comments()) != 1 {
			t.Errorf("the gate is %+v (%v), and the comments %+v", gate, err, pull.Comments())
		}
	})
}

func TestThePreCommitHookStopsAFaultyCommit(t *testing.T) {
	var config struct {
		Repos []struct{ Hooks []struct{ Entry string } }
	}
	check(t, yaml.Unmarshal([]byte(read(t, "workflows/pre-commit-config.yaml")), &config))
	dir, env := t.TempDir(), bare(t)
	commit := func(files map[string]string) (string, error) {
		for name, content := range files {
			check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		}
		succeed(t, dir, env, "git", "add", "--all")
		return run(t, dir, env, "git", "-c", "user.name=A", "-c", "user.email=a@example.test", "commit", "--message", "Change")
	}
	succeed(t, dir, env, "git", "init", "--quiet")
	_, err := commit(demo.Main())
	check(t, err)
	check(t, os.MkdirAll(filepath.Join(dir, ".git", "hooks"), 0o755))
	check(t, os.WriteFile(filepath.Join(dir, ".git", "hooks", "pre-commit"), []byte("#!/bin/sh\nexec "+config.Repos[0].Hooks[0].Entry+"\n"), 0o755))

	succeed(t, filepath.Join(dir, "chart"), env, released(t), "init")
	read(t, filepath.Join(dir, ".crosscheck.yml"))
	_, err = commit(nil)
	check(t, err)
	if output, err := commit(demo.PullRequests()[0].Files); err == nil || !strings.Contains(output, "rbac-verb-gap") {
		t.Errorf("the faulty commit: %v\n%s", err, output)
	}
}

func TestThePlaygroundShowsTheDemosVerdicts(t *testing.T) {
	options := playground.Options{
		Gitea: testenv.Tool(t, "gitea"), Crosscheck: released(t), Log: t.Output(),
		Port: int(netip.MustParseAddrPort(testenv.FreeAddress(t)).Port()),
	}
	var states []forge.GateState
	check(t, playground.Run(t.Context(), options, func(p *playground.Playground) {
		pulls, _ := p.Forge.OpenPullRequests(t.Context(), p.Repo)
		for _, pull := range pulls {
			gate, _ := p.Forge.Gate(t.Context(), p.Repo, pull.HeadCommit)
			states = append(states, gate.State)
		}
	}))
	if len(states) != len(demo.PullRequests()) || states[0] != forge.GateFailed || !slices.Contains(states, forge.GatePassed) {
		t.Errorf("the gates are %v", states)
	}
}
