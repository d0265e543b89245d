package gitea

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

func writes(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

// CanWrite implements forge.People.
func (c *Client) CanWrite(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	if !forge.ValidName(login) {
		return false, nil
	}
	if strings.EqualFold(login, repo.Owner) {
		return true, nil
	}
	direct, err := wire.Fetch(c.api(ctx).CollaboratorPermission(repo.Owner, repo.Name, login))
	switch {
	case errors.Is(err, forge.ErrNotFound):
		return false, nil
	case errors.Is(err, forge.ErrForbidden):
		return false, notAdministrator(repo)
	case err != nil:
		return false, err
	case direct != nil && writes(direct.Permission):
		return true, nil
	}
	return c.writesThroughTeam(ctx, repo, login)
}

func notAdministrator(repo forge.Repo) error {
	return fmt.Errorf("%w: Gitea tells only administrators who may write to %s: make the bot's account an administrator of the repository, or an owner of its organization",
		forge.ErrAccessUnknown, repo)
}

// CheckAccessLookup gives ErrAccessUnknown when CanWrite would for someone.
func (c *Client) CheckAccessLookup(ctx context.Context, repo forge.Repo) error {
	found, err := wire.Fetch(c.api(ctx).GetRepo(repo.Owner, repo.Name))
	if err != nil {
		return err
	}
	if found.Permissions == nil || !found.Permissions.Admin {
		return notAdministrator(repo)
	}
	_, err = c.writesThroughTeam(ctx, repo, "") // no team has this member, so each is read
	return err
}

// writesThroughTeam is needed because Gitea reports "none" for those who can push through an ordinary team.
func (c *Client) writesThroughTeam(ctx context.Context, repo forge.Repo, login string) (bool, error) {
	teams, err := wire.Fetch(c.api(ctx).GetRepoTeams(repo.Owner, repo.Name))
	if errors.Is(err, forge.ErrRefused) { // a person's repository has no teams
		return false, nil
	}
	if err != nil {
		return false, hiddenTeams(err, "the teams of "+repo.String(), repo.Owner)
	}
	var unknown error
	for _, team := range teams {
		// Members of teams that administer were found by the first look-up.
		if sdk.AccessMode(team.UnitsMap["repo.code"]) != sdk.AccessModeWrite || team.Permission == sdk.AccessModeAdmin || team.Permission == sdk.AccessModeOwner {
			continue
		}
		member, err := c.isMember(ctx, repo.Owner, team, login)
		if member {
			return true, nil
		}
		if errors.Is(err, forge.ErrAccessUnknown) {
			unknown = err
		} else if err != nil {
			return false, err
		}
	}
	return false, unknown
}

// InTeam implements forge.People.
func (c *Client) InTeam(ctx context.Context, repo forge.Repo, team, login string) (bool, error) {
	organization, name, err := wire.Team(repo, team)
	if err != nil {
		return false, err
	}
	teams, err := all(func(page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
		return c.api(ctx).ListOrgTeams(organization, sdk.ListTeamsOptions{ListOptions: page})
	})
	if err != nil {
		return false, hiddenTeams(err, "the teams of "+organization, organization)
	}
	index := slices.IndexFunc(teams, func(team *sdk.Team) bool { return strings.EqualFold(team.Name, name) })
	if index < 0 {
		return false, fmt.Errorf("%w: %s has no team %s", forge.ErrAccessUnknown, organization, name)
	}
	return c.isMember(ctx, organization, teams[index], login)
}

// isMember reads the whole team, because the look-up of one member says "not found" to those who may not ask.
func (c *Client) isMember(ctx context.Context, organization string, team *sdk.Team, login string) (bool, error) {
	members, err := all(func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
		return c.api(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
	})
	if err != nil {
		return false, hiddenTeams(err, "the members of "+organization+"/"+team.Name, organization)
	}
	return slices.ContainsFunc(members, func(member *sdk.User) bool { return strings.EqualFold(member.UserName, login) }), nil
}

func hiddenTeams(err error, what, organization string) error {
	if !wire.Hidden(err) {
		return err
	}
	return fmt.Errorf("%w: Gitea does not show the bot %s: add its account to that team or to the owners of %s, and give its token the scope read:organization",
		forge.ErrAccessUnknown, what, organization)
}
