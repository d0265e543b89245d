package gitea

import (
	"context"
	"errors"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Events is what a webhook must send, by the names with which Gitea lists them.
func Events() []string {
	return []string{"push", "pull_request", "pull_request_sync", "pull_request_comment", "pull_request_review"}
}

// Webhook is a repository's or an organization's.
type Webhook struct {
	ID     int64
	URL    string
	Active bool
	JSON   bool
	Events []string
}

// Webhooks lists a repository's, or an organization's when target.Name is empty.
func (c *Client) Webhooks(ctx context.Context, target forge.Repo) ([]Webhook, error) {
	hooks, err := all(func(page sdk.ListOptions) ([]*sdk.Hook, *sdk.Response, error) {
		if target.Name == "" {
			return c.api(ctx).ListOrgHooks(target.Owner, sdk.ListHooksOptions{ListOptions: page})
		}
		return c.api(ctx).ListRepoHooks(target.Owner, target.Name, sdk.ListHooksOptions{ListOptions: page})
	})
	return wire.Map(hooks, func(hook *sdk.Hook) Webhook {
		events := hook.Events
		if slices.Contains(events, "pull_request_review_approved") { // newer servers list each kind of review
			events = append(events, "pull_request_review")
		}
		return Webhook{ID: hook.ID, URL: hook.Config["url"], Active: hook.Active, JSON: hook.Config["content_type"] == "json", Events: events}
	}), err
}

// AddWebhook adds one to a repository, or to an organization when target.Name is empty.
func (c *Client) AddWebhook(ctx context.Context, target forge.Repo, url, secret string) error {
	hook := sdk.CreateHookOption{
		Type: sdk.HookTypeGitea, Active: true, Events: Events(),
		Config: map[string]string{"url": url, "content_type": "json", "secret": secret},
	}
	if target.Name == "" {
		return wire.Done(c.api(ctx).CreateOrgHook(target.Owner, hook))
	}
	return wire.Done(c.api(ctx).CreateRepoHook(target.Owner, target.Name, hook))
}

// DeleteWebhook removes one that Webhooks listed.
func (c *Client) DeleteWebhook(ctx context.Context, target forge.Repo, id int64) (err error) {
	if target.Name == "" {
		_, err = c.api(ctx).DeleteOrgHook(target.Owner, id)
	} else {
		_, err = c.api(ctx).DeleteRepoHook(target.Owner, target.Name, id)
	}
	return wire.Cause(err)
}

// GateRequirement reads the protection rule that applies to a branch. A pattern such as * does not count,
// since any other status satisfies it while the bot is silent.
func (c *Client) GateRequirement(ctx context.Context, repo forge.Repo, branch string) (forge.Requirement, error) {
	found, err := wire.Fetch(c.api(ctx).GetRepoBranch(repo.Owner, repo.Name, branch))
	if err != nil {
		return forge.Requirement{}, err
	}
	return forge.Requirement{Required: found.EnableStatusCheck && slices.Contains(found.StatusCheckContexts, forge.GateName)}, nil
}

// RequireGate adds the gate to the rule that applies to a branch, or to a new rule, and returns the rule's name.
func (c *Client) RequireGate(ctx context.Context, repo forge.Repo, branch string) (rule string, err error) {
	found, err := wire.Fetch(c.api(ctx).GetRepoBranch(repo.Owner, repo.Name, branch))
	if err != nil && !errors.Is(err, forge.ErrNotFound) { // an empty repository has no branch yet
		return "", err
	}
	if err != nil || !found.Protected {
		return branch, wire.Done(c.api(ctx).CreateBranchProtection(repo.Owner, repo.Name, sdk.CreateBranchProtectionOption{
			RuleName: branch, EnablePush: true, EnableStatusCheck: true, StatusCheckContexts: []string{forge.GateName},
		}))
	}
	var contexts []string
	if found.EnableStatusCheck {
		// With none named, every status must pass, and naming one must not end that.
		if contexts = found.StatusCheckContexts; len(contexts) == 0 {
			contexts = []string{"*"}
		}
	}
	if !slices.Contains(contexts, forge.GateName) {
		contexts = append(contexts, forge.GateName)
	}
	// Gitea names the rule only to the repository's administrators.
	if rule = found.EffectiveBranchProtectionName; rule == "" {
		return "", &forge.Error{Request: "the protection of " + branch, Message: "only an administrator of the repository may change it", Class: forge.ErrForbidden}
	}
	edit := sdk.EditBranchProtectionOption{EnableStatusCheck: new(true), StatusCheckContexts: contexts}
	return rule, wire.Done(c.api(ctx).EditBranchProtection(repo.Owner, repo.Name, rule, edit))
}

// MissingScopes lists those of [Scopes] that the token lacks. Gitea shows a token's scopes only to a password,
// but checks them before it looks for what a request names, so asking to change number 0 tells and changes nothing.
func (c *Client) MissingScopes(ctx context.Context, repo forge.Repo) ([]string, error) {
	probes := map[string]error{
		"write:repository":  c.WithdrawReview(ctx, repo, 0, 0, ""),
		"write:issue":       c.EditComment(ctx, repo, 0, "-"),
		"read:organization": wire.Done(c.api(ctx).GetOrg(repo.Owner)),
	}
	var missing []string
	for _, scope := range Scopes() {
		if err := probes[scope]; errors.Is(err, forge.ErrForbidden) {
			missing = append(missing, scope)
		} else if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	return missing, nil
}
