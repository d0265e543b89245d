package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// Registration is a new App's credentials, which GitHub shows once.
type Registration struct {
	AppID         int64
	Slug          string
	PrivateKey    string
	WebhookSecret string
}

// Registrar registers an App from a manifest. It needs no credentials.
type Registrar struct{ client *Client }

// NewRegistrar takes an empty URL for github.com.
func NewRegistrar(siteURL string) (Registrar, error) {
	client, err := anonymous(siteURL)
	return Registrar{client}, err
}

// SiteURL is the address of GitHub's pages.
func (r Registrar) SiteURL() string { return r.client.site.URL }

// FormURL is where a browser posts the manifest, for an organization or else for the person's own account.
func (r Registrar) FormURL(organization, state string) string {
	owner := ""
	if organization != "" {
		owner = "/organizations/" + url.PathEscape(organization)
	}
	return r.SiteURL() + owner + "/settings/apps/new?state=" + url.QueryEscape(state)
}

// InstallURL is the page on which a person chooses an App's repositories.
func (r Registrar) InstallURL(slug string) string {
	apps := "/apps/"
	if r.client.apiURL.Path != "/" { // Enterprise Server
		apps = "/github-apps/"
	}
	return r.SiteURL() + apps + url.PathEscape(slug) + "/installations/new"
}

// Complete trades the code that the browser came back with for the App's credentials.
func (r Registrar) Complete(ctx context.Context, code string) (Registration, error) {
	app, err := wire.Fetch(r.client.through(r.client.transport).Apps.CompleteAppManifest(ctx, url.PathEscape(code)))
	if failed, ok := errors.AsType[*forge.Error](err); ok {
		failed.Request = "fetching the App's credentials" // the path holds the code, which may still be good for them
	}
	return Registration{AppID: app.GetID(), Slug: app.GetSlug(), PrivateKey: app.GetPEM(), WebhookSecret: app.GetWebhookSecret()}, err
}

var errNoApp = errors.New("a token is no App")

// SetWebhookSecret replaces the secret of the App's webhook.
func (c *Client) SetWebhookSecret(ctx context.Context, secret string) error {
	if c.app == nil {
		return errNoApp
	}
	return wire.Done(c.app.api().Apps.UpdateHookConfig(ctx, &rest.HookConfig{Secret: &secret}))
}

// Grant is what an App asks for, or what an installation has accepted.
type Grant struct {
	Permissions Permissions
	Events      []string
	TargetType  string `json:"target_type"` // of an installation: "User" or "Organization"
}

// AppGrant is what the App asks for.
func (c *Client) AppGrant(ctx context.Context) (Grant, error) { return c.grant(ctx, "app") }

// InstallationGrant is what a repository's owner has accepted.
func (c *Client) InstallationGrant(ctx context.Context, repo forge.Repo) (Grant, error) {
	return c.grant(ctx, "repos/"+repo.String()+"/installation")
}

func (c *Client) grant(ctx context.Context, path string) (Grant, error) {
	if c.app == nil {
		return Grant{}, errNoApp
	}
	return wire.Fetch(get[Grant](ctx, c.app.api(), path))
}

// Webhook is the App's, with its latest delivery.
type Webhook struct {
	URL       string
	JSON      bool
	Delivered time.Time // zero when GitHub remembers no delivery
	Status    int       // of the answer; 0 when none came
}

// Webhook gives ErrNotFound when the App has none.
func (c *Client) Webhook(ctx context.Context) (Webhook, error) {
	if c.app == nil {
		return Webhook{}, errNoApp
	}
	config, err := wire.Fetch(c.app.api().Apps.GetHookConfig(ctx))
	if err != nil {
		return Webhook{}, err
	}
	hook := Webhook{URL: config.GetURL(), JSON: config.GetContentType() == "json"}
	latest, err := wire.Fetch(c.app.api().Apps.ListHookDeliveries(ctx, &rest.ListCursorOptions{PerPage: 1}))
	if len(latest) > 0 {
		hook.Delivered, hook.Status = latest[0].GetDeliveredAt().Time, latest[0].GetStatusCode()
	}
	return hook, err
}

// GateRequirement reads a branch's classic protection and its rulesets.
func (c *Client) GateRequirement(ctx context.Context, repo forge.Repo, branch string) (forge.Requirement, error) {
	type check struct {
		Context       string
		AppID         int64 `json:"app_id"`
		IntegrationID int64 `json:"integration_id"`
	}
	type protected struct {
		Protection struct {
			Checks struct {
				Contexts []string
				Checks   []check
				Level    string `json:"enforcement_level"`
			} `json:"required_status_checks"`
		}
	}
	type rule struct {
		Parameters struct {
			Checks []check `json:"required_status_checks"`
		}
	}
	found, err := wire.Fetch(get[protected](ctx, c.api(repo), fmt.Sprintf("repos/%s/branches/%s", repo, url.PathEscape(branch))))
	if err != nil {
		return forge.Requirement{}, err
	}
	rules, err := all(func(page rest.ListOptions) ([]rule, *rest.Response, error) {
		return get[[]rule](ctx, c.api(repo), fmt.Sprintf("repos/%s/rules/branches/%s?per_page=%d&page=%d", repo, url.PathEscape(branch), page.PerPage, page.Page))
	})
	if err != nil && !wire.Hidden(err) { // some plans and servers have no rulesets
		return forge.Requirement{}, err
	}
	var checks []check
	if classic := found.Protection.Checks; classic.Level != "off" {
		checks = slices.Concat(classic.Checks, wire.Map(classic.Contexts, func(name string) check { return check{Context: name} }))
	}
	for _, rule := range rules {
		checks = append(checks, rule.Parameters.Checks...)
	}
	var requirement forge.Requirement
	for _, check := range checks {
		if pinned := max(check.AppID, check.IntegrationID); check.Context == forge.GateName {
			requirement.Required = true
			requirement.OtherApp = requirement.OtherApp || (c.app != nil && pinned > 0 && pinned != c.app.id)
		}
	}
	return requirement, nil
}
