// Package github translates package forge to GitHub's REST API, on github.com and on Enterprise Server.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	rest "github.com/google/go-github/v66/github"

	"crosscheck/internal/forge"
	"crosscheck/internal/forge/internal/wire"
)

// PublicURL is GitHub's own site.
const PublicURL = "https://github.com"

// Options says which GitHub to use, and as whom: an App, or else a token.
type Options struct {
	URL        string // empty for github.com
	AppID      int64
	PrivateKey []byte // PEM
	// Token is a workflow's GITHUB_TOKEN, or a person's. Only Apps can make check runs,
	// so with a person's token the gate is a commit status.
	Token string
}

// Client is a forge.Forge.
type Client struct {
	site      forge.Site
	apiURL    *url.URL
	transport http.RoundTripper
	token     string
	app       *app // nil with a token
	self      wire.Once[forge.User]
	rates     rates
	cache     cache
}

var _ forge.Forge = (*Client)(nil)

// New checks the options. It makes no request.
func New(options Options) (*Client, error) {
	c, err := anonymous(options.URL)
	if err != nil {
		return nil, err
	}
	if options.AppID == 0 && len(options.PrivateKey) == 0 {
		if c.token, err = wire.Token(options.Token); err != nil {
			return nil, fmt.Errorf("the GitHub token: %w", err)
		}
		return c, nil
	}
	if c.app, err = newApp(c, options.AppID, options.PrivateKey); err != nil {
		return nil, err
	}
	return c, nil
}

func anonymous(configuredURL string) (*Client, error) {
	siteURL, apiURL, err := addresses(configuredURL)
	if err != nil {
		return nil, fmt.Errorf("the GitHub URL: %w", err)
	}
	// One request carries 50 annotations, and a second adds to them: a retry would repeat some.
	// The title has to fit a commit status's 140 characters too.
	limits := forge.Limits{Comment: 65536, GateTitle: 135, GateSummary: 65535, Annotations: 50, Suggestions: true}
	c := &Client{site: forge.Site{Kind: forge.GitHub, URL: siteURL, Limits: limits}}
	if c.apiURL, err = url.Parse(apiURL + "/"); err != nil {
		return nil, err
	}
	c.transport, err = wire.NewTransport(apiURL)
	return c, err
}

// addresses takes the address of either the site or its API, and gives both.
func addresses(configured string) (siteURL, apiURL string, err error) {
	if siteURL, err = forge.ParseSiteURL(cmp.Or(configured, PublicURL)); err != nil {
		return "", "", err
	}
	siteURL = strings.TrimSuffix(siteURL, "/api/v3")
	_, host, _ := strings.Cut(siteURL, "://")
	if host = strings.TrimPrefix(host, "api."); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		return "https://" + host, "https://api." + host, nil
	}
	return siteURL, siteURL + "/api/v3", nil
}

// Site implements forge.Identity.
func (c *Client) Site() forge.Site { return c.site }

// RateLimitLeft implements forge.Identity.
func (c *Client) RateLimitLeft() (int, bool) { return c.rates.fewest() }

// Self implements forge.Identity.
func (c *Client) Self(ctx context.Context) (forge.User, error) {
	return c.self.Get(func() (forge.User, error) {
		if c.app != nil {
			app, err := wire.Fetch(c.app.api().Apps.Get(ctx, ""))
			return forge.User{Login: app.GetSlug() + "[bot]", Bot: true}, err
		}
		self, err := wire.Fetch(c.api(forge.Repo{}).Users.Get(ctx, ""))
		if errors.Is(err, forge.ErrForbidden) { // a workflow's token has no account to show
			return forge.User{Login: "github-actions[bot]", Bot: true}, nil
		}
		return user(self), err
	})
}

func user(account *rest.User) forge.User {
	return forge.User{Login: account.GetLogin(), Bot: account.GetType() == "Bot"}
}

// through makes a client for one call: go-github remembers a rate limit, and each installation has its own.
func (c *Client) through(transport http.RoundTripper) *rest.Client {
	client := rest.NewClient(wire.Client(transport))
	client.BaseURL, client.UserAgent = c.apiURL, "crosscheck"
	return client
}

// api has the credentials that fit a repository.
func (c *Client) api(repo forge.Repo) *rest.Client {
	return c.through(roundTripper(func(request *http.Request) (*http.Response, error) {
		if c.app == nil {
			return c.send(request, 0, c.token)
		}
		installed, err := c.app.find(request.Context(), repo, request.Method == http.MethodGet)
		if err != nil {
			return nil, err
		}
		return installed.RoundTrip(request)
	}))
}

func (c *Client) send(request *http.Request, installationID int64, token string) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := c.cache.roundTrip(c.transport, request)
	c.rates.note(installationID, response, err)
	return response, err
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// get is for what go-github has no fitting call or type for.
func get[T any](ctx context.Context, api *rest.Client, path string) (answer T, response *rest.Response, err error) {
	request, err := api.NewRequest(http.MethodGet, path, nil)
	if err != nil {
		return answer, nil, err
	}
	response, err = api.Do(ctx, request, &answer)
	return answer, response, err
}

// all reads every page.
func all[T any](page func(rest.ListOptions) ([]T, *rest.Response, error)) ([]T, error) {
	var items []T
	for options := (rest.ListOptions{Page: 1, PerPage: 100}); ; {
		got, response, err := page(options)
		if err != nil {
			return nil, wire.Cause(err)
		}
		items = append(items, got...)
		if len(got) == 0 || response.NextPage <= options.Page {
			return items, nil
		}
		options.Page = response.NextPage
	}
}
