package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// SecretNames implements forge.Secrets.
func (c *Client) SecretNames(ctx context.Context, repo forge.Repo) (forge.SecretScopes, error) {
	scopes := forge.SecretScopes{Environments: map[string]forge.SecretScope{}}
	var err error
	if scopes.Repository, err = c.secretScope(ctx, repo, "actions/"); err != nil {
		return forge.SecretScopes{}, err
	}
	// A person's repository has no organization, and its look-up is refused.
	if scopes.Organization, err = c.secretScope(ctx, repo, "actions/organization-"); err != nil && !errors.Is(err, forge.ErrRefused) {
		return forge.SecretScopes{}, err
	}
	environments, err := c.names(ctx, repo, "environments")
	if err != nil {
		return forge.SecretScopes{}, err
	}
	for _, name := range environments {
		if scopes.Environments[name], err = c.secretScope(ctx, repo, "environments/"+url.PathEscape(name)+"/"); err != nil {
			return forge.SecretScopes{}, err
		}
	}
	return scopes, nil
}

func (c *Client) secretScope(ctx context.Context, repo forge.Repo, prefix string) (forge.SecretScope, error) {
	secrets, err := c.names(ctx, repo, prefix+"secrets")
	if err != nil {
		return forge.SecretScope{}, err
	}
	variables, err := c.names(ctx, repo, prefix+"variables")
	return wire.Scope(secrets, variables), err
}

// names does without go-github's types, which would hold the variables' values.
func (c *Client) names(ctx context.Context, repo forge.Repo, path string) ([]string, error) {
	type named struct{ Name string }
	type listing struct{ Secrets, Variables, Environments []named }
	items, err := all(func(page rest.ListOptions) ([]named, *rest.Response, error) {
		listed, response, err := get[listing](ctx, c.api(repo), fmt.Sprintf("repos/%s/%s?per_page=30&page=%d", repo, path, page.Page))
		return slices.Concat(listed.Secrets, listed.Variables, listed.Environments), response, err
	})
	return wire.Map(items, func(item named) string { return item.Name }), err
}
