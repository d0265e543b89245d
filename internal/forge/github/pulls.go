package github

import (
	"context"
	"slices"
	"time"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// PullRequest implements forge.PullRequests.
func (c *Client) PullRequest(ctx context.Context, repo forge.Repo, number int) (forge.PullRequest, error) {
	pull, err := wire.Fetch(c.api(repo).PullRequests.Get(ctx, repo.Owner, repo.Name, number))
	if err != nil {
		return forge.PullRequest{}, err
	}
	return c.pullRequest(pull), nil
}

// OpenPullRequests implements forge.PullRequests.
func (c *Client) OpenPullRequests(ctx context.Context, repo forge.Repo) ([]forge.PullRequest, error) {
	return c.pullRequests(ctx, repo, rest.PullRequestListOptions{State: "open", Sort: "created", Direction: "asc"}, time.Time{})
}

// MergedPullRequests implements forge.PullRequests.
func (c *Client) MergedPullRequests(ctx context.Context, repo forge.Repo, since time.Time) ([]forge.PullRequest, error) {
	pulls, err := c.pullRequests(ctx, repo, rest.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc"}, since)
	return wire.MergedSince(pulls, since), err
}

// pullRequests stops at the first page with nothing that changed since.
func (c *Client) pullRequests(ctx context.Context, repo forge.Repo, options rest.PullRequestListOptions, since time.Time) ([]forge.PullRequest, error) {
	pulls, err := all(func(page rest.ListOptions) ([]forge.PullRequest, *rest.Response, error) {
		options.ListOptions = page
		pulls, response, err := c.api(repo).PullRequests.List(ctx, repo.Owner, repo.Name, &options)
		return wire.UpdatedSince(wire.Map(pulls, c.pullRequest), since), response, err
	})
	return wire.ByNumber(pulls), err
}

// EarlierHeads implements forge.PullRequests.
func (c *Client) EarlierHeads(ctx context.Context, repo forge.Repo, number int) ([]string, error) {
	events, err := all(func(page rest.ListOptions) ([]*rest.IssueEvent, *rest.Response, error) {
		return c.api(repo).Issues.ListIssueEvents(ctx, repo.Owner, repo.Name, number, &page)
	})
	events = slices.DeleteFunc(events, func(event *rest.IssueEvent) bool {
		return event.GetEvent() != "head_ref_force_pushed" || wire.Commit(event.GetCommitID()) == ""
	})
	return wire.Map(events, (*rest.IssueEvent).GetCommitID), err
}

func (c *Client) pullRequest(pull *rest.PullRequest) forge.PullRequest {
	base := repository(pull.GetBase().GetRepo())
	converted := forge.PullRequest{
		Repository: base, Number: pull.GetNumber(), Title: pull.GetTitle(), Body: pull.GetBody(), Author: user(pull.User),
		Labels: wire.Map(pull.Labels, (*rest.Label).GetName), URL: c.site.PullRequestURL(base.Repo, pull.GetNumber()),
		Open: pull.GetState() == "open", Merged: pull.MergedAt != nil, Draft: pull.GetDraft(), Fork: pull.GetHead().GetRepo().GetID() != base.ID,
		BaseBranch: pull.GetBase().GetRef(), BaseCommit: wire.Commit(pull.GetBase().GetSHA()),
		HeadBranch: pull.GetHead().GetRef(), HeadCommit: wire.Commit(pull.GetHead().GetSHA()),
		Created: pull.GetCreatedAt().Time, Updated: pull.GetUpdatedAt().Time, MergedAt: pull.GetMergedAt().Time,
	}
	if converted.Merged { // until then it is GitHub's trial merge
		converted.MergeCommit = wire.Commit(pull.GetMergeCommitSHA())
	}
	return converted
}
