package gitea

import (
	"context"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Gate implements forge.Gates.
func (c *Client) Gate(ctx context.Context, repo forge.Repo, commit string) (forge.Gate, error) {
	self, err := c.Self(ctx)
	if err != nil {
		return forge.Gate{}, err
	}
	// The combined status covers one page only, so read the list.
	statuses, err := all(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return c.api(ctx).ListStatuses(repo.Owner, repo.Name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	var latest *sdk.Status
	for _, status := range statuses {
		if strings.EqualFold(status.Context, forge.GateName) && (latest == nil || status.ID > latest.ID) {
			latest = status
		}
	}
	if latest == nil || !user(latest.Creator).Is(self) {
		return forge.Gate{}, err
	}
	return gate(latest), nil
}

// SetGate implements forge.Gates.
func (c *Client) SetGate(ctx context.Context, repo forge.Repo, commit string, wanted forge.Gate) (forge.Gate, error) {
	state, description := wire.Status(c.site.Fit(wanted))
	status, err := wire.Fetch(c.api(ctx).CreateStatus(repo.Owner, repo.Name, commit, sdk.CreateStatusOption{
		Context: forge.GateName, State: sdk.StatusState(state), Description: description, TargetURL: wanted.URL,
	}))
	if err != nil {
		return forge.Gate{}, err
	}
	return gate(status), nil
}

func gate(status *sdk.Status) forge.Gate {
	gate := wire.StatusGate(string(status.State), status.Description)
	gate.ID, gate.URL, gate.Updated = status.ID, status.TargetURL, status.Updated
	return gate
}
