package install

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/gitea"
)

type giteaChecks struct {
	*examination
	*gitea.Client
}

func (c giteaChecks) checkAccount(ctx context.Context, repos []forge.Repository) {
	if len(repos) == 0 {
		return
	}
	if missing, err := c.MissingScopes(ctx, repos[0].Repo); !c.failed("try the token's scopes", err) {
		c.expect(len(missing) == 0, "the token has the scopes that it needs", "the token lacks "+strings.Join(missing, ", ")+": make a new one")
	}
}

func (c giteaChecks) checkRepo(ctx context.Context, repo forge.Repository) {
	if err := c.CheckAccessLookup(ctx, repo.Repo); errors.Is(err, forge.ErrAccessUnknown) {
		c.warn("waivers and sign-offs will be refused for some people: %v", err)
	} else if !c.failed("look up who may write", err) {
		c.pass("the bot can look up who may write")
	}
	c.checkWebhook(ctx, repo.Repo)
}

func (c giteaChecks) checkWebhook(ctx context.Context, repo forge.Repo) {
	own, ownErr := c.Webhooks(ctx, repo)
	shared, sharedErr := c.Webhooks(ctx, forge.Repo{Owner: repo.Owner})
	hooks := slices.DeleteFunc(slices.Concat(own, shared), func(hook gitea.Webhook) bool {
		return hook.URL != c.WebhookURL && (c.WebhookURL != "" || !strings.HasSuffix(hook.URL, "/webhook"))
	})
	if errors.Is(sharedErr, forge.ErrNotFound) { // a person's repository
		sharedErr = nil
	}
	sound := slices.IndexFunc(hooks, func(hook gitea.Webhook) bool { return hookFault(hook) == "" })
	switch err := cmp.Or(ownErr, sharedErr); {
	case sound >= 0:
		c.pass("events go to %s", shown(hooks[sound].URL))
	case len(hooks) > 0:
		c.fail("the webhook to %s %s: run \"crosscheck setup gitea\" again", shown(hooks[0].URL), hookFault(hooks[0]))
	case errors.Is(err, forge.ErrForbidden):
		c.warn("the webhook was not checked: Gitea shows webhooks only to administrators")
	case !c.failed("list the webhooks", err):
		c.fail("neither it nor its organization has a webhook for the bot: run \"crosscheck setup gitea %s\"", repo)
	}
}

func hookFault(hook gitea.Webhook) string {
	switch missing := without(gitea.Events(), hook.Events); {
	case !hook.Active:
		return "is switched off"
	case !hook.JSON:
		return "does not send JSON"
	case len(missing) > 0:
		return "does not send " + strings.Join(missing, ", ")
	}
	return ""
}

func (giteaChecks) howToRequire(repo forge.Repo) string {
	return "run \"crosscheck setup gitea --require " + repo.String() + "\""
}

// shown leaves out the parts of a webhook's address in which people put secrets.
func shown(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "an invalid address"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.Path
}
