package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Repositories implements forge.Repositories.
func (c *Client) Repositories(ctx context.Context) ([]forge.Repository, error) {
	repos, err := all(func(page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
		return c.api(ctx).ListMyRepos(sdk.ListReposOptions{ListOptions: page})
	})
	repos = slices.DeleteFunc(repos, func(repo *sdk.Repository) bool {
		return repo.Archived || !repo.HasPullRequests || repo.Permissions == nil || !repo.Permissions.Push
	})
	return wire.Map(repos, repository), err
}

// Repository implements forge.Repositories.
func (c *Client) Repository(ctx context.Context, repo forge.Repo) (forge.Repository, error) {
	found, err := wire.Fetch(c.api(ctx).GetRepo(repo.Owner, repo.Name))
	return repository(found), err
}

// Remote implements forge.Repositories.
func (c *Client) Remote(_ context.Context, repo forge.Repo) (forge.Remote, error) {
	return forge.Remote{URL: c.url + "/" + repo.String() + ".git", Authorization: "token " + c.token}, nil
}

func repository(repo *sdk.Repository) forge.Repository {
	if repo == nil || repo.Owner == nil {
		return forge.Repository{}
	}
	// A public repository of a limited or private owner is not public.
	hiddenOwner := repo.Owner.Visibility == sdk.VisibleTypeLimited || repo.Owner.Visibility == sdk.VisibleTypePrivate
	return forge.Repository{
		Repo: forge.Repo{Owner: repo.Owner.UserName, Name: repo.Name}, ID: repo.ID, DefaultBranch: repo.DefaultBranch,
		Private: repo.Private || repo.Internal || hiddenOwner, Archived: repo.Archived,
	}
}

// PullRequest implements forge.PullRequests.
func (c *Client) PullRequest(ctx context.Context, repo forge.Repo, number int) (forge.PullRequest, error) {
	pull, err := wire.Fetch(c.api(ctx).GetPullRequest(repo.Owner, repo.Name, int64(number)))
	return c.pullRequest(pull), err
}

// OpenPullRequests implements forge.PullRequests.
func (c *Client) OpenPullRequests(ctx context.Context, repo forge.Repo) ([]forge.PullRequest, error) {
	pulls, err := all(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return c.api(ctx).ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen, Sort: "oldest"})
	})
	// Gitea lists null for a pull request that it cannot load.
	open := slices.DeleteFunc(wire.Map(pulls, c.pullRequest), func(pull forge.PullRequest) bool { return !pull.Open })
	return wire.ByNumber(open), err
}

// MergedPullRequests implements forge.PullRequests.
func (c *Client) MergedPullRequests(ctx context.Context, repo forge.Repo, since time.Time) ([]forge.PullRequest, error) {
	pulls, err := all(func(page sdk.ListOptions) ([]forge.PullRequest, *sdk.Response, error) {
		pulls, response, err := c.api(ctx).ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateClosed, Sort: "recentupdate"})
		// A page that is left empty ends the list.
		return wire.UpdatedSince(wire.Map(pulls, c.pullRequest), since), response, err
	})
	return wire.ByNumber(wire.MergedSince(pulls, since)), err
}

// EarlierHeads implements forge.PullRequests.
func (c *Client) EarlierHeads(ctx context.Context, repo forge.Repo, number int) ([]string, error) {
	// The SDK's type for the timeline cannot decode an event that holds a label.
	var timeline []struct{ Type, Body string }
	if err := c.get(ctx, fmt.Sprintf("/repos/%s/issues/%d/timeline", repo, number), &timeline); err != nil {
		return nil, err
	}
	var heads []string
	for _, event := range timeline {
		var push struct {
			Forced  bool     `json:"is_force_push"`
			Commits []string `json:"commit_ids"`
		}
		if event.Type == "pull_push" && json.Unmarshal([]byte(event.Body), &push) == nil && push.Forced {
			heads = append(heads, push.Commits...)
		}
	}
	return slices.Compact(slices.DeleteFunc(heads, func(head string) bool { return wire.Commit(head) == "" })), nil
}

func (c *Client) get(ctx context.Context, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/api/v1"+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "token "+c.token)
	response, err := c.http.Do(request)
	if err != nil {
		return wire.Cause(err)
	}
	defer response.Body.Close()
	return wire.Cause(json.NewDecoder(response.Body).Decode(answer))
}

func (c *Client) pullRequest(pull *sdk.PullRequest) forge.PullRequest {
	if pull == nil || pull.Base == nil || pull.Head == nil {
		return forge.PullRequest{}
	}
	base := repository(pull.Base.Repository)
	converted := forge.PullRequest{
		Repository: base, Number: int(pull.Index), Title: pull.Title, Body: pull.Body, Author: user(pull.Poster),
		Labels: wire.Map(pull.Labels, func(label *sdk.Label) string { return label.Name }),
		URL:    c.site.PullRequestURL(base.Repo, int(pull.Index)),
		Open:   pull.State == sdk.StateOpen, Merged: pull.HasMerged, Draft: pull.Draft, Fork: pull.Head.RepoID != pull.Base.RepoID,
		BaseBranch: pull.Base.Ref, BaseCommit: wire.Commit(pull.Base.Sha), HeadBranch: pull.Head.Name, HeadCommit: wire.Commit(pull.Head.Sha),
		Created: value(pull.Created), Updated: value(pull.Updated),
	}
	if pull.HasMerged {
		converted.MergeCommit, converted.MergedAt = wire.Commit(value(pull.MergedCommitID)), value(pull.Merged)
	}
	return converted
}

func value[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
