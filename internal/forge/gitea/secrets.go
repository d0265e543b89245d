package gitea

import (
	"context"
	"errors"
	"fmt"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// SecretNames implements forge.Secrets.
func (c *Client) SecretNames(ctx context.Context, repo forge.Repo) (scopes forge.SecretScopes, err error) {
	if scopes.Repository, err = c.secretScope(ctx, "/repos/"+repo.String()); err != nil {
		return forge.SecretScopes{}, err
	}
	scopes.Organization, err = c.secretScope(ctx, "/orgs/"+repo.Owner)
	if errors.Is(err, forge.ErrNotFound) {
		// A person has secrets too, and Gitea lists them to nobody.
		err = &forge.Error{Request: "the secrets of " + repo.Owner, Message: "Gitea does not list a person's secrets", Class: forge.ErrForbidden}
	}
	return scopes, err
}

func (c *Client) secretScope(ctx context.Context, owner string) (forge.SecretScope, error) {
	secrets, err := c.names(ctx, owner+"/actions/secrets")
	if err != nil {
		return forge.SecretScope{}, err
	}
	variables, err := c.names(ctx, owner+"/actions/variables")
	return wire.Scope(secrets, variables), err
}

// names does without the SDK, whose types would hold the variables' values.
func (c *Client) names(ctx context.Context, path string) ([]string, error) {
	var names []string
	for page := 1; ; page++ {
		var listed []struct{ Name string }
		if err := c.get(ctx, fmt.Sprintf("%s?page=%d&limit=%d", path, page, pageSize), &listed); err != nil || len(listed) == 0 {
			return names, err
		}
		for _, item := range listed {
			names = append(names, item.Name)
		}
	}
}
