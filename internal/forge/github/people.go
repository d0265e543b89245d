package github

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// CanWrite implements forge.People.
func (c *Client) CanWrite(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	if !forge.ValidName(login) {
		return false, nil
	}
	level, err := wire.Fetch(c.api(repo).Repositories.GetPermissionLevel(ctx, repo.Owner, repo.Name, login))
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return false, nil
	case errors.Is(err, forge.ErrForbidden):
		return false, fmt.Errorf("%w: GitHub does not tell the bot who may write to %s: install the App on it, or use a token that may write to it", forge.ErrAccessUnknown, repo)
	}
	return level.GetPermission() == "admin" || level.GetPermission() == "write", err
}

// InTeam implements forge.People.
func (c *Client) InTeam(ctx context.Context, repo forge.Repo, team, login string) (bool, error) {
	organization, slug, err := wire.Team(repo, team)
	if err != nil || !forge.ValidName(login) {
		return false, err
	}
	api, slug := c.api(repo), strings.ToLower(slug)
	membership, err := wire.Fetch(api.Teams.GetTeamMembershipBySlug(ctx, organization, slug, login))
	if errors.Is(err, forge.ErrNotFound) { // no member, or no team that the bot can see
		err = wire.Done(api.Teams.GetTeamBySlug(ctx, organization, slug))
	}
	if wire.Hidden(err) {
		return false, fmt.Errorf("%w: the bot cannot see the team %s/%s: check its name, that it belongs to the repository's organization, and that the App may read members (a workflow's token never may)",
			forge.ErrAccessUnknown, organization, slug)
	}
	return membership.GetState() == "active", err
}
