package github

import (
	"context"
	"encoding/base64"
	"slices"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Repositories implements forge.Repositories.
func (c *Client) Repositories(ctx context.Context) ([]forge.Repository, error) {
	list := c.installedRepositories
	if c.app == nil {
		list = c.tokenRepositories
	}
	repos, err := list(ctx)
	return wire.Map(slices.DeleteFunc(repos, func(repo *rest.Repository) bool { return repo.GetArchived() || repo.GetDisabled() }), repository), err
}

func (c *Client) installedRepositories(ctx context.Context) ([]*rest.Repository, error) {
	installations, err := all(func(page rest.ListOptions) ([]*rest.Installation, *rest.Response, error) {
		return c.app.api().Apps.ListInstallations(ctx, &page)
	})
	if err != nil {
		return nil, err
	}
	var repos []*rest.Repository
	for _, installed := range installations {
		if installed.SuspendedAt != nil {
			continue
		}
		more, err := covered(ctx, c.through(c.app.remember(installed)))
		if err != nil && !wire.Hidden(err) { // one account that shuts the App out must not hide the others
			return nil, err
		}
		repos = append(repos, more...)
	}
	return repos, nil
}

func (c *Client) tokenRepositories(ctx context.Context) ([]*rest.Repository, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return nil, err
	}
	api := c.api(forge.Repo{})
	if self.Bot {
		return covered(ctx, api)
	}
	repos, err := all(func(page rest.ListOptions) ([]*rest.Repository, *rest.Response, error) {
		return api.Repositories.ListByAuthenticatedUser(ctx, &rest.RepositoryListByAuthenticatedUserOptions{ListOptions: page})
	})
	return slices.DeleteFunc(repos, func(repo *rest.Repository) bool { return !repo.Permissions["push"] }), err
}

// covered lists what an installation's token covers.
func covered(ctx context.Context, api *rest.Client) ([]*rest.Repository, error) {
	return all(func(page rest.ListOptions) ([]*rest.Repository, *rest.Response, error) {
		listed, response, err := api.Apps.ListRepos(ctx, &page)
		if err != nil {
			return nil, nil, err
		}
		return listed.Repositories, response, nil
	})
}

// Repository implements forge.Repositories.
func (c *Client) Repository(ctx context.Context, repo forge.Repo) (forge.Repository, error) {
	found, err := wire.Fetch(c.api(repo).Repositories.Get(ctx, repo.Owner, repo.Name))
	return repository(found), err
}

func repository(repo *rest.Repository) forge.Repository {
	return forge.Repository{
		Repo: forge.Repo{Owner: repo.GetOwner().GetLogin(), Name: repo.GetName()}, ID: repo.GetID(), DefaultBranch: repo.GetDefaultBranch(),
		Private: repo.GetPrivate() || repo.GetVisibility() == "internal", Archived: repo.GetArchived(),
	}
}

// Remote implements forge.Repositories.
func (c *Client) Remote(ctx context.Context, repo forge.Repo) (forge.Remote, error) {
	token := c.token
	if c.app != nil {
		installed, err := c.app.find(ctx, repo, true)
		if err == nil {
			token, err = installed.token(ctx)
		}
		if err != nil {
			return forge.Remote{}, err
		}
	}
	credentials := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	return forge.Remote{URL: c.site.RepoURL(repo) + ".git", Authorization: "Basic " + credentials}, nil
}
