package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Issue implements forge.Issues.
func (c *Client) Issue(ctx context.Context, repo forge.Repo, number int) (forge.Issue, error) {
	found, err := wire.Fetch(c.api(repo).Issues.Get(ctx, repo.Owner, repo.Name, number))
	if err != nil {
		return forge.Issue{}, err
	}
	// A transferred issue answers from its new home, which may be private.
	if !found.IsPullRequest() && !strings.HasSuffix(strings.ToLower(found.GetRepositoryURL()), strings.ToLower("/"+repo.String())) {
		found.Title, found.Body, found.User = nil, nil, nil
	}
	return c.issue(repo, number, found), nil
}

// OwnIssues implements forge.Issues.
func (c *Client) OwnIssues(ctx context.Context, repo forge.Repo, since time.Time) ([]forge.Issue, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := all(func(page rest.ListOptions) ([]*rest.Issue, *rest.Response, error) {
		return c.api(repo).Issues.ListByRepo(ctx, repo.Owner, repo.Name, &rest.IssueListByRepoOptions{State: "all", Creator: self.Login, Since: since.UTC(), ListOptions: page})
	})
	issues = slices.DeleteFunc(issues, (*rest.Issue).IsPullRequest)
	return wire.Map(issues, func(found *rest.Issue) forge.Issue { return c.issue(repo, found.GetNumber(), found) }), err
}

// FileIssue implements forge.Issues.
func (c *Client) FileIssue(ctx context.Context, repo forge.Repo, title, body string) (forge.Issue, error) {
	filed, err := wire.Fetch(c.api(repo).Issues.Create(ctx, repo.Owner, repo.Name, &rest.IssueRequest{Title: new(forge.Clip(title, 256)), Body: &body}))
	if err != nil {
		return forge.Issue{}, err
	}
	return c.issue(repo, filed.GetNumber(), filed), nil
}

func (c *Client) issue(repo forge.Repo, number int, found *rest.Issue) forge.Issue {
	issue := forge.Issue{
		Number: number, Title: found.GetTitle(), Body: found.GetBody(), URL: c.site.IssueURL(repo, number),
		Author: user(found.User), State: forge.IssueDone, PullRequest: found.IsPullRequest(),
	}
	if issue.PullRequest {
		issue.URL = c.site.PullRequestURL(repo, number)
	}
	switch reason := found.GetStateReason(); {
	case found.GetState() == "open":
		issue.State = forge.IssueOpen
	case issue.PullRequest && found.PullRequestLinks.MergedAt == nil, reason == "not_planned", reason == "duplicate":
		issue.State = forge.IssueDropped
	}
	return issue
}

// AddLabel implements forge.Issues.
func (c *Client) AddLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	// go-github sends a bare list, which GitHub's description no longer allows.
	api := c.api(repo)
	request, err := api.NewRequest(http.MethodPost, fmt.Sprintf("repos/%s/issues/%d/labels", repo, number), map[string][]string{"labels": {label}})
	if err != nil {
		return err
	}
	_, err = api.Do(ctx, request, nil)
	return wire.Cause(err)
}

// RemoveLabel implements [forge.Issues].
func (c *Client) RemoveLabel(ctx context.Context, repo forge.Repo, number int, label string) error {
	// go-github puts the name into the path as it is.
	_, err := c.api(repo).Issues.RemoveLabelForIssue(ctx, repo.Owner, repo.Name, number, url.PathEscape(label))
	return wire.Cause(err)
}
