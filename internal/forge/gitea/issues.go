package gitea

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Issue implements forge.Issues.
func (c *Client) Issue(ctx context.Context, repo forge.Repo, number int) (forge.Issue, error) {
	found, err := wire.Fetch(c.api(ctx).GetIssue(repo.Owner, repo.Name, int64(number)))
	if err != nil {
		return forge.Issue{}, err
	}
	return c.issue(repo, found), nil
}

// OwnIssues implements forge.Issues.
func (c *Client) OwnIssues(ctx context.Context, repo forge.Repo, since time.Time) ([]forge.Issue, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := all(func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return c.api(ctx).ListRepoIssues(repo.Owner, repo.Name, sdk.ListIssueOption{
			ListOptions: page, State: sdk.StateAll, Type: sdk.IssueTypeIssue, CreatedBy: self.Login, Since: since,
		})
	})
	return wire.Map(issues, func(found *sdk.Issue) forge.Issue { return c.issue(repo, found) }), err
}

// FileIssue implements forge.Issues.
func (c *Client) FileIssue(ctx context.Context, repo forge.Repo, title, body string) (forge.Issue, error) {
	filed, err := wire.Fetch(c.api(ctx).CreateIssue(repo.Owner, repo.Name, sdk.CreateIssueOption{Title: forge.Clip(title, 255), Body: body}))
	if err != nil {
		return forge.Issue{}, err
	}
	return c.issue(repo, filed), nil
}

func (c *Client) issue(repo forge.Repo, found *sdk.Issue) forge.Issue {
	number := int(found.Index)
	issue := forge.Issue{
		Number: number, Title: found.Title, Body: found.Body, URL: c.site.IssueURL(repo, number),
		Author: user(found.Poster), State: forge.IssueDone, PullRequest: found.PullRequest != nil,
	}
	if issue.PullRequest {
		issue.URL = c.site.PullRequestURL(repo, number)
	}
	if found.State == sdk.StateOpen {
		issue.State = forge.IssueOpen
	} else if issue.PullRequest && !found.PullRequest.HasMerged {
		issue.State = forge.IssueDropped
	}
	return issue
}

// AddLabel implements forge.Issues.
func (c *Client) AddLabel(ctx context.Context, repo forge.Repo, number int, name string) error {
	label, err := c.label(ctx, repo, name)
	if err != nil {
		return err
	}
	return wire.Done(c.api(ctx).AddIssueLabels(repo.Owner, repo.Name, int64(number), sdk.IssueLabelsOption{Labels: []int64{label.ID}}))
}

// RemoveLabel implements [forge.Issues].
func (c *Client) RemoveLabel(ctx context.Context, repo forge.Repo, number int, name string) error {
	label, err := c.label(ctx, repo, name)
	if err != nil {
		return err
	}
	_, err = c.api(ctx).DeleteIssueLabel(repo.Owner, repo.Name, int64(number), label.ID)
	return wire.Cause(err)
}

func (c *Client) label(ctx context.Context, repo forge.Repo, name string) (*sdk.Label, error) {
	labels, err := all(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.api(ctx).ListRepoLabels(repo.Owner, repo.Name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	shared, err := all(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return c.api(ctx).ListOrgLabels(repo.Owner, sdk.ListOrgLabelsOptions{ListOptions: page})
	})
	if err != nil && !wire.Hidden(err) {
		return nil, err
	}
	for _, label := range slices.Concat(labels, shared) {
		if strings.EqualFold(label.Name, name) {
			return label, nil
		}
	}
	return wire.Fetch(c.api(ctx).CreateLabel(repo.Owner, repo.Name, sdk.CreateLabelOption{Name: name, Color: "#ededed"}))
}
