package install

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/github"
)

type githubChecks struct {
	*examination
	*github.Client
}

func (c githubChecks) checkAccount(ctx context.Context, _ []forge.Repository) {
	if grant, err := c.AppGrant(ctx); !c.failed("read the App's permissions", err) {
		lacks := lacking(grant)
		c.expect(lacks == "", "the App has the permissions and events that it needs", "the App lacks "+lacks+": add them on its settings page")
	}
	hook, err := c.Webhook(ctx)
	switch {
	case errors.Is(err, forge.ErrNotFound), err == nil && hook.URL == "":
		c.fail("the App has no webhook: set its URL and secret on the App's settings page")
	case c.failed("read the App's webhook", err):
	case c.WebhookURL != "" && hook.URL != c.WebhookURL:
		c.fail("the App's webhook goes to %s, not to %s", shown(hook.URL), c.WebhookURL)
	case !hook.JSON:
		c.fail("the App's webhook does not send JSON")
	case hook.Delivered.IsZero():
		c.warn("the webhook goes to %s, and GitHub remembers no delivery yet", shown(hook.URL))
	case hook.Status == http.StatusAccepted:
		c.pass("%s accepted the latest delivery, at %s", shown(hook.URL), hook.Delivered.Format(time.RFC3339))
	default:
		c.fail("the latest delivery to %s, at %s, %s", shown(hook.URL), hook.Delivered.Format(time.RFC3339), deliveryFault(hook.Status))
	}
}

func deliveryFault(status int) string {
	switch status {
	case 0:
		return "got no answer"
	case http.StatusUnauthorized:
		return "was refused: the App's webhook secret is not the service's"
	}
	return "was answered " + http.StatusText(status)
}

func (c githubChecks) checkRepo(ctx context.Context, repo forge.Repository) {
	grant, err := c.InstallationGrant(ctx, repo.Repo)
	if c.failed("read the installation", err) {
		return
	}
	if grant.Permissions != nil && grant.TargetType == "User" {
		grant.Permissions["members"] = "read" // a person has no members
	}
	lacks := lacking(grant)
	c.expect(lacks == "", "the installation has accepted the App's permissions", "the installation lacks "+lacks+": an owner of "+repo.Owner+" must accept the App's new permissions")
}

func (c githubChecks) howToRequire(repo forge.Repo) string {
	return "add " + forge.GateName + " to the required checks at " + c.Site().RepoURL(repo) + "/settings/rules"
}

func lacking(grant github.Grant) string {
	manifest := github.DefaultManifest()
	var lacks []string
	for _, name := range slices.Sorted(maps.Keys(manifest.Permissions)) {
		if level := manifest.Permissions[name]; !grant.Permissions.Allow(name, level) {
			lacks = append(lacks, name+"="+level)
		}
	}
	// GitHub sends these two to every App that may write checks, whether it lists them or not.
	for _, event := range without(without(manifest.Events, []string{"check_run", "check_suite"}), grant.Events) {
		lacks = append(lacks, "the event "+event)
	}
	return strings.Join(lacks, ", ")
}
