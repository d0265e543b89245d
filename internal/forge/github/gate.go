package github

import (
	"cmp"
	"context"
	"strings"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// statePrefix starts a check run's external id, which ends in the gate's state. It tells waiting from
// undetermined, and the bot's run from that of a workflow's job of the same name.
const statePrefix = "crosscheck:"

var conclusions = map[forge.GateState]string{
	forge.GateWaiting:      "action_required",
	forge.GatePassed:       "success",
	forge.GateAdvisory:     "neutral",
	forge.GateFailed:       "failure",
	forge.GateUndetermined: "action_required",
}

// Gate implements forge.Gates.
func (c *Client) Gate(ctx context.Context, repo forge.Repo, commit string) (forge.Gate, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return forge.Gate{}, err
	}
	if !self.Bot {
		return c.status(ctx, repo, commit, self)
	}
	runs, err := all(func(page rest.ListOptions) ([]*rest.CheckRun, *rest.Response, error) {
		listed, response, err := c.api(repo).Checks.ListCheckRunsForRef(ctx, repo.Owner, repo.Name, commit,
			&rest.ListCheckRunsOptions{CheckName: new(forge.GateName), Filter: new("latest"), ListOptions: page})
		if err != nil {
			return nil, nil, err
		}
		return listed.CheckRuns, response, nil
	})
	var latest *rest.CheckRun
	for _, run := range runs {
		own := self.Is(forge.User{Login: run.GetApp().GetSlug() + "[bot]"}) && strings.HasPrefix(run.GetExternalID(), statePrefix)
		if own && run.GetID() > latest.GetID() {
			latest = run
		}
	}
	if latest == nil {
		return forge.Gate{}, err
	}
	return gate(latest), nil
}

// SetGate implements forge.Gates.
func (c *Client) SetGate(ctx context.Context, repo forge.Repo, commit string, wanted forge.Gate) (forge.Gate, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return forge.Gate{}, err
	}
	if wanted = c.site.Fit(wanted); !self.Bot {
		return c.setStatus(ctx, repo, commit, wanted)
	}
	options := checkRun(commit, wanted)
	var run *rest.CheckRun
	if wanted.ID == 0 {
		run, err = wire.Fetch(c.api(repo).Checks.CreateCheckRun(ctx, repo.Owner, repo.Name, options))
	} else {
		run, err = wire.Fetch(c.api(repo).Checks.UpdateCheckRun(ctx, repo.Owner, repo.Name, wanted.ID, rest.UpdateCheckRunOptions{
			Name: options.Name, DetailsURL: options.DetailsURL, ExternalID: options.ExternalID,
			Status: options.Status, Conclusion: options.Conclusion, Output: options.Output,
		}))
	}
	if err != nil {
		return forge.Gate{}, err
	}
	return gate(run), nil
}

func checkRun(commit string, gate forge.Gate) rest.CreateCheckRunOptions {
	title := cmp.Or(gate.Title, forge.GateName)
	options := rest.CreateCheckRunOptions{
		Name: forge.GateName, HeadSHA: commit, ExternalID: new(statePrefix + string(gate.State)), Status: new("in_progress"),
		Output: &rest.CheckRunOutput{Title: &title, Summary: new(cmp.Or(gate.Summary, title)), Annotations: wire.Map(gate.Annotations, annotation)},
	}
	if gate.URL != "" {
		options.DetailsURL = &gate.URL
	}
	if gate.State != forge.GateRunning {
		options.Status, options.Conclusion = new("completed"), new(cmp.Or(conclusions[gate.State], "action_required"))
	}
	return options
}

func annotation(a forge.Annotation) *rest.CheckRunAnnotation {
	level := "notice"
	switch a.Level {
	case "error":
		level = "failure"
	case "warning":
		level = "warning"
	}
	line := max(a.Line, 1)
	return &rest.CheckRunAnnotation{
		// GitHub refuses an annotation with no path. This is the one that its own workflows give then.
		Path: new(cmp.Or(a.Path, ".github")), StartLine: &line, EndLine: &line, AnnotationLevel: &level,
		Title: new(forge.Clip(a.Title, 255)), Message: new(forge.Clip(cmp.Or(a.Message, a.Title), 64000)),
	}
}

func gate(run *rest.CheckRun) forge.Gate {
	gate := forge.Gate{Title: run.GetOutput().GetTitle(), Summary: run.GetOutput().GetSummary(), URL: run.GetDetailsURL()}
	if gate.Summary == gate.Title {
		gate.Summary = ""
	}
	if run.GetStatus() != "completed" {
		gate.ID, gate.State, gate.Updated = run.GetID(), forge.GateRunning, run.GetStartedAt().Time
		return gate
	}
	gate.Updated = run.GetCompletedAt().Time
	// GitHub itself concludes a run that was left for long as "stale".
	if state := forge.GateState(strings.TrimPrefix(run.GetExternalID(), statePrefix)); conclusions[state] == run.GetConclusion() {
		gate.State = state
	}
	return gate
}

func (c *Client) status(ctx context.Context, repo forge.Repo, commit string, self forge.User) (forge.Gate, error) {
	newestFirst, err := all(func(page rest.ListOptions) ([]*rest.RepoStatus, *rest.Response, error) {
		return c.api(repo).Repositories.ListStatuses(ctx, repo.Owner, repo.Name, commit, &page)
	})
	for _, status := range newestFirst {
		if !strings.EqualFold(status.GetContext(), forge.GateName) {
			continue
		}
		if user(status.Creator).Is(self) {
			return statusGate(status), nil
		}
		break
	}
	return forge.Gate{}, err
}

func (c *Client) setStatus(ctx context.Context, repo forge.Repo, commit string, wanted forge.Gate) (forge.Gate, error) {
	state, description := wire.Status(wanted)
	status := &rest.RepoStatus{Context: new(forge.GateName), State: &state, Description: &description}
	if wanted.URL != "" {
		status.TargetURL = &wanted.URL
	}
	status, err := wire.Fetch(c.api(repo).Repositories.CreateStatus(ctx, repo.Owner, repo.Name, commit, status))
	return statusGate(status), err
}

func statusGate(status *rest.RepoStatus) forge.Gate {
	gate := wire.StatusGate(status.GetState(), status.GetDescription())
	gate.URL, gate.Updated = status.GetTargetURL(), status.GetUpdatedAt().Time
	return gate
}
